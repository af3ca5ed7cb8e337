/* A resample pass. A block takes a tile of one band: the columns that it reaches, and then its rows. */

#if ROWS
#if ROWS_DOUBLE
typedef double row_sum;
#else
typedef float row_sum;
#endif

PXF_INLINE u32 to_sample(float sum) {
    if (SAMPLE_SIZE == 4)
        return pxf_bits(pxf_canonical(sum));
    return (u32)pxf_round(sum, SAMPLE_SIZE == 1 ? 255.0f : 65535.0f);
}

/* A thread takes one sample in every row. `middles` start at the input `first`. Weights are listed tap by tap. */
PXF_INLINE void filter_rows(const pxf_kernel_arguments *a, GLOBAL const u8 *constants, const tile *t,
                            MIDDLE_SPACE const float4 *middles, int first, LOCAL u8 *results) {
    const pxf_resample_plan *plan = &a->own.resample;
    NO_UNROLL
    for (int i = THREAD; i < t->width * CHANNELS; i += THREADS) {
        const int x = t->x + i / CHANNELS;
        const uint2 reach = ((GLOBAL const uint2 *)(constants + plan->reaches_at))[x];
        GLOBAL const row_sum *weights = (GLOBAL const row_sum *)(constants + plan->row_weights_at) + x;
        const int start = ((int)reach.x - first) * CHANNELS + i % CHANNELS;
        row_sum sums[PXF_RESAMPLE_ROWS] = {0};
        UNROLL_SOME
        for (int k = 0; k < (int)reach.y; k++, weights += a->width) {
            const row_sum weight = *weights;
            const float4 middle = middles[middle_place(start + k * CHANNELS)];
            sums[0] = fma(weight, (row_sum)middle.x, sums[0]);
            sums[1] = fma(weight, (row_sum)middle.y, sums[1]);
            sums[2] = fma(weight, (row_sum)middle.z, sums[2]);
            sums[3] = fma(weight, (row_sum)middle.w, sums[3]);
        }
        UNROLL
        for (int r = 0; r < PXF_RESAMPLE_ROWS; r++)
            write_sample_local(results + r * RESULT_PITCH + i * SAMPLE_SIZE, SAMPLE_SIZE, to_sample((float)sums[r]));
    }
}
#endif

/* The band's middles among those of the whole batch, from the first input that any result reaches. */
PXF_INLINE i64 middles_offset(const pxf_kernel_arguments *a) {
    return BLOCK / a->blocks_across * a->own.resample.middle_pitch;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_resample_plan *plan = &a->own.resample;
    program_data data;
#if ROWS
    SHARED u32 results[PXF_RESAMPLE_ROWS * RESULT_PITCH / 4];
#endif
#if COLUMNS && ROWS
    SHARED float4 middles[middle_place(LOCAL_MIDDLES)];
#endif
    const tile t = tile_of_block(a, plan->tile_width, PXF_RESAMPLE_ROWS);
#if COLUMNS
    const band b = band_of(a, source, constants, t.image, t.y / PXF_RESAMPLE_ROWS);
#endif
#if COLUMNS && ROWS
    GLOBAL const uint2 *reaches = (GLOBAL const uint2 *)(constants + plan->reaches_at) + t.x;
    const int first = (int)reaches[0].x, end = (int)(reaches[t.width - 1].x + reaches[t.width - 1].y);
#endif
    prepare_programs(&data, local_constants, constants, &a->side);
#if COLUMNS && ROWS
    filter_columns(a, &data, &b, first, end - first, middles);
    BARRIER();
    filter_rows(a, constants, &t, middles, first, (LOCAL u8 *)results);
#elif COLUMNS
    filter_columns(a, &data, &b, plan->first_input + t.x, t.width,
                   (GLOBAL float4 *)target + middles_offset(a) + t.x * CHANNELS);
#else
    filter_rows(a, constants, &t, (GLOBAL const float4 *)source + middles_offset(a), plan->first_input,
                (LOCAL u8 *)results);
#endif
#if ROWS
    BARRIER();
    store_tile(a, &data, &t, (LOCAL const u8 *)results, RESULT_PITCH, side, target);
#endif
}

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

PXF_INLINE void add_tap(row_sum weight, float4 intermediate, row_sum sums[PXF_RESAMPLE_ROWS]) {
    sums[0] = fma(weight, (row_sum)intermediate.x, sums[0]);
    sums[1] = fma(weight, (row_sum)intermediate.y, sums[1]);
    sums[2] = fma(weight, (row_sum)intermediate.z, sums[2]);
    sums[3] = fma(weight, (row_sum)intermediate.w, sums[3]);
}

/* Up to TAPS_AT_ONCE, whose weights are all fetched before the first is needed. */
PXF_INLINE void add_taps(const pxf_kernel_arguments *a, GLOBAL const row_sum *weights,
                         INTERMEDIATE_SPACE const float4 *intermediates, u32 first, u32 count,
                         row_sum sums[TOGETHER][PXF_RESAMPLE_ROWS]) {
    row_sum fetched[TAPS_AT_ONCE];
    UNROLL
    for (u32 k = 0; k < TAPS_AT_ONCE; k++)
        fetched[k] = weights[k * a->width];
    UNROLL
    for (u32 k = 0; k < TAPS_AT_ONCE; k++) {
        UNROLL
        for (u32 c = 0; c < TOGETHER; c++)
            if (k < count)
                add_tap(fetched[k], intermediates[intermediate_place(first + k * CHANNELS + c)], sums[c]);
    }
}

/* A thread takes TOGETHER neighbouring samples in every row: one, or a pixel. `intermediates` start at the input
 * `first`. Weights are listed tap by tap. */
PXF_INLINE void filter_rows(const pxf_kernel_arguments *a, GLOBAL const u8 *constants, const tile *t,
                            INTERMEDIATE_SPACE const float4 *intermediates, int first, LOCAL u8 *results) {
    const pxf_resample_plan *plan = &a->own.resample;
    NO_UNROLL
    for (u32 i = THREAD * TOGETHER; i < (u32)t->width * CHANNELS; i += THREADS * TOGETHER) {
        const u32 x = t->x + i / CHANNELS;
        const uint2 reach = ((GLOBAL const uint2 *)(constants + plan->reaches_at))[x];
        GLOBAL const row_sum *weights = (GLOBAL const row_sum *)(constants + plan->row_weights_at) + x;
        const u32 start = (reach.x - first) * CHANNELS + i % CHANNELS;
        row_sum sums[TOGETHER][PXF_RESAMPLE_ROWS] = {{0}};
        u32 tap = 0;
        NO_UNROLL
        for (; tap + TAPS_AT_ONCE <= reach.y; tap += TAPS_AT_ONCE, weights += TAPS_AT_ONCE * a->width)
            add_taps(a, weights, intermediates, start + tap * CHANNELS, TAPS_AT_ONCE, sums);
        if (tap < reach.y)
            add_taps(a, weights, intermediates, start + tap * CHANNELS, reach.y - tap, sums);
        UNROLL
        for (int k = 0; k < TOGETHER * PXF_RESAMPLE_ROWS; k++)
            write_sample_local(results + k / TOGETHER * RESULT_PITCH + (i + k % TOGETHER) * SAMPLE_SIZE, SAMPLE_SIZE,
                               to_sample((float)sums[k % TOGETHER][k / TOGETHER]));
    }
}
#endif

/* The band's intermediate values among those of the whole batch, from the first input that any result reaches. */
PXF_INLINE i64 intermediates_offset(const pxf_kernel_arguments *a) {
    return BLOCK / a->blocks_across * a->own.resample.intermediate_pitch;
}

#if COLUMNS && ROWS
/* A tile starts a few pixels early, at a whole group, if there is room for their intermediate values. */
PXF_INLINE int aligned_start(int first, int end) {
    const int aligned = first & -LOAD_GROUP;
    return (end - aligned) * CHANNELS <= LOCAL_INTERMEDIATES / GROUP_SAMPLES * GROUP_SAMPLES ? aligned : first;
}
#endif

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_resample_plan *plan = &a->own.resample;
    program_data data;
#if ROWS
    SHARED u32 results[PXF_RESAMPLE_ROWS * RESULT_PITCH / 4];
#endif
#if COLUMNS && ROWS
    SHARED float4 intermediates[intermediate_place(LOCAL_INTERMEDIATES)];
#endif
    const tile t = tile_of_block(a, plan->tile_width, PXF_RESAMPLE_ROWS);
#if COLUMNS
    const band b = band_of(a, source, constants, t.image, t.y / PXF_RESAMPLE_ROWS);
#endif
#if COLUMNS && ROWS
    GLOBAL const uint2 *reaches = (GLOBAL const uint2 *)(constants + plan->reaches_at) + t.x;
    const int end = (int)(reaches[t.width - 1].x + reaches[t.width - 1].y);
    const int first = aligned_start((int)reaches[0].x, end);
#endif
    prepare_programs(&data, local_constants, constants, &a->side);
#if COLUMNS && ROWS
    filter_columns(a, &data, &b, first, end - first, intermediates);
    BARRIER();
    filter_rows(a, constants, &t, intermediates, first, (LOCAL u8 *)results);
#elif COLUMNS
    filter_columns(a, &data, &b, plan->first_input + t.x, t.width,
                   (GLOBAL float4 *)target + intermediates_offset(a) + t.x * CHANNELS);
#else
    filter_rows(a, constants, &t, (GLOBAL const float4 *)source + intermediates_offset(a), plan->first_input,
                (LOCAL u8 *)results);
#endif
#if ROWS
    BARRIER();
    store_tile(a, &data, &t, (LOCAL const u8 *)results, RESULT_PITCH, side, target);
#endif
}

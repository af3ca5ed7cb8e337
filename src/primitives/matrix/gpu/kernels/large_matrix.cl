/* A matrix of any size, in any arithmetic. A block takes a tile of PXF_LONG_LINES rows and goes through the matrix a
 * chunk at a time, with the samples in local memory; a thread sums PXF_STEP neighbours of one row. The order of the
 * sum is fixed, so a chunk is either whole rows of the matrix or a part of one. SECOND is 1 for a length of two sums.
 */

#define TILE_WIDTH (THREADS / PXF_LONG_LINES * PXF_STEP)

PXF_INLINE void stage_chunk(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t,
                            LOCAL filter_sum *staged, int pitch, int left, int top, int columns, int rows) {
    NO_UNROLL
    for (int item = THREAD; item < columns * ((rows + PXF_BAND - 1) / PXF_BAND); item += THREADS) {
        const int x = item % columns, y = item / columns * PXF_BAND;
        u32 samples[PXF_BAND];
        read_band(a, source, t, left + x, top + y, samples);
        UNROLL
        for (int i = 0; i < PXF_BAND; i++)
            if (y + i < rows)
                staged[(y + i) * pitch + x] = from_sample(samples[i]);
    }
}

PXF_INLINE u32 length_as_sample(float first, float second) {
    if (SAMPLE_SIZE == 4)
        return pxf_bits(pxf_canonical(pxf_length(first, second)));
    return (u32)pxf_round(pxf_plain_length(first, second), SAMPLE_SIZE == 1 ? 255.0f : 65535.0f);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED filter_sum staged[STAGED_SUMS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const channel_tile t = tile_of_block(a, constants);
    /* An odd pitch keeps the rows, which neighbouring threads take, in different banks. */
    const int pitch = TILE_WIDTH + w->of.matrix.chunk_width - 1;
    const int own_x = THREAD / PXF_LONG_LINES * PXF_STEP, own_y = THREAD % PXF_LONG_LINES;
    const bool is_needed = own_x < t.width && own_y < t.height;

    filter_sum sums[PXF_STEP], second_sums[PXF_STEP];
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        sums[i] = second_sums[i] = column_start(a);

    int left = 0, top = 0;
    NO_UNROLL
    do {
        const int width = min(w->width - left, w->of.matrix.chunk_width);
        const int height = min(w->height - top, w->of.matrix.chunk_height);
        stage_chunk(a, source, &t, staged, pitch, left - w->anchor_x, top - w->anchor_y, t.width + width - 1,
                    t.height + height - 1);
        BARRIER();
        NO_UNROLL
        for (int y = 0; y < (is_needed ? height : 0); y++) {
            LOCAL const filter_sum *line = staged + (own_y + y) * pitch + own_x;
            const i64 first = (i64)(top + y) * w->width + left;
            add_taps(sums, line, (GLOBAL const filter_sum *)(constants + WEIGHTS_AT) + first, width);
#if SECOND
            add_taps(second_sums, line, (GLOBAL const filter_sum *)(constants + SECOND_AT) + first, width);
#endif
        }
        left = left + width < w->width ? left + width : 0;
        top += left ? 0 : height;
        BARRIER();
    } while (top < w->height);

    /* Through local memory, from where neighbouring threads can write neighbouring samples. */
    LOCAL u32 *results = (LOCAL u32 *)staged;
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        results[own_y * (TILE_WIDTH + 1) + own_x + i] =
            SECOND ? length_as_sample((float)sums[i], (float)second_sums[i]) : to_sample(a, sums[i]);
    BARRIER();
    const int x = THREAD % TILE_WIDTH;
    UNROLL_SOME
    for (int y = THREAD / TILE_WIDTH; y < (x < t.width ? t.height : 0); y += THREADS / TILE_WIDTH)
        write_sample_global(target + target_offset(a, &t, x, y), SAMPLE_SIZE, results[y * (TILE_WIDTH + 1) + x]);
}

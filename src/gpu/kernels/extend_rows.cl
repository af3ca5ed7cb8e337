/* Makes what large_extreme.cl reads: planes of aligned rows that go on past both ends by the border rule, as numbers
 * whose maximum is wanted. A plane has one row more than the image, which under PXF_BORDER_CONSTANT is all fill.
 * A thread writes a word in each of PXF_BAND rows. */

#define WORD_SAMPLES (4 / SAMPLE_SIZE)

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const channel_tile t = tile_of_block(a, constants);
    const int x = THREAD * WORD_SAMPLES;
    if ((t.x + x) * SAMPLE_SIZE >= a->target.stride_y)
        return;
    int columns[WORD_SAMPLES], rows[PXF_BAND];
    UNROLL
    for (int i = 0; i < WORD_SAMPLES; i++)
        columns[i] = column_of(a, &t, x + i - w->anchor_x);
    find_band(a, t.y, a->height, rows);
    u32 samples[PXF_BAND][WORD_SAMPLES];
    UNROLL
    for (int y = 0; y < PXF_BAND; y++) {
        UNROLL
        for (int i = 0; i < WORD_SAMPLES; i++)
            samples[y][i] = read_or_fill(a, source, &t, columns[i], rows[y]);
    }
    GLOBAL u8 *to = target + target_offset(a, &t, x, 0);
    UNROLL
    for (int y = 0; y < PXF_BAND; y++) {
        const u32 word =
            SAMPLE_SIZE == 4 ? pxf_key_of(samples[y][0], ~w->of.extreme.flip) : pack_word(samples[y], 0, SAMPLE_SIZE);
        if (y <= t.height)
            *(GLOBAL u32 *)(to + y * a->target.stride_y) = word ^ w->of.extreme.flip;
    }
}

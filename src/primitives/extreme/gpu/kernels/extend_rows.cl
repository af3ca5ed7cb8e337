/* Makes what large_extreme.cl reads: planes of aligned rows that go on past both ends by the border rule, as numbers
 * whose maximum is wanted. A plane has one row more than the image, which under PXF_BORDER_CONSTANT is all fill.
 * A thread writes a word in each of PXF_BAND rows. */

/* From a packed row, away from its ends, and with no fill. */
PXF_INLINE void read_inner_words(const pxf_kernel_arguments *a, GLOBAL const u8 *column, const int *rows, u32 *words) {
    UNROLL
    for (int y = 0; y < PXF_BAND; y++) {
        GLOBAL const u8 *at = column + rows[y] * a->source.stride_y;
        u32 both[2];
        read_words_global(at, both, 1);
        words[y] = funnel_right(both[0], both[1], shift_of_global(at));
    }
}

PXF_INLINE void gather_words(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x,
                             const int *rows, u32 *words) {
    int columns[WORD_SAMPLES];
    UNROLL
    for (int i = 0; i < WORD_SAMPLES; i++)
        columns[i] = column_of(a, t, x + i);
    UNROLL
    for (int y = 0; y < PXF_BAND; y++) {
        u32 samples[WORD_SAMPLES];
        UNROLL
        for (int i = 0; i < WORD_SAMPLES; i++)
            samples[i] = read_or_fill(a, source, t, columns[i], rows[y]);
        words[y] = pack_word(samples, 0, SAMPLE_SIZE);
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const channel_tile t = tile_of_block(a, constants);
    const int x = THREAD * WORD_SAMPLES;
    if ((t.x + x) * SAMPLE_SIZE >= a->target.stride_y)
        return;
    int rows[PXF_BAND];
    find_band(a, t.y, a->height, rows);
    const i64 first = t.x + x - w->anchor_x;
    u32 words[PXF_BAND];
    if (SAMPLE_SIZE < 4 && a->source.stride_x == SAMPLE_SIZE && first >= WORD_SAMPLES &&
        first + 2 * WORD_SAMPLES <= a->width && rows[PXF_BAND - 1] >= 0)
        read_inner_words(a, source + t.source_at + first * SAMPLE_SIZE, rows, words);
    else
        gather_words(a, source, &t, x - w->anchor_x, rows, words);
    GLOBAL u8 *to = target + target_offset(a, &t, x, 0);
    UNROLL
    for (int y = 0; y < PXF_BAND; y++) {
        const u32 word = SAMPLE_SIZE == 4 ? pxf_key_of(words[y], ~w->of.extreme.flip) : words[y];
        if (y <= t.height)
            *(GLOBAL u32 *)(to + y * a->target.stride_y) = word ^ w->of.extreme.flip;
    }
}

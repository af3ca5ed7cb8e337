/* A walk for the extreme under a shape, whose rows have the REACHES of a pxf_extreme. A row gives its extreme within
 * each reach, and each of the HEIGHT results whose shapes hold the row takes the one that it needs. Rows go in pairs,
 * since one instruction can take in both. */

struct filter_state {
    u32 partial[OWN_VALUES][HEIGHT]; /* [y]: under the shape's rows up to y */
    u32 within[OWN_VALUES][2][WIDTH / 2 + 1];
};

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < OWN_VALUES * HEIGHT; i++)
        filter->partial[i / HEIGHT][i % HEIGHT] = 0;
}

PXF_INLINE void reach_out(u32 *within, const u32 *words, int centre) {
    within[0] = value_at(words, centre);
    UNROLL
    for (int d = 1; d <= WIDTH / 2; d++)
        within[d] = extreme(extreme(within[d - 1], value_at(words, centre - d * CHANNELS)),
                            value_at(words, centre + d * CHANNELS));
}

/* A row's extreme as row y of the shape. */
PXF_INLINE u32 as_row(const u32 *within, int y) {
    const int reaches[] = {REACHES};
    return within[reaches[y < HEIGHT / 2 ? HEIGHT / 2 - y : y - HEIGHT / 2]];
}

/* What partial[y] will be once this row has joined. */
PXF_INLINE u32 joined(const u32 *partial, const u32 *within, int y) {
    return y > 0 ? extreme(partial[y - 1], as_row(within, y)) : as_row(within, 0);
}

PXF_INLINE u32 join_pair(u32 *partial, const u32 *first, const u32 *second) {
    UNROLL
    for (int y = HEIGHT - 1; y > 0; y--)
        partial[y] = extreme(joined(partial, first, y - 1), as_row(second, y));
    partial[0] = as_row(second, 0);
    return partial[HEIGHT - 1];
}

PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, int row, const u32 *words, u32 *results) {
    u32 values[OWN_VALUES];
    UNROLL
    for (int i = 0; i < OWN_VALUES; i++) {
        reach_out(filter->within[i][row], words, FIRST_TAP + first_sample_of(i) + WIDTH / 2 * CHANNELS);
        values[i] = row == 0 ? joined(filter->partial[i], filter->within[i][0], HEIGHT - 1)
                             : join_pair(filter->partial[i], filter->within[i][0], filter->within[i][1]);
    }
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = word_of(values + i * VALUES_PER_WORD);
}

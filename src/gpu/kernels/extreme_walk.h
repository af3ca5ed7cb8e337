/* A walk for the extreme under a shape, whose rows have the REACHES of a pxf_extreme. A row gives its extreme within
 * each reach, and each of the HEIGHT results whose shapes hold the row takes the one that it needs. */

#define OWN_VALUES (OWN_WORDS * VALUES_PER_WORD)

struct filter_state {
    u32 partial[OWN_VALUES][HEIGHT]; /* [y]: under the shape's rows up to y */
};

PXF_INLINE void prepare_filter(filter_state *filter, LOCAL u8 *memory, GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < OWN_VALUES * HEIGHT; i++)
        filter->partial[i / HEIGHT][i % HEIGHT] = 0;
}

PXF_INLINE u32 next_extreme(u32 *partial, const u32 *words, int centre) {
    const int reaches[] = {REACHES};
    u32 within[WIDTH / 2 + 1];
    within[0] = value_at(words, centre);
    UNROLL
    for (int d = 1; d <= WIDTH / 2; d++)
        within[d] = extreme(extreme(within[d - 1], value_at(words, centre - d * CHANNELS)),
                            value_at(words, centre + d * CHANNELS));
    UNROLL
    for (int y = HEIGHT - 1; y > 0; y--)
        partial[y] = extreme(partial[y - 1], within[reaches[y < HEIGHT / 2 ? HEIGHT / 2 - y : y - HEIGHT / 2]]);
    partial[0] = within[reaches[HEIGHT / 2]];
    return partial[HEIGHT - 1];
}

PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, const u32 *words, u32 *results) {
    u32 values[OWN_VALUES];
    UNROLL
    for (int i = 0; i < OWN_VALUES; i++)
        values[i] = next_extreme(filter->partial[i], words, FIRST_TAP + first_sample_of(i) + WIDTH / 2 * CHANNELS);
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = word_of(values + i * VALUES_PER_WORD);
}

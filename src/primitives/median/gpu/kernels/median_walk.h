/* A walk for the median of up to SIDE by SIDE samples. A smaller window is padded with as many lowest as highest
 * values, which leaves its median where it was. */

struct filter_state {
    u32 rows[OWN_VALUES][SIDE * SIDE]; /* sorted ones: the last HEIGHT, oldest first, and then the padding */
    int clean_rows[OWN_VALUES];        /* since the last with a NaN */
};

PXF_INLINE u32 padding(int index) {
    return index % 2 ? 0xFFFFFFFFU : 0U;
}

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < OWN_VALUES; i++) {
        filter->clean_rows[i] = 0;
        UNROLL
        for (int k = 0; k < SIDE * SIDE; k++)
            filter->rows[i][k] = padding(k / SIDE);
    }
}

PXF_INLINE u32 next_median(u32 *rows, int *clean_rows, const u32 *words, int first) {
    UNROLL
    for (int k = 0; k < (HEIGHT - 1) * SIDE; k++)
        rows[k] = rows[k + SIDE];
    u32 *newest = rows + (HEIGHT - 1) * SIDE;
    UNROLL
    for (int k = 0; k < SIDE; k++)
        newest[k] = k < WIDTH ? value_at(words, first + k * CHANNELS) : padding(k);
    median_sort_row(SIDE, newest);
    const u32 median = median_of_rows(SIDE, rows);
    if (SAMPLE_SIZE < 4)
        return median;
    *clean_rows = newest[(SIDE + WIDTH) / 2 - 1] == NAN_KEY ? 0 : *clean_rows + 1;
    return *clean_rows < HEIGHT ? NAN_KEY : median;
}

PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, int row, const u32 *words, u32 *results) {
    u32 medians[OWN_VALUES];
    UNROLL
    for (int i = 0; i < OWN_VALUES; i++)
        medians[i] = next_median(filter->rows[i], &filter->clean_rows[i], words, FIRST_TAP + first_sample_of(i));
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = word_of(medians + i * VALUES_PER_WORD);
}

/* A walk for the median of up to SIDE by SIDE samples. A smaller window is padded with as many lowest as highest
 * values, which leaves its median where it was. */

struct filter_state {
    u32 rows[OWN_VALUES][SIDE * SIDE]; /* sorted ones: the last HEIGHT, oldest first, and then the padding */
    int clean_rows[OWN_VALUES];        /* since the last with a NaN */
    /* With SKIPS_MISSING, for the same rows: where they have an odd number of missing samples, and a missing middle. */
    u32 odd[OWN_VALUES][SIDE], middles[OWN_VALUES][SIDE];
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
        UNROLL
        for (int y = 0; y < SIDE; y++)
            filter->odd[i][y] = filter->middles[i][y] = 0;
    }
}

/* The newest row is yet to be sorted. */
PXF_INLINE u32 next_valid_median(u32 *rows, u32 *odd, u32 *middles) {
    const u32 nodata = SAMPLE_SIZE == 4 ? NAN_KEY : (u32)NODATA * (SAMPLE_SIZE == 1 ? 0x01010101U : 0x00010001U);
    u32 *newest = rows + (HEIGHT - 1) * SIDE;
    UNROLL
    for (int y = 0; y < HEIGHT - 1; y++) {
        odd[y] = odd[y + 1];
        middles[y] = middles[y + 1];
    }
    middles[HEIGHT - 1] = where_equal(newest[WIDTH / 2], nodata);
    odd[HEIGHT - 1] = median_replace_missing(SIDE, WIDTH, newest, nodata);
    median_sort_row(SIDE, newest);
    return (median_of_valid(SIDE, rows, odd) & ~middles[HEIGHT / 2]) | (nodata & middles[HEIGHT / 2]);
}

PXF_INLINE u32 next_median(filter_state *filter, int i, const u32 *words, int first) {
    u32 *rows = filter->rows[i];
    int *clean_rows = &filter->clean_rows[i];
    UNROLL
    for (int k = 0; k < (HEIGHT - 1) * SIDE; k++)
        rows[k] = rows[k + SIDE];
    u32 *newest = rows + (HEIGHT - 1) * SIDE;
    UNROLL
    for (int k = 0; k < SIDE; k++)
        newest[k] = k < WIDTH ? value_at(words, first + k * CHANNELS) : padding(k);
    if (SKIPS_MISSING)
        return next_valid_median(rows, filter->odd[i], filter->middles[i]);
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
        medians[i] = next_median(filter, i, words, FIRST_TAP + first_sample_of(i));
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = word_of(medians + i * VALUES_PER_WORD);
}

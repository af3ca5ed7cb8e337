/* A walk for the extreme under a rectangle, in a time that grows only slowly with its sides.
 *
 * Along a row, a window is a comb of TEETH samples that have the same place in their words, widened by a few pixels.
 * So only the combs' extremes are ever shifted. Down a column, each step triples the height. */

#define TOOTH_PIXELS (CHANNELS % WORD_SAMPLES == 0 ? 1 : (2 * CHANNELS % WORD_SAMPLES == 0 ? 2 : 4))
#define TEETH (WIDTH < TOOTH_PIXELS ? 1 : WIDTH / TOOTH_PIXELS)
#define WIDENED (WIDTH - (TEETH - 1) * TOOTH_PIXELS)

struct filter_state {
    /* From [h - 1] on are the latest extremes of h rows, newest first, where h is a power of three. */
    u32 earlier[OWN_VALUES][HEIGHT];
};

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < OWN_VALUES * HEIGHT; i++)
        filter->earlier[i / HEIGHT][i % HEIGHT] = 0;
}

/* Which of `count` taps a window takes as number k. Three neighbouring windows start with those that they have in
 * common, in the same order, so the compiler finds that extreme once. */
PXF_INLINE int shared_first(int k, int count, int window) {
    return (k + 2 - window % 3) % count;
}

/* Under the comb whose first tooth is value_at(words, index). */
PXF_INLINE u32 comb_at(const u32 *words, int index) {
    const int spacing = TOOTH_PIXELS * CHANNELS, window = (index - FIRST_TAP / WORD_SAMPLES * WORD_SAMPLES) / spacing;
    u32 result = value_at(words, index + shared_first(0, TEETH, window) * spacing);
    UNROLL
    for (int k = 1; k < TEETH; k++)
        result = extreme(result, value_at(words, index + shared_first(k, TEETH, window) * spacing));
    return result;
}

/* The same, made of combs that start in the first half of a word. */
PXF_INLINE u32 any_comb_at(const u32 *words, int index) {
    const int half_word = WORD_SAMPLES / 2;
    if (index * SAMPLE_SIZE % 4 < 2)
        return comb_at(words, index);
    return funnel_right(comb_at(words, index - half_word), comb_at(words, index + half_word), 16);
}

PXF_INLINE u32 along_row(const u32 *words, int first) {
    const int window = first / CHANNELS;
    u32 result = any_comb_at(words, FIRST_TAP + first + shared_first(0, WIDENED, window) * CHANNELS);
    UNROLL
    for (int k = 1; k < WIDENED; k++)
        result = extreme(result, any_comb_at(words, FIRST_TAP + first + shared_first(k, WIDENED, window) * CHANNELS));
    return result;
}

PXF_INLINE u32 down_column(u32 *earlier, u32 value) {
    u32 later[HEIGHT];
    UNROLL
    for (int y = 0; y < HEIGHT; y++) {
        const int height = y + 1, added = min(2 * height, HEIGHT - height);
        const bool starts_step = added > 0 && 81 % height == 0;
        later[y] = starts_step || y == 0 ? value : earlier[y - 1];
        if (starts_step)
            value = extreme(extreme(value, earlier[y + added / 2 - 1]), earlier[y + added - 1]);
    }
    UNROLL
    for (int y = 0; y < HEIGHT; y++)
        earlier[y] = later[y];
    return value;
}

PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, int row, const u32 *words, u32 *results) {
    u32 values[OWN_VALUES];
    UNROLL
    for (int i = 0; i < OWN_VALUES; i++)
        values[i] = down_column(filter->earlier[i], along_row(words, first_sample_of(i)));
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = word_of(values + i * VALUES_PER_WORD);
}

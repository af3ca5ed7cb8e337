/* A walk for one or two MATRICES, in FIXED or FLOAT arithmetic. Each row adds its part to the sums of the HEIGHT
 * results whose windows hold it. A row of weights starts a word, and has WEIGHTS_PER_WORD in each. */

#define ROW_WORDS ((WIDTH + WEIGHTS_PER_WORD - 1) / WEIGHTS_PER_WORD)

struct filter_state {
    filter_sum sums[MATRICES][HEIGHT][OWN_SAMPLES]; /* [y]: of the matrix's rows up to y */
};

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < MATRICES * HEIGHT * OWN_SAMPLES; i++)
        filter->sums[i / OWN_SAMPLES / HEIGHT][i / OWN_SAMPLES % HEIGHT][i % OWN_SAMPLES] = 0;
}

/* The bytes of a channel from number `first` on: two of them, or four. */
PXF_INLINE u32 two_taps(const u32 *words, int first) {
    const int second = first + CHANNELS;
    return permute(words[first / 4], words[second / 4], first % 4 + 16 * (4 + second % 4));
}

PXF_INLINE u32 four_taps(const u32 *words, int first) {
    if (CHANNELS > 1)
        return permute(two_taps(words, first), two_taps(words, first + 2 * CHANNELS), 0x5410);
    return first % 4 ? funnel_right(words[first / 4], words[first / 4 + 1], 8 * (first % 4)) : words[first / 4];
}

/* Adds a word of weights times the samples from number `first` on. */
PXF_INLINE filter_sum add_taps(u32 weights, const u32 *words, int first, filter_sum sum) {
#if WEIGHTS_PER_WORD == 4
    return dot4(weights, four_taps(words, first), sum);
#elif WEIGHTS_PER_WORD == 2
    if (CHANNELS > 1)
        return dot2_low(weights, two_taps(words, first), sum);
    return first % 4 < 2 ? dot2_low(weights, four_taps(words, first), sum)
                         : dot2_high(weights, four_taps(words, first - 2), sum);
#else
    return accumulate(pxf_from_bits(weights), from_sample(unpack_sample(words, first, SAMPLE_SIZE)), sum);
#endif
}

PXF_INLINE u32 length_sample(filter_sum first, filter_sum second) {
    if (SAMPLE_SIZE == 4)
        return pxf_bits(pxf_canonical(pxf_length((float)first, (float)second)));
    return (u32)pxf_round(pxf_plain_length((float)first, (float)second), SAMPLE_SIZE == 1 ? 255.0f : 65535.0f);
}

PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, int row, const u32 *words, u32 *results) {
    UNROLL
    for (int line = MATRICES * HEIGHT - 1; line >= 0; line--) {
        const int which = line / HEIGHT, y = line % HEIGHT;
        UNROLL
        for (int i = 0; i < OWN_SAMPLES; i++) {
            filter_sum sum = y > 0 ? filter->sums[which][y > 0 ? y - 1 : 0][i] : column_start(a);
            UNROLL
            for (int k = 0; k < ROW_WORDS; k++)
                sum = add_taps(a->own.weights[line * ROW_WORDS + k], words,
                               FIRST_TAP + i + k * WEIGHTS_PER_WORD * CHANNELS, sum);
            filter->sums[which][y][i] = sum;
        }
    }
    u32 samples[OWN_SAMPLES];
    UNROLL
    for (int i = 0; i < OWN_SAMPLES; i++) {
        const filter_sum sum = filter->sums[0][HEIGHT - 1][i];
        samples[i] = MATRICES == 1 ? to_sample(a, sum) : length_sample(sum, filter->sums[MATRICES - 1][HEIGHT - 1][i]);
    }
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++)
        results[i] = pack_word(samples, i, SAMPLE_SIZE);
}

/* One step of a fused filter on ordinary cores, in FIXED or FLOAT arithmetic.
 *
 * Along the rows a thread computes PXF_STEP neighbours from samples that it holds in registers. The threads then swap
 * roles through local memory: each takes one column, whose last intermediate values it keeps from step to step. */

/* Float results take the places of their intermediate values. */
#define IN_PLACE (SAMPLE_SIZE == 4)
#define INTERMEDIATE_PITCH (IN_PLACE ? RESULT_PITCH : 4 * THREADS + 16)
#define FILTER_LOCAL_BYTES (IN_PLACE ? 16 : PXF_STEP * INTERMEDIATE_PITCH)
#define WINDOW_ROWS (COLUMN_TAPS - 1 + PXF_STEP)

/* A thread reads whole vectors: its first tap is sample FIRST_TAP of the vector at FIRST_VECTOR_AT. */
#define FIRST_VECTOR_AT (WINDOW_START * SAMPLE_SIZE / 16 * 16)
#define FIRST_TAP (WINDOW_START - FIRST_VECTOR_AT / SAMPLE_SIZE)
#define SPAN_WORDS (((FIRST_TAP + (ROW_TAPS - 1) * CHANNELS + PXF_STEP) * SAMPLE_SIZE + 15) / 16 * 4)

/* FIXED row weights come two to a word, for dot2_low, and ROW_TAPS is then even. */
#define COLUMN_WEIGHTS_AT (FIXED ? ROW_TAPS / 2 : ROW_TAPS)

typedef struct filter_state {
    filter_sum window[WINDOW_ROWS];
} filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < WINDOW_ROWS; i++)
        filter->window[i] = 0;
}

#if FIXED
#define from_word(word) ((int)(word))
#define to_word(sum) ((u32)(sum))
#else
#define from_word pxf_from_bits
#define to_word pxf_bits
#endif

PXF_INLINE void filter_row(const pxf_kernel_arguments *a, LOCAL const u8 *staged, LOCAL u8 *intermediates) {
    /* Neighbouring threads take neighbouring rows, whose pitch spreads them over the banks. */
    const int row = THREAD % PXF_STEP, x = THREAD / PXF_STEP * PXF_STEP;
    u32 words[SPAN_WORDS];
    read_vectors_local(staged + row * STAGED_PITCH + FIRST_VECTOR_AT + x * SAMPLE_SIZE, words, SPAN_WORDS);
    filter_sum sums[PXF_STEP];
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        sums[i] = row_start(a);
    UNROLL
    for (int k = 0; k < COLUMN_WEIGHTS_AT; k++) {
        UNROLL
        for (int i = 0; i < PXF_STEP; i++) {
#if FIXED
            const int left = FIRST_TAP + i + 2 * k * CHANNELS, right = left + CHANNELS;
            const u32 pair = permute(words[left / 4], words[right / 4], left % 4 + 16 * (4 + right % 4));
            sums[i] = dot2_low(a->own.weights[k], pair, sums[i]);
#else
            const u32 sample = unpack_sample(words, FIRST_TAP + i + k * CHANNELS, SAMPLE_SIZE);
            sums[i] = accumulate(from_word(a->own.weights[k]), from_sample(sample), sums[i]);
#endif
        }
    }
    u32 out[PXF_STEP];
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        out[i] = to_word(to_intermediate(a, sums[i]));
    write_words_local(intermediates + row * INTERMEDIATE_PITCH + 4 * x, out, PXF_STEP);
}

PXF_INLINE void filter_column(const filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *results) {
    UNROLL
    for (int row = 0; row < PXF_STEP; row++) {
        const filter_sum *v = filter->window + row;
        filter_sum sum = column_start(a);
        /* Integer sums are exact in any order, and adding mirrored taps first halves the multiplications. */
        UNROLL
        for (int k = 0; k < (FOLD_COLUMN ? COLUMN_TAPS / 2 + 1 : COLUMN_TAPS); k++) {
            const filter_sum value = FOLD_COLUMN && k < COLUMN_TAPS / 2 ? v[k] + v[COLUMN_TAPS - 1 - k] : v[k];
            sum = accumulate(from_word(a->own.weights[COLUMN_WEIGHTS_AT + k]), value, sum);
        }
        /* Any store program but a copy makes its NaNs canonical itself. */
        const u32 sample = SAMPLE_SIZE == 4 && !STORE_WORDWISE ? to_word(sum) : to_sample(a, sum);
        write_sample_local(results + row * RESULT_PITCH + THREAD * SAMPLE_SIZE, SAMPLE_SIZE, sample);
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    LOCAL u8 *intermediates = IN_PLACE ? results : memory;
    filter_row(a, staged, intermediates);
    BARRIER();
    UNROLL
    for (int i = 0; i < COLUMN_TAPS - 1; i++)
        filter->window[i] = filter->window[i + PXF_STEP];
    UNROLL
    for (int row = 0; row < PXF_STEP; row++)
        filter->window[COLUMN_TAPS - 1 + row] =
            from_word(((LOCAL const u32 *)(intermediates + row * INTERMEDIATE_PITCH))[THREAD]);
    if (step >= LAG_ROWS / PXF_STEP)
        filter_column(filter, a, results);
}

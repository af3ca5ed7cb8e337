/* A fused filter for small windows, of WIDTH by HEIGHT. A thread owns OWN_SAMPLES neighbours in every row, and walks
 * down them. The file that follows defines what it does with a row, and the state that it keeps in registers meanwhile.
 */

#define FILTER_LOCAL_BYTES 16
#define OWN_WORDS (OWN_SAMPLES * SAMPLE_SIZE / 4)

/* A thread reads whole vectors, of OWN_WORDS: its first window starts at sample FIRST_TAP of them. Taps may be gathered
 * in fours, and the compiler drops the reads that nothing uses. */
#define FIRST_TAP (WINDOW_START % OWN_SAMPLES)
#define SPAN_VECTORS ((FIRST_TAP + (WIDTH + 2) * CHANNELS + 2 * OWN_SAMPLES - 1) / OWN_SAMPLES)

typedef struct filter_state filter_state;

/* Takes in number `row` of ROWS_AT_ONCE, and gives the results whose windows end with it. */
PXF_INLINE void walk_row(filter_state *filter, const pxf_kernel_arguments *a, int row, const u32 *words, u32 *results);

PXF_INLINE void read_own_vector(LOCAL const u8 *at, u32 *words) {
#if OWN_WORDS == 4
    read_vectors_local(at, words, 4);
#elif OWN_WORDS == 2
    const uint2 vector = *(LOCAL const uint2 *)at;
    words[0] = vector.x, words[1] = vector.y;
#else
    words[0] = *(LOCAL const u32 *)at;
#endif
}

PXF_INLINE void write_own_vector(LOCAL u8 *at, const u32 *words) {
#if OWN_WORDS == 2
    *(LOCAL uint2 *)at = MAKE_UINT2(words[0], words[1]);
#else
    write_words_local(at, words, OWN_WORDS);
#endif
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    LOCAL const u8 *from = staged + (WINDOW_START / OWN_SAMPLES + THREAD) * 4 * OWN_WORDS;
    LOCAL u8 *to = results + THREAD * 4 * OWN_WORDS;
    NO_UNROLL
    for (int first = 0; first < STEP_ROWS; first += ROWS_AT_ONCE) {
        UNROLL
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            u32 words[SPAN_VECTORS * OWN_WORDS], out[OWN_WORDS];
            UNROLL
            for (int k = 0; k < SPAN_VECTORS; k++)
                read_own_vector(from + (first + i) * STAGED_PITCH + k * 4 * OWN_WORDS, words + k * OWN_WORDS);
            walk_row(filter, a, i, words, out);
            write_own_vector(to + (first + i) * RESULT_PITCH, out);
        }
    }
}

/* What the filters for wide windows share. A thread owns a run of RUN samples of one channel, and the results whose
 * windows start in it. Such a window is the end of that run, some whole runs, and the start of another. Threads publish
 * what they know of each start of their run in local memory, as [start][thread], so the cost hardly grows with WIDTH.
 */

#define RUN_AT (THREAD / CHANNELS * RUN * CHANNELS + THREAD % CHANNELS)
/* The last runs of a block only serve the others' windows. */
#define HAS_RESULTS (THREAD / CHANNELS < THREADS / CHANNELS - WIDTH / RUN - 1)

#define RUN_WORDS (RUN * SAMPLE_SIZE / 4)

/* The thread's run of a staged row, moved on by `offset` samples, as words. For one channel and whole vectors. */
PXF_INLINE void read_packed_run(LOCAL const u8 *row, int offset, u32 *run) {
    const int start = (WINDOW_START + offset) * SAMPLE_SIZE, skew = start % 16;
    u32 words[RUN_WORDS + 4];
    read_vectors_local(row + RUN_AT * SAMPLE_SIZE + start - skew, words, RUN_WORDS + (skew ? 4 : 0));
    UNROLL
    for (int i = skew / 4; i < skew / 4 + RUN_WORDS; i++)
        run[i - skew / 4] = skew % 4 ? funnel_right(words[i], words[i + 1], 8 * (skew % 4)) : words[i];
}

/* The same as samples, for any. */
PXF_INLINE void read_run(LOCAL const u8 *row, int offset, u32 *samples) {
#if CHANNELS == 1 && RUN_WORDS % 4 == 0
    u32 words[RUN_WORDS];
    read_packed_run(row, offset, words);
    UNROLL
    for (int i = 0; i < RUN; i++)
        samples[i] = unpack_sample(words, i, SAMPLE_SIZE);
#else
    UNROLL
    for (int i = 0; i < RUN; i++)
        samples[i] =
            read_sample_local(row + (RUN_AT + WINDOW_START + offset + i * CHANNELS) * SAMPLE_SIZE, SAMPLE_SIZE);
#endif
}

PXF_INLINE void write_run(LOCAL u8 *row, const u32 *samples) {
#if CHANNELS == 1
    u32 words[RUN * STORE_IN_SIZE / 4];
    UNROLL
    for (int i = 0; i < RUN * STORE_IN_SIZE / 4; i++)
        words[i] = pack_word(samples, i, STORE_IN_SIZE);
    write_words_local(row + RUN_AT * STORE_IN_SIZE, words, RUN * STORE_IN_SIZE / 4);
#else
    UNROLL
    for (int i = 0; i < RUN; i++)
        write_sample_local(row + (RUN_AT + i * CHANNELS) * STORE_IN_SIZE, STORE_IN_SIZE, samples[i]);
#endif
}

/* Where the thread `runs` further on publishes entry `index`. */
PXF_INLINE int entry_of(int runs, int index) {
    return index * THREADS + THREAD + runs * CHANNELS;
}

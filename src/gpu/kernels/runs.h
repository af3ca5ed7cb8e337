/* What the filters for wide windows share. A thread owns a run of RUN samples of one channel, and the results whose
 * windows start in it. Such a window is the end of that run, some whole runs, and the start of another. Threads publish
 * what they know of each start of their run in local memory, as [start][thread], so the cost hardly grows with WIDTH.
 */

#define RUN_AT (THREAD / CHANNELS * RUN * CHANNELS + THREAD % CHANNELS)
/* The last runs of a block only serve the others' windows. */
#define HAS_RESULTS (THREAD / CHANNELS < THREADS / CHANNELS - WIDTH / RUN - 1)

/* The thread's run of a staged row, moved on by `offset` samples. */
PXF_INLINE void read_run(LOCAL const u8 *row, int offset, u32 *samples) {
    const int start = WINDOW_START + offset, skew = start % (16 / SAMPLE_SIZE);
#if CHANNELS == 1 && RUN * SAMPLE_SIZE % 16 == 0
    u32 words[RUN * SAMPLE_SIZE / 4 + 4];
    read_vectors_local(row + (RUN_AT + start - skew) * SAMPLE_SIZE, words, RUN * SAMPLE_SIZE / 4 + (skew ? 4 : 0));
    UNROLL
    for (int i = 0; i < RUN; i++)
        samples[i] = unpack_sample(words, skew + i, SAMPLE_SIZE);
#else
    UNROLL
    for (int i = 0; i < RUN; i++)
        samples[i] = read_sample_local(row + (RUN_AT + start + i * CHANNELS) * SAMPLE_SIZE, SAMPLE_SIZE);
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

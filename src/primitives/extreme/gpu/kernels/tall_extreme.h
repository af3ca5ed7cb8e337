/* A fused filter for the extreme of HEIGHT samples of a column, more than two steps. A thread owns a word of every row.
 *
 * The first stream holds the last rows of a step's windows, and the second their first. All the windows share the rows
 * between the two. Those are CHUNKS of STEP_ROWS, whose extremes wait in local memory, and then the last TAIL rows of
 * the step before. */

#define TRAIL(stream) ((stream) * (HEIGHT - 1))
#define CHUNKS ((HEIGHT - 1) / STEP_ROWS - 1)
#define TAIL ((HEIGHT - 1) % STEP_ROWS)
#define FILTER_LOCAL_BYTES (4 * THREADS * CHUNKS)
/* Loses to every other value. */
#define NOTHING (GREATEST ? 0U : 0xFFFFFFFFU)

typedef struct filter_state {
    u32 tail[VALUES_PER_WORD];
} filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    filter->tail[0] = filter->tail[VALUES_PER_WORD - 1] = NOTHING;
}

/* Takes the word at `at` into the extremes. */
PXF_INLINE void take_in(u32 *values, LOCAL const u8 *at) {
    const u32 words[2] = {*(LOCAL const u32 *)at, 0};
    UNROLL
    for (int i = 0; i < VALUES_PER_WORD; i++)
        values[i] = extreme(values[i], value_at(words, i));
}

PXF_INLINE void give_results(const filter_state *filter, LOCAL const u8 *staged, LOCAL const u8 *chunks,
                             LOCAL u8 *results) {
    u32 running[2] = {filter->tail[0], filter->tail[VALUES_PER_WORD - 1]}, starts[STEP_ROWS][VALUES_PER_WORD];
    UNROLL_SOME
    for (int k = 0; k < CHUNKS; k++)
        take_in(running, chunks + k * 4 * THREADS);
    UNROLL
    for (int row = STEP_ROWS - 1; row >= 0; row--) {
        take_in(running, staged + (STEP_ROWS + row) * STAGED_PITCH);
        starts[row][0] = running[0], starts[row][VALUES_PER_WORD - 1] = running[VALUES_PER_WORD - 1];
    }
    running[0] = running[1] = NOTHING;
    UNROLL
    for (int row = 0; row < STEP_ROWS; row++) {
        take_in(running, staged + row * STAGED_PITCH);
        UNROLL
        for (int i = 0; i < VALUES_PER_WORD; i++)
            starts[row][i] = extreme(starts[row][i], running[i]);
        *(LOCAL u32 *)(results + row * RESULT_PITCH) = word_of(starts[row]);
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    const int own = 4 * THREAD;
    u32 chunk[2] = {filter->tail[0], filter->tail[VALUES_PER_WORD - 1]}, tail[2] = {NOTHING, NOTHING};
    UNROLL
    for (int row = 0; row < STEP_ROWS; row++)
        take_in(row < STEP_ROWS - TAIL ? chunk : tail, staged + row * STAGED_PITCH + own);
    if (step > CHUNKS)
        give_results(filter, staged + own, memory + own, results + own);
    *(LOCAL u32 *)(memory + step % CHUNKS * 4 * THREADS + own) = word_of(chunk);
    filter->tail[0] = tail[0], filter->tail[VALUES_PER_WORD - 1] = tail[VALUES_PER_WORD - 1];
}

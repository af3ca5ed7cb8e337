/* A fused filter for PXF_ABOVE_SPREAD on f32, whose sums are never running. Half of the threads add up samples, and the
 * other half their squares, which are exact in double.
 *
 * Along the rows a thread makes the sums of PXF_STEP neighbours. Then it takes one column, and adds each row to the
 * sums of the HEIGHT results whose windows hold it. The windows' centres wait in a ring. */

#define COLUMNS (THREADS / 2)
#define SUMS_PITCH (COLUMNS + 1)
#define SUMS_BYTES (2 * PXF_STEP * SUMS_PITCH * 8)
#define RING_ROWS (HEIGHT / 2 + PXF_STEP)
#define FILTER_LOCAL_BYTES (SUMS_BYTES + RING_ROWS * COLUMNS * 4)
#define ADDS_SQUARES (THREAD / COLUMNS)

/* A thread reads whole vectors: its first term is number FIRST_TERM of them. */
#define FIRST_TERM (WINDOW_START % 4)
#define TERMS ((WIDTH - 1) * CHANNELS + PXF_STEP)
#define SPAN_WORDS ((FIRST_TERM + TERMS + 3) / 4 * 4)

typedef struct filter_state {
    double sums[HEIGHT]; /* [y]: of the window's rows up to y */
} filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int y = 0; y < HEIGHT; y++)
        filter->sums[y] = 0;
}

PXF_INLINE void sum_rows(LOCAL const u8 *staged, LOCAL double *own_half) {
    /* Neighbouring threads take neighbouring rows, whose pitch spreads them over the banks. */
    const int row = THREAD % PXF_STEP, x = THREAD % COLUMNS / PXF_STEP * PXF_STEP;
    u32 words[SPAN_WORDS];
    read_vectors_local(staged + row * STAGED_PITCH + 4 * (WINDOW_START - FIRST_TERM + x), words, SPAN_WORDS);
    double sums[PXF_STEP] = {0};
    UNROLL
    for (int k = 0; k < TERMS; k++) {
        const double sample = pxf_from_bits(words[FIRST_TERM + k]), term = ADDS_SQUARES ? sample * sample : sample;
        UNROLL
        for (int i = k % CHANNELS; i < PXF_STEP; i += CHANNELS)
            if (i <= k && k - i < WIDTH * CHANNELS)
                sums[i] += term;
    }
    UNROLL
    for (int i = 0; i < PXF_STEP; i++)
        own_half[row * SUMS_PITCH + x + i] = sums[i];
}

/* Each row's sum gives way to that of the window which ends with the row. */
PXF_INLINE void sum_column(filter_state *filter, LOCAL double *column) {
    UNROLL_SOME
    for (int row = 0; row < PXF_STEP; row++) {
        const double term = column[row * SUMS_PITCH];
        UNROLL
        for (int y = HEIGHT - 1; y >= 0; y--)
            filter->sums[y] = (y > 0 ? filter->sums[y - 1] : 0.0) + term;
        column[row * SUMS_PITCH] = filter->sums[HEIGHT - 1];
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    LOCAL double *sums = (LOCAL double *)memory, *squares = sums + PXF_STEP * SUMS_PITCH;
    const int x = THREAD % COLUMNS;
    LOCAL float *ring = (LOCAL float *)(memory + SUMS_BYTES) + x;
    sum_rows(staged, ADDS_SQUARES ? squares : sums);
    UNROLL
    for (int i = 0; i < PXF_STEP; i += 2) {
        const u32 row = i + ADDS_SQUARES;
        ring[(step * PXF_STEP + row) % RING_ROWS * COLUMNS] =
            ((LOCAL const float *)(staged + row * STAGED_PITCH))[STAGED_LEFT + x];
    }
    BARRIER();
    sum_column(filter, (ADDS_SQUARES ? squares : sums) + x);
    BARRIER();
    NO_UNROLL
    for (int i = 0; i < PXF_STEP; i += 2) {
        const u32 row = i + ADDS_SQUARES, entered = step * PXF_STEP + row;
        if (entered >= LAG_ROWS && x < STRIP_SAMPLES)
            results[row * RESULT_PITCH + x] = (u8)pxf_above_spread_of_floats(
                ring[(entered - HEIGHT / 2) % RING_ROWS * COLUMNS], sums[row * SUMS_PITCH + x],
                squares[row * SUMS_PITCH + x], WIDTH * HEIGHT, a->own.sums.base, a->own.sums.slope);
    }
}

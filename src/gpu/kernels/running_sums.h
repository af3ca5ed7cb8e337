/* A fused filter for the statistics of ops/window_filters.h, on integers. A thread keeps the sums of its run's columns:
 * it adds the rows that enter them, the first stream, and takes off those that leave, the second. A third holds the
 * windows' centres, where the statistic compares them. */

#define TRAIL(stream) ((stream) == 0 ? 0 : ((stream) == 1 ? HEIGHT : HEIGHT / 2))
#define COUNT (WIDTH * HEIGHT)

/* The sums of a run always fit 32 bits. The squares of u8 may wrap: see pxf_above_spread. */
#if SAMPLE_SIZE == 1 || COUNT <= 32767
typedef int window_sum;
#else
typedef i64 window_sum;
#endif
#if SAMPLE_SIZE == 1
typedef u32 square_sum;
#else
typedef i64 square_sum;
#endif

/* Entry i of a run is the sum of its first i columns. The sums of squares follow the plain ones. */
#define ENTRIES ((RUN + 1) * THREADS)
#define FILTER_LOCAL_BYTES (ENTRIES * 4 * (1 + ABOVE_SPREAD * SAMPLE_SIZE))

typedef struct filter_state {
    int sums[RUN];
    square_sum squares[RUN];
} filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, LOCAL u8 *memory, GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < RUN; i++)
        filter->sums[i] = 0, filter->squares[i] = 0;
}

PXF_INLINE void move_down(filter_state *filter, LOCAL const u8 *row, bool any_leave) {
    u32 entering[RUN], leaving[RUN] = {0};
    read_run(row, 0, entering);
    if (STREAMS > 1 && any_leave)
        read_run(row + STEP_ROWS * STAGED_PITCH, 0, leaving);
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const int change = (int)entering[i] - (int)leaving[i];
        /* Past a strip's end the samples are stale, and their sums may wrap. */
        filter->sums[i] = (int)((u32)filter->sums[i] + (u32)change);
        filter->squares[i] += (square_sum)change * (square_sum)(int)(entering[i] + leaving[i]);
    }
}

/* In `work`, each block of band_sums.cl has two sets of column sums: of its first `head_rows` rows, and of all. */
enum {
    HEAD,
    WHOLE
};

PXF_INLINE GLOBAL u8 *band_at(GLOBAL u8 *work, u32 block, int part) {
    return work + ((i64)block * 2 + part) * (FILTER_LOCAL_BYTES / ENTRIES * RUN * THREADS);
}

PXF_INLINE void write_band(const filter_state *filter, GLOBAL u8 *band) {
    UNROLL
    for (int i = 0; i < RUN; i++) {
        ((GLOBAL int *)band)[entry_of(0, i)] = filter->sums[i];
        if (ABOVE_SPREAD)
            ((GLOBAL square_sum *)(band + 4 * RUN * THREADS))[entry_of(0, i)] = filter->squares[i];
    }
}

/* The rows before FIRST_STEP are some whole bands and the head of another. */
PXF_INLINE void catch_up(filter_state *filter, const pxf_kernel_arguments *a, GLOBAL u8 *work) {
    const u32 whole_bands = (u32)a->own.sums.whole_bands, image = BLOCK / a->blocks_across / a->blocks_down;
    NO_UNROLL
    for (u32 k = 0; k <= whole_bands; k++) {
        GLOBAL const u8 *band =
            band_at(work, BLOCK + (image * whole_bands + k) * a->blocks_across, k < whole_bands ? WHOLE : HEAD);
        UNROLL
        for (int i = 0; i < RUN; i++) {
            filter->sums[i] += ((GLOBAL const int *)band)[entry_of(0, i)];
            if (ABOVE_SPREAD)
                filter->squares[i] += ((GLOBAL const square_sum *)(band + 4 * RUN * THREADS))[entry_of(0, i)];
        }
    }
}

PXF_INLINE void publish(const filter_state *filter, LOCAL int *sums, LOCAL square_sum *squares) {
    int sum = 0;
    square_sum square = 0;
    UNROLL
    for (int i = 0; i < RUN; i++) {
        sums[entry_of(0, i + 1)] = sum += filter->sums[i];
        if (ABOVE_SPREAD)
            squares[entry_of(0, i + 1)] = square += filter->squares[i];
    }
}

PXF_INLINE u32 statistic(const pxf_kernel_arguments *a, u32 centre, window_sum sum, square_sum squares) {
    if (ROUNDED_MEAN)
        return sizeof sum == 4 ? ((u32)sum + COUNT / 2) / COUNT : (u32)((sum + COUNT / 2) / COUNT);
    if (FLOAT_MEAN)
        return pxf_bits(pxf_multiply((float)sum, a->own.sums.inverse));
    if (ABOVE_SPREAD)
        return pxf_above_spread(centre, sum, squares, SAMPLE_SIZE == 2, COUNT, a->own.sums.inverse, a->own.sums.base,
                                a->own.sums.slope);
    return (window_sum)centre * COUNT - sum > (window_sum)a->own.sums.limit ? 255 : 0;
}

PXF_INLINE void give_results(const filter_state *filter, const pxf_kernel_arguments *a, LOCAL const int *sums,
                             LOCAL const square_sum *squares, LOCAL const u8 *row, LOCAL u8 *results) {
    u32 samples[RUN] = {0};
    if (STREAMS == 3)
        read_run(row + 2 * STEP_ROWS * STAGED_PITCH, WIDTH / 2 * CHANNELS, samples);
    /* From a window's start to the start of the run that it ends in. */
    window_sum sum = 0;
    square_sum square = 0;
    UNROLL
    for (int k = 0; k < WIDTH / RUN; k++) {
        sum += sums[entry_of(k, RUN)];
        square += ABOVE_SPREAD ? squares[entry_of(k, RUN)] : 0;
    }
    UNROLL
    for (int i = 0; i < RUN; i++) {
        /* WIDTH is odd, so a window ends past the first column of a run, or just with its last. */
        const int rest = (i + WIDTH - 1) % RUN + 1, entry = entry_of((i + WIDTH - 1) / RUN, rest);
        const window_sum whole = sum + sums[entry];
        const square_sum whole_squares = square + (ABOVE_SPREAD ? squares[entry] : 0);
        samples[i] = statistic(a, samples[i], whole, whole_squares);
        sum = (rest == RUN ? whole : sum) - filter->sums[i];
        square = (rest == RUN ? whole_squares : square) - filter->squares[i];
    }
    write_run(results, samples);
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    LOCAL int *sums = (LOCAL int *)memory;
    LOCAL square_sum *squares = (LOCAL square_sum *)(sums + ENTRIES);
    NO_UNROLL
    for (int row = 0; row < STEP_ROWS; row++) {
        const int entered = step * STEP_ROWS + row;
        move_down(filter, staged + row * STAGED_PITCH, entered >= HEIGHT);
        if (entered >= LAG_ROWS)
            publish(filter, sums, squares);
        BARRIER();
        if (entered >= LAG_ROWS && HAS_RESULTS)
            give_results(filter, a, sums, squares, staged + row * STAGED_PITCH, results + row * RESULT_PITCH);
        BARRIER();
    }
}

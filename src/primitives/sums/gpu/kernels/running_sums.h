/* A fused filter for the statistics of sums.h, on integers. A thread keeps the sums of its run's columns:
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

/* Entry i of a run is the sum of its columns up to number i. The sums of squares follow the plain ones. */
#define ENTRIES (RUN * THREADS)
#define FILTER_LOCAL_BYTES (ENTRIES * 4 * (1 + ABOVE_SPREAD * SAMPLE_SIZE))

/* Each is the sum of the run's columns up to its own, which is what windows need, and moves down as a column's does. */
typedef struct filter_state {
    u32 sums[RUN];
    square_sum squares[RUN];
    bool is_idle; /* past the end of an image's last strip */
} filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
    UNROLL
    for (int i = 0; i < RUN; i++)
        filter->sums[i] = 0, filter->squares[i] = 0;
    filter->is_idle = (int)(BLOCK % a->blocks_across) * STRIP_SAMPLES + RUN_AT >= ((int)a->width + WIDTH) * CHANNELS;
}

/* Past a strip's end the samples are stale, and their sums may wrap. */
PXF_INLINE void move_down(filter_state *filter, LOCAL const u8 *row, bool any_leave) {
    u32 change = 0;
#if SAMPLE_SIZE == 1 && CHANNELS == 1 && RUN == 16 && !ABOVE_SPREAD
    /* A dot product adds up the first bytes of a word without unpacking them. */
    u32 entering[RUN / 4], leaving[RUN / 4] = {0};
    read_packed_run(row, 0, entering);
    if (STREAMS > 1 && any_leave)
        read_packed_run(row + STEP_ROWS * STAGED_PITCH, 0, leaving);
    UNROLL
    for (int word = 0; word < RUN / 4; word++) {
        const int before = (int)change;
        UNROLL
        for (int i = 0; i < 4; i++) {
            const u32 ones = 0x01010101U >> 8 * (3 - i);
            change = (u32)dot4(ones, entering[word], dot4(ones * 255, leaving[word], before));
            filter->sums[4 * word + i] += change;
        }
    }
#else
    u32 entering[RUN], leaving[RUN] = {0};
    square_sum square_change = 0;
    read_run(row, 0, entering);
    if (STREAMS > 1 && any_leave)
        read_run(row + STEP_ROWS * STAGED_PITCH, 0, leaving);
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const int difference = (int)entering[i] - (int)leaving[i];
        filter->sums[i] += change += (u32)difference;
        filter->squares[i] += square_change += (square_sum)difference * (square_sum)(int)(entering[i] + leaving[i]);
    }
#endif
}

/* In `work`, each block of band_sums.cl has two sets of column sums: of its first `head_rows` rows, and of all. */
enum {
    HEAD,
    WHOLE
};

PXF_INLINE GLOBAL u8 *band_at(GLOBAL u8 *work, u32 block, int part) {
    return work + ((i64)block * 2 + part) * FILTER_LOCAL_BYTES;
}

PXF_INLINE void write_band(const filter_state *filter, GLOBAL u8 *band) {
    UNROLL
    for (int i = 0; i < RUN; i++) {
        ((GLOBAL u32 *)band)[entry_of(0, i)] = filter->sums[i];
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
            filter->sums[i] += ((GLOBAL const u32 *)band)[entry_of(0, i)];
            if (ABOVE_SPREAD)
                filter->squares[i] += ((GLOBAL const square_sum *)(band + 4 * RUN * THREADS))[entry_of(0, i)];
        }
    }
}

PXF_INLINE void publish(const filter_state *filter, LOCAL int *sums, LOCAL square_sum *squares) {
    UNROLL
    for (int i = 0; i < RUN; i++) {
        sums[entry_of(0, i)] = (int)filter->sums[i];
        if (ABOVE_SPREAD)
            squares[entry_of(0, i)] = filter->squares[i];
    }
}

PXF_INLINE u32 statistic(const pxf_kernel_arguments *a, u32 centre, window_sum sum, square_sum squares) {
    /* For so few bytes, a product with 2^32 / COUNT, rounded up, is exact by itself. */
    if (ROUNDED_MEAN && SAMPLE_SIZE == 1 && COUNT > 1 && COUNT < 4096)
        return multiply_high((u32)sum + COUNT / 2, 0xFFFFFFFFU / COUNT + 1);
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
    /* From this run's start to that of the run that a window ends in. */
    window_sum sum = 0;
    square_sum square = 0;
    UNROLL
    for (int k = 0; k < WIDTH / RUN; k++) {
        sum += sums[entry_of(k, RUN - 1)];
        square += ABOVE_SPREAD ? squares[entry_of(k, RUN - 1)] : 0;
    }
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const int last = i + WIDTH - 1, entry = entry_of(last / RUN, last % RUN), before = i > 0 ? i - 1 : 0;
        const window_sum to_end = sum + sums[entry];
        const square_sum squares_to_end = square + (ABOVE_SPREAD ? squares[entry] : 0);
        samples[i] = statistic(a, samples[i], to_end - (i > 0 ? (int)filter->sums[before] : 0),
                               squares_to_end - (i > 0 ? filter->squares[before] : 0));
        if (last % RUN == RUN - 1)
            sum = to_end, square = squares_to_end;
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
        if (!filter->is_idle)
            move_down(filter, staged + row * STAGED_PITCH, entered >= HEIGHT);
        if (entered >= LAG_ROWS && !filter->is_idle)
            publish(filter, sums, squares);
        BARRIER();
        if (entered >= LAG_ROWS && HAS_RESULTS && !filter->is_idle)
            give_results(filter, a, sums, squares, staged + row * STAGED_PITCH, results + row * RESULT_PITCH);
        BARRIER();
    }
}

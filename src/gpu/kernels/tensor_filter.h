/* One step of a fused filter on NVIDIA's integer tensor cores, in FIXED arithmetic. CUDA only.
 *
 * Filtering 16 neighbours is a product with a banded matrix of weights, 32 inputs to a slab. Tensor cores multiply
 * bytes, so 16-bit weights and middles are split into a signed high byte and an unsigned low one, and the partial
 * products are put together by Horner's rule. That is exact, so the bytes are those of every other back end.
 *
 * A warp owns TILES_PER_WARP tiles of 16 columns. The host orders the matrices' rows and columns (gpu/tensor_weights.c)
 * so that the fragments which the row product gives are, once packed, those which the column product takes, and so
 * that a thread ends with four adjacent samples of two rows. Nothing moves between threads.
 *
 * A BOX has weights of 1, which need no high byte, and ends with a division in place of the shift. */

#define FRAGMENTS (2 * 32 * (ROW_SLABS + COLUMN_SLABS))
#define FILTER_LOCAL_BYTES (16 * FRAGMENTS)
#define WINDOW_STEPS (2 * COLUMN_SLABS)

enum {
    HIGH,
    LOW
};

typedef struct filter_state {
    const uint4 *fragments; /* this lane's, in shared memory, which leaves the registers to the window */
    /* [tile][half of its columns][HIGH or LOW][step, oldest first]: four rows of one column to a word. */
    u32 window[TILES_PER_WARP][2][2][WINDOW_STEPS];
} filter_state;

#define DEFINE_PRODUCT(name, types)                                                                     \
    PXF_INLINE void name(u32 *sums, uint4 weights, u32 first, u32 second) {                             \
        asm("mma.sync.aligned.m16n8k32.row.col.s32." types                                              \
            ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                \
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                \
            : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(first), "r"(second)); \
    }

/* Named for the bytes of the weights, then of the data. A u8 sample is a low byte. */
DEFINE_PRODUCT(add_high_high, "s8.s8")
DEFINE_PRODUCT(add_high_low, "s8.u8")
DEFINE_PRODUCT(add_low_high, "u8.s8")
DEFINE_PRODUCT(add_low_low, "u8.u8")

/* Sums are unsigned because they may wrap on the way; the whole always fits. */
PXF_INLINE void next_byte(u32 *sums, u32 addend) {
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = sums[i] * 256 + addend;
}

/* rest << 16 | second << 8 | first, each saturated to a byte. */
PXF_INLINE u32 pack_saturated(int first, int second, u32 rest) {
    u32 word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(second), "r"(first), "r"(rest));
    return word;
}

/* The column's slabs follow the row's. */
PXF_INLINE uint4 weights_of(const filter_state *filter, int slab, int part) {
    return filter->fragments[32 * (2 * slab + part)];
}

/* A barrier must follow before the first step. */
PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, u8 *memory, const u8 *constants) {
    NO_UNROLL
    for (int i = THREAD; i < FRAGMENTS; i += THREADS)
        ((uint4 *)memory)[i] = ((const uint4 *)(constants + WEIGHTS_AT))[i];
    filter->fragments = (const uint4 *)memory + THREAD % 32;
    UNROLL
    for (int i = 0; i < TILES_PER_WARP * 4 * WINDOW_STEPS; i++)
        filter->window[i / WINDOW_STEPS / 4][i / WINDOW_STEPS / 2 % 2][i / WINDOW_STEPS % 2][i % WINDOW_STEPS] = 0;
}

PXF_INLINE void push(u32 *steps, u32 newest) {
    UNROLL
    for (int i = 0; i < WINDOW_STEPS - 1; i++)
        steps[i] = steps[i + 1];
    steps[WINDOW_STEPS - 1] = newest;
}

PXF_INLINE u32 middle_of(const pxf_kernel_arguments *a, u32 sum) {
    return BOX ? sum : (u32)to_middle(a, (int)sum);
}

/* `from` is this thread's eight bytes of the tile's first slab, in one of the upper eight rows. */
PXF_INLINE void filter_row(filter_state *filter, const pxf_kernel_arguments *a, const u8 *from, int tile) {
    u32 sums[2][4] = {};
    UNROLL
    for (int lower = 0; lower < 2; lower++) {
        uint2 samples[ROW_SLABS];
        UNROLL
        for (int k = 0; k < ROW_SLABS; k++) {
            samples[k] = *(const uint2 *)(from + 8 * lower * STAGED_PITCH + 32 * k);
            if (!BOX)
                add_high_low(sums[lower], weights_of(filter, k, HIGH), samples[k].x, samples[k].y);
        }
        next_byte(sums[lower], BOX ? 0 : row_start(a));
        UNROLL
        for (int k = 0; k < ROW_SLABS; k++)
            add_low_low(sums[lower], weights_of(filter, k, LOW), samples[k].x, samples[k].y);
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
        u32 pairs[2];
        UNROLL
        for (int lower = 0; lower < 2; lower++)
            pairs[lower] =
                permute(middle_of(a, sums[lower][2 * side]), middle_of(a, sums[lower][2 * side + 1]), 0x5140);
        push(filter->window[tile][side][LOW], permute(pairs[0], pairs[1], 0x5410));
        push(filter->window[tile][side][HIGH], permute(pairs[0], pairs[1], 0x7632));
    }
}

PXF_INLINE int scaled(const pxf_kernel_arguments *a, u32 sum) {
    return BOX ? (int)multiply_high(sum, a->own.weights[0]) : (int)sum >> a->column_shift;
}

/* `to` is this thread's four bytes of the tile, in one of the upper eight rows. */
PXF_INLINE void filter_column(const filter_state *filter, const pxf_kernel_arguments *a, u8 *to, int tile) {
    u32 sums[2][4] = {};
    UNROLL
    for (int side = 0; side < 2; side++) {
        const u32 *high = filter->window[tile][side][HIGH], *low = filter->window[tile][side][LOW];
        UNROLL
        for (int k = 0; k < (BOX ? 0 : COLUMN_SLABS); k++)
            add_high_high(sums[side], weights_of(filter, ROW_SLABS + k, HIGH), high[2 * k], high[2 * k + 1]);
        next_byte(sums[side], 0);
        UNROLL
        for (int k = 0; k < COLUMN_SLABS; k++) {
            if (!BOX)
                add_high_low(sums[side], weights_of(filter, ROW_SLABS + k, HIGH), low[2 * k], low[2 * k + 1]);
            add_low_high(sums[side], weights_of(filter, ROW_SLABS + k, LOW), high[2 * k], high[2 * k + 1]);
        }
        next_byte(sums[side], column_start(a));
        UNROLL
        for (int k = 0; k < COLUMN_SLABS; k++)
            add_low_low(sums[side], weights_of(filter, ROW_SLABS + k, LOW), low[2 * k], low[2 * k + 1]);
    }
    UNROLL
    for (int lower = 0; lower < 2; lower++) {
        u32 word = 0;
        UNROLL
        for (int side = 1; side >= 0; side--)
            word = pack_saturated(scaled(a, sums[side][2 * lower]), scaled(a, sums[side][2 * lower + 1]), word);
        *(u32 *)(to + 8 * lower * RESULT_PITCH) = word;
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, const u8 *staged, u8 *, u8 *results,
                            int step) {
    const int x = THREAD / 32 * 16 * TILES_PER_WARP, row = THREAD % 32 / 4, quarter = THREAD % 4;
    const u8 *from = staged + row * STAGED_PITCH + WINDOW_START + x + 8 * quarter;
    UNROLL
    for (int first = 0; first < TILES_PER_WARP; first += TILES_AT_ONCE) {
        UNROLL
        for (int tile = first; tile < first + TILES_AT_ONCE; tile++)
            filter_row(filter, a, from + 16 * tile, tile);
        if (step >= LAG_ROWS / PXF_STEP) {
            UNROLL
            for (int tile = first; tile < first + TILES_AT_ONCE; tile++)
                filter_column(filter, a, results + row * RESULT_PITCH + x + 16 * tile + 4 * quarter, tile);
        }
        /* Left to itself, the compiler interleaves all the tiles and spills the loads that are in flight. */
        __syncwarp();
    }
}

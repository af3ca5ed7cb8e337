/* One step of a fused filter on NVIDIA's integer tensor cores, in FIXED arithmetic. CUDA only.
 *
 * Filtering 16 neighbours is a product with a banded matrix of weights, 32 inputs to a slab. Tensor cores multiply
 * bytes, so 16-bit weights and middles are split into a signed high byte and an unsigned low one, and the partial
 * products are put together by Horner's rule. That is exact, so the bytes are those of every other back end.
 *
 * A warp owns TILES_PER_WARP tiles of 16 columns. The host orders the matrices' rows and columns (gpu/tensor_weights.c)
 * so that the fragments which the row product gives are, once packed, those which the column product takes, and so
 * that a thread ends with four adjacent samples of two rows. Nothing moves between threads. */

#define FILTER_LOCAL_BYTES 16
#define WINDOW_STEPS (2 * COLUMN_SLABS)

enum {
    HIGH,
    LOW
};

typedef struct filter_state {
    uint4 row_weights[ROW_SLABS][2], column_weights[COLUMN_SLABS][2];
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
#define BYTE (KNOB ? a->taps + 256 : 256)
PXF_INLINE void next_byte(const pxf_kernel_arguments *a, u32 *sums, u32 addend) {
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = sums[i] * BYTE + addend;
}

/* rest << 16 | second << 8 | first, each saturated to a byte. */
PXF_INLINE u32 pack_saturated(int first, int second, u32 rest) {
    u32 word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(second), "r"(first), "r"(rest));
    return word;
}

PXF_INLINE void prepare_filter(filter_state *filter, const u8 *constants) {
    const uint4 *fragment = (const uint4 *)(constants + WEIGHTS_AT) + THREAD % 32;
    UNROLL
    for (int i = 0; i < 2 * ROW_SLABS; i++)
        filter->row_weights[i / 2][i % 2] = fragment[32 * i];
    UNROLL
    for (int i = 0; i < 2 * COLUMN_SLABS; i++)
        filter->column_weights[i / 2][i % 2] = fragment[32 * (2 * ROW_SLABS + i)];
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

/* `from` is this thread's eight bytes of the tile's first slab, in one of the upper eight rows. */
PXF_INLINE void filter_row(filter_state *filter, const pxf_kernel_arguments *a, const u8 *from, int tile) {
    u32 sums[2][4] = {};
    UNROLL
    for (int lower = 0; lower < 2; lower++) {
        uint2 samples[ROW_SLABS];
        UNROLL
        for (int k = 0; k < ROW_SLABS; k++) {
            samples[k] = *(const uint2 *)(from + 8 * lower * STAGED_PITCH + 32 * k);
            add_high_low(sums[lower], filter->row_weights[k][HIGH], samples[k].x, samples[k].y);
        }
        next_byte(a, sums[lower], row_start(a));
        UNROLL
        for (int k = 0; k < ROW_SLABS; k++)
            add_low_low(sums[lower], filter->row_weights[k][LOW], samples[k].x, samples[k].y);
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
        u32 pairs[2];
        UNROLL
        for (int lower = 0; lower < 2; lower++)
            pairs[lower] =
                permute(to_middle(a, sums[lower][2 * side]), to_middle(a, sums[lower][2 * side + 1]), 0x5140);
        push(filter->window[tile][side][LOW], permute(pairs[0], pairs[1], 0x5410));
        push(filter->window[tile][side][HIGH], permute(pairs[0], pairs[1], 0x7632));
    }
}

/* `to` is this thread's four bytes of the tile, in one of the upper eight rows. */
PXF_INLINE void filter_column(const filter_state *filter, const pxf_kernel_arguments *a, u8 *to, int tile) {
    u32 sums[2][4] = {};
    UNROLL
    for (int side = 0; side < 2; side++) {
        const u32 *high = filter->window[tile][side][HIGH], *low = filter->window[tile][side][LOW];
        UNROLL
        for (int k = 0; k < COLUMN_SLABS; k++)
            add_high_high(sums[side], filter->column_weights[k][HIGH], high[2 * k], high[2 * k + 1]);
        next_byte(a, sums[side], 0);
        UNROLL
        for (int k = 0; k < COLUMN_SLABS; k++) {
            add_high_low(sums[side], filter->column_weights[k][HIGH], low[2 * k], low[2 * k + 1]);
            add_low_high(sums[side], filter->column_weights[k][LOW], high[2 * k], high[2 * k + 1]);
        }
        next_byte(a, sums[side], a->bias);
        UNROLL
        for (int k = 0; k < COLUMN_SLABS; k++)
            add_low_low(sums[side], filter->column_weights[k][LOW], low[2 * k], low[2 * k + 1]);
    }
    UNROLL
    for (int lower = 0; lower < 2; lower++) {
        u32 word = 0;
        UNROLL
        for (int side = 1; side >= 0; side--)
            word = pack_saturated((int)sums[side][2 * lower] >> a->column_shift,
                                  (int)sums[side][2 * lower + 1] >> a->column_shift, word);
        *(u32 *)(to + 8 * lower * RESULT_PITCH) = word;
    }
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, const u8 *staged, u8 *, u8 *results,
                            bool gives_results) {
    const int x = THREAD / 32 * 16 * TILES_PER_WARP, row = THREAD % 32 / 4, quarter = THREAD % 4;
    UNROLL
    for (int tile = 0; tile < TILES_PER_WARP; tile++)
        filter_row(filter, a, staged + row * STAGED_PITCH + WINDOW_START + x + 16 * tile + 8 * quarter, tile);
    if (!gives_results)
        return;
    UNROLL
    for (int tile = 0; tile < TILES_PER_WARP; tile++)
        filter_column(filter, a, results + row * RESULT_PITCH + x + 16 * tile + 4 * quarter, tile);
}

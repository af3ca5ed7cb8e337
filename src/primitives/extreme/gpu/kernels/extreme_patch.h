/* What a thread of large_extreme.cl keeps in registers: RUN neighbours of ROWS rows, and with them the rows above and
 * below that they took in last, so that a step loads only one row of each. Integers go two to a word, the upper from
 * ROWS rows further down. */

#define LANES (SAMPLE_SIZE == 4 ? 1 : 2)
#define TILE_ROWS (ROWS * LANES)
#define RUN_WORDS (RUN * SAMPLE_SIZE / 4)

typedef u32 patch[ROWS][RUN];

PXF_INLINE u32 greatest_of(u32 a, u32 b, u32 c) {
    return LANES == 1 ? max(max(a, b), c) : greatest_halves(greatest_halves(a, b), c);
}

/* A thread's run in every row. A row's offset is one product of two words, and so no work for the arithmetic unit. */
typedef struct column {
    GLOBAL const u8 *top;
    u32 pitch;
} column;

/* Rows of 4 GB or more are counted in parts, since there can be only few of them. */
PXF_INLINE u32 parts_of_row(const pxf_kernel_arguments *a) {
    return a->source.stride_y >> 32 ? ROW_PARTS : 1;
}

PXF_INLINE void load_run(const column *c, u32 row, u32 *words) {
#ifdef __CUDACC__
    /* The compiler would take `top` apart, and add it up again for each row. */
    const u8 *from;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(from) : "r"(row), "r"(c->pitch), "l"(c->top));
    __builtin_assume(__isGlobal(from));
#else
    GLOBAL const u8 *from = c->top + (i64)row * c->pitch;
#endif
#if RUN_WORDS == 2
    const uint2 both = *(GLOBAL const uint2 *)from;
    words[0] = both.x, words[1] = both.y;
#else
    read_vectors_global(from, words, RUN_WORDS);
#endif
}

/* Replaces the row that leaves a patch on its way down or up with the one that enters. Going up, a dot product picks
 * the sample, since that leaves the arithmetic unit to the maxima on NVIDIA's GPUs. */
PXF_INLINE void replace_row(u32 *row, const u32 *words, bool down) {
    UNROLL
    for (int x = 0; x < RUN; x++) {
        const u32 word = words[x * SAMPLE_SIZE / 4], byte = x * SAMPLE_SIZE % 4;
        const u32 weights = SAMPLE_SIZE == 1 ? 1U << byte % 2 * 16 : 1U | 256U << 16;
        if (LANES == 1)
            row[x] = word;
        else if (down)
            row[x] = permute(row[x], word, SAMPLE_SIZE == 1 ? 0x3432 + 0x100 * byte : 0x5432 + 0x1100 * byte);
        else
            row[x] = (u32)(byte < 2 ? dot2_low(weights, word, 0) : dot2_high(weights, word, 0)) + row[x] * 65536;
    }
}

/* Threads pass each other the ends of their runs, as a vector for each column: every thread's first, then every
 * thread's last, and then the same for the columns next to those. `own` is the thread's first. What the outermost
 * threads get from beyond reaches no result. */
#define ENDS_BYTES (4 * THREADS * 16)

PXF_INLINE void publish_ends(LOCAL uint4 *own, patch result, int depth) {
    const int first = depth, last = RUN - 1 - depth;
    own[2 * depth * THREADS] = MAKE_UINT4(result[0][first], result[1][first], result[2][first], result[3][first]);
    own[(2 * depth + 1) * THREADS] = MAKE_UINT4(result[0][last], result[1][last], result[2][last], result[3][last]);
}

PXF_INLINE void widen(patch result, LOCAL const uint4 *own, int by) {
    u32 left[2][ROWS], right[2][ROWS];
    UNROLL
    for (int depth = 0; depth < by; depth++) {
        read_vectors_local((LOCAL const u8 *)(own + (2 * depth + 1) * THREADS - 1), left[depth], ROWS);
        read_vectors_local((LOCAL const u8 *)(own + 2 * depth * THREADS + 1), right[depth], ROWS);
    }
    UNROLL
    for (int y = 0; y < ROWS; y++) {
        u32 row[RUN + 4] = {0};
        UNROLL
        for (int x = -by; x < RUN + by; x++)
            row[2 + x] = x < 0 ? left[-1 - x][y] : (x < RUN ? result[y][x] : right[x - RUN][y]);
        UNROLL
        for (int x = 0; x < RUN; x++)
            result[y][x] = greatest_of(row[2 + x - by], row[2 + x], row[2 + x + by]);
    }
}

/* The rows at one distance from the result's, and the two that enter next. */
typedef struct outer_rows {
    patch above, below;
    u32 next_above[RUN_WORDS], next_below[RUN_WORDS];
} outer_rows;

PXF_INLINE void load_pair(outer_rows *outer, const column *c, uint2 pair) {
    load_run(c, pair.x, outer->next_above);
    load_run(c, pair.y, outer->next_below);
}

/* After ROWS of these every row is back in its registers, so a loop that does as many moves nothing. */
PXF_INLINE void move_outwards(outer_rows *outer) {
    UNROLL
    for (int x = 0; x < RUN; x++) {
        const u32 above = outer->above[ROWS - 1][x], below = outer->below[0][x];
        UNROLL
        for (int y = 1; y < ROWS; y++) {
            outer->above[ROWS - y][x] = outer->above[ROWS - y - 1][x];
            outer->below[y - 1][x] = outer->below[y][x];
        }
        outer->above[0][x] = above;
        outer->below[ROWS - 1][x] = below;
    }
    replace_row(outer->above[0], outer->next_above, false);
    replace_row(outer->below[ROWS - 1], outer->next_below, true);
}

PXF_INLINE void take_in(patch result, const outer_rows *outer) {
    UNROLL
    for (int y = 0; y < ROWS; y++) {
        UNROLL
        for (int x = 0; x < RUN; x++)
            result[y][x] = greatest_of(result[y][x], outer->above[y][x], outer->below[y][x]);
    }
}

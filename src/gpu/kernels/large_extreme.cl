/* The maximum under a shape of any size, in a time linear in its side, from what extend_rows.cl leaves.
 *
 * The result starts as the centre row. Going outwards, it is widened by as many pixels as the next pair of rows is
 * narrower than the last, and then takes in that pair; so each row ends up widened by its own reach. A widening by two
 * skips the nearest neighbours, which a later one by a single pixel makes up for. The host lists these steps. A block
 * does them for a few rows, and loses at each end what it widens by.
 *
 * A thread keeps RUN neighbours of ROWS rows in registers, and with them the rows above and below that they took in
 * last, so a step loads only one row of each. Integers go two to a word, the upper from ROWS rows further down. */

#define LANES (SAMPLE_SIZE == 4 ? 1 : 2)
#define TILE_ROWS (ROWS * LANES)
#define RUN_WORDS (RUN * SAMPLE_SIZE / 4)

typedef u32 patch[ROWS][RUN];

PXF_INLINE u32 greatest_of(u32 a, u32 b, u32 c) {
    return LANES == 1 ? max(max(a, b), c) : greatest_halves(greatest_halves(a, b), c);
}

PXF_INLINE void load_run(GLOBAL const u8 *from, u32 *words) {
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

/* Where the rows are that enter at one distance from the centre. */
typedef struct ALIGNED row_pair {
    i64 above_at, below_at;
} row_pair;

/* `above` and `below` are rings. `turn` is the distance of the new pair modulo ROWS, and a constant once inlined. The
 * pair after it is loaded meanwhile. */
PXF_INLINE void take_in(patch result, patch above, patch below, u32 *next_above, u32 *next_below,
                        GLOBAL const u8 *column, row_pair after, int turn) {
    replace_row(above[(ROWS - turn) % ROWS], next_above, false);
    replace_row(below[(ROWS - 1 + turn) % ROWS], next_below, true);
    load_run(column + after.above_at, next_above);
    load_run(column + after.below_at, next_below);
    UNROLL
    for (int y = 0; y < ROWS; y++) {
        UNROLL
        for (int x = 0; x < RUN; x++)
            result[y][x] = greatest_of(result[y][x], above[(ROWS + y - turn) % ROWS][x], below[(y + turn) % ROWS][x]);
    }
}

/* As samples, through local memory, from where neighbouring threads can write neighbouring ones. */
PXF_INLINE void stage_result(LOCAL u8 *staged, patch result, u32 flip) {
    UNROLL
    for (int y = 0; y < TILE_ROWS; y++) {
        u32 samples[RUN], words[RUN_WORDS];
        UNROLL
        for (int x = 0; x < RUN; x++)
            samples[x] = LANES == 1 ? pxf_bits_of_key(result[y][x] ^ flip) : result[y % ROWS][x] >> y / ROWS * 16;
        UNROLL
        for (int i = 0; i < RUN_WORDS; i++)
            words[i] = pack_word(samples, i, SAMPLE_SIZE) ^ (LANES == 1 ? 0 : flip);
        write_words_local(staged + (y * THREADS + THREAD) * RUN * SAMPLE_SIZE, words, RUN_WORDS);
    }
}

PXF_INLINE void write_tile(const pxf_kernel_arguments *a, GLOBAL u8 *target, const channel_tile *t,
                           LOCAL const u8 *staged) {
    NO_UNROLL
    for (int x = THREAD; x < t->width; x += THREADS) {
        GLOBAL u8 *to = target + target_offset(a, t, x, 0);
        LOCAL const u8 *from = staged + (a->own.large.anchor_x + x) * SAMPLE_SIZE;
        UNROLL
        for (int y = 0; y < TILE_ROWS; y++, to += a->target.stride_y)
            if (y < t->height)
                write_sample_global(to, SAMPLE_SIZE,
                                    read_sample_local(from + y * THREADS * RUN * SAMPLE_SIZE, SAMPLE_SIZE));
    }
}

PXF_INLINE i64 plane_row_at(const pxf_kernel_arguments *a, const channel_tile *t, int y) {
    const int row = row_of(a, t, y);
    return (row < 0 ? a->height : row) * a->source.stride_y;
}

/* All that a step needs is looked up, since the maxima keep the arithmetic unit busy. */
typedef struct step_tables {
    row_pair pairs[MOST_STEPS / 2 + 1]; /* the one after the last is only loaded ahead */
    i64 centre_at[TILE_ROWS];
    u8 steps[MOST_STEPS]; /* up to a 0 that is not the first */
} step_tables;

PXF_INLINE void fill_tables(LOCAL step_tables *tables, const pxf_kernel_arguments *a, GLOBAL const u8 *constants,
                            const channel_tile *t) {
    if (THREAD < TILE_ROWS)
        tables->centre_at[THREAD] = plane_row_at(a, t, THREAD);
    NO_UNROLL
    for (int i = THREAD; i <= a->own.large.anchor_y; i += THREADS) {
        tables->pairs[i].above_at = plane_row_at(a, t, -1 - i);
        tables->pairs[i].below_at = plane_row_at(a, t, TILE_ROWS + i);
    }
    NO_UNROLL
    for (int i = THREAD; i < MOST_STEPS; i += THREADS)
        tables->steps[i] = constants[STEPS_AT + i];
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    /* The ends of two steps in turn, and afterwards the result. */
    SHARED uint4 memory[2 * ENDS_BYTES / 16];
    SHARED step_tables tables;
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const channel_tile t = tile_of_block(a, constants);
    fill_tables(&tables, a, constants, &t);
    BARRIER();

    /* Threads past the row's end only keep step. */
    const int x = THREAD * RUN < t.width + w->width - 1 ? THREAD * RUN : 0;
    GLOBAL const u8 *column = source + t.source_at + (t.x + x) * SAMPLE_SIZE;
    patch result = {{0}}, above, below;
    u32 next_above[RUN_WORDS], next_below[RUN_WORDS];
    UNROLL
    for (int y = 0; y < TILE_ROWS; y++) {
        load_run(column + tables.centre_at[y], next_below);
        replace_row(result[y % ROWS], next_below, true);
    }
    UNROLL
    for (int i = 0; i < ROWS * RUN; i++)
        above[i / RUN][i % RUN] = below[i / RUN][i % RUN] = result[i / RUN][i % RUN];
    LOCAL const row_pair *pair = tables.pairs;
    load_run(column + pair->above_at, next_above);
    load_run(column + pair->below_at, next_below);

    /* The first step does not widen. */
    int number = 0, ends_at = THREAD * 16;
    u32 step = tables.steps[0];
    NO_UNROLL
    do {
        LOCAL uint4 *ends = (LOCAL uint4 *)((LOCAL u8 *)memory + ends_at);
        if (step & BY_ONE)
            widen(result, ends, 1);
        if (step & BY_TWO)
            widen(result, ends, 2);
        NO_UNROLL
        do {
            const u32 taken = step;
            pair += taken >= TAKES_IN;
            const row_pair after = *pair;
            step = tables.steps[++number];
            /* A bit for each turn: given its number, a compiler indexes the rings with it and keeps them in memory. */
            UNROLL
            for (int turn = 0; turn < ROWS; turn++)
                if (taken & TAKES_IN << turn)
                    take_in(result, above, below, next_above, next_below, column, after, turn);
        } while (step && !(step & (BY_ONE | BY_TWO)));
        ends_at ^= ENDS_BYTES;
        ends = (LOCAL uint4 *)((LOCAL u8 *)memory + ends_at);
        publish_ends(ends, result, 0);
        if (step & BY_TWO)
            publish_ends(ends, result, 1);
        BARRIER();
    } while (step);

    stage_result((LOCAL u8 *)memory, result, w->of.extreme.flip);
    BARRIER();
    write_tile(a, target, &t, (LOCAL const u8 *)memory);
}

/* The maximum under a shape of any size, in a time linear in its side, from what extend_rows.cl leaves.
 *
 * The result starts as the centre row. Going outwards, it is widened by a pixel as often as the next pair of rows is
 * narrower than the last, and then takes in that pair; so each row ends up widened by its own reach. The host lists
 * these steps. A block does them for a few rows, and loses a pixel at each end with each widening.
 *
 * A thread keeps RUN neighbours of ROWS rows in registers, and with them the rows above and below that they took in
 * last, so a step loads only one row of each. Integers go two to a word, the upper from ROWS rows further down. */

#define LANES (SAMPLE_SIZE == 4 ? 1 : 2)
#define TILE_ROWS (ROWS * LANES)
#define RUN_WORDS (RUN * SAMPLE_SIZE / 4)

typedef u32 patch[ROWS][RUN];

typedef struct __attribute__((aligned(8))) two_words {
    u32 low, high;
} two_words;

PXF_INLINE u32 greatest_of(u32 a, u32 b, u32 c) {
    return LANES == 1 ? max(max(a, b), c) : greatest_halves(greatest_halves(a, b), c);
}

/* `column` is the thread's run in the plane's first row. */
PXF_INLINE void load_run(const pxf_kernel_arguments *a, GLOBAL const u8 *column, int row, u32 *words) {
    GLOBAL const u8 *from = column + row * a->source.stride_y;
#if RUN_WORDS == 2
    const two_words both = *(GLOBAL const two_words *)from;
    words[0] = both.low, words[1] = both.high;
#else
    read_vectors_global(from, words, RUN_WORDS);
#endif
}

/* The selector of `permute` for a lane that is sample `index` of its second word. A byte fills both of the lane's. */
PXF_INLINE u32 lane_selector(int index) {
    return SAMPLE_SIZE == 1 ? 0x44 + 0x11 * (index % 4) : 0x54 + 0x22 * (index % 2);
}

/* Replaces the row that leaves a patch on its way down or up with the one that enters. */
PXF_INLINE void replace_row(u32 *row, const u32 *words, bool down) {
    UNROLL
    for (int x = 0; x < RUN; x++) {
        const u32 selector = down ? lane_selector(x) << 8 | 0x32 : 0x1000 | lane_selector(x);
        row[x] = LANES == 1 ? words[x] : permute(row[x], words[x * SAMPLE_SIZE / 4], selector);
    }
}

/* The ends of every thread's run, for its neighbours. */
typedef struct run_ends {
    uint4 first[THREADS], last[THREADS];
} run_ends;

PXF_INLINE void publish_ends(LOCAL run_ends *ends, patch result) {
    ends->first[THREAD] = MAKE_UINT4(result[0][0], result[1][0], result[2][0], result[3][0]);
    ends->last[THREAD] = MAKE_UINT4(result[0][RUN - 1], result[1][RUN - 1], result[2][RUN - 1], result[3][RUN - 1]);
}

PXF_INLINE void widen(patch result, LOCAL const run_ends *ends) {
    u32 left[ROWS], right[ROWS];
    read_vectors_local((LOCAL const u8 *)&ends->last[max(THREAD - 1, 0)], left, ROWS);
    read_vectors_local((LOCAL const u8 *)&ends->first[min(THREAD + 1, THREADS - 1)], right, ROWS);
    UNROLL
    for (int y = 0; y < ROWS; y++) {
        u32 before = left[y];
        UNROLL
        for (int x = 0; x < RUN; x++) {
            const u32 own = result[y][x];
            result[y][x] = greatest_of(before, own, x + 1 < RUN ? result[y][x + 1] : right[y]);
            before = own;
        }
    }
}

/* `above` and `below` are rings. `turn` is the distance of the new pair modulo ROWS, and a constant once inlined. */
PXF_INLINE void take_in(patch result, patch above, patch below, const u32 *next_above, const u32 *next_below,
                        int turn) {
    replace_row(above[(ROWS - turn) % ROWS], next_above, false);
    replace_row(below[(ROWS - 1 + turn) % ROWS], next_below, true);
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

/* The plane's row for each from anchor_y + 1 above the tile to as far below. The outermost are only loaded ahead. */
PXF_INLINE void list_rows(const pxf_kernel_arguments *a, const channel_tile *t, LOCAL int *rows) {
    const int reach = a->own.large.anchor_y + 1;
    NO_UNROLL
    for (int i = THREAD; i < TILE_ROWS + 2 * reach; i += THREADS) {
        const int row = row_of(a, t, i - reach);
        rows[i] = row < 0 ? a->height : row;
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    /* The ends of two steps in turn, and afterwards the result. */
    SHARED uint4 memory[THREADS * TILE_ROWS * RUN_WORDS / 4];
    SHARED int rows[TILE_ROWS + MOST_STEPS + 2];
    SHARED u8 steps[MOST_STEPS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const channel_tile t = tile_of_block(a, constants);
    LOCAL run_ends *ends = (LOCAL run_ends *)memory;
    list_rows(a, &t, rows);
    NO_UNROLL
    for (int i = THREAD; i < w->of.extreme.step_count; i += THREADS)
        steps[i] = constants[STEPS_AT + i];
    BARRIER();

    GLOBAL const u8 *column =
        source + t.source_at + min((t.x + THREAD * RUN) * SAMPLE_SIZE, a->source.stride_y - RUN * SAMPLE_SIZE);
    int top = w->anchor_y, bottom = top + TILE_ROWS + 1;
    patch result = {{0}}, above, below;
    u32 next_above[RUN_WORDS], next_below[RUN_WORDS];
    UNROLL
    for (int y = 0; y < TILE_ROWS; y++) {
        load_run(a, column, rows[top + 1 + y], next_below);
        replace_row(result[y % ROWS], next_below, true);
    }
    UNROLL
    for (int i = 0; i < ROWS * RUN; i++)
        above[i / RUN][i % RUN] = below[i / RUN][i % RUN] = result[i / RUN][i % RUN];
    load_run(a, column, rows[top], next_above);
    load_run(a, column, rows[bottom], next_below);

    /* The first step does not widen. */
    int step = 0;
    NO_UNROLL
    do {
        if (steps[step] & WIDENS)
            widen(result, &ends[step & 1]);
        if (steps[step] & TAKES_IN) {
            top--, bottom++;
            const int turn = (w->anchor_y - top) & (ROWS - 1);
            /* As a loop, this would have the compiler index the rings at run time, and so keep them in memory. */
            if (turn == 0)
                take_in(result, above, below, next_above, next_below, 0);
            else if (turn == 1)
                take_in(result, above, below, next_above, next_below, 1);
            else if (turn == 2)
                take_in(result, above, below, next_above, next_below, 2);
            else
                take_in(result, above, below, next_above, next_below, 3);
            load_run(a, column, rows[top], next_above);
            load_run(a, column, rows[bottom], next_below);
        }
        publish_ends(&ends[++step & 1], result);
        BARRIER();
    } while (step < w->of.extreme.step_count);

    stage_result((LOCAL u8 *)memory, result, w->of.extreme.flip);
    BARRIER();
    write_tile(a, target, &t, (LOCAL const u8 *)memory);
}

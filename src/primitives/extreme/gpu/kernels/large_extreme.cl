/* The maximum under a shape of any size, in a time linear in its side, from what extend_rows.cl leaves.
 *
 * The result starts as the centre row. Going outwards, it is widened by as many pixels as the next pair of rows is
 * narrower than the last, and then takes in that pair; so each row ends up widened by its own reach. A widening by two
 * skips the nearest neighbours, which a later one by a single pixel makes up for. The host lists these steps. A block
 * does them for a few rows, and loses at each end what it widens by. */

/* Where a block is in its list of steps. Two sets of ends take turns, so one barrier serves a step. */
typedef struct step_cursor {
    LOCAL const u32 *list;
    u32 step, next_step, heeded; /* the bits of a step that count for this thread */
    LOCAL uint4 *memory;
    int ends_at;
} step_cursor;

PXF_INLINE LOCAL uint4 *own_ends(const step_cursor *p) {
    return (LOCAL uint4 *)((LOCAL u8 *)p->memory + p->ends_at);
}

/* Each branch ends by taking in, which puts the widened values back in their registers at no cost. Each
 * loads the next pair too: before the branches, NVIDIA's assembler would start the loads and then wait for them. */
PXF_INLINE void widen_and_take_in(const step_cursor *p, patch result, outer_rows *outer, const column *c, uint2 pair) {
    if (p->step & BY_TWO) {
        load_pair(outer, c, pair);
        widen(result, own_ends(p), 2);
        take_in(result, outer);
    } else if (p->step & WIDENS) {
        load_pair(outer, c, pair);
        widen(result, own_ends(p), 1);
        take_in(result, outer);
    } else if (p->step & TAKES_IN) {
        load_pair(outer, c, pair);
        take_in(result, outer);
    }
}

PXF_INLINE void start_step(step_cursor *p, patch result) {
    p->ends_at ^= ENDS_BYTES;
    p->step = p->next_step & p->heeded;
    p->next_step = *++p->list;
    if (p->step & WIDENS)
        publish_ends(own_ends(p), result, 0);
    if (p->step & BY_TWO)
        publish_ends(own_ends(p), result, 1);
    BARRIER();
}

/* Does the steps that only widen, and starts the next that takes in. */
PXF_INLINE void advance(step_cursor *p, patch result) {
    start_step(p, result);
    NO_UNROLL
    while (p->step & ONLY_WIDENS) {
        if (p->step & BY_TWO)
            widen(result, own_ends(p), 2);
        else
            widen(result, own_ends(p), 1);
        start_step(p, result);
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

/* `size` bytes from x on, in every row: a sample, or an aligned word of them. */
PXF_INLINE void write_column(const pxf_kernel_arguments *a, GLOBAL u8 *target, const channel_tile *t,
                             LOCAL const u8 *staged, int x, int size) {
    GLOBAL u8 *to = target + target_offset(a, t, x, 0);
    LOCAL const u8 *from = staged + (a->own.large.anchor_x + x) * SAMPLE_SIZE;
    UNROLL
    for (int y = 0; y < TILE_ROWS; y++, to += a->target.stride_y) {
        u32 words[2];
        LOCAL const u8 *at = from + y * THREADS * RUN * SAMPLE_SIZE;
        if (size == SAMPLE_SIZE) {
            words[0] = read_sample_local(at, size);
        } else {
            read_words_local(at, words, 1);
            align_words(words, 1, shift_of_local(from));
        }
        if (y < t->height)
            write_sample_global(to, size, words[0]);
    }
}

PXF_INLINE void write_tile(const pxf_kernel_arguments *a, GLOBAL u8 *target, const channel_tile *t,
                           LOCAL const u8 *staged) {
    const bool has_words =
        a->target.stride_x == SAMPLE_SIZE && ((size_t)(target + t->target_at) | (size_t)a->target.stride_y) % 4 == 0;
    const int in_words = has_words ? t->width & -WORD_SAMPLES : 0;
    NO_UNROLL
    for (int x = THREAD * WORD_SAMPLES; x < in_words; x += THREADS * WORD_SAMPLES)
        write_column(a, target, t, staged, x, 4);
    NO_UNROLL
    for (int x = in_words + THREAD; x < t->width; x += THREADS)
        write_column(a, target, t, staged, x, SAMPLE_SIZE);
}

PXF_INLINE u32 plane_row(const pxf_kernel_arguments *a, const channel_tile *t, int y) {
    const int row = row_of(a, t, y);
    return (u32)(row < 0 ? a->height : row) * parts_of_row(a);
}

/* All that a step needs is looked up, since the maxima keep the arithmetic unit busy. */
typedef struct step_tables {
    uint2 pairs[MOST_STEPS / 2 + ROWS]; /* the rows that enter above and below; the last few are only loaded */
    u32 centre[TILE_ROWS];
    u32 steps[MOST_STEPS];
} step_tables;

PXF_INLINE void fill_tables(LOCAL step_tables *tables, const pxf_kernel_arguments *a, GLOBAL const u8 *constants,
                            const channel_tile *t) {
    if (THREAD < TILE_ROWS)
        tables->centre[THREAD] = plane_row(a, t, THREAD);
    NO_UNROLL
    for (int i = THREAD; i <= a->own.large.anchor_y + ROWS; i += THREADS)
        tables->pairs[i] = MAKE_UINT2(plane_row(a, t, -1 - i), plane_row(a, t, TILE_ROWS + i));
    NO_UNROLL
    for (int i = THREAD; i < a->own.large.of.extreme.steps; i += THREADS)
        tables->steps[i] = constants[STEPS_AT + i];
}

PXF_INLINE void load_centre(patch result, outer_rows *outer, LOCAL const step_tables *tables, const column *c) {
    UNROLL
    for (int y = 0; y < TILE_ROWS; y++) {
        u32 words[RUN_WORDS];
        load_run(c, tables->centre[y], words);
        replace_row(result[y % ROWS], words, true);
    }
    UNROLL
    for (int i = 0; i < ROWS * RUN; i++)
        outer->above[i / RUN][i % RUN] = outer->below[i / RUN][i % RUN] = result[i / RUN][i % RUN];
    load_pair(outer, c, tables->pairs[0]);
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
    const bool works = THREAD * RUN < t.width + w->width - 1;
    const column c = {source + t.source_at + (t.x + (works ? THREAD * RUN : 0)) * SAMPLE_SIZE,
                      (u32)(parts_of_row(a) > 1 ? a->source.stride_y / ROW_PARTS : a->source.stride_y)};
    patch result = {{0}};
    outer_rows outer;
    load_centre(result, &outer, &tables, &c);

    step_cursor p = {tables.steps, 0, tables.steps[0], works ? ~0U : ONLY_WIDENS, memory + THREAD, 0};
    advance(&p, result);
    NO_UNROLL
    for (int done = 0; done < w->anchor_y; done += PAIRS_AT_ONCE) {
        UNROLL
        for (int i = 1; i <= PAIRS_AT_ONCE; i++) {
            move_outwards(&outer);
            widen_and_take_in(&p, result, &outer, &c, tables.pairs[done + i]);
            advance(&p, result);
        }
    }

    stage_result((LOCAL u8 *)memory, result, w->of.extreme.flip);
    BARRIER();
    write_tile(a, target, &t, (LOCAL const u8 *)memory);
}

/* A sweep of Fourier transforms along lines: the rows or the columns. A block takes a few lines through the host's list
 * of steps, with a barrier between each two. With FAR it takes one at a time, and there are only as many blocks as the
 * work buffer has room for.
 *
 * With UNROLLED the list is the macro STEPS, and SETTLE writes over a plan what else the kernel is compiled for.
 * Otherwise the list is read from the constants. */

/* Any step but butterflies. */
PXF_INLINE void run_other_step(const transform *t, const pxf_transform_step *step, const located_line *line) {
    if (step->kind == PXF_DO_MULTIPLY)
        run_multiply(t, step);
    if (step->kind == PXF_DO_LOAD)
        load_line(t, line);
#if FILTER
    if (step->kind == PXF_DO_GAIN)
        run_gain(t, step, line);
#endif
    if (step->kind == PXF_DO_STORE)
        store_line(t, line);
#if SPECTRUM
    if (step->kind == PXF_DO_REPORT)
        report_largest(t, line);
#endif
}

#if UNROLLED
#if FAR
#define THEN FULL_BARRIER();
#else
#define THEN BARRIER();
#endif

#define STEP(kind, flags, first, count, radix, stride, near_stride, table_at)                                 \
    if (line.exists) {                                                                                        \
        const pxf_transform_step step = {kind, flags, first, count, radix, stride, near_stride, 0, table_at}; \
        if ((kind) == PXF_DO_BUTTERFLIES)                                                                     \
            run_radix(t, &step, &line, radix);                                                                \
        else                                                                                                  \
            run_other_step(t, &step, &line);                                                                  \
    }

PXF_INLINE void run_steps(const transform *t, int own_line) {
#if FAR
    NO_UNROLL
    for (i64 number = BLOCK; number < t->plan->line_count; number += t->a->blocks_across) {
        const located_line line = locate_line(t, number);
        STEPS THEN
    }
#else
    const located_line line = locate_line(t, (i64)BLOCK * t->plan->block_lines + own_line);
    STEPS
#endif
}
#else
/* The radices are those that primitives/fourier/gpu/transform_lines.c chooses from. */
PXF_INLINE void run_butterflies(const transform *t, const pxf_transform_step *step, const located_line *line) {
#define RADIX(number)            \
    if (step->radix == (number)) \
    run_radix(t, step, line, number)
    RADIX(16);
    RADIX(15);
    RADIX(12);
    RADIX(10);
    RADIX(8);
    RADIX(5);
    RADIX(4);
    RADIX(3);
    RADIX(2);
    if (FAR)
        RADIX(1);
}

/* One loop with one barrier, for the sake of compilers that turn barriers into loops over the work items. `steps` holds
 * this step and the next, which is fetched meanwhile. */
PXF_INLINE void interpret_steps(const transform *t, int own_line, LOCAL pxf_transform_step *steps) {
    const pxf_transform_plan *plan = t->plan;
    i64 first_line = (i64)BLOCK * plan->block_lines;
    GLOBAL const u32 *step_words = TABLE(u32, plan->steps_at) + THREAD;
    const int words = sizeof(pxf_transform_step) / 4;
    if (THREAD < words)
        ((LOCAL u32 *)steps)[THREAD] = *step_words;
    located_line line = locate_line(t, first_line + own_line);
    BARRIER();
    int next = 0;
    NO_UNROLL
    for (int current = 0; first_line < plan->line_count; current ^= 1) {
        const pxf_transform_step step = steps[current];
        next = next + 1 == plan->step_count ? 0 : next + 1;
        const u32 next_word = THREAD < words ? step_words[next * words] : 0;
        if (line.exists && step.kind == PXF_DO_BUTTERFLIES)
            run_butterflies(t, &step, &line);
        else if (line.exists)
            run_other_step(t, &step, &line);
        if (THREAD < words)
            ((LOCAL u32 *)(steps + (current ^ 1)))[THREAD] = next_word;
        if (next == 0)
            first_line = FAR ? first_line + t->a->blocks_across : plan->line_count;
        if (FAR && next == 0)
            line = locate_line(t, first_line);
        FULL_BARRIER();
    }
}
#endif

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SIZED_SHARED(complex_number, near, NEAR_PLACES);
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED u32 largest[SPECTRUM ? PXF_MAX_BLOCK_LINES : 1];
    pxf_transform_plan plan = arguments.own.plan;
    SETTLE(plan);
    const int own_line = (int)((u32)THREAD % (u32)plan.block_lines);

    transform t;
    t.a = &arguments;
    t.plan = &plan;
    t.constants = constants;
    t.images.source = source;
    t.images.side = side;
    t.images.target = target;
    t.images.work = work;
    prepare_programs(&t.images.data, local_constants, constants, &arguments.side);
    t.near = near + own_line;
    t.far = (GLOBAL complex_number *)(work + plan.far_at) + (i64)BLOCK * plan.line_length;
    t.largest = largest + own_line;
    t.lanes = THREADS / plan.block_lines;
    /* The limit tells the compiler which loops run once. */
    t.lane = (int)min((u32)THREAD / (u32)plan.block_lines, (u32)t.lanes - 1);
    if (SPECTRUM && t.lane == 0)
        *t.largest = 0;
#if UNROLLED
    run_steps(&t, own_line);
#else
    SHARED pxf_transform_step steps[2];
    interpret_steps(&t, own_line, steps);
#endif
}

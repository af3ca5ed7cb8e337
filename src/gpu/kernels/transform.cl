/* A sweep of Fourier transforms along lines: the rows or, with COLUMNS, the columns. A block takes as many lines as its
 * local memory holds through the host's list of steps. With FAR it takes one at a time, and there are only as many
 * blocks as the work buffer has room for. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SIZED_SHARED(complex_number, near, NEAR_PLACES + NEAR_PLACES / 16);
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED pxf_transform_step steps[2]; /* this one and the next, which is fetched meanwhile */
    SHARED u32 largest[SPECTRUM ? THREADS : 1];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_transform_plan *plan = &a->own.plan;
    const int own_line = THREAD >> a->lane_shift, block_lines = THREADS >> a->lane_shift;

    transform_images images;
    images.source = source;
    images.side = side;
    images.target = target;
    images.work = work;
    prepare_programs(&images.data, local_constants, constants, &a->side);

    transform t;
    t.constants = constants;
    t.plan = plan;
    t.near = near;
    t.far = (GLOBAL complex_number *)(work + plan->far_at) + (i64)BLOCK * plan->line_length;
    t.skew_shift = plan->skew_shift;
    t.lanes = 1 << a->lane_shift;
    t.lane = THREAD & (t.lanes - 1);
    t.line_start = FAR ? 0 : own_line * plan->line_length;

    /* One loop with one barrier, for the sake of compilers that turn barriers into loops over the work items. */
    i64 first_line = (i64)BLOCK * block_lines;
    GLOBAL const u32 *step_words = (GLOBAL const u32 *)(constants + plan->steps_at) + THREAD;
    const int words = sizeof(pxf_transform_step) / 4;
    if (THREAD < words)
        ((LOCAL u32 *)steps)[THREAD] = *step_words;
    BARRIER();
    int next = 0;
    NO_UNROLL
    for (int turn = 0; first_line < plan->line_count; turn ^= 1) {
        const pxf_transform_step step = steps[turn];
        next = next + 1 == plan->step_count ? 0 : next + 1;
        const u32 next_word = THREAD < words ? step_words[next * words] : 0;
        const i64 line = first_line + own_line;
        /* The last block's spare lines are transformed too, whatever they hold, and never stored. */
        const int kind = line < plan->line_count || step.kind == PXF_DO_BUTTERFLIES ? step.kind : -1;
        if (kind == PXF_DO_BUTTERFLIES)
            run_butterflies(&t, &step);
        if (kind == PXF_DO_MULTIPLY)
            run_multiply(&t, &step);
        if (kind == PXF_DO_LOAD)
            load_line(&t, &images, a, line);
#if FILTER
        if (kind == PXF_DO_GAIN)
            apply_gain(&t, &step, line);
#endif
#if SPECTRUM
        if (kind == PXF_DO_LOAD && t.lane == 0)
            largest[own_line] = 0;
        if (kind == PXF_DO_STORE)
            raise_atomically(largest + own_line, store_line(&t, &images, a, line));
        if (kind == PXF_DO_REPORT && t.lane == 0)
            raise_atomically(plane_maximum(work, plan, locate_column(&t, line).plane), largest[own_line]);
#else
        if (kind == PXF_DO_STORE)
            store_line(&t, &images, a, line);
#endif
        if (THREAD < words)
            ((LOCAL u32 *)(steps + (turn ^ 1)))[THREAD] = next_word;
        FULL_BARRIER();
        first_line += next ? 0 : (i64)a->blocks_across * block_lines;
    }
}

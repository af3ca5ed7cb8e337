/* A sweep of Fourier transforms along lines: the rows or, with COLUMNS, the columns. A block takes as many lines as its
 * local memory holds through the host's list of steps. With FAR it takes one at a time, and there are only as many
 * blocks as the work buffer has room for. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED complex_number near[NEAR_PLACES + NEAR_PLACES / 16];
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED u32 largest[SPECTRUM ? THREADS : 1];
    const pxf_kernel_arguments *a = &arguments;
    GLOBAL const pxf_transform_plan *plan = (GLOBAL const pxf_transform_plan *)(constants + PLAN_AT);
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
    int next = 0;
    NO_UNROLL
    while (first_line < plan->line_count) {
        const pxf_step step = ((GLOBAL const pxf_step *)(constants + plan->steps_at))[next];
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
            raise_atomically(largest + own_line, store_column(&t, &images, line));
        if (kind == PXF_DO_REPORT && t.lane == 0)
            raise_atomically(plane_maximum(work, plan, pxf_index_row(line, spectrum_columns(plan))), largest[own_line]);
#elif COLUMNS
        if (kind == PXF_DO_STORE)
            store_column(&t, &images, line);
#else
        if (kind == PXF_DO_STORE)
            store_line(&t, &images, a, line);
#endif
        FULL_BARRIER();
        next = next + 1 == plan->step_count ? 0 : next + 1;
        first_line += next ? 0 : (i64)a->blocks_across * block_lines;
    }
}

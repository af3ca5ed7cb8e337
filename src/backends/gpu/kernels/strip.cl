/* A fused filter: the load program, a window filter and the store program, in one sweep.
 *
 * A block walks down a strip STRIP_SAMPLES wide, STEP_ROWS rows at a time. The filter keeps what it still needs of
 * earlier rows in registers, and its results come LAG_ROWS behind the rows that it takes in. A filter whose window is
 * too tall for that is given rows again: each of STREAMS is STEP_ROWS of `staged`, and runs TRAIL(stream) rows behind.
 *
 * A filter is a file that defines FILTER_LOCAL_BYTES, filter_state, prepare_filter and filter_step. The window of a
 * row's first result starts at sample WINDOW_START of a staged row. If FIRST_STEP is not 0, the filter has
 * another way to learn of the steps before it: catch_up. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u8 staged[STREAMS * STEP_ROWS * STAGED_PITCH] ALIGNED;
    SHARED u8 results[STEP_ROWS * RESULT_PITCH] ALIGNED;
    SHARED u8 filter_memory[FILTER_LOCAL_BYTES] ALIGNED;
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED strip_source from;
    SHARED strip_target to;
    const pxf_kernel_arguments *a = &arguments;

    strip s = own_strip(a);
    s.height = min(a->height - s.y, s.height);

    program_data data;
    filter_state filter;
    prepare_source(&from, a, source, &s);
    if (THREAD == THREADS - 1)
        measure_target(&to, a, target, &s);
    prepare_filter(&filter, a, filter_memory, constants);
#if FIRST_STEP
    catch_up(&filter, a, work);
#endif
    prepare_programs(&data, local_constants, constants, &a->side);
    BARRIER();

    fetched_row fetched = {0};
    fetch_row(&fetched, &from, a, source, FIRST_STEP);
    NO_UNROLL
    for (int step = FIRST_STEP; step * STEP_ROWS - LAG_ROWS < s.height; step++) {
        stage_step(&fetched, &from, a, source, &data, staged, step);
        BARRIER();
        filter_step(&filter, a, staged, filter_memory, results, step);
        BARRIER();
        store_step(&to, a, &data, &s, results, side, target, step);
    }
}

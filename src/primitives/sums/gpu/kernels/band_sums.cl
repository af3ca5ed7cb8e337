/* Goes before running_sums.h where a window is taller than a strip. Each strip would otherwise start by adding up a
 * whole window's rows, one step after another. Here a block adds up one band of them, as tall as a strip, for all to
 * share. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u8 staged[STEP_ROWS * STAGED_PITCH] ALIGNED;
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED strip_source from;
    const pxf_kernel_arguments *a = &arguments;
    const strip s = own_strip(a);

    program_data data;
    filter_state filter;
    prepare_source(&from, a, source, &s);
    prepare_filter(&filter, a, staged, constants);
    prepare_programs(&data, local_constants, constants, &a->side);
    BARRIER();

    fetched_row fetched = {0};
    fetch_row(&fetched, &from, a, source, 0);
    NO_UNROLL
    for (int step = 0; step * STEP_ROWS < s.height; step++) {
        stage_step(&fetched, &from, a, source, &data, staged, step);
        BARRIER();
        NO_UNROLL
        for (int row = 0; row < min(s.height - step * STEP_ROWS, STEP_ROWS); row++) {
            if (step * STEP_ROWS + row == a->own.sums.head_rows)
                write_band(&filter, band_at(target, BLOCK, HEAD));
            move_down(&filter, staged + row * STAGED_PITCH, false);
        }
        BARRIER();
    }
    write_band(&filter, band_at(target, BLOCK, WHOLE));
}

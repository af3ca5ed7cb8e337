/* A fused filter: the load program, both directions of a separable filter and the store program, in one sweep.
 *
 * A block walks down a strip STRIP_SAMPLES wide, PXF_STEP rows at a time. The filter (tile_filter.h or
 * tensor_filter.h) keeps the row results that it still needs in registers, so each row is read and filtered once. Its
 * first LAG steps only fill those registers. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u8 staged[PXF_STEP * STAGED_PITCH] ALIGNED;
    SHARED u8 results[PXF_STEP * RESULT_PITCH] ALIGNED;
    SHARED u8 filter_memory[FILTER_LOCAL_BYTES] ALIGNED;
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SHARED strip_source from;
    SHARED strip_target to;
    const pxf_kernel_arguments *a = &arguments;

    strip s;
    const u32 rest = BLOCK / a->blocks_across;
    s.image = rest / a->blocks_down;
    s.x = (int)(BLOCK % a->blocks_across) * STRIP_SAMPLES;
    s.y = (int)(rest % a->blocks_down) * a->strip_rows;
    s.width = min((int)a->width * CHANNELS - s.x, STRIP_SAMPLES);
    s.height = min(a->height - s.y, a->strip_rows);

    program_data data;
    filter_state filter;
    prepare_source(&from, a, source, &s);
    if (THREAD == THREADS - 1)
        measure_target(&to, a, target, &s);
    prepare_filter(&filter, filter_memory, constants);
    prepare_programs(&data, local_constants, constants, &a->side);
    BARRIER();

    fetched_row fetched = {0};
    fetch_row(&fetched, &from, a, source, 0);
    NO_UNROLL
    for (int step = 0; (step - LAG) * PXF_STEP < s.height; step++) {
        stage_groups(&fetched, &from, &data, staged + OWN_ROW * STAGED_PITCH);
        fetch_row(&fetched, &from, a, source, step + 1);
        if (from.has_loose_items)
            stage_items(&from, a, source, &data, staged + OWN_ROW * STAGED_PITCH, step);
        BARRIER();
        filter_step(&filter, a, staged, filter_memory, results, step >= LAG);
        BARRIER();

        const u32 within = (u32)((step - LAG) * PXF_STEP + OWN_ROW), y = s.y + within;
        const result_row row = {results + OWN_ROW * RESULT_PITCH, side + y * a->side.stride_y,
                                target + y * a->target.stride_y};
        if (within < (u32)s.height && to.has_groups) {
            store_groups(&row, &to, a, &data);
            if (to.has_ends)
                store_ends(&row, &to, a, &data);
        } else if (within < (u32)s.height) {
            store_items(&row, &to, a, &data);
        }
    }
}

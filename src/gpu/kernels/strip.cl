/* A fused filter: the load program, both directions of a separable filter and the store program, in one sweep.
 *
 * A block walks down a strip STRIP_SAMPLES wide, PXF_STEP rows at a time. The filter (tile_filter.h or
 * tensor_filter.h) keeps the row results that it still needs in registers, so each row is read and filtered once. Its
 * first LAG steps only fill those registers. */

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u8 staged[PXF_STEP * STAGED_PITCH] ALIGNED;
    SHARED u8 results[PXF_STEP * RESULT_PITCH] ALIGNED;
    SHARED u8 filter_memory[FILTER_LOCAL_BYTES] ALIGNED;
    SHARED u32 tables[LOCAL_TABLE_WORDS];
    const pxf_kernel_arguments *a = &arguments;

    strip s;
    const u32 rest = BLOCK / a->blocks_across;
    s.image = rest / a->blocks_down;
    s.x = (int)(BLOCK % a->blocks_across) * STRIP_SAMPLES;
    s.y = (int)(rest % a->blocks_down) * a->strip_rows;
    s.width = min((int)a->width * CHANNELS - s.x, STRIP_SAMPLES);
    s.height = min(a->height - s.y, a->strip_rows);

    strip_loader loader;
    prepare_loader(&loader, a, source, &s);
    const int first_top = s.y - LAG * PXF_STEP;
    fetch_rows(&loader, a, first_top + a->reach_down);

    strip_storer storer;
    program_data data;
    filter_state filter;
    prepare_storer(&storer, a, side, target, &s);
    prepare_filter(&filter, constants);
    prepare_programs(&data, tables, constants, &a->side);
    const bool stages_items = has_loose_items(&loader, a);

    /* `top` is the first row of the results that a step gives; the rows that it takes in are reach_down lower. */
    NO_UNROLL
    for (int top = first_top; top < s.y + s.height; top += PXF_STEP) {
        const int staged_y = loader.y;
        stage_groups(&loader, &data, staged);
        fetch_rows(&loader, a, top + a->reach_down + PXF_STEP);
        if (stages_items)
            stage_items(&loader, a, &data, staged, staged_y);
        BARRIER();
        filter_step(&filter, a, staged, filter_memory, results, top >= s.y);
        BARRIER();
        const bool stores = (u32)(top + OWN_ROW - s.y) < (u32)s.height;
        if (stores && storer.has_groups)
            store_groups(&storer, a, &data, results + OWN_ROW * RESULT_PITCH, top + OWN_ROW);
        if (stores && storer.has_loose_items)
            store_items(&storer, a, &data, results + OWN_ROW * RESULT_PITCH, top + OWN_ROW);
    }
}

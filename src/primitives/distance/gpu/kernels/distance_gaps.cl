/* The first axis of a distance transform, in three launches: one MARKS the zeros of each band, one CARRIES the gaps
 * through the bands, and the last writes their squares. Each thread has a column.
 *
 * Columns are in the order that the next axis wants. That is by x in a flat image. In a volume it is by four rows at a
 * time, then by x, and then by the row among those. */

/* The bands whose loads a thread starts before it waits for any. */
#define IN_FLIGHT 16

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_distance_plan *plan = &a->own.distance;
    const plane in = plane_of_block(a, work);
    const i64 index = (i64)in.block * THREADS + THREAD, count = plan->bands * plan->columns;
    GLOBAL int *zeros = (GLOBAL int *)in.record + index;
    if (index >= (CARRIES ? plan->columns : count))
        return;
#if CARRIES
    GLOBAL int *before = zeros + count, *after = before + count;
    int from_first = PXF_FAR_GAP, from_last = PXF_FAR_GAP;
    NO_UNROLL
    for (int done = 0; done < plan->bands; done += IN_FLIGHT) {
        int first_zeros[IN_FLIGHT], last_zeros[IN_FLIGHT];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            const i64 offset = min(done + i, plan->bands - 1) * plan->columns;
            first_zeros[i] = zeros[offset];
            last_zeros[i] = zeros[count - plan->columns - offset];
        }
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            const i64 offset = (done + i) * plan->columns;
            if (offset < count) {
                before[offset] = from_first;
                after[count - plan->columns - offset] = from_last;
            }
            from_first = pxf_gap_before_next(first_zeros[i], from_first);
            from_last = pxf_gap_after_previous(last_zeros[i], from_last);
        }
    }
#else
    const bool is_volume = plan->depth > 1;
    const i64 column = index % plan->columns;
    const int first = (int)(index / plan->columns) * PXF_GAP_BAND;
    const int layers = (is_volume ? plan->depth : a->height) - first;
    const int x = (int)(is_volume ? column / 4 % plan->pitch : column);
    const int y = is_volume ? (int)(column / 4 / plan->pitch * 4 + column % 4) : first;
#if MARKS
    int found = 0;
    if (x < a->width && y < a->height) {
        GLOBAL const u8 *from = source + row_offset(&a->source, in.first_image + (is_volume ? first : 0), y) +
                                x * a->source.stride_x + in.channel * a->source.stride_channel;
        const i64 step = is_volume ? a->source.stride_batch : a->source.stride_y;
        UNROLL
        for (int place = 0; place < PXF_GAP_BAND; place++)
            found |= (from[min(place, layers - 1) * step] == 0) << place;
    }
    *zeros = found & ((1 << min(layers, PXF_GAP_BAND)) - 1);
#else
    GLOBAL square *to = (GLOBAL square *)(in.record + plan->gaps_at) + first * plan->columns + column;
    const square along = is_volume ? y : x;
    const int own_zeros = *zeros, own_before = zeros[count], own_after = zeros[2 * count];
    UNROLL_SOME
    for (int place = 0; place < min(layers, PXF_GAP_BAND); place++) {
        const square gap = pxf_gap(own_zeros, own_before, own_after, place);
        to[place * plan->columns] = (gap < PXF_NO_GAP ? gap * gap : (square)plan->infinity) + along * along;
    }
#endif
#endif
}

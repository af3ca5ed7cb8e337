/* A further axis of a distance transform: Y in a volume if it goes DOWN, and else X, which gives the results. The
 * README has the method. A block takes some lines of one slice, with 2^lane_shift threads for each. */

/* From one anchor to the next, and how many times as many anchors each level has as the one before. */
#define SEGMENT 32
#define FAN 16

typedef struct line {
    GLOBAL const square_group *groups;
    GLOBAL int *anchors; /* for each, a group that holds its nearest place */
    i64 step;            /* from one group to the next */
    int length;
} line;

PXF_INLINE square own_square(const line *along, int x) {
    return along->groups[x / 4 * along->step].of[x % 4] - (square)x * x;
}

/* The least square that the groups from `first` to `last` give x, and in `where` such a group. */
PXF_INLINE square least_square(const line *along, int x, int first, int last, int *where) {
    const square twice = 2 * (square)x;
    GLOBAL const square_group *at = along->groups + first * along->step;
    square best = ~(square)0, term = (square)x * x - twice * (4 * first + 3);
    UNROLL_SOME
    for (int group = first; group <= last; group++, at += along->step, term -= 4 * twice) {
        const square_group values = *at;
        const square found =
            min(min(values.of[0] + 3 * twice, values.of[1] + 2 * twice), min(values.of[2] + twice, values.of[3])) +
            term;
        *where = found < best ? group : *where;
        best = min(best, found);
    }
    return best;
}

/* Of those that are `step` apart. The ones of the level before are known, unless this is the first. */
PXF_INLINE void find_anchors(const line *along, int step, int lane, int lanes) {
    const int last = (along->length - 1) / SEGMENT + 1, wider = step * FAN;
    const bool is_first = wider > last;
    NO_UNROLL
    for (i64 next = (i64)lane * step; next <= last; next += (i64)lanes * step) {
        const int k = (int)next, earlier = k & -wider, x = min(k * SEGMENT, along->length - 1);
        if (k == earlier && !is_first)
            continue;
        /* No place can do better that is further off than the anchor's own square says. */
        const int reach = (int)min(pxf_root((float)own_square(along, x)) * 1.001f, (float)along->length);
        int first = max(x - reach, 0) / 4, end = (x + min(reach, along->length - 1 - x)) / 4;
        if (!is_first)
            first = max(first, along->anchors[earlier]);
        if (!is_first && earlier + wider <= last)
            end = min(end, along->anchors[earlier + wider]);
        int where = first;
        least_square(along, x, first, end, &where);
        along->anchors[k] = where;
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const pxf_distance_plan *plan = &a->own.distance;
    const plane in = plane_of_block(a, work);
    const int lanes = 1 << a->lane_shift, block_lines = THREADS >> a->lane_shift;
    const int lines = DOWN ? plan->pitch : a->height, slice_blocks = (lines - 1) / block_lines + 1;
    /* Neighbouring threads are on neighbouring columns either way. */
    const int lane = DOWN ? THREAD / block_lines : THREAD % lanes;
    const int number = (int)(in.block % slice_blocks) * block_lines + (DOWN ? THREAD % block_lines : THREAD / lanes);
    const u32 z = in.block / slice_blocks;
    const i64 row = (i64)z * a->height + (DOWN ? 0 : number);

    line along;
    along.length = DOWN ? a->height : (int)a->width;
    along.step = DOWN ? plan->pitch : 1;
    along.groups = DOWN ? (GLOBAL const square_group *)(in.record + plan->gaps_at) + z * plan->columns / 4 + number
                        : (GLOBAL const square_group *)(in.record + plan->rows_at) + row * plan->pitch / 4;
    const int last_anchor = (along.length - 1) / SEGMENT + 1;
    along.anchors = (GLOBAL int *)(in.record + plan->anchors_at) + ((i64)z * lines + number) * (last_anchor + 1);

    int step = 1;
    while (step * FAN <= last_anchor)
        step *= FAN;
    NO_UNROLL
    for (; step > 0; step /= FAN) {
        if (number < lines)
            find_anchors(&along, step, lane, lanes);
        FULL_BARRIER();
    }

    NO_UNROLL
    for (int x = lane; x < along.length && number < lines; x += lanes) {
        const int first = along.anchors[x / SEGMENT], last = along.anchors[x / SEGMENT + 1];
        square best = own_square(&along, x);
        int unused = 0;
        if (best)
            best = min(best, least_square(&along, x, first, last, &unused));
#if DOWN
        ((GLOBAL square *)(in.record + plan->rows_at))[(row + x) * plan->pitch + number] =
            best + (square)number * number;
#else
        GLOBAL u8 *to = target + row_offset(&a->target, in.first_image + z, number) + x * a->target.stride_x +
                        in.channel * a->target.stride_channel;
        *(GLOBAL u32 *)to = best == (square)plan->infinity ? 0x7F800000U : pxf_bits(pxf_root((float)best));
#endif
    }
}

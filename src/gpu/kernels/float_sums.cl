/* One direction of PXF_ABOVE_SPREAD on f32, whose sums are never running. A thread makes those of RUN neighbours along
 * the direction.
 *
 * ALONG_ROWS, the target is pairs of sums. They have one row more than the image, which under PXF_BORDER_CONSTANT is
 * that of a row of fill. Down the columns those are the source, and `side` is the image. */

typedef struct ALIGNED sum_pair {
    double sum, squares;
} sum_pair;

/* Term `k` of the run that starts at (x, y). The square of a float is exact in double. */
PXF_INLINE sum_pair read_term(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x,
                              int y, int k) {
    const pxf_large_window *w = &a->own.large;
    if (ALONG_ROWS) {
        sum_pair term;
        term.sum = pxf_from_bits(read_extended(a, source, t, x + k - w->anchor_x, y));
        term.squares = term.sum * term.sum;
        return term;
    }
    const i64 row = pxf_border_index(t->y + y + k - w->anchor_y, a->height, (pxf_border)a->border);
    return *(GLOBAL const sum_pair *)(source + t->source_at + (t->x + x) * a->source.stride_x +
                                      (row < 0 ? a->height : row) * a->source.stride_y);
}

PXF_INLINE void write_result(const pxf_kernel_arguments *a, GLOBAL const u8 *side, GLOBAL u8 *target,
                             const channel_tile *t, int x, int y, sum_pair sums) {
    const pxf_large_window *w = &a->own.large;
    GLOBAL u8 *to = target + target_offset(a, t, x, y);
    if (ALONG_ROWS) {
        *(GLOBAL sum_pair *)to = sums;
        return;
    }
    GLOBAL const u8 *centre = side + t->side_at + (t->x + x) * a->side.stride_x + (t->y + y) * a->side.stride_y;
    *to = (u8)pxf_above_spread_of_floats(*(GLOBAL const float *)centre, sums.sum, sums.squares,
                                         (u32)(w->width * w->height), w->of.sums.base, w->of.sums.slope);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const channel_tile t = tile_of_block(a, constants);
    const int x = THREAD % ROW_THREADS * (ALONG_ROWS ? RUN : 1), y = THREAD / ROW_THREADS * (ALONG_ROWS ? 1 : RUN);
    const int count = ALONG_ROWS ? a->own.large.width : a->own.large.height;
    if (x >= t.width || y >= t.height + ALONG_ROWS)
        return;

    /* Term k is in slot k % RUN while it is needed. */
    sum_pair sums[RUN], terms[RUN];
    UNROLL
    for (int i = 0; i < RUN; i++) {
        sums[i].sum = sums[i].squares = 0;
        terms[i] = read_term(a, source, &t, x, y, i);
    }
    NO_UNROLL
    for (int k = 0; k < count; k += RUN) {
        sum_pair next[RUN];
        UNROLL
        for (int i = 0; i < RUN; i++)
            next[i] = read_term(a, source, &t, x, y, k + RUN + i);
        UNROLL
        for (int j = 0; j < RUN; j++) {
            if (k + j >= count)
                break;
            UNROLL
            for (int i = 0; i < RUN; i++) {
                sums[i].sum += terms[(i + j) % RUN].sum;
                sums[i].squares += terms[(i + j) % RUN].squares;
            }
            terms[j] = next[j];
        }
    }
    UNROLL
    for (int i = 0; i < RUN; i++)
        if (ALONG_ROWS ? x + i < t.width : y + i < t.height)
            write_result(a, side, target, &t, ALONG_ROWS ? x + i : x, ALONG_ROWS ? y : y + i, sums[i]);
}

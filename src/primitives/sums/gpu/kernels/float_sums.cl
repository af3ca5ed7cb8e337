/* One direction of PXF_ABOVE_SPREAD on f32, whose sums are never running. A thread makes those of PXF_BAND neighbours
 * along the direction.
 *
 * ALONG_ROWS, the target is pairs of sums. They have one row more than the image, which under PXF_BORDER_CONSTANT is
 * that of a row of fill. Down the columns those are the source, and `side` is the image. */

/* x sums the samples and y their squares. NVIDIA's OpenCL miscompiles the ring of terms if this is a structure. */
typedef double2 sum_pair;

/* The terms from number `k` on of the run that starts at (x, y). The square of a float is exact in double. */
PXF_INLINE void read_terms(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x, int y,
                           int k, sum_pair *terms) {
    int band[PXF_BAND];
#if ALONG_ROWS
    const int row = row_of(a, t, y);
    find_band(a, t->x + x + k - a->own.large.anchor_x, a->width, band);
    UNROLL
    for (int i = 0; i < PXF_BAND; i++) {
        terms[i].x = pxf_from_bits(read_or_fill(a, source, t, band[i], row));
        terms[i].y = terms[i].x * terms[i].x;
    }
#else
    GLOBAL const u8 *column = source + t->source_at + (t->x + x) * a->source.stride_x;
    find_band(a, t->y + y + k - a->own.large.anchor_y, a->height, band);
    UNROLL
    for (int i = 0; i < PXF_BAND; i++)
        terms[i] = *(GLOBAL const sum_pair *)(column + (band[i] < 0 ? a->height : band[i]) * a->source.stride_y);
#endif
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
    *to = (u8)pxf_above_spread_of_floats(*(GLOBAL const float *)centre, sums.x, sums.y, (u32)(w->width * w->height),
                                         w->of.sums.base, w->of.sums.slope);
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const channel_tile t = tile_of_block(a, constants);
    const int x = THREAD % ROW_THREADS * (ALONG_ROWS ? PXF_BAND : 1),
              y = THREAD / ROW_THREADS * (ALONG_ROWS ? 1 : PXF_BAND);
    const int count = ALONG_ROWS ? a->own.large.width : a->own.large.height;
    if (x >= t.width || y >= t.height + ALONG_ROWS)
        return;

    /* Term k is in slot k % PXF_BAND while it is needed. */
    sum_pair sums[PXF_BAND], terms[PXF_BAND];
    UNROLL
    for (int i = 0; i < PXF_BAND; i++)
        sums[i].x = sums[i].y = 0;
    read_terms(a, source, &t, x, y, 0, terms);
    NO_UNROLL
    for (int k = 0; k < count; k += PXF_BAND) {
        sum_pair next[PXF_BAND];
        read_terms(a, source, &t, x, y, k + PXF_BAND, next);
        UNROLL
        for (int j = 0; j < PXF_BAND; j++) {
            if (k + j >= count)
                break;
            UNROLL
            for (int i = 0; i < PXF_BAND; i++) {
                sums[i].x += terms[(i + j) % PXF_BAND].x;
                sums[i].y += terms[(i + j) % PXF_BAND].y;
            }
            terms[j] = next[j];
        }
    }
    UNROLL
    for (int i = 0; i < PXF_BAND; i++)
        if (ALONG_ROWS ? x + i < t.width : y + i < t.height)
            write_result(a, side, target, &t, ALONG_ROWS ? x + i : x, ALONG_ROWS ? y : y + i, sums[i]);
}

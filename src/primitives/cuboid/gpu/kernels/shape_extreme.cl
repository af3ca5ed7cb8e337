/* The extreme under a shape. A block goes down a tile row by row, and a thread has COLUMNS of a row and its margins.
 *
 * The shape's rows that reach furthest are taken first. Each further step widens what has been found by a pixel to each
 * side, and takes in the rows that reach one less. */

#define SPAN (THREADS * COLUMNS)
#define IS_FILL ((i64)1 << 62) /* as an offset */

/* Where each row and each slice under the tile's windows starts. */
PXF_INLINE void find_offsets(const pxf_kernel_arguments *a, const slab *s, LOCAL i64 *rows, LOCAL i64 *slices) {
    const pxf_large_window *w = &a->own.large;
    NO_UNROLL
    for (int y = THREAD; y < s->tile.height + w->height - 1; y += THREADS) {
        const int row = row_of(a, &s->tile, y - w->anchor_y);
        rows[y] = row < 0 ? IS_FILL : row * a->source.stride_y;
    }
    NO_UNROLL
    for (int z = THREAD; z < w->of.cuboid.window_depth; z += THREADS) {
        const int slice = slice_of(a, s, z);
        slices[z] = slice < 0 ? IS_FILL : slice * a->source.stride_batch;
    }
}

/* The buffer must not be that of the last call, which other threads may still be reading. */
PXF_INLINE void widen(LOCAL u32 *shared_keys, u32 *found) {
    UNROLL
    for (int k = 0; k < COLUMNS; k++)
        shared_keys[THREAD + k * THREADS] = found[k];
    BARRIER();
    UNROLL
    for (int k = 0; k < COLUMNS; k++) {
        const int place = THREAD + k * THREADS;
        found[k] = extreme(found[k], extreme(shared_keys[max(place - 1, 0)], shared_keys[min(place + 1, SPAN - 1)]));
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 shared_keys[2 * SPAN];
    SHARED i64 rows[MOST_ROWS], slices[MOST_ROWS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const slab s = slab_of_block(a, constants);
    i64 columns[COLUMNS];
    UNROLL
    for (int k = 0; k < COLUMNS; k++) {
        const int column = column_of(a, &s.tile, min(THREAD + k * THREADS, s.tile.width + w->width - 2) - w->anchor_x);
        columns[k] = FILLS && column < 0 ? IS_FILL : s.tile.source_at + column * a->source.stride_x;
    }
    /* The first widening, which has nothing to widen, waits for these. */
    find_offsets(a, &s, rows, slices);
    /* Each of the shape's rows is its y and its z, in the halves of a word. Those of a reach end where `ends` says. */
    GLOBAL const u32 *shape = (GLOBAL const u32 *)(constants + SHAPE_AT);
    GLOBAL const int *ends = (GLOBAL const int *)(constants + ENDS_AT);
    NO_UNROLL
    for (int y = 0; y < s.tile.height; y++) {
        u32 found[COLUMNS];
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            found[k] = GREATEST ? 0 : 0xFFFFFFFFU;
        NO_UNROLL
        for (int reach = w->anchor_x; reach >= 0; reach--) {
            widen(shared_keys + ((y * (w->anchor_x + 1) + w->anchor_x - reach) & 1) * SPAN, found);
            UNROLL_SOME
            for (int i = ends[reach + 1]; i < ends[reach]; i++) {
                const i64 row = rows[y + (shape[i] & 0xFFFF)], slice = slices[shape[i] >> 16];
                UNROLL
                for (int k = 0; k < COLUMNS; k++) {
                    const bool fills = FILLS && (row == IS_FILL || slice == IS_FILL || columns[k] == IS_FILL);
                    const u32 sample =
                        fills ? s.tile.fill : read_sample_global(source + (row + slice) + columns[k], SAMPLE_SIZE);
                    found[k] = extreme(found[k], SAMPLE_SIZE == 4 ? pxf_key_of(sample, NAN_KEY) : sample);
                }
            }
        }
        UNROLL
        for (int k = 0; k < COLUMNS; k++) {
            const int x = THREAD + k * THREADS - w->anchor_x;
            if (x >= 0 && x < s.tile.width)
                write_key(a, target, &s, x, y, 0, found[k]);
        }
    }
}

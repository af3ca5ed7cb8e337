/* The greatest key under a shape, whose rows are listed in the constants. A block makes a piece of one row, and a
 * thread has COLUMNS of that piece and its margins.
 *
 * The rows that reach furthest are taken first. Each further step widens what has been found by a pixel to each side,
 * and takes in the rows that reach one less. */

#define SPAN (THREADS * COLUMNS)

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 shared_keys[SPAN];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_large_window *w = &a->own.large;
    const slab s = slab_of_block(a, constants);
    const u32 flip = w->of.cuboid.flip;
    const int span = s.tile.width + w->width - 1;
    int columns[COLUMNS];
    u32 found[COLUMNS];
    UNROLL
    for (int k = 0; k < COLUMNS; k++) {
        columns[k] = column_of(a, &s.tile, min(THREAD + k * THREADS, span - 1) - w->anchor_x);
        found[k] = 0;
    }
    /* Each row is y, z and its reach. After the last comes a reach of -1. */
    GLOBAL const int *rows = (GLOBAL const int *)(constants + ROWS_AT);
    NO_UNROLL
    for (int reach = w->anchor_x; reach >= 0; reach--) {
        BARRIER();
        NO_UNROLL
        for (; rows[2] == reach; rows += 3) {
            const int row = row_of(a, &s.tile, rows[0] - w->anchor_y), slice = slice_of(a, &s, rows[1]);
            UNROLL
            for (int k = 0; k < COLUMNS; k++)
                found[k] = max(found[k], read_key(a, source, &s, columns[k], row, slice, ~flip) ^ flip);
        }
        UNROLL
        for (int k = 0; k < COLUMNS; k++)
            shared_keys[THREAD + k * THREADS] = found[k];
        BARRIER();
        UNROLL
        for (int k = 0; k < COLUMNS; k++) {
            const int place = THREAD + k * THREADS;
            if (reach > 0)
                found[k] = max(found[k], max(shared_keys[max(place - 1, 0)], shared_keys[min(place + 1, SPAN - 1)]));
        }
    }
    UNROLL
    for (int k = 0; k < COLUMNS; k++) {
        const int x = THREAD + k * THREADS - w->anchor_x;
        if (x >= 0 && x < s.tile.width)
            write_key(a, target, &s, x, 0, 0, found[k] ^ flip);
    }
}

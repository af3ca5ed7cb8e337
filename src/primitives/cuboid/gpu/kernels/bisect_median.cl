/* The median of any window: the highest level that more than half of its keys reach. A thread finds that for one voxel,
 * a bit at a time, and the bits that all its keys share cost nothing. A NaN has the key 0.
 *
 * Unless STAGED_WIDTH is 0, it and STAGED_HEIGHT are the window's, and the keys under the tile's windows are in local
 * memory. */

#define ROWS (THREADS / TILE_WIDTH + STAGED_HEIGHT - 1)
#define PITCH (TILE_WIDTH + STAGED_WIDTH - 1)

typedef struct voxel {
    const pxf_kernel_arguments *a;
    GLOBAL const u8 *source;
    LOCAL const u32 *staged;
    slab s;
    int x, y;
} voxel;

PXF_INLINE u32 key_at(const voxel *v, int x, int row, int slice) {
    return read_key(v->a, v->source, &v->s, column_of(v->a, &v->s.tile, x - v->a->own.large.anchor_x), row, slice);
}

PXF_INLINE int row_at(const voxel *v, int y) {
    return row_of(v->a, &v->s.tile, y - v->a->own.large.anchor_y);
}

/* Of some keys: how many reach a level, the bits that any has, and those that all have. */
typedef struct census {
    u32 count, any, all;
} census;

PXF_INLINE census take_key(census so_far, u32 key, u32 level) {
    so_far.count += key >= level;
    so_far.any |= key;
    so_far.all &= key;
    return so_far;
}

PXF_INLINE census take_window(const voxel *v, u32 level) {
    const pxf_large_window *w = &v->a->own.large;
    census keys = {0, 0, 0xFFFFFFFFU};
    NO_UNROLL
    for (int z = 0; z < w->of.cuboid.window_depth; z++) {
#if STAGED_WIDTH
        LOCAL const u32 *corner = v->staged + (z * ROWS + v->y) * PITCH + v->x;
        UNROLL
        for (int i = 0; i < STAGED_WIDTH * STAGED_HEIGHT; i++)
            keys = take_key(keys, corner[i / STAGED_WIDTH * PITCH + i % STAGED_WIDTH], level);
#else
        const int slice = slice_of(v->a, &v->s, z);
        NO_UNROLL
        for (int y = 0; y < w->height; y++) {
            const int row = row_at(v, v->y + y);
            NO_UNROLL
            for (int x = 0; x < w->width; x++)
                keys = take_key(keys, key_at(v, v->x + x, row, slice), level);
        }
#endif
    }
    return keys;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 staged[STAGED_KEYS];
    const pxf_large_window *w = &arguments.own.large;
    voxel v;
    v.a = &arguments;
    v.source = source;
    v.staged = staged;
    v.s = slab_of_block(v.a, constants);
    v.x = THREAD % TILE_WIDTH;
    v.y = THREAD / TILE_WIDTH;
#if STAGED_WIDTH
    NO_UNROLL
    for (u32 i = THREAD; i < PITCH * ROWS * w->of.cuboid.window_depth; i += THREADS)
        staged[i] = key_at(&v, (int)(i % PITCH), row_at(&v, (int)(i / PITCH % ROWS)),
                           slice_of(v.a, &v.s, (int)(i / PITCH / ROWS)));
    BARRIER();
#endif
    if (v.x >= v.s.tile.width || v.y >= v.s.tile.height)
        return;
    const u32 samples = w->width * w->height * w->of.cuboid.window_depth;
    const census keys = take_window(&v, 1);
    const u32 numbers = SAMPLE_SIZE == 4 ? keys.count : samples;
    /* With a NaN, no bit is shared, so `found` is its key. */
    const u32 open_bits = !SKIPS_NAN && numbers < samples ? 0 : keys.any & ~keys.all;
    u32 found = keys.all;
    NO_UNROLL
    for (u32 bit = 1U << (8 * SAMPLE_SIZE - 1); bit; bit >>= 1)
        if (open_bits & bit && take_window(&v, found | bit).count > numbers / 2)
            found |= bit;
    write_key(v.a, target, &v.s, v.x, v.y, 0, found);
}

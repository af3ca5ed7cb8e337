/* The median of any window: the highest level that more than half of its keys reach. A thread finds that for one voxel,
 * a bit at a time, and the bits that all its keys share cost nothing. A NaN has the key 0.
 *
 * Unless STAGED_WIDTH is 0, it is the window's width, and the keys under the tile's windows are in local memory. */

#define TILE_HEIGHT (THREADS / TILE_WIDTH)
#define PITCH (TILE_WIDTH + STAGED_WIDTH - 1)

typedef struct voxel {
    const pxf_kernel_arguments *a;
    GLOBAL const u8 *source;
    LOCAL const u32 *staged;
    slab s;
    int x, y;
} voxel;

PXF_INLINE u32 key_at(const voxel *v, int x, int row, int slice) {
    return read_key(v->a, v->source, &v->s, column_of(v->a, &v->s.tile, x - v->a->own.large.anchor_x), row, slice, 0);
}

PXF_INLINE int row_at(const voxel *v, int y) {
    return row_of(v->a, &v->s.tile, y - v->a->own.large.anchor_y);
}

/* How many keys are at least `level`. With `gathers`, also finds the bits that any of them has, and that all have. */
PXF_INLINE u32 count_keys(const voxel *v, u32 level, bool gathers, u32 *any, u32 *all) {
    const pxf_large_window *w = &v->a->own.large;
    u32 count = 0;
    NO_UNROLL
    for (int z = 0; z < w->of.cuboid.window_depth; z++) {
        const int slice = STAGED_WIDTH ? 0 : slice_of(v->a, &v->s, z);
        LOCAL const u32 *line =
            v->staged + (STAGED_WIDTH ? (z * (TILE_HEIGHT + w->height - 1) + v->y) * PITCH + v->x : 0);
        NO_UNROLL
        for (int y = 0; y < w->height; y++) {
#if STAGED_WIDTH
            UNROLL
            for (int x = 0; x < STAGED_WIDTH; x++) {
                const u32 key = line[y * PITCH + x];
#else
            const int row = row_at(v, v->y + y);
            NO_UNROLL
            for (int x = 0; x < w->width; x++) {
                const u32 key = key_at(v, v->x + x, row, slice);
#endif
                count += key >= level;
                *any |= gathers ? key : 0;
                *all &= gathers ? key : 0xFFFFFFFFU;
            }
        }
    }
    return count;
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
    const u32 rows = TILE_HEIGHT + w->height - 1;
    NO_UNROLL
    for (u32 i = THREAD; i < PITCH * rows * w->of.cuboid.window_depth; i += THREADS)
        staged[i] = key_at(&v, i % PITCH, row_at(&v, i / PITCH % rows), slice_of(v.a, &v.s, i / PITCH / rows));
    BARRIER();
#endif
    if (v.x >= v.s.tile.width || v.y >= v.s.tile.height)
        return;
    const u32 samples = w->width * w->height * w->of.cuboid.window_depth;
    u32 any = 0, found = 0xFFFFFFFFU;
    const u32 above_zero = count_keys(&v, 1, true, &any, &found), numbers = SAMPLE_SIZE == 4 ? above_zero : samples;
    /* With a NaN, no bit is shared, so `found` is its key. */
    u32 open_bits = numbers < samples && !SKIPS_NAN ? 0 : any & ~found;
    NO_UNROLL
    for (u32 bit = 1U << (8 * SAMPLE_SIZE - 1); bit; bit >>= 1)
        if (open_bits & bit && count_keys(&v, found | bit, false, &any, &any) > numbers / 2)
            found |= bit;
    write_key(v.a, target, &v.s, v.x, v.y, 0, found);
}

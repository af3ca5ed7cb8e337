/* What the kernels of a cuboid pass share. A block makes a tile of one channel, in BLOCK_SLICES slices of a volume. */

typedef struct slab {
    channel_tile tile; /* in the first slice of the volume */
    i64 z;             /* the first of the result's slices */
} slab;

PXF_INLINE slab slab_of_block(const pxf_kernel_arguments *a, GLOBAL const u8 *constants) {
    const pxf_index depth = a->own.large.of.cuboid.depth;
    const u32 slabs = (u32)((depth + BLOCK_SLICES - 1) / BLOCK_SLICES), number = BLOCK / tiles_in_image(a);
    slab s;
    s.tile = find_tile(a, constants, 0, BLOCK % tiles_in_image(a));
    s.tile.source_at += number / slabs * a->own.large.of.cuboid.source_depth * a->source.stride_batch;
    s.tile.target_at += number / slabs * depth * a->target.stride_batch;
    s.z = (i64)(number % slabs) * BLOCK_SLICES;
    return s;
}

/* Slice k of the first result's window, or -1 for the fill. */
PXF_INLINE int slice_of(const pxf_kernel_arguments *a, const slab *s, int k) {
    return (int)pxf_border_index(s->z + a->own.large.of.cuboid.lead + k, a->own.large.of.cuboid.source_depth,
                                 (pxf_border)a->border);
}

/* Takes a column, a row and a slice of the source, or -1 for the fill. Floats give their keys. */
PXF_INLINE u32 read_key(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const slab *s, int column, int row,
                        int slice) {
    const i64 at = s->tile.source_at + column * a->source.stride_x + slice * a->source.stride_batch;
    const u32 sample = FILLS && (column | row | slice) < 0
                           ? s->tile.fill
                           : read_sample_global(source + at + row * a->source.stride_y, SAMPLE_SIZE);
    return SAMPLE_SIZE == 4 ? pxf_key_of(sample, NAN_KEY) : sample;
}

/* x, y and z count from the slab's first voxel. */
PXF_INLINE void write_key(const pxf_kernel_arguments *a, GLOBAL u8 *target, const slab *s, int x, int y, int z,
                          u32 key) {
    write_sample_global(target + target_offset(a, &s->tile, x, y) + (s->z + z) * a->target.stride_batch, SAMPLE_SIZE,
                        SAMPLE_SIZE == 4 ? pxf_bits_of_key(key) : key);
}

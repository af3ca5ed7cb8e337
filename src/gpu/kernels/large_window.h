/* What the kernels for windows of any size share: tiles of one channel, read through the border rule. */

typedef struct channel_tile {
    i64 source_at, side_at, target_at; /* the channel's first sample */
    i64 x, y;
    int width, height; /* less than a whole tile's at the image's far edges */
    u32 fill;
} channel_tile;

PXF_INLINE u32 tiles_in_image(const pxf_kernel_arguments *a) {
    return a->own.large.tiles_across * a->own.large.tiles_down * (u32)a->channels;
}

/* The channels of a place have neighbouring numbers, so that they meet in the cache. */
PXF_INLINE channel_tile find_tile(const pxf_kernel_arguments *a, GLOBAL const u8 *constants, u32 image, u32 number) {
    const pxf_large_window *w = &a->own.large;
    const u32 channel = number % (u32)a->channels, place = number / (u32)a->channels;
    channel_tile t;
    t.source_at = row_offset(&a->source, image, 0) + channel * a->source.stride_channel;
    t.side_at = row_offset(&a->side, image, 0) + channel * a->side.stride_channel;
    t.target_at = row_offset(&a->target, image, 0) + channel * a->target.stride_channel;
    t.x = (i64)(place % w->tiles_across) * w->tile_width;
    t.y = (i64)(place / w->tiles_across) * w->tile_height;
    t.width = (int)min(a->width - t.x, (i64)w->tile_width);
    t.height = (int)min(a->height - t.y, (i64)w->tile_height);
    t.fill = ((GLOBAL const u32 *)(constants + FILL_AT))[channel];
    return t;
}

/* Where there is a block for each tile. */
PXF_INLINE channel_tile tile_of_block(const pxf_kernel_arguments *a, GLOBAL const u8 *constants) {
    return find_tile(a, constants, BLOCK / tiles_in_image(a), BLOCK % tiles_in_image(a));
}

/* From here on, x and y count from the tile's first pixel. */
PXF_INLINE i64 target_offset(const pxf_kernel_arguments *a, const channel_tile *t, int x, int y) {
    return t->target_at + (t->x + x) * a->target.stride_x + (t->y + y) * a->target.stride_y;
}

PXF_INLINE u32 read_extended(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x,
                             int y) {
    const i64 column = pxf_border_index(t->x + x, a->width, (pxf_border)a->border);
    const i64 row = pxf_border_index(t->y + y, a->height, (pxf_border)a->border);
    if (column < 0 || row < 0)
        return t->fill;
    return read_sample_global(source + t->source_at + column * a->source.stride_x + row * a->source.stride_y,
                              SAMPLE_SIZE);
}

/* PXF_BAND samples downwards. */
PXF_INLINE void read_band(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x, int y,
                          u32 *samples) {
    const i64 column = pxf_border_index(t->x + x, a->width, (pxf_border)a->border), top = t->y + y;
    GLOBAL const u8 *from = source + t->source_at + max(column, (i64)0) * a->source.stride_x;
    if (column >= 0 && top >= 0 && top + PXF_BAND <= a->height) {
        from += top * a->source.stride_y;
        UNROLL
        for (int i = 0; i < PXF_BAND; i++)
            samples[i] = read_sample_global(from + i * a->source.stride_y, SAMPLE_SIZE);
        return;
    }
    UNROLL
    for (int i = 0; i < PXF_BAND; i++) {
        const i64 row = pxf_border_index(top + i, a->height, (pxf_border)a->border);
        samples[i] = column < 0 || row < 0 ? t->fill : read_sample_global(from + row * a->source.stride_y, SAMPLE_SIZE);
    }
}

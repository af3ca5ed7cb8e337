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

PXF_INLINE int column_of(const pxf_kernel_arguments *a, const channel_tile *t, int x) {
    return (int)pxf_border_index(t->x + x, a->width, (pxf_border)a->border);
}

PXF_INLINE int row_of(const pxf_kernel_arguments *a, const channel_tile *t, int y) {
    return (int)pxf_border_index(t->y + y, a->height, (pxf_border)a->border);
}

/* The same for PXF_BAND rows or columns in a row, with one copy of the rule's code. */
PXF_INLINE void find_band(const pxf_kernel_arguments *a, i64 first, i64 length, int *band) {
    UNROLL
    for (int i = 0; i < PXF_BAND; i++)
        band[i] = (int)first + i;
    if (first >= 0 && first + PXF_BAND <= length)
        return;
    NO_UNROLL
    for (int nth = 0; nth < PXF_BAND; nth++) {
        const int inside = (int)pxf_border_index(band[0], length, (pxf_border)a->border);
        UNROLL
        for (int i = 0; i < PXF_BAND; i++)
            band[i] = i + 1 < PXF_BAND ? band[i + 1] : inside;
    }
}

/* Takes a column and a row of the image, or -1 for the fill. */
PXF_INLINE u32 read_or_fill(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int column,
                            int row) {
    const i64 at = t->source_at + column * a->source.stride_x + row * a->source.stride_y;
    return (column | row) < 0 ? t->fill : read_sample_global(source + at, SAMPLE_SIZE);
}

/* PXF_BAND samples downwards. */
PXF_INLINE void read_band(const pxf_kernel_arguments *a, GLOBAL const u8 *source, const channel_tile *t, int x, int y,
                          u32 *samples) {
    const int column = column_of(a, t, x);
    int rows[PXF_BAND];
    find_band(a, t->y + y, a->height, rows);
    UNROLL
    for (int i = 0; i < PXF_BAND; i++)
        samples[i] = read_or_fill(a, source, t, column, rows[i]);
}

/* The output of the geometry kernels. A block leaves a rectangle of packed pixels in local memory, and its threads
 * take them through the store program to the target. Groups are aligned to the target; what is left at a row's ends,
 * and every item of an image whose rows are not packed, goes one item at a time. */

DEFINE_PROGRAM(store, STORE)

#define PIXEL_BYTES (CHANNELS * SAMPLE_SIZE)
#define STORE_ITEMS (CHANNELS / STORE_IN_COUNT) /* in a pixel */

typedef struct tile {
    u32 image;
    int x, y, width, height;
} tile;

PXF_INLINE tile tile_of_block(const pxf_kernel_arguments *a, int width, int height) {
    const u32 rest = BLOCK / a->blocks_across;
    tile t;
    t.image = rest / a->blocks_down;
    t.x = (int)(BLOCK % a->blocks_across) * width;
    t.y = (int)(rest % a->blocks_down) * height;
    t.width = min(width, (int)a->width - t.x);
    t.height = min(height, a->height - t.y);
    return t;
}

/* Where the tile's first pixel is, and how its rows are cut. */
typedef struct tile_rows {
    LOCAL const u8 *pixels;
    GLOBAL const u8 *side;
    GLOBAL u8 *target;
    int pitch, height, items;
} tile_rows;

/* The items of a row that come before its groups. */
PXF_INLINE int head_of(GLOBAL const u8 *row) {
    return items_before_group(row, OUT_BYTES(STORE), OUT_WORDS(STORE));
}

PXF_INLINE void store_groups(const pxf_kernel_arguments *a, const program_data *data, const tile_rows *rows) {
    const int groups = rows->items / STORE_GROUP;
    NO_UNROLL
    for (int i = THREAD; i < groups * rows->height; i += THREADS) {
        const int y = (int)((u32)i / (u32)groups);
        GLOBAL u8 *row = rows->target + y * a->target.stride_y;
        const int item = head_of(row) + (i - y * groups) * STORE_GROUP;
        if (item + STORE_GROUP > rows->items)
            continue;
        LOCAL const u8 *from = rows->pixels + y * rows->pitch + item * IN_BYTES(STORE);
        u32 in[IN_WORDS(STORE) + 1], out[OUT_WORDS(STORE)];
        read_words_local(from, in, IN_WORDS(STORE));
        align_words(in, IN_WORDS(STORE), shift_of_local(from));
        store_group(data, in, rows->side + y * a->side.stride_y + item * a->side.stride_x, out);
        write_words_global(row + item * OUT_BYTES(STORE), out, OUT_WORDS(STORE));
    }
}

PXF_INLINE void store_item_at(const pxf_kernel_arguments *a, const program_data *data, const tile_rows *rows, int x,
                              int y, int channel) {
    LOCAL const u8 *from = rows->pixels + y * rows->pitch + x * PIXEL_BYTES + channel * SAMPLE_SIZE;
    u32 in[IN_REGISTERS(STORE)], out[OUT_REGISTERS(STORE)];
    UNROLL
    for (int c = 0; c < IN_REGISTERS(STORE); c++)
        in[c] = read_sample_local(from + c * min(SAMPLE_SIZE, 4), SAMPLE_SIZE);
    store_samples(data, in, rows->side + y * a->side.stride_y + x * a->side.stride_x, out);
    write_item(rows->target + y * a->target.stride_y + x * a->target.stride_x + channel * a->target.stride_channel,
               a->target.stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
}

/* No row has more than `count` items outside its groups. */
PXF_INLINE void store_ends(const pxf_kernel_arguments *a, const program_data *data, const tile_rows *rows, int count) {
    NO_UNROLL
    for (int i = THREAD; i < count * rows->height; i += THREADS) {
        const int y = (int)((u32)i / (u32)count), place = i - y * count;
        const int head = min(head_of(rows->target + y * a->target.stride_y), rows->items);
        const int item = place < head ? place : place + (rows->items - head) / STORE_GROUP * STORE_GROUP;
        if (item < rows->items)
            store_item_at(a, data, rows, item / STORE_ITEMS, y, item % STORE_ITEMS);
    }
}

/* For a target without groups. Neighbouring threads take neighbouring pixels, which suits planes. */
PXF_INLINE void store_pixels(const pxf_kernel_arguments *a, const program_data *data, const tile_rows *rows,
                             int width) {
    NO_UNROLL
    for (int i = THREAD; i < width * rows->height; i += THREADS) {
        const int y = (int)((u32)i / (u32)width);
        UNROLL_SOME
        for (int channel = 0; channel < STORE_ITEMS; channel++)
            store_item_at(a, data, rows, i - y * width, y, channel);
    }
}

/* The rows of `pixels` are `pitch` bytes apart, and may be read up to the next whole word. */
PXF_INLINE void store_tile(const pxf_kernel_arguments *a, const program_data *data, const tile *t,
                           LOCAL const u8 *pixels, int pitch, GLOBAL const u8 *side, GLOBAL u8 *target) {
    tile_rows rows;
    rows.pixels = pixels;
    rows.side = side + row_offset(&a->side, t->image, t->y) + t->x * a->side.stride_x;
    rows.target = target + row_offset(&a->target, t->image, t->y) + t->x * a->target.stride_x;
    rows.pitch = pitch;
    rows.height = t->height;
    rows.items = t->width * STORE_ITEMS;
    GLOBAL const u8 *second = rows.target + a->target.stride_y;
    if (!a->target_packed || !can_align(rows.target, OUT_BYTES(STORE), OUT_WORDS(STORE)) ||
        !can_align(second, OUT_BYTES(STORE), OUT_WORDS(STORE))) {
        store_pixels(a, data, &rows, t->width);
        return;
    }
    /* What holds for the alignment of two rows holds for all. */
    const int heads = head_of(rows.target) || head_of(second) ? STORE_GROUP : 0;
    store_groups(a, data, &rows);
    store_ends(a, data, &rows, heads + rows.items % STORE_GROUP);
}

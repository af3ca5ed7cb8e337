/* A fused filter's way out: PXF_STEP rows of `results`, through the store program, into the target. In each row the
 * groups start where the target is aligned, so that an odd width still writes whole vectors. */

DEFINE_GROUP(store, STORE)

#define STORE_ITEMS_PER_PIXEL (CHANNELS / STORE_IN_COUNT)
#define STORE_ROUNDS ((STRIP_SAMPLES / STORE_IN_COUNT / STORE_GROUP + ROW_LANES - 1) / ROW_LANES)

typedef struct strip_storer {
    GLOBAL u8 *image;
    GLOBAL const u8 *side; /* at the strip's first column */
    int first_item, item_count;
    bool has_groups, has_loose_items;
} strip_storer;

PXF_INLINE GLOBAL u8 *packed_row(const strip_storer *storer, const pxf_kernel_arguments *a, u32 y) {
    return storer->image + y * a->target.stride_y + (i64)storer->first_item * OUT_BYTES(STORE);
}

PXF_INLINE int head_items(GLOBAL const u8 *row) {
    return items_before_group(row, OUT_BYTES(STORE), OUT_WORDS(STORE));
}

PXF_INLINE void prepare_storer(strip_storer *storer, const pxf_kernel_arguments *a, GLOBAL const u8 *side,
                               GLOBAL u8 *target, const strip *s) {
    storer->image = target + row_offset(&a->target, s->image, 0);
    storer->first_item = s->x / STORE_IN_COUNT;
    storer->item_count = s->width / STORE_IN_COUNT;
    storer->side = side + row_offset(&a->side, s->image, 0) + storer->first_item * a->side.stride_x;
    /* What holds for the addresses of the first two rows holds for all. */
    GLOBAL const u8 *first = packed_row(storer, a, 0), *second = packed_row(storer, a, 1);
    storer->has_groups = a->target_packed && can_align(first, OUT_BYTES(STORE), OUT_WORDS(STORE)) &&
                         can_align(second, OUT_BYTES(STORE), OUT_WORDS(STORE));
    storer->has_loose_items =
        !storer->has_groups || storer->item_count % STORE_GROUP || head_items(first) || head_items(second);
}

/* `results` is this thread's row of them, and `y` that row's place in the image. */
PXF_INLINE void store_groups(const strip_storer *storer, const pxf_kernel_arguments *a, const program_data *data,
                             LOCAL const u8 *results, u32 y) {
    GLOBAL u8 *to = packed_row(storer, a, y);
    const int head = head_items(to);
    UNROLL
    for (int i = 0; i < STORE_ROUNDS; i++) {
        const int item = head + (OWN_LANE + i * ROW_LANES) * STORE_GROUP;
        if (item + STORE_GROUP > storer->item_count)
            continue;
        LOCAL const u8 *from = results + item * IN_BYTES(STORE);
        u32 in[IN_WORDS(STORE) + 1], out[OUT_WORDS(STORE)];
        if (IN_WORDS(STORE) % 4 == 0 && head == 0) {
            read_vectors_local(from, in, IN_WORDS(STORE));
        } else {
            read_words_local(from, in, IN_WORDS(STORE));
            align_words(in, IN_WORDS(STORE), shift_of_local(from));
        }
        store_group(data, in, storer->side + y * a->side.stride_y + item * a->side.stride_x, out);
        write_words_global(to + item * OUT_BYTES(STORE), out, OUT_WORDS(STORE));
    }
}

/* Stores what store_groups left out. */
PXF_INLINE void store_items(const strip_storer *storer, const pxf_kernel_arguments *a, const program_data *data,
                            LOCAL const u8 *results, u32 y) {
    const int gap_at = min(head_items(packed_row(storer, a, y)), storer->item_count);
    const int gap = storer->has_groups ? (storer->item_count - gap_at) / STORE_GROUP * STORE_GROUP : 0;
    NO_UNROLL
    for (int i = OWN_LANE; i < storer->item_count - gap; i += ROW_LANES) {
        const int item = i < gap_at ? i : i + gap;
        const u32 x = (u32)(storer->first_item + item) / STORE_ITEMS_PER_PIXEL;
        const u32 channel = (u32)(storer->first_item + item) % STORE_ITEMS_PER_PIXEL;
        u32 in[STORE_IN_COUNT], out[STORE_OUT_COUNT];
        UNROLL
        for (int c = 0; c < STORE_IN_COUNT; c++)
            in[c] = read_sample_local(results + item * IN_BYTES(STORE) + c * SAMPLE_SIZE, SAMPLE_SIZE);
        store_item(data, in, storer->side + y * a->side.stride_y + item * a->side.stride_x, out);
        write_item(storer->image + y * a->target.stride_y + x * a->target.stride_x + channel * a->target.stride_channel,
                   a->target.stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
    }
}

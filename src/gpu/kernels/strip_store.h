/* A fused filter's way out: PXF_STEP rows of `results`, through the store program, into the target. In each row the
 * groups start where the target is aligned, so that an odd width still writes whole vectors. */

DEFINE_GROUP(store, STORE)

#define STORE_ITEMS_PER_PIXEL (CHANNELS / STORE_IN_COUNT)
#define RESULT_GROUPS (STRIP_SAMPLES / STORE_IN_COUNT / STORE_GROUP)
#define STORE_ROUNDS ((PXF_STEP * RESULT_GROUPS + THREADS - 1) / THREADS)

typedef struct strip_storer {
    GLOBAL u8 *image;
    GLOBAL const u8 *side; /* at the strip's first column */
    int first_item, item_count, end_row;
    bool has_groups, has_loose_items;
} strip_storer;

PXF_INLINE GLOBAL u8 *packed_row(const strip_storer *storer, const pxf_kernel_arguments *a, int y) {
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
    storer->end_row = s->y + s->height;
    storer->side = side + row_offset(&a->side, s->image, 0) + storer->first_item * a->side.stride_x;
    /* What holds for the addresses of the first two rows holds for all. */
    GLOBAL const u8 *first = packed_row(storer, a, 0), *second = packed_row(storer, a, 1);
    storer->has_groups = a->target_packed && can_align(first, OUT_BYTES(STORE), OUT_WORDS(STORE)) &&
                         can_align(second, OUT_BYTES(STORE), OUT_WORDS(STORE));
    storer->has_loose_items =
        !storer->has_groups || storer->item_count % STORE_GROUP || head_items(first) || head_items(second);
}

PXF_INLINE void store_groups(const strip_storer *storer, const pxf_kernel_arguments *a, const program_data *data,
                             LOCAL const u8 *results, int top) {
    UNROLL
    for (int i = 0; i < STORE_ROUNDS; i++) {
        const int row = (THREAD + i * THREADS) / RESULT_GROUPS, group = (THREAD + i * THREADS) % RESULT_GROUPS;
        GLOBAL u8 *to = packed_row(storer, a, top + row);
        const int item = head_items(to) + group * STORE_GROUP;
        if (row >= PXF_STEP || top + row >= storer->end_row || item + STORE_GROUP > storer->item_count)
            continue;
        u32 in[IN_WORDS(STORE) + 1], out[OUT_WORDS(STORE)];
        const int shift = read_words_local(results + row * RESULT_PITCH + item * IN_BYTES(STORE), in, IN_WORDS(STORE));
        align_words(in, IN_WORDS(STORE), shift);
        store_group(data, in, storer->side + (top + row) * a->side.stride_y + item * a->side.stride_x, out);
        write_words_global(to + item * OUT_BYTES(STORE), out, OUT_WORDS(STORE));
    }
}

/* Stores what store_groups left out. */
PXF_INLINE void store_items(const strip_storer *storer, const pxf_kernel_arguments *a, const program_data *data,
                            LOCAL const u8 *results, int top) {
    const int row = THREAD / THREADS_PER_ROW, y = top + row;
    if (y >= storer->end_row)
        return;
    const int gap_at = min(head_items(packed_row(storer, a, y)), storer->item_count);
    const int gap = storer->has_groups ? (storer->item_count - gap_at) / STORE_GROUP * STORE_GROUP : 0;
    NO_UNROLL
    for (int i = THREAD % THREADS_PER_ROW; i < storer->item_count - gap; i += THREADS_PER_ROW) {
        const int item = i < gap_at ? i : i + gap;
        const u32 x = (u32)(storer->first_item + item) / STORE_ITEMS_PER_PIXEL;
        const u32 channel = (u32)(storer->first_item + item) % STORE_ITEMS_PER_PIXEL;
        u32 in[STORE_IN_COUNT], out[STORE_OUT_COUNT];
        UNROLL
        for (int c = 0; c < STORE_IN_COUNT; c++)
            in[c] =
                read_sample_local(results + row * RESULT_PITCH + item * IN_BYTES(STORE) + c * SAMPLE_SIZE, SAMPLE_SIZE);
        store_item(data, in, storer->side + y * a->side.stride_y + item * a->side.stride_x, out);
        write_item(storer->image + y * a->target.stride_y + x * a->target.stride_x + channel * a->target.stride_channel,
                   a->target.stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
    }
}

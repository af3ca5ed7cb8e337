/* A fused filter's output: STEP_ROWS rows of `results`, through the store program, into the target. In each row the
 * groups start where the target is aligned, so that an odd width still writes whole vectors. */

DEFINE_PROGRAM(store, STORE)

#define RESULT_LANES (COPIERS / STEP_ROWS)
#define RESULT_ROW ((int)(OWN_COPIER / RESULT_LANES))
#define RESULT_LANE ((int)(OWN_COPIER % RESULT_LANES))
#define STORE_ITEMS_PER_PIXEL (CHANNELS / STORE_IN_COUNT)
#define STORE_ROUNDS ((STRIP_SAMPLES / STORE_IN_COUNT / STORE_GROUP + RESULT_LANES - 1) / RESULT_LANES)

/* Where a strip's results go. Like strip_source, it is in local memory. */
typedef struct strip_target {
    i64 image_at, first_item_at, side_at; /* offsets in the first row; the last two at the strip's first column */
    int first_item, item_count;
    int has_groups, has_ends;
} strip_target;

PXF_INLINE int head_items(GLOBAL const u8 *row) {
    return items_before_group(row, OUT_BYTES(STORE), OUT_WORDS(STORE));
}

PXF_INLINE void measure_target(LOCAL strip_target *to, const pxf_kernel_arguments *a, GLOBAL u8 *target,
                               const strip *s) {
    to->first_item = s->x / STORE_IN_COUNT;
    to->item_count = s->width / STORE_IN_COUNT;
    to->image_at = row_offset(&a->target, s->image, 0);
    to->first_item_at = to->image_at + (i64)to->first_item * OUT_BYTES(STORE);
    to->side_at = row_offset(&a->side, s->image, 0) + to->first_item * a->side.stride_x;
    /* What holds for the addresses of the first two rows holds for all. */
    GLOBAL const u8 *first = target + to->first_item_at, *second = first + a->target.stride_y;
    to->has_groups = a->target_packed && can_align(first, OUT_BYTES(STORE), OUT_WORDS(STORE)) &&
                     can_align(second, OUT_BYTES(STORE), OUT_WORDS(STORE));
    to->has_ends = to->item_count % STORE_GROUP || head_items(first) || head_items(second);
}

/* One thread's row of results, and the same row of the side and the target, at their first columns. */
typedef struct result_row {
    LOCAL const u8 *results;
    GLOBAL const u8 *side;
    GLOBAL u8 *target;
} result_row;

/* The groups from item `head` on. */
PXF_INLINE void store_groups_from(const result_row *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a,
                                  const program_data *data, int head) {
    const int first = head + RESULT_LANE * STORE_GROUP, room = to->item_count - first - STORE_GROUP;
    LOCAL const u8 *from = row->results + first * IN_BYTES(STORE);
    GLOBAL const u8 *side = row->side + to->side_at + first * a->side.stride_x;
    GLOBAL u8 *target = row->target + to->first_item_at + first * OUT_BYTES(STORE);
    const int shift = 8 * (first * IN_BYTES(STORE) & 3);
    UNROLL
    for (int i = 0; i < STORE_ROUNDS; i++) {
        const int item = i * RESULT_LANES * STORE_GROUP;
        if (item > room)
            continue;
        u32 in[IN_WORDS(STORE) + 1], out[OUT_WORDS(STORE)];
        read_group_local(from + item * IN_BYTES(STORE), in, IN_WORDS(STORE), head * IN_BYTES(STORE) % 16 == 0, shift);
        store_group(data, in, side + item * a->side.stride_x, out);
        write_words_global(target + item * OUT_BYTES(STORE), out, OUT_WORDS(STORE));
    }
}

PXF_INLINE void store_groups(const result_row *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a,
                             const program_data *data) {
    const int head = head_items(row->target + to->first_item_at);
    /* A copy for aligned rows has no branches. Of a long program, it would take longer to compile than it saves. */
    if (STORE_WORDWISE && !to->has_ends)
        store_groups_from(row, to, a, data, 0);
    else
        store_groups_from(row, to, a, data, head);
}

PXF_INLINE void store_item_at(const result_row *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a,
                              const program_data *data, int item, i64 offset, i64 stride_channel) {
    u32 in[STORE_IN_COUNT], out[STORE_OUT_COUNT];
    UNROLL
    for (int c = 0; c < STORE_IN_COUNT; c++)
        in[c] = read_sample_local(row->results + item * IN_BYTES(STORE) + c * STORE_IN_SIZE, STORE_IN_SIZE);
    store_samples(data, in, row->side + to->side_at + item * a->side.stride_x, out);
    write_item(row->target + offset, stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
}

/* Stores what store_groups left out at the two ends. */
PXF_INLINE void store_ends(const result_row *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a,
                           const program_data *data) {
    const int head = min(head_items(row->target + to->first_item_at), to->item_count);
    const int grouped = (to->item_count - head) & -STORE_GROUP;
    NO_UNROLL
    for (int i = RESULT_LANE; i < to->item_count - grouped; i += RESULT_LANES) {
        const int item = i < head ? i : i + grouped;
        store_item_at(row, to, a, data, item, to->first_item_at + item * OUT_BYTES(STORE), STORE_OUT_SIZE);
    }
}

/* Stores a row that has no groups. */
PXF_INLINE void store_items(const result_row *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a,
                            const program_data *data) {
    NO_UNROLL
    for (int item = RESULT_LANE; item < to->item_count; item += RESULT_LANES) {
        const u32 x = (u32)(to->first_item + item) / STORE_ITEMS_PER_PIXEL;
        const u32 channel = (u32)(to->first_item + item) % STORE_ITEMS_PER_PIXEL;
        store_item_at(row, to, a, data, item,
                      to->image_at + x * a->target.stride_x + channel * a->target.stride_channel,
                      a->target.stride_channel);
    }
}

/* Asks for a packed row of the second source a step early, so that the store program does not wait for memory. */
PXF_INLINE void prefetch_side(GLOBAL const u8 *row, LOCAL const strip_target *to, const pxf_kernel_arguments *a) {
#if defined(PXF_PTX) && STORE_SIDE_COUNT
    if (a->side.stride_x != SIDE_BYTES(STORE))
        return;
    const int line = 128, last = to->item_count * SIDE_BYTES(STORE) - 1;
    UNROLL
    for (int at = 0; at < STRIP_SAMPLES / STORE_IN_COUNT * SIDE_BYTES(STORE) + line; at += RESULT_LANES * line)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(row + to->side_at + min(at + RESULT_LANE * line, last)));
#endif
}

PXF_INLINE void store_step(LOCAL const strip_target *to, const pxf_kernel_arguments *a, const program_data *data,
                           const strip *s, LOCAL const u8 *results, GLOBAL const u8 *side, GLOBAL u8 *target,
                           int step) {
    const u32 within = (u32)(step * STEP_ROWS - LAG_ROWS + RESULT_ROW), y = s->y + within;
    const result_row row = {results + RESULT_ROW * RESULT_PITCH, side + y * a->side.stride_y,
                            target + y * a->target.stride_y};
    if (within < (u32)s->height && to->has_groups) {
        store_groups(&row, to, a, data);
        if (to->has_ends)
            store_ends(&row, to, a, data);
    } else if (within < (u32)s->height) {
        store_items(&row, to, a, data);
    }
    if (within + STEP_ROWS < (u32)s->height)
        prefetch_side(side + (y + STEP_ROWS) * a->side.stride_y, to, a);
}

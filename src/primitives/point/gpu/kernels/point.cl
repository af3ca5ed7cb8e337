/* A pass that is one point program. A thread takes GROUPS_PER_THREAD groups of one row, and has all their loads in
 * flight before it uses any. Groups are aligned to the target; what is left at a row's ends, and every item of an
 * image whose rows are not packed, goes through the strides.
 *
 * `channels` is how many items a pixel has. In packed rows each item counts as a pixel. */

DEFINE_PROGRAM(store, STORE)

typedef struct point_row {
    GLOBAL const u8 *source, *side;
    GLOBAL u8 *target;
    int lane, lanes;
} point_row;

/* The thread's next `count` pixels from x on, but LOOSE_ITEMS at most, whose loads are in flight together. */
PXF_INLINE void run_items(const pxf_kernel_arguments *a, const program_data *data, const point_row *row, i64 x,
                          int count) {
    const i64 from_step = row->lanes * a->source.stride_x, to_step = row->lanes * a->target.stride_x;
    NO_UNROLL
    for (int channel = 0; channel < a->channels; channel++) {
        GLOBAL const u8 *from = row->source + x * a->source.stride_x + channel * a->source.stride_channel;
        GLOBAL u8 *to = row->target + x * a->target.stride_x + channel * a->target.stride_channel;
        u32 in[LOOSE_ITEMS][IN_REGISTERS(STORE)], out[OUT_REGISTERS(STORE)];
        UNROLL
        for (int i = 0; i < LOOSE_ITEMS; i++, from += from_step)
            if (i < count)
                read_item(from, a->source.stride_channel, in[i], STORE_IN_COUNT, STORE_IN_SIZE);
        UNROLL
        for (int i = 0; i < LOOSE_ITEMS; i++, to += to_step) {
            if (i < count) {
                store_samples(data, in[i], row->side + (x + i * row->lanes) * a->side.stride_x, out);
                write_item(to, a->target.stride_channel, out, STORE_OUT_COUNT, STORE_OUT_SIZE);
            }
        }
    }
}

/* The row's first `head` pixels, and `count` from `first`. */
PXF_INLINE void run_loose(const pxf_kernel_arguments *a, const program_data *data, const point_row *row, int head,
                          i64 first, int count) {
    NO_UNROLL
    for (int i = row->lane; i < head + count;) {
        const int left = (((i < head ? head : head + count) - i - 1) >> a->lane_shift) + 1;
        run_items(a, data, row, i < head ? i : first + (i - head), left);
        i += min(left, LOOSE_ITEMS) * row->lanes;
    }
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    const u32 across = BLOCK % a->blocks_across, rest = BLOCK / a->blocks_across;
    const u32 image = rest / a->blocks_down;
    const int y = (int)(rest % a->blocks_down) * (THREADS >> a->lane_shift) + (THREAD >> a->lane_shift);
    const i64 width = y < a->height ? a->width : 0;

    point_row row;
    row.source = source + row_offset(&a->source, image, y);
    row.side = side + row_offset(&a->side, image, y);
    row.target = target + row_offset(&a->target, image, y);
    row.lanes = 1 << a->lane_shift;
    row.lane = THREAD & (row.lanes - 1);

    const bool packed =
        a->source_packed && a->target_packed && can_align(row.target, OUT_BYTES(STORE), OUT_WORDS(STORE));
    const int head = packed ? items_before_group(row.target, OUT_BYTES(STORE), OUT_WORDS(STORE)) : 0;
    const int span = row.lanes * GROUPS_PER_THREAD * STORE_GROUP;
    const i64 first = head + (i64)across * span;
    const i64 own_first = first + row.lane * STORE_GROUP;
    GLOBAL const u8 *from = row.source + own_first * IN_BYTES(STORE);
    const i64 room = max(width - first, (i64)0);
    const i64 readable = max(room - items_after_group(from, IN_BYTES(STORE)), (i64)0);
    const int groups = packed ? (int)min(readable, (i64)span) / STORE_GROUP : 0;

    u32 words[GROUPS_PER_THREAD][IN_WORDS(STORE) + 1];
    if (are_vectors_global(from, IN_WORDS(STORE))) {
        UNROLL
        for (int i = 0; i < GROUPS_PER_THREAD; i++)
            if (row.lane + i * row.lanes < groups)
                read_vectors_global(from + i * row.lanes * 4 * IN_WORDS(STORE), words[i], IN_WORDS(STORE));
    } else {
        UNROLL
        for (int i = 0; i < GROUPS_PER_THREAD; i++)
            if (row.lane + i * row.lanes < groups)
                read_words_global(from + i * row.lanes * 4 * IN_WORDS(STORE), words[i], IN_WORDS(STORE));
    }

    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);

    UNROLL
    for (int i = 0; i < GROUPS_PER_THREAD; i++) {
        if (row.lane + i * row.lanes >= groups)
            continue;
        const i64 item = own_first + i * row.lanes * STORE_GROUP;
        u32 out[OUT_WORDS(STORE)];
        if (shift_of_global(from))
            align_words(words[i], IN_WORDS(STORE), shift_of_global(from));
        store_group(&data, words[i], row.side + item * a->side.stride_x, out);
        write_words_global(row.target + item * OUT_BYTES(STORE), out, OUT_WORDS(STORE));
    }
    run_loose(a, &data, &row, across == 0 ? (int)min((i64)head, width) : 0, first + groups * STORE_GROUP,
              (int)min(room, (i64)span) - groups * STORE_GROUP);
}

/* A fused filter's way in: PXF_STEP rows of the source, through the load program and the border rule, into `staged`.
 *
 * A staged row holds STAGED_SAMPLES samples, from STAGED_LEFT before the strip's first, and ROW_LANES threads share
 * it. Groups that lie inside the image are fetched as vectors, a step ahead of their use. The rest goes one item at a
 * time. */

DEFINE_GROUP(load, LOAD)

#define ROW_LANES (THREADS / PXF_STEP)
#define OWN_ROW (THREAD / ROW_LANES)
#define OWN_LANE (THREAD % ROW_LANES)
#define LOAD_ITEMS_PER_PIXEL (CHANNELS / LOAD_OUT_COUNT)
#define LOAD_ROUNDS ((STAGED_SAMPLES / LOAD_OUT_COUNT / LOAD_GROUP + ROW_LANES - 1) / ROW_LANES)

enum {
    FILL = -1,
    UNUSED_ROW = -2
};

/* The part of one image that a block writes: x in samples, y in rows. */
typedef struct strip {
    u32 image;
    int x, width, y, height;
} strip;

typedef struct strip_loader {
    GLOBAL const u8 *image;
    int first_item;             /* of a staged row, in the image's row; negative at the left edge */
    int first_group, end_group; /* those that are fetched as vectors */
    int end_item;               /* no result depends on a staged item from here on */
    int first_row, row_count;   /* the rows that results depend on */

    /* What this thread has in flight: a row of the image, FILL or UNUSED_ROW, and its groups. */
    int y, shift;
    u32 words[LOAD_ROUNDS][IN_WORDS(LOAD) + 1];
} strip_loader;

PXF_INLINE void prepare_loader(strip_loader *loader, const pxf_kernel_arguments *a, GLOBAL const u8 *source,
                               const strip *s) {
    loader->image = source + row_offset(&a->source, s->image, 0);
    loader->first_item = (s->x - STAGED_LEFT) / LOAD_OUT_COUNT;
    loader->end_item = (STAGED_LEFT + s->width + a->reach_right * CHANNELS) / LOAD_OUT_COUNT;
    loader->first_row = s->y - a->reach_up;
    loader->row_count = a->reach_up + s->height + a->reach_down;

    /* The first two rows between them show whether any row is off a word boundary. */
    const int margin = max(items_after_group(loader->image, IN_BYTES(LOAD)),
                           items_after_group(loader->image + a->source.stride_y, IN_BYTES(LOAD)));
    const int inside = ((int)a->width * LOAD_ITEMS_PER_PIXEL - margin - loader->first_item) / LOAD_GROUP;
    loader->first_group = max(-loader->first_item, 0) / LOAD_GROUP;
    loader->end_group = min(inside, (loader->end_item + LOAD_GROUP - 1) / LOAD_GROUP);
    if (!a->source_packed || loader->end_group < loader->first_group)
        loader->end_group = loader->first_group;
}

/* Out of line, since its 64-bit values would otherwise hold registers throughout the strip. */
NO_INLINE int outside_index(int position, int length, int border) {
    return (int)pxf_border_index(position, length, (pxf_border)border);
}

PXF_INLINE int border_index(const pxf_kernel_arguments *a, int position, int length) {
    return (u32)position < (u32)length ? position : outside_index(position, length, a->border);
}

PXF_INLINE bool fetches_group(const strip_loader *loader, int round) {
    const int group = OWN_LANE + round * ROW_LANES;
    return group >= loader->first_group && group < loader->end_group;
}

/* Starts the loads for the rows from `top`. */
PXF_INLINE void fetch_rows(strip_loader *loader, const pxf_kernel_arguments *a, int top) {
    const bool used = (u32)(top + OWN_ROW - loader->first_row) < (u32)loader->row_count;
    loader->y = used ? border_index(a, top + OWN_ROW, a->height) : UNUSED_ROW;
    if (loader->y < 0)
        return;
    GLOBAL const u8 *from = loader->image + (u32)loader->y * a->source.stride_y +
                            (i64)(loader->first_item + OWN_LANE * LOAD_GROUP) * IN_BYTES(LOAD);
    loader->shift = shift_of_global(from);
    /* The test stands outside the loops so that each is one run of loads. */
    if (are_vectors_global(from, IN_WORDS(LOAD))) {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            if (fetches_group(loader, i))
                read_vectors_global(from + i * ROW_LANES * 4 * IN_WORDS(LOAD), loader->words[i], IN_WORDS(LOAD));
    } else {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            if (fetches_group(loader, i))
                read_words_global(from + i * ROW_LANES * 4 * IN_WORDS(LOAD), loader->words[i], IN_WORDS(LOAD));
    }
}

PXF_INLINE void stage_groups(strip_loader *loader, const program_data *data, LOCAL u8 *staged) {
    if (loader->y < 0)
        return;
    if (loader->shift) {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            align_words(loader->words[i], IN_WORDS(LOAD), loader->shift);
    }
    LOCAL u8 *to = staged + OWN_ROW * STAGED_PITCH + OWN_LANE * 4 * OUT_WORDS(LOAD);
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++) {
        if (!fetches_group(loader, i))
            continue;
        u32 out[OUT_WORDS(LOAD)];
        load_group(data, loader->words[i], loader->image, out);
        write_words_local(to + i * ROW_LANES * 4 * OUT_WORDS(LOAD), out, OUT_WORDS(LOAD));
    }
}

/* Stages what fetch_rows left out of this thread's row, which is `y` in the image. */
PXF_INLINE void stage_items(const strip_loader *loader, const pxf_kernel_arguments *a, const program_data *data,
                            LOCAL u8 *staged, int y) {
    if (y == UNUSED_ROW)
        return;
    const int gap_at = loader->first_group * LOAD_GROUP;
    const int gap = y == FILL ? 0 : loader->end_group * LOAD_GROUP - gap_at;
    const int count = max(loader->end_item - gap, gap_at);
    NO_UNROLL
    for (int i = OWN_LANE; i < count; i += ROW_LANES) {
        const int item = i < gap_at ? i : i + gap;
        /* STAGED_LEFT pixels are added and taken off again, so that the division rounds down. */
        const u32 shifted = (u32)(loader->first_item + item + STAGED_LEFT * LOAD_ITEMS_PER_PIXEL);
        const int channel = (int)(shifted % LOAD_ITEMS_PER_PIXEL);
        const int x = border_index(a, (int)(shifted / LOAD_ITEMS_PER_PIXEL) - STAGED_LEFT, (int)a->width);
        u32 in[LOAD_IN_COUNT], out[LOAD_OUT_COUNT];
        if (x == FILL || y == FILL) {
            read_item(data->constants + FILL_AT + 4 * channel, 4, out, LOAD_OUT_COUNT, 4);
        } else {
            read_item(loader->image + y * a->source.stride_y + x * a->source.stride_x +
                          channel * a->source.stride_channel,
                      a->source.stride_channel, in, LOAD_IN_COUNT, LOAD_IN_SIZE);
            load_item(data, in, loader->image, out);
        }
        LOCAL u8 *to = staged + OWN_ROW * STAGED_PITCH + item * OUT_BYTES(LOAD);
        UNROLL
        for (int c = 0; c < LOAD_OUT_COUNT; c++)
            write_sample_local(to + c * SAMPLE_SIZE, SAMPLE_SIZE, out[c]);
    }
}

/* Whether stage_items has anything to do in this strip. */
PXF_INLINE bool has_loose_items(const strip_loader *loader, const pxf_kernel_arguments *a) {
    const bool leaves_rows = loader->first_row < 0 || loader->first_row + loader->row_count > a->height;
    return loader->first_group > 0 || loader->end_group * LOAD_GROUP < loader->end_item ||
           (leaves_rows && a->border == PXF_BORDER_CONSTANT);
}

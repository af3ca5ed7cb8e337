/* A fused filter's way in: PXF_STEP rows of the source, through the load program and the border rule, into `staged`.
 *
 * A staged row holds STAGED_SAMPLES samples, from STAGED_LEFT before the strip's first. Groups that lie inside the
 * image are fetched as vectors, a step ahead of their use. The rest goes one item at a time. */

DEFINE_GROUP(load, LOAD)

#define LOAD_ITEMS_PER_PIXEL (CHANNELS / LOAD_OUT_COUNT)
#define STAGED_GROUPS (STAGED_SAMPLES / LOAD_OUT_COUNT / LOAD_GROUP)
#define LOAD_ROUNDS ((PXF_STEP * STAGED_GROUPS + THREADS - 1) / THREADS)
#define THREADS_PER_ROW (THREADS / PXF_STEP)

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
    u32 words[LOAD_ROUNDS][IN_WORDS(LOAD) + 1];
    int shifts[LOAD_ROUNDS]; /* -1 where nothing was fetched */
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

PXF_INLINE bool row_needed(const strip_loader *loader, int y) {
    return (u32)(y - loader->first_row) < (u32)loader->row_count;
}

/* -1 for the fill value. */
PXF_INLINE int border_index(const pxf_kernel_arguments *a, int position, int length) {
    return (u32)position < (u32)length ? position : (int)pxf_border_index(position, length, (pxf_border)a->border);
}

/* Starts the loads for the rows from `top`. */
PXF_INLINE void fetch_rows(strip_loader *loader, const pxf_kernel_arguments *a, int top) {
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++) {
        const int row = (THREAD + i * THREADS) / STAGED_GROUPS, group = (THREAD + i * THREADS) % STAGED_GROUPS;
        loader->shifts[i] = -1;
        if (row >= PXF_STEP || group < loader->first_group || group >= loader->end_group ||
            !row_needed(loader, top + row))
            continue;
        const int y = border_index(a, top + row, a->height);
        const i64 x_bytes = (i64)(loader->first_item + group * LOAD_GROUP) * IN_BYTES(LOAD);
        if (y >= 0)
            loader->shifts[i] =
                read_words_global(loader->image + y * a->source.stride_y + x_bytes, loader->words[i], IN_WORDS(LOAD));
    }
}

PXF_INLINE void stage_groups(strip_loader *loader, const program_data *data, LOCAL u8 *staged) {
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++) {
        const int row = (THREAD + i * THREADS) / STAGED_GROUPS, group = (THREAD + i * THREADS) % STAGED_GROUPS;
        if (loader->shifts[i] < 0)
            continue;
        u32 out[OUT_WORDS(LOAD)];
        align_words(loader->words[i], IN_WORDS(LOAD), loader->shifts[i]);
        load_group(data, loader->words[i], loader->image, out);
        write_words_local(staged + row * STAGED_PITCH + group * 4 * OUT_WORDS(LOAD), out, OUT_WORDS(LOAD));
    }
}

/* Stages what fetch_rows left out of the rows from `top`. */
PXF_INLINE void stage_items(const strip_loader *loader, const pxf_kernel_arguments *a, const program_data *data,
                            LOCAL u8 *staged, int top) {
    const int row = THREAD / THREADS_PER_ROW;
    if (!row_needed(loader, top + row))
        return;
    const int y = border_index(a, top + row, a->height);
    const int gap_at = loader->first_group * LOAD_GROUP;
    const int gap = y < 0 ? 0 : loader->end_group * LOAD_GROUP - gap_at;
    const int count = max(loader->end_item - gap, gap_at);
    NO_UNROLL
    for (int i = THREAD % THREADS_PER_ROW; i < count; i += THREADS_PER_ROW) {
        const int item = i < gap_at ? i : i + gap;
        /* STAGED_LEFT pixels are added and taken off again, so that the division rounds down. */
        const u32 shifted = (u32)(loader->first_item + item + STAGED_LEFT * LOAD_ITEMS_PER_PIXEL);
        const int channel = (int)(shifted % LOAD_ITEMS_PER_PIXEL);
        const int x = border_index(a, (int)(shifted / LOAD_ITEMS_PER_PIXEL) - STAGED_LEFT, (int)a->width);
        u32 in[LOAD_IN_COUNT], out[LOAD_OUT_COUNT];
        if (x < 0 || y < 0) {
            read_item(data->constants + FILL_AT + 4 * channel, 4, out, LOAD_OUT_COUNT, 4);
        } else {
            read_item(loader->image + y * a->source.stride_y + x * a->source.stride_x +
                          channel * a->source.stride_channel,
                      a->source.stride_channel, in, LOAD_IN_COUNT, LOAD_IN_SIZE);
            load_item(data, in, loader->image, out);
        }
        UNROLL
        for (int c = 0; c < LOAD_OUT_COUNT; c++)
            write_sample_local(staged + row * STAGED_PITCH + item * OUT_BYTES(LOAD) + c * SAMPLE_SIZE, SAMPLE_SIZE,
                               out[c]);
    }
}

/* Whether stage_items has anything to do in this strip. */
PXF_INLINE bool has_loose_items(const strip_loader *loader, const pxf_kernel_arguments *a) {
    const bool leaves_rows = loader->first_row < 0 || loader->first_row + loader->row_count > a->height;
    return loader->first_group > 0 || loader->end_group * LOAD_GROUP < loader->end_item ||
           (leaves_rows && a->border == PXF_BORDER_CONSTANT);
}

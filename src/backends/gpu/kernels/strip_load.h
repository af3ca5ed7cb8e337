/* A fused filter's input: a step's rows of the source, through the load program and the border rule, into `staged`.
 *
 * A staged row holds STAGED_SAMPLES samples, from STAGED_LEFT before the strip's first, and ROW_LANES threads share
 * it. Groups that lie inside the image are fetched as vectors, a step ahead of their use. The rest goes one item at a
 * time. */

DEFINE_PROGRAM(load, LOAD)

/* The block's last COPIERS load and store. In strip.cl those are all its threads. */
#define OWN_COPIER ((u32)THREAD - (THREADS - COPIERS))
#define ROW_LANES (COPIERS / (STREAMS * STEP_ROWS))
#define OWN_ROW ((int)(OWN_COPIER / ROW_LANES))
#define OWN_LANE ((int)(OWN_COPIER % ROW_LANES))
#define LOAD_ITEMS_PER_PIXEL (CHANNELS / LOAD_OUT_COUNT)
#define LEFT_PIXELS ((STAGED_LEFT + CHANNELS - 1) / CHANNELS)
#define RIGHT_PIXELS ((STAGED_SAMPLES - STAGED_LEFT - STRIP_SAMPLES) / CHANNELS)
#define STAGED_GROUPS (STAGED_SAMPLES / LOAD_OUT_COUNT / LOAD_GROUP)
#define LOAD_ROUNDS ((STAGED_GROUPS + ROW_LANES - 1) / ROW_LANES)

/* A group that is not aligned to a vector is read in pieces of this many words, which are. The cache takes as long over
 * a narrow load as over a wide one, so for a long group it pays to have half as many and choose the words afterwards.
 */
#define PIECE_WORDS (IN_WORDS(LOAD) % 4 == 0 && IN_WORDS(LOAD) > 4 ? 2 : 1)
/* The copiers of strip_split.cl copy whole vectors instead. */
#define PIECE_BYTES (COPIERS < THREADS ? 16 : 4 * PIECE_WORDS)

enum {
    FILL = -1,
    UNUSED_ROW = -2
};

/* The part of one image that a block writes: x in samples, y in rows. */
typedef struct strip {
    u32 image;
    int x, width, y, height;
} strip;

/* Where a strip's samples come from. A block keeps this in local memory, which leaves its registers to the filter. */
typedef struct strip_source {
    i64 image_at, first_item_at; /* offsets in the first row; the second is negative at the left edge */
    int first_group, end_group;  /* those that are fetched as vectors */
    int end_item;                /* no result depends on a staged item from here on */
    int is_aligned;              /* whether the groups of every row start a vector */
    int has_loose_items;         /* whether stage_items has anything to do */
    int first_sample;            /* that is staged, counted from LEFT_PIXELS before the image */
    int first_fill;              /* not 0 where the batch is the planes of images with `channels` each */
    /* The image's row for each that is staged, with the border rule applied, or FILL or UNUSED_ROW. */
    int rows[MAX_STRIP_ROWS + LAG_ROWS + SPARE_ROWS];
    /* The same for the columns before the image, and then for those after it. */
    int margins[LEFT_PIXELS + RIGHT_PIXELS + 1];
} strip_source;

/* What a thread has in flight. */
typedef struct fetched_row {
    int y, shift;
    u32 words[LOAD_ROUNDS][IN_WORDS(LOAD) + PIECE_WORDS];
} fetched_row;

/* With its full height, even at the foot of the image. */
PXF_INLINE strip own_strip(const pxf_kernel_arguments *a) {
    strip s;
    const u32 rest = BLOCK / a->blocks_across;
    s.image = rest / a->blocks_down;
    s.x = (int)(BLOCK % a->blocks_across) * STRIP_SAMPLES;
    s.y = (int)(rest % a->blocks_down) * a->strip_rows;
    s.width = min((int)a->width * CHANNELS - s.x, STRIP_SAMPLES);
    s.height = a->strip_rows;
    return s;
}

PXF_INLINE void measure_source(LOCAL strip_source *from, const pxf_kernel_arguments *a, GLOBAL const u8 *source,
                               const strip *s) {
    const i64 image_at = row_offset(&a->source, s->image, 0);
    const int first_item = (s->x - STAGED_LEFT) / LOAD_OUT_COUNT;
    const int end_item = (STAGED_LEFT + s->width + a->reach_right * CHANNELS) / LOAD_OUT_COUNT;
    /* The first two rows between them show whether a row's last piece can reach past its group. */
    const bool skewed = ((size_t)(source + image_at) | (size_t)a->source.stride_y) % PIECE_BYTES != 0;
    const int margin = skewed ? (PIECE_BYTES - 2) / IN_BYTES(LOAD) + 1 : 0;
    const int inside = ((int)a->width * LOAD_ITEMS_PER_PIXEL - margin - first_item) / LOAD_GROUP;
    const int first_group = max(-first_item, 0) / LOAD_GROUP;
    const int end_group =
        max(a->source_packed ? min(inside, (end_item + LOAD_GROUP - 1) / LOAD_GROUP) : 0, first_group);
    const bool leaves_rows = s->y < a->reach_up || s->y + s->height + a->reach_down > a->height;

    from->image_at = image_at;
    from->first_item_at = image_at + (i64)first_item * IN_BYTES(LOAD);
    from->is_aligned = ((size_t)(source + from->first_item_at) | (size_t)a->source.stride_y) % 16 == 0;
    from->first_group = first_group;
    from->end_group = end_group;
    from->end_item = end_item;
    from->first_sample = s->x - STAGED_LEFT + LEFT_PIXELS * CHANNELS;
    from->first_fill = (int)(s->image % a->channels);
    from->has_loose_items =
        first_group > 0 || end_group * LOAD_GROUP < end_item || (leaves_rows && a->border == PXF_BORDER_CONSTANT);
}

/* Every thread of the block calls this, and a barrier must follow. */
PXF_INLINE void prepare_source(LOCAL strip_source *from, const pxf_kernel_arguments *a, GLOBAL const u8 *source,
                               const strip *s) {
    if (THREAD == 0)
        measure_source(from, a, source, s);
    NO_UNROLL
    for (int i = THREAD; i < LEFT_PIXELS + RIGHT_PIXELS; i += THREADS)
        from->margins[i] =
            (int)pxf_border_index(i - LEFT_PIXELS + (i < LEFT_PIXELS ? 0 : a->width), a->width, (pxf_border)a->border);
    const int first_y = s->y + a->reach_down - LAG_ROWS;
    NO_UNROLL
    for (int i = THREAD; i < a->strip_rows + LAG_ROWS + SPARE_ROWS; i += THREADS) {
        const bool used = first_y + i >= s->y - a->reach_up && i < LAG_ROWS + s->height;
        from->rows[i] = used ? (int)pxf_border_index(first_y + i, a->height, (pxf_border)a->border) : UNUSED_ROW;
    }
}

PXF_INLINE int own_source_row(LOCAL const strip_source *from, int step) {
#if STREAMS == 1
    return from->rows[step * STEP_ROWS + OWN_ROW];
#else
    const int stream = OWN_ROW / STEP_ROWS, index = step * STEP_ROWS + OWN_ROW % STEP_ROWS - TRAIL(stream);
    return stream < STREAMS && index >= 0 ? from->rows[index] : UNUSED_ROW;
#endif
}

/* Only the first rounds can start before the image. */
PXF_INLINE bool fetches_group(LOCAL const strip_source *from, int round) {
    const int first = round * ROW_LANES;
    return (first * LOAD_GROUP * LOAD_OUT_COUNT >= STAGED_LEFT || first >= from->first_group - OWN_LANE) &&
           first < from->end_group - OWN_LANE;
}

PXF_INLINE void read_pieces(GLOBAL const u8 *at, u32 *words, int skew) {
#if PIECE_WORDS == 1
    read_words_global(at, words, IN_WORDS(LOAD));
#else
    UNROLL
    for (int i = 0; i <= IN_WORDS(LOAD); i += 2) {
        const uint2 piece = ((GLOBAL const uint2 *)(at - skew))[i / 2 - (i == IN_WORDS(LOAD) && !skew)];
        words[i] = piece.x, words[i + 1] = piece.y;
    }
#endif
}

PXF_INLINE void align_pieces(u32 *words, int shift) {
#if PIECE_WORDS == 2
    UNROLL
    for (int i = 0; i <= IN_WORDS(LOAD); i++)
        words[i] = shift >= 32 ? words[i + 1] : words[i];
#endif
    align_words(words, IN_WORDS(LOAD), shift & 31);
}

/* Starts the loads for a step. */
PXF_INLINE void fetch_row(fetched_row *row, LOCAL const strip_source *from, const pxf_kernel_arguments *a,
                          GLOBAL const u8 *source, int step) {
    row->y = own_source_row(from, step);
    if (row->y < 0)
        return;
    GLOBAL const u8 *at =
        source + from->first_item_at + (u32)row->y * a->source.stride_y + OWN_LANE * 4 * IN_WORDS(LOAD);
    row->shift = 8 * (int)((size_t)at % (4 * PIECE_WORDS));
    /* Each loop is one run of loads. All rows take the same one: in a warp that took both, the second would wait for
     * the first one's loads to arrive. */
    if (IN_WORDS(LOAD) % 4 == 0 && from->is_aligned) {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            if (fetches_group(from, i))
                read_vectors_global(at + i * ROW_LANES * 4 * IN_WORDS(LOAD), row->words[i], IN_WORDS(LOAD));
    } else {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            if (fetches_group(from, i))
                read_pieces(at + i * ROW_LANES * 4 * IN_WORDS(LOAD), row->words[i], row->shift / 8);
    }
}

/* Here and below, `staged` is this thread's row of it. */
PXF_INLINE void stage_groups(fetched_row *row, LOCAL const strip_source *from, const program_data *data,
                             LOCAL u8 *staged) {
    if (row->y < 0)
        return;
    if (row->shift) {
        UNROLL
        for (int i = 0; i < LOAD_ROUNDS; i++)
            align_pieces(row->words[i], row->shift);
    }
    UNROLL
    for (int i = 0; i < LOAD_ROUNDS; i++) {
        if (!fetches_group(from, i))
            continue;
        u32 out[OUT_WORDS(LOAD)];
        load_group(data, row->words[i], NO_SIDE(data), out);
        write_words_local(staged + (OWN_LANE + i * ROW_LANES) * 4 * OUT_WORDS(LOAD), out, OUT_WORDS(LOAD));
    }
}

/* The image's column for a staged item, or FILL, and its first channel. */
PXF_INLINE int column_of(LOCAL const strip_source *from, const pxf_kernel_arguments *a, int item, int *channel) {
    const u32 sample = (u32)(from->first_sample + item * LOAD_OUT_COUNT);
    const int pixel = (int)(sample / CHANNELS), x = pixel - LEFT_PIXELS;
    *channel = (int)(sample % CHANNELS);
    return (u32)x < (u32)a->width ? x : from->margins[x < 0 ? pixel : pixel - (int)a->width];
}

/* Stages what fetch_row left out of a step, with LOOSE_BATCH loads in flight. */
PXF_INLINE void stage_items(LOCAL const strip_source *from, const pxf_kernel_arguments *a, GLOBAL const u8 *source,
                            const program_data *data, LOCAL u8 *staged, int step) {
    const int y = own_source_row(from, step);
    const int gap_at = from->first_group * LOAD_GROUP;
    const int gap = y == FILL ? 0 : from->end_group * LOAD_GROUP - gap_at;
    const int count = y == UNUSED_ROW ? 0 : max(from->end_item - gap, gap_at);
    GLOBAL const u8 *row = source + from->image_at + max(y, 0) * a->source.stride_y;
    NO_UNROLL
    for (int first = OWN_LANE; first < count; first += LOOSE_BATCH * ROW_LANES) {
        u32 in[LOOSE_BATCH][LOAD_IN_COUNT];
        UNROLL
        for (int k = 0; k < LOOSE_BATCH; k++) {
            const int i = min(first + k * ROW_LANES, count - 1);
            int channel;
            const int x = column_of(from, a, i < gap_at ? i : i + gap, &channel);
            read_item(row + max(x, 0) * a->source.stride_x + channel * a->source.stride_channel,
                      a->source.stride_channel, in[k], LOAD_IN_COUNT, LOAD_IN_SIZE);
        }
        UNROLL
        for (int k = 0; k < LOOSE_BATCH; k++) {
            const int i = first + k * ROW_LANES, item = i < gap_at ? i : i + gap;
            if (i >= count)
                continue;
            int channel;
            u32 out[LOAD_OUT_COUNT];
            if (column_of(from, a, item, &channel) == FILL || y == FILL)
                read_item(data->constants + FILL_AT + 4 * (from->first_fill + channel), 4, out, LOAD_OUT_COUNT, 4);
            else
                load_samples(data, in[k], NO_SIDE(data), out);
            UNROLL
            for (int c = 0; c < LOAD_OUT_COUNT; c++)
                write_sample_local(staged + item * OUT_BYTES(LOAD) + c * SAMPLE_SIZE, SAMPLE_SIZE, out[c]);
        }
    }
}

/* Stages a step, and starts the loads for the next. */
PXF_INLINE void stage_step(fetched_row *row, LOCAL const strip_source *from, const pxf_kernel_arguments *a,
                           GLOBAL const u8 *source, const program_data *data, LOCAL u8 *staged, int step) {
    stage_groups(row, from, data, staged + OWN_ROW * STAGED_PITCH);
    fetch_row(row, from, a, source, step + 1);
    if (from->has_loose_items)
        stage_items(from, a, source, data, staged + OWN_ROW * STAGED_PITCH, step);
}

/* A sweep of a histogram pass over an image: the load program, a step from histogram_steps.h and, if that maps, the
 * store program. Rows are cut into tiles as in point.cl, and the blocks_down blocks of a window take them in turn.
 *
 * An item has ITEM_SAMPLES samples between the programs: a pixel's, or one if all channels are treated alike. `width`
 * counts items, and `channels` is how many of them a pixel has, or 1 for packed rows. */

#define SOURCE_SAMPLES (ITEM_SAMPLES / LOAD_OUT_COUNT * LOAD_IN_COUNT)
#define SOURCE_BYTES (SOURCE_SAMPLES * LOAD_IN_SIZE)
#define SOURCE_WORDS (GROUP * SOURCE_BYTES / 4)
#if MAPS
#define TARGET_SAMPLES (ITEM_SAMPLES / STORE_IN_COUNT * STORE_OUT_COUNT)
#define TARGET_SIZE STORE_OUT_SIZE
#else
#define TARGET_SAMPLES 1
#define TARGET_SIZE 4
#define STORE_SIDE_COUNT 0
#define STORE_SIDE_SIZE 1
#define STORE_SIDE_MASK 0
#endif
#define TARGET_BYTES (TARGET_SAMPLES * TARGET_SIZE)
#define TARGET_WORDS (GROUP * TARGET_BYTES / 4)
/* How many pixels of the store program's second source are read at once. */
#define SIDE_RUN \
    (STORE_SIDE_COUNT > 0 && GROUP * SIDE_BYTES(STORE) <= 64 && GROUP * SIDE_BYTES(STORE) % 4 == 0 ? GROUP : 1)

typedef struct sweep {
    program_data data;
    step_state step;
    LOCAL u32 *notes;
    /* Of the thread's row. */
    GLOBAL const u8 *source, *side;
    GLOBAL u8 *target;
    int lane, lanes;
} sweep;

PXF_INLINE void join_samples(const u32 *samples, int count, int size, u32 *words) {
    UNROLL
    for (int i = 0; i < count; i++)
        words[i * size / 4] = i * size % 4 ? words[i * size / 4] | samples[i] << 8 * (i * size % 4) : samples[i];
}

/* The item that starts at sample `first` of the words, and at `side_first` of the second source's. */
PXF_INLINE void take_item(sweep *s, const u32 *words, int first, const u32 *side, int side_first, u32 *out) {
    u32 samples[ITEM_SAMPLES];
    UNROLL
    for (int i = 0; i < ITEM_SAMPLES / LOAD_OUT_COUNT; i++)
        load_item(&s->data, words, first + i * LOAD_IN_COUNT, NO_SIDE(&s->data), samples + i * LOAD_OUT_COUNT);
    UNROLL
    for (int i = 0; i < ITEM_SAMPLES; i++)
        samples[i] = take_sample(&s->step, s->notes, samples[i], i % PLANES);
#if MAPS
    UNROLL
    for (int i = 0; i < ITEM_SAMPLES / STORE_IN_COUNT; i++) {
        u32 mapped[(IN_BYTES(STORE) + 3) / 4];
        join_samples(samples + i * STORE_IN_COUNT, STORE_IN_COUNT, STORE_IN_SIZE, mapped);
        if (STORE_COPIES)
            out[i] = samples[i];
        else
            store_run(&s->data, mapped, 0, side, side_first, out + i * STORE_OUT_COUNT);
    }
#endif
}

PXF_INLINE void take_group(sweep *s, const u32 *words, i64 item) {
    u32 given[GROUP * TARGET_SAMPLES], out[TARGET_WORDS];
    const program_data *data = &s->data;
    UNROLL
    for (int first = 0; first < GROUP; first += SIDE_RUN) {
        READ_SIDE(STORE, beside, s->side + (item + first) * data->side_stride_x, SIDE_RUN);
        UNROLL
        for (int i = first; i < first + SIDE_RUN; i++)
            take_item(s, words, i * SOURCE_SAMPLES, beside, (i - first) * STORE_SIDE_COUNT, given + i * TARGET_SAMPLES);
    }
    if (!MAPS)
        return;
    UNROLL
    for (int i = 0; i < TARGET_WORDS; i++)
        out[i] = pack_word(given, i, TARGET_SIZE);
    write_words_global(s->target + item * TARGET_BYTES, out, TARGET_WORDS);
}

/* Through the strides, in any layout. */
PXF_INLINE void take_lone_item(sweep *s, const pxf_kernel_arguments *a, i64 item) {
    const i64 x = a->channels == 1 ? item : item / a->channels, channel = item - x * a->channels;
    u32 in[SOURCE_SAMPLES], words[(SOURCE_BYTES + 3) / 4], out[TARGET_SAMPLES];
    read_item(s->source + x * a->source.stride_x + channel * a->source.stride_channel, a->source.stride_channel, in,
              SOURCE_SAMPLES, LOAD_IN_SIZE);
    join_samples(in, SOURCE_SAMPLES, LOAD_IN_SIZE, words);
    const program_data *data = &s->data;
    READ_SIDE(STORE, beside, s->side + x * a->side.stride_x, 1);
    take_item(s, words, 0, beside, 0, out);
    if (MAPS)
        write_item(s->target + x * a->target.stride_x + channel * a->target.stride_channel, a->target.stride_channel,
                   out, TARGET_SAMPLES, TARGET_SIZE);
}

/* The thread's share of `groups` groups from item `first`, with all its loads in flight before it uses any. */
PXF_INLINE void take_groups(sweep *s, i64 first, int groups) {
    GLOBAL const u8 *from = s->source + (first + s->lane * GROUP) * SOURCE_BYTES;
    const int step = s->lanes * GROUP * SOURCE_BYTES, shift = shift_of_global(from);
    u32 words[GROUPS_PER_THREAD][SOURCE_WORDS + 1];
    if (are_vectors_global(from, SOURCE_WORDS)) {
        UNROLL
        for (int i = 0; i < GROUPS_PER_THREAD; i++)
            if (i * s->lanes < groups - s->lane)
                read_vectors_global(from + i * step, words[i], SOURCE_WORDS);
    } else {
        UNROLL
        for (int i = 0; i < GROUPS_PER_THREAD; i++) {
            if (i * s->lanes < groups - s->lane) {
                read_words_global(from + i * step, words[i], SOURCE_WORDS);
                align_words(words[i], SOURCE_WORDS, shift);
            }
        }
    }
    UNROLL
    for (int i = 0; i < GROUPS_PER_THREAD; i++)
        if (i * s->lanes < groups - s->lane)
            take_group(s, words[i], first + (s->lane + i * s->lanes) * GROUP);
}

/* Groups are aligned to the target if there is one, else to the source. */
PXF_INLINE void take_tile(sweep *s, const pxf_kernel_arguments *a, u32 across) {
    GLOBAL const u8 *aligned = MAPS ? s->target : s->source;
    const int bytes = MAPS ? TARGET_BYTES : SOURCE_BYTES, words = MAPS ? TARGET_WORDS : SOURCE_WORDS;
    const bool packed = a->source_packed && a->target_packed && can_align(aligned, bytes, words);
    const int head = packed ? items_before_group(aligned, bytes, words) : 0;
    const int span = s->lanes * GROUPS_PER_THREAD * GROUP;
    const i64 first = head + (i64)across * span;
    const int items = (int)min(max(a->width - first, (i64)0), (i64)span);
    const i64 readable = a->width - first - items_after_group(s->source + first * SOURCE_BYTES, SOURCE_BYTES);
    const int groups = packed ? (int)min(max(readable, (i64)0), (i64)span) / GROUP : 0;
    take_groups(s, first, groups);
    const int leading = across ? 0 : (int)min((i64)head, a->width);
    NO_UNROLL
    for (int i = s->lane; i < leading + items - groups * GROUP; i += s->lanes)
        take_lone_item(s, a, i < leading ? i : first + groups * GROUP + (i - leading));
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    SIZED_SHARED(u32, notes, NOTE_WORDS);
    const pxf_kernel_arguments *a = &arguments;
    const int window = (int)(BLOCK % a->blocks_across);
    const u32 rest = BLOCK / a->blocks_across, image = rest / a->blocks_down;
    GLOBAL u8 *records = work + (i64)(image / (u32)a->own.volume.depth) * PLANES * pxf_record_bytes(BINS);
    sweep s;
    s.notes = notes;
    s.lanes = 1 << a->lane_shift;
    s.lane = THREAD & (s.lanes - 1);
    start_step(&s.step, notes, records, window);
    prepare_programs(&s.data, local_constants, constants, &a->side);
    BARRIER();

    const int rows = THREADS >> a->lane_shift;
    const u32 tiles_across = (u32)(((a->width - 1) / (GROUPS_PER_THREAD * GROUP) >> a->lane_shift) + 1);
    NO_UNROLL
    for (u32 tile = rest % a->blocks_down;; tile += a->blocks_down) {
        const i64 y = (i64)(tile / tiles_across) * rows + (THREAD >> a->lane_shift);
        if (y >= a->height)
            break;
        s.source = source + row_offset(&a->source, image, y);
        s.side = side + row_offset(&a->side, image, y);
        s.target = target + row_offset(&a->target, image, y);
        take_tile(&s, a, tile % tiles_across);
    }
#if RANGES
    gather_step(&s.step, notes);
#endif
#if !MAPS
    BARRIER();
    finish_step(notes, records, window);
#endif
}

/* An axial pass. A thread has GROUP samples of the plane, and takes them through a run of slices, with the loads of
 * AT_ONCE slices in flight. Both programs are per sample.
 *
 * With WALKS, each slice of a window of TAPS is read once, and goes into the partial results of all the windows that
 * contain it. Otherwise each result reads its own slices, which other blocks mostly find in the cache.
 *
 * `channels` is how many rows of `width` samples the channels make: 1 where they are packed. */

DEFINE_PROGRAM(load, LOAD)
DEFINE_PROGRAM(store, STORE)

#define VALUES 4 /* that hold a group: numbers, or the values of lanes.h */
#define LOADED_WORDS OUT_WORDS(LOAD)

#if SUMS
typedef filter_sum partial;
#define NOTHING 0
#define take(weight, value, so_far) accumulate(weight, value, so_far)
#else
typedef u32 partial;
#define IS_WHOLE_WORD (!FLOATS && SAMPLE_SIZE == 4)
#define SIGN (KEYS ? PXF_SIGN_BIT : 0)
#define NOTHING (GREATEST ? 0 : 0xFFFFFFFFU)
#define take(weight, value, so_far) extreme(value, so_far)
#endif

/* A thread's samples in the first slice of its volume. Where they are not a vector, they lie `step` samples apart, so
 * that neighbouring threads have neighbouring samples. */
typedef struct column {
    GLOBAL const u8 *source;
    GLOBAL u8 *target;
    bool is_vector;
    int step, count;
    u32 fill[LOADED_WORDS];
} column;

PXF_INLINE bool are_aligned(GLOBAL const u8 *at, const pxf_kernel_view *view, int size) {
    return view->stride_x == size && (((i64)(size_t)at | view->stride_batch) & (min(GROUP * size, 16) - 1)) == 0;
}

PXF_INLINE void read_vector(GLOBAL const u8 *at, u32 *words) {
#if IN_WORDS(LOAD) == 1
    words[0] = *(GLOBAL const u32 *)at;
#elif IN_WORDS(LOAD) == 2
    const uint2 both = *(GLOBAL const uint2 *)at;
    words[0] = both.x, words[1] = both.y;
#else
    read_vectors_global(at, words, IN_WORDS(LOAD));
#endif
}

/* `slices` are the source's, or -1 for the fill. */
PXF_INLINE void read_slices(const pxf_kernel_arguments *a, const column *c, const int *slices,
                            u32 words[AT_ONCE][IN_WORDS(LOAD)]) {
    if (c->is_vector) {
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            read_vector(c->source + (u32)max(slices[i], 0) * a->source.stride_batch, words[i]);
        return;
    }
    u32 samples[AT_ONCE][GROUP];
    UNROLL
    for (int k = 0; k < GROUP; k++) {
        GLOBAL const u8 *at = c->source + min(k, c->count - 1) * c->step * a->source.stride_x;
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            samples[i][k] = read_sample_global(at + (u32)max(slices[i], 0) * a->source.stride_batch, LOAD_IN_SIZE);
    }
    UNROLL
    for (int i = 0; i < AT_ONCE * IN_WORDS(LOAD); i++)
        words[i / IN_WORDS(LOAD)][i % IN_WORDS(LOAD)] =
            pack_word(samples[i / IN_WORDS(LOAD)], i % IN_WORDS(LOAD), LOAD_IN_SIZE);
}

PXF_INLINE void find_values(const program_data *data, const column *c, const u32 *words, int slice, partial *values) {
    u32 loaded[LOADED_WORDS + 1] = {0};
    load_group(data, words, NO_SIDE(data), loaded);
    UNROLL
    for (int i = 0; i < LOADED_WORDS; i++)
        loaded[i] = FILLS && slice < 0 ? c->fill[i] : loaded[i];
    UNROLL
    for (int v = 0; v < VALUES; v++) {
#if SUMS
        values[v] = from_sample(unpack_sample(loaded, v, SAMPLE_SIZE));
#else
        values[v] = IS_WHOLE_WORD ? loaded[v] ^ SIGN : value_at(loaded, first_sample_of(v));
#endif
    }
}

PXF_INLINE void write_slice(const pxf_kernel_arguments *a, const program_data *data, const column *c, i64 z,
                            const partial *results) {
    u32 words[IN_WORDS(STORE)], out[OUT_WORDS(STORE)];
    UNROLL
    for (int i = 0; i < IN_WORDS(STORE); i++) {
#if SUMS
        words[i] = pxf_bits(pxf_canonical((float)(PROJECTS ? results[i] / column_start(a) : results[i])));
#else
        words[i] = IS_WHOLE_WORD ? results[i] ^ SIGN : word_of(results + i * VALUES_PER_WORD);
#endif
    }
    store_group(data, words, NO_SIDE(data), out);
    GLOBAL u8 *at = c->target + z * a->target.stride_batch;
    if (!c->is_vector) {
        UNROLL
        for (int k = 0; k < GROUP; k++)
            if (k < c->count)
                write_sample_global(at + k * c->step * a->target.stride_x, STORE_OUT_SIZE,
                                    unpack_sample(out, k, STORE_OUT_SIZE));
        return;
    }
#if OUT_WORDS(STORE) == 2
    *(GLOBAL uint2 *)at = MAKE_UINT2(out[0], out[1]);
#else
    write_words_global(at, out, OUT_WORDS(STORE));
#endif
}

/* Takes `count` slices of the list from `first` on. The result, or with WALKS the first of them, is slice z. */
PXF_INLINE void take_slices(const pxf_kernel_arguments *a, const program_data *data, const column *c, i64 z, int first,
                            int count) {
    const pxf_volume_plan *plan = &a->own.volume;
    GLOBAL const int *list = (GLOBAL const int *)(data->constants + plan->list_at) + first;
    GLOBAL const partial *weights = (GLOBAL const partial *)(data->constants + plan->weights_at) + z * plan->pitch;
    partial so_far[TAPS][VALUES];
    UNROLL
    for (int i = 0; i < TAPS * VALUES; i++)
        so_far[i / VALUES][i % VALUES] = NOTHING;
    NO_UNROLL
    for (int done = 0; done < count; done += AT_ONCE) {
        int slices[AT_ONCE];
        u32 words[AT_ONCE][IN_WORDS(LOAD)];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            slices[i] = PROJECTS ? min(done + i, count - 1) : list[min(done + i, count - 1)];
        read_slices(a, c, slices, words);
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (!WALKS && done + i >= count)
                continue;
            partial values[VALUES];
            find_values(data, c, words[i], slices[i], values);
            /* so_far[k] has taken its window's slices up to the k-th. */
            UNROLL
            for (int k = TAPS - 1; k >= 0; k--) {
                const partial weight = WALKS ? (partial)plan->weights[k] : (HAS_WEIGHTS ? weights[done + i] : 1);
                UNROLL
                for (int v = 0; v < VALUES; v++)
                    so_far[k][v] = take(weight, values[v], WALKS && k == 0 ? NOTHING : so_far[max(k - 1, 0)][v]);
            }
            if (WALKS && done + i >= TAPS - 1 && done + i < count)
                write_slice(a, data, c, z + done + i - (TAPS - 1), so_far[TAPS - 1]);
        }
    }
    if (!WALKS)
        write_slice(a, data, c, z, so_far[0]);
}

/* `x` is the thread's first sample in a row of the channel. */
PXF_INLINE void find_fill(const pxf_kernel_arguments *a, GLOBAL const u8 *constants, i64 x, int channel, column *c) {
    u32 samples[GROUP];
    UNROLL
    for (int k = 0; k < GROUP; k++)
        samples[k] =
            ((GLOBAL const u32 *)(constants + FILL_AT))[channel + (x + k * c->step) % a->own.volume.packed_channels];
    UNROLL
    for (int i = 0; i < LOADED_WORDS; i++)
        c->fill[i] = pack_word(samples, i, SAMPLE_SIZE);
}

/* The runs of one place have neighbouring blocks, so that the slices which they share meet in the cache. */
KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 local_constants[LOCAL_CONSTANT_WORDS];
    const pxf_kernel_arguments *a = &arguments;
    const pxf_volume_plan *plan = &a->own.volume;
    program_data data;
    prepare_programs(&data, local_constants, constants, &a->side);

    const u32 run = BLOCK % plan->runs, place = BLOCK / plan->runs, across = place % a->blocks_across;
    const u32 rest = place / a->blocks_across, volume = rest / a->blocks_down;
    const int channel = (int)(across % (u32)a->channels), lanes = 1 << a->lane_shift, lane = THREAD & (lanes - 1);
    const i64 y = (i64)(rest % a->blocks_down) * (THREADS >> a->lane_shift) + (THREAD >> a->lane_shift);
    const i64 start = (i64)(across / (u32)a->channels) * lanes * GROUP;
    const int span = (int)min(a->width - start, (i64)lanes * GROUP);
    if (y >= a->height)
        return;
    column c;
    c.source = source + row_offset(&a->source, 0, y) + volume * plan->source_depth * a->source.stride_batch +
               channel * a->source.stride_channel;
    c.target = target + row_offset(&a->target, 0, y) + volume * plan->depth * a->target.stride_batch +
               channel * a->target.stride_channel;
    c.is_vector = span % GROUP == 0 && are_aligned(c.source, &a->source, LOAD_IN_SIZE) &&
                  are_aligned(c.target, &a->target, STORE_OUT_SIZE);
    const int own = c.is_vector ? lane * GROUP : lane;
    if (own >= span)
        return;
    c.step = c.is_vector ? 1 : lanes;
    c.count = ((span - own - 1) >> a->lane_shift) + 1;
    c.source += (start + own) * a->source.stride_x;
    c.target += (start + own) * a->target.stride_x;
    if (FILLS)
        find_fill(a, constants, start + own, channel, &c);

    const i64 z = (i64)run * plan->run;
    GLOBAL const int *reach = (GLOBAL const int *)(constants + plan->reaches_at) + 2 * z;
    take_slices(a, &data, &c, z, reach[0], reach[1] + (int)min(plan->depth - z, (i64)plan->run) - 1);
}

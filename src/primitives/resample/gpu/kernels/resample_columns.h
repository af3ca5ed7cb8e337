/* The columns of a resample, for a band of PXF_RESAMPLE_ROWS results at once. A thread goes down the band's inputs with
 * one group, CHUNK rows at a time, so that each is loaded once for all the results that it counts in.
 *
 * The host lists a weight for each input and result of a band. Where the input is outside the result's reach, that is 0
 * in FIXED, whose weights come in pairs, and -0 otherwise. */

DEFINE_PROGRAM(load, LOAD)

#define LOAD_ITEMS (CHANNELS / LOAD_OUT_COUNT) /* in a pixel */
#define ROWS_AT_ONCE (COLUMNS_FIXED ? 2 : 1)
#define GROUP_SAMPLES (LOAD_GROUP * LOAD_OUT_COUNT)

#if COLUMNS_FIXED
typedef int column_sum;
#elif COLUMNS_DOUBLE
typedef double column_sum;
#else
typedef float column_sum;
#endif

typedef struct band {
    GLOBAL const u8 *first_row, *weights;
    int rows;
    bool at_edge; /* it has the image's first or last row, beyond whose end there may be no memory */
} band;

PXF_INLINE band band_of(const pxf_kernel_arguments *a, GLOBAL const u8 *source, GLOBAL const u8 *constants, u32 image,
                        int index) {
    const pxf_resample_plan *plan = &a->own.resample;
    GLOBAL const int *reach = (GLOBAL const int *)(constants + plan->bands_at) + 2 * index;
    band b;
    b.first_row = source + row_offset(&a->source, image, reach[0]);
    b.weights = constants + plan->column_weights_at + index * plan->band_bytes;
#ifdef PXF_PTX
    /* Registers are too few to load the weights well ahead of their use. */
    if (THREAD * 32 < plan->band_bytes)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(b.weights + THREAD * 32));
#endif
    b.rows = reach[1];
    b.at_edge = reach[0] == 0 || reach[0] + reach[1] == plan->source_height;
    return b;
}

/* A group from any layout. Items beyond the row repeat its last. */
PXF_INLINE void gather_group(const pxf_kernel_arguments *a, GLOBAL const u8 *row, int first, u32 *words) {
    u32 samples[LOAD_GROUP * LOAD_IN_COUNT];
    UNROLL
    for (int i = 0; i < LOAD_GROUP; i++) {
        const u32 item = (u32)min(first + i, a->own.resample.source_items - 1);
        read_item(row + item / LOAD_ITEMS * a->source.stride_x + item % LOAD_ITEMS * a->source.stride_channel,
                  a->source.stride_channel, samples + i * LOAD_IN_COUNT, LOAD_IN_COUNT, LOAD_IN_SIZE);
    }
    UNROLL
    for (int i = 0; i < IN_WORDS(LOAD); i++)
        words[i] = pack_word(samples, i, LOAD_IN_SIZE);
}

PXF_INLINE void read_aligned(GLOBAL const u8 *at, u32 *words) {
#if IN_WORDS(LOAD) % 4 == 0
    read_vectors_global(at, words, IN_WORDS(LOAD));
#else
    UNROLL
    for (int i = 0; i < IN_WORDS(LOAD) / 2; i++) {
        const uint2 both = ((GLOBAL const uint2 *)at)[i];
        words[2 * i] = both.x, words[2 * i + 1] = both.y;
    }
#endif
}

/* Rows beyond the band repeat its last. A packed group may run over its row's end, into samples that nothing uses. */
PXF_INLINE void fetch_chunk(const pxf_kernel_arguments *a, const band *b, int first_row, int item,
                            u32 words[CHUNK][IN_WORDS(LOAD) + 1]) {
    GLOBAL const u8 *at = b->first_row + first_row * a->source.stride_y + (i64)item * IN_BYTES(LOAD);
    const u32 alignment = IN_WORDS(LOAD) % 4 ? 8 : 16;
    if (IN_WORDS(LOAD) % 2 == 0 && first_row + CHUNK <= b->rows &&
        ((u32)(size_t)at | (u32)a->source.stride_y) % alignment == 0) {
        UNROLL
        for (int k = 0; k < CHUNK; k++, at += a->source.stride_y)
            read_aligned(at, words[k]);
        return;
    }
    const int skew = LOAD_IN_SIZE == 4 ? 0 : (int)(size_t)at & 3;
    int offsets[CHUNK]; /* in 32 bits, which saves a third of a chunk's instructions */
    UNROLL
    for (int k = 0; k < CHUNK; k++) {
        offsets[k] = skew + min(k, b->rows - 1 - first_row) * (int)a->source.stride_y;
        read_item(at - skew + (offsets[k] & ~3), 4, words[k], IN_WORDS(LOAD) + (LOAD_IN_SIZE < 4), 4);
    }
    UNROLL
    for (int k = 0; k < (LOAD_IN_SIZE < 4 ? CHUNK : 0); k++)
        align_words(words[k], IN_WORDS(LOAD), (offsets[k] & 3) * 8);
}

#if COLUMNS_FIXED
/* Adds rows `row` and `row + 1` of the band, which are the two from `words` on. */
PXF_INLINE void add_rows(const program_data *data, const band *b, int row, u32 words[][IN_WORDS(LOAD) + 1],
                         column_sum sums[PXF_RESAMPLE_ROWS][GROUP_SAMPLES]) {
    u32 weights[PXF_RESAMPLE_ROWS], upper[OUT_WORDS(LOAD)], lower[OUT_WORDS(LOAD)], pairs[GROUP_SAMPLES / 2];
    read_vectors_global(b->weights + row / 2 * sizeof weights, weights, PXF_RESAMPLE_ROWS);
    load_group(data, words[0], NO_SIDE(data), upper);
    load_group(data, words[1], NO_SIDE(data), lower);
    UNROLL
    for (int i = 0; i < GROUP_SAMPLES / 2; i++)
        pairs[i] = permute(upper[i / 2], lower[i / 2], i % 2 ? 0x7362 : 0x5140);
    UNROLL
    for (int r = 0; r < PXF_RESAMPLE_ROWS; r++) {
        if (weights[r] == 0)
            continue;
        UNROLL
        for (int i = 0; i < GROUP_SAMPLES; i += 2) {
            sums[r][i] = dot2_low(weights[r], pairs[i / 2], sums[r][i]);
            sums[r][i + 1] = dot2_high(weights[r], pairs[i / 2], sums[r][i + 1]);
        }
    }
}
#else
/* Adds that row of the band. Zero weights would do for the results that it is outside of, but for NaNs. */
PXF_INLINE void add_rows(const program_data *data, const band *b, int row, u32 words[][IN_WORDS(LOAD) + 1],
                         column_sum sums[PXF_RESAMPLE_ROWS][GROUP_SAMPLES]) {
    u32 weights[PXF_RESAMPLE_ROWS * sizeof(column_sum) / 4], loaded[OUT_WORDS(LOAD)];
    read_vectors_global(b->weights + row * sizeof weights, weights, sizeof weights / 4);
    load_group(data, words[0], NO_SIDE(data), loaded);
    column_sum values[GROUP_SAMPLES];
    UNROLL
    for (int i = 0; i < GROUP_SAMPLES; i++) {
        const u32 sample = unpack_sample(loaded, i, SAMPLE_SIZE);
        values[i] = SAMPLE_SIZE == 4 ? (column_sum)pxf_from_bits(sample) : (column_sum)sample;
    }
    UNROLL
    for (int r = 0; r < PXF_RESAMPLE_ROWS; r++) {
#if COLUMNS_DOUBLE
        const u32 top = weights[2 * r + 1];
        const double weight = double_from_bits((i64)(int)top * 0x100000000L + weights[2 * r]);
#else
        const u32 top = weights[r];
        const float weight = pxf_from_bits(top);
#endif
        if (top == PXF_SIGN_BIT)
            continue;
        UNROLL
        for (int i = 0; i < GROUP_SAMPLES; i++)
            sums[r][i] = fma(weight, values[i], sums[r][i]);
    }
}
#endif

PXF_INLINE void add_packed(const pxf_kernel_arguments *a, const program_data *data, const band *b, int item,
                           column_sum sums[PXF_RESAMPLE_ROWS][GROUP_SAMPLES]) {
    NO_UNROLL
    for (int row = 0; row < b->rows; row += CHUNK) {
        u32 words[CHUNK][IN_WORDS(LOAD) + 1];
        fetch_chunk(a, b, row, item, words);
        UNROLL
        for (int k = 0; k < CHUNK; k += ROWS_AT_ONCE)
            add_rows(data, b, row + k, words + k, sums);
    }
}

PXF_INLINE void add_gathered(const pxf_kernel_arguments *a, const program_data *data, const band *b, int item,
                             column_sum sums[PXF_RESAMPLE_ROWS][GROUP_SAMPLES]) {
    NO_UNROLL
    for (int row = 0; row < b->rows; row += ROWS_AT_ONCE) {
        u32 words[ROWS_AT_ONCE][IN_WORDS(LOAD) + 1];
        UNROLL
        for (int k = 0; k < ROWS_AT_ONCE; k++)
            gather_group(a, b->first_row + min(row + k, b->rows - 1) * a->source.stride_y, item, words[k]);
        add_rows(data, b, row, words, sums);
    }
}

/* The intermediate values of `count` pixels from x on, and up to the end of a group. */
PXF_INLINE void filter_columns(const pxf_kernel_arguments *a, const program_data *data, const band *b, int x, int count,
                               INTERMEDIATE_SPACE float4 *intermediates) {
    NO_UNROLL
    for (int item = THREAD * LOAD_GROUP; item < count * LOAD_ITEMS; item += THREADS * LOAD_GROUP) {
        column_sum sums[PXF_RESAMPLE_ROWS][GROUP_SAMPLES] = {{0}};
        const int first = x * LOAD_ITEMS + item;
        if (a->source_packed && !(b->at_edge && first + LOAD_GROUP + 4 > a->own.resample.source_items))
            add_packed(a, data, b, first, sums);
        else
            add_gathered(a, data, b, first, sums);
        UNROLL
        for (int i = 0; i < GROUP_SAMPLES; i++)
            intermediates[intermediate_place(item * LOAD_OUT_COUNT + i)] =
                MAKE_FLOAT4((float)sums[0][i], (float)sums[1][i], (float)sums[2][i], (float)sums[3][i]);
#if ROWS && GROUP_SAMPLES * THREADS >= LOCAL_INTERMEDIATES
        /* One round is enough. Told so, the compiler keeps nothing in registers for another. */
        break;
#endif
    }
}

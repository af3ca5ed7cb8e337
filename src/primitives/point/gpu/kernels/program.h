/* What the generated point programs stand on.
 *
 * The host generates load_run and store_run, each of which runs one program on the item that starts at a given
 * sample of some words, and describes them with LOAD_ and STORE_ macros: IN_COUNT samples of IN_SIZE bytes become
 * OUT_COUNT of OUT_SIZE, and GROUP items make a group. Where a program can take a whole word of samples at once,
 * WORDWISE is 1 and WORD(data, word) does so. Of a second source's pixel it reads, among the first SIDE_COUNT samples
 * of SIDE_SIZE bytes, those with a bit in SIDE_MASK.
 *
 * The programs' numbers and tables are not in the text but in `constants`, so that new ones compile nothing. The first
 * LOCAL_CONSTANT_BYTES of those, the numbers and the small tables, are read from a copy in local memory. */

typedef struct program_data {
    LOCAL const u32 *local_constants;
    GLOBAL const u8 *constants;
    i64 side_stride_x, side_stride_channel;
} program_data;

/* For a load program, which has no second source. */
#define NO_SIDE(data) ((data)->constants)

#define LOCAL_CONSTANT_WORDS (LOCAL_CONSTANT_BYTES / 4 + 1)

/* Every thread of the block calls this. */
PXF_INLINE void prepare_programs(program_data *data, LOCAL u32 *local_constants, GLOBAL const u8 *constants,
                                 const pxf_kernel_view *side) {
    data->local_constants = local_constants;
    data->constants = constants;
    data->side_stride_x = side->stride_x;
    data->side_stride_channel = side->stride_channel;
#if LOCAL_CONSTANT_BYTES
    NO_UNROLL
    for (int i = THREAD; i < LOCAL_CONSTANT_BYTES / 4; i += THREADS)
        local_constants[i] = ((GLOBAL const u32 *)constants)[i];
    BARRIER();
#endif
}

/* pxf_gray of three adjacent bytes from number `first`, without unpacking them. They lie in two halves of words. */
PXF_INLINE u32 gray_of_bytes(const u32 *words, int first) {
    const u32 weights[2] = {first % 2 ? 299U << 16 : 299U | 587U << 16, first % 2 ? 587U | 114U << 16 : 114U};
    int sum = 500;
    UNROLL
    for (int i = 0; i < 2; i++) {
        const int pair = first / 2 + i;
        sum = pair % 2 ? dot2_high(weights[i], words[pair / 2], sum) : dot2_low(weights[i], words[pair / 2], sum);
    }
    /* 1 / 1000 and 2^32 / 1000, rounded up: exact for sums of bytes. */
#ifdef PXF_PTX
    return divide_small(sum, 0.001f);
#else
    return multiply_high(sum, 4294968U);
#endif
}

/* 255 in each byte that is above `level`, from 0 to 255: those are the ones that carry when 255 - level is added. */
PXF_INLINE u32 bytes_above(u32 word, u32 level) {
    const u32 addend = (255 - level) * 0x01010101U;
    const u32 low_sums = (word & 0x7F7F7F7FU) + (addend & 0x7F7F7F7FU);
    return spread_signs((word & addend) | (low_sums & (word | addend)));
}

/* Reads `pixels` of a second source into cleared words, as if they were packed. Where they are, it reads whole words.
 */
PXF_INLINE void read_side(const program_data *data, GLOBAL const u8 *side, u32 *words, int pixels, int count, int size,
                          i64 mask) {
    const int bytes = pixels * count * size, skew = (int)(size_t)side & 3;
    const bool packed =
        pixels > 1 && data->side_stride_x == count * size && (count == 1 || data->side_stride_channel == size);
    if (packed && are_vectors_global(side, bytes / 4)) {
        read_vectors_global(side, words, bytes / 16 * 4);
    } else if (packed) {
        /* The last word is put together from bytes, since all of it may not be in the image. */
        UNROLL
        for (int i = 0; i < bytes / 4; i++)
            words[i] = ((GLOBAL const u32 *)(side - skew))[i];
        UNROLL
        for (int i = 0; i < 4 - size; i += size)
            words[bytes / 4] |= i < skew ? read_sample_global(side - skew + bytes + i, size) << 8 * i : 0;
        align_words(words, bytes / 4, 8 * skew);
    } else {
        UNROLL
        for (int x = 0; x < pixels; x++) {
            UNROLL
            for (int i = 0; i < REGISTERS(count, size); i++) {
                GLOBAL const u8 *at =
                    side + x * data->side_stride_x + register_place(i, data->side_stride_channel, size);
                const int byte = x * count * size + i * min(size, 4);
                words[byte / 4] |=
                    mask >> i / REGISTERS(1, size) & 1 ? read_sample_global(at, size) << 8 * (byte % 4) : 0;
            }
        }
    }
}

#define IN_BYTES(PROGRAM) (PROGRAM##_IN_COUNT * PROGRAM##_IN_SIZE)
#define OUT_BYTES(PROGRAM) (PROGRAM##_OUT_COUNT * PROGRAM##_OUT_SIZE)
#define IN_REGISTERS(PROGRAM) REGISTERS(PROGRAM##_IN_COUNT, PROGRAM##_IN_SIZE)
#define OUT_REGISTERS(PROGRAM) REGISTERS(PROGRAM##_OUT_COUNT, PROGRAM##_OUT_SIZE)
#define IN_WORDS(PROGRAM) (PROGRAM##_GROUP * IN_BYTES(PROGRAM) / 4)
#define OUT_WORDS(PROGRAM) (PROGRAM##_GROUP * OUT_BYTES(PROGRAM) / 4)

/* How many pixels of the second source are read at once. */
#define SIDE_BYTES(PROGRAM) (PROGRAM##_SIDE_COUNT * PROGRAM##_SIDE_SIZE)
#define SIDE_PIXELS(PROGRAM)                                                \
    (PROGRAM##_SIDE_COUNT && PROGRAM##_GROUP * SIDE_BYTES(PROGRAM) <= 64 && \
             PROGRAM##_GROUP * SIDE_BYTES(PROGRAM) % 4 == 0                 \
         ? PROGRAM##_GROUP                                                  \
         : 1)
#define READ_SIDE(PROGRAM, words, side, pixels)            \
    u32 words[(pixels)*SIDE_BYTES(PROGRAM) / 4 + 1] = {0}; \
    read_side(data, side, words, pixels, PROGRAM##_SIDE_COUNT, PROGRAM##_SIDE_SIZE, PROGRAM##_SIDE_MASK)

/* The generated text ends with this. It defines load_item or store_item, for which `side` is the pixel in memory. */
#define DEFINE_ITEM(program, PROGRAM)                                                                            \
    PXF_INLINE void program##_item(const program_data *data, const u32 *words, int first, GLOBAL const u8 *side, \
                                   u32 *out) {                                                                   \
        READ_SIDE(PROGRAM, beside, side, 1);                                                                     \
        program##_run(data, words, first, beside, 0, out);                                                       \
    }

/* Defines load_group and load_samples, or the same for store. The first runs the program on a group's words, and the
 * second on one item's samples. `side` is the first item's pixel in the program's second source, if it has one. */
#define DEFINE_PROGRAM(program, PROGRAM)                                                                          \
    PXF_INLINE void program##_group(const program_data *data, const u32 *in, GLOBAL const u8 *side, u32 *out) {   \
        u32 given[PROGRAM##_GROUP * OUT_REGISTERS(PROGRAM)];                                                      \
        UNROLL                                                                                                    \
        for (int first = 0; first < (PROGRAM##_WORDWISE ? 0 : PROGRAM##_GROUP); first += SIDE_PIXELS(PROGRAM)) {  \
            READ_SIDE(PROGRAM, beside, side + first * data->side_stride_x, SIDE_PIXELS(PROGRAM));                 \
            UNROLL                                                                                                \
            for (int i = first; i < first + SIDE_PIXELS(PROGRAM); i++)                                            \
                program##_run(data, in, i *PROGRAM##_IN_COUNT, beside, (i - first) * PROGRAM##_SIDE_COUNT,        \
                              given + i * OUT_REGISTERS(PROGRAM));                                                \
        }                                                                                                         \
        UNROLL                                                                                                    \
        for (int i = 0; i < OUT_WORDS(PROGRAM); i++)                                                              \
            out[i] = PROGRAM##_WORDWISE ? PROGRAM##_WORD(data, in[i]) : pack_word(given, i, PROGRAM##_OUT_SIZE);  \
    }                                                                                                             \
    PXF_INLINE void program##_samples(const program_data *data, const u32 *in, GLOBAL const u8 *side, u32 *out) { \
        u32 words[(IN_BYTES(PROGRAM) + 3) / 4] = {0};                                                             \
        UNROLL                                                                                                    \
        for (int i = 0; i < IN_REGISTERS(PROGRAM); i++)                                                           \
            words[i * min(PROGRAM##_IN_SIZE, 4) / 4] |= in[i] << 8 * (i * PROGRAM##_IN_SIZE % 4);                 \
        program##_item(data, words, 0, side, out);                                                                \
    }

/* From pixels to each block's DC coefficient and AC codes, in libjpeg-turbo's integer arithmetic. A thread has a block.
 * MCU_BLOCKS is 1 for gray, 3 for 4:4:4 and 6 for 4:2:0. */
#define SUBSAMPLED (MCU_BLOCKS == 6)
#define COMPONENTS (MCU_BLOCKS == 1 ? 1 : 3)
#define LUMA_BLOCKS (SUBSAMPLED ? 4 : 1)
#define MCU_SIDE (SUBSAMPLED ? 16 : 8)
#define GROUP_MCUS (THREADS / MCU_BLOCKS)
#define ROW_WORDS (2 * COMPONENTS)

/* Eight pixels from (x, y) on. The last column repeats. */
PXF_INLINE void read_eight(GLOBAL const u8 *source, const pxf_kernel_view *view, bool packed, int width, int x, int y,
                           u32 *words) {
    GLOBAL const u8 *row = source + view->offset + y * view->stride_y, *at = row + x * view->stride_x;
    const int shift = shift_of_global(at);
    if (packed && x + (shift ? 11 : 8) <= width) {
        read_words_global(at, words, ROW_WORDS);
        align_words(words, ROW_WORDS, shift);
        return;
    }
    UNROLL
    for (int i = 0; i < ROW_WORDS; i++)
        words[i] = 0;
    UNROLL
    for (int i = 0; i < 8 * COMPONENTS; i++)
        words[i / 4] |=
            (u32)row[min(x + i / COMPONENTS, width - 1) * view->stride_x + i % COMPONENTS * view->stride_channel]
            << 8 * (i % 4);
}

/* Y, Cb or Cr of a pixel, less 128. */
PXF_INLINE int component_of(const u32 *words, int pixel, int component) {
    if (COMPONENTS == 1)
        return (int)unpack_sample(words, pixel, 1) - 128;
    const int red = component == 0 ? 19595 : (component == 1 ? -11059 : 32768);
    const int green = component == 0 ? 38470 : (component == 1 ? -21709 : -27439);
    const int blue = component == 0 ? 7471 : (component == 1 ? 32768 : -5329);
    const int bias = component == 0 ? 32768 - (128 << 16) : 32767;
    return (bias + red * (int)unpack_sample(words, COMPONENTS * pixel, 1) +
            green * (int)unpack_sample(words, COMPONENTS * pixel + 1, 1) +
            blue * (int)unpack_sample(words, COMPONENTS * pixel + 2, 1)) >>
           16;
}

/* Four means of 2x2 pixels, with halves rounded down and up in turn. */
PXF_INLINE void subsample(const u32 *upper, const u32 *lower, int component, LOCAL short *means) {
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int sum = component_of(upper, 2 * i, component) + component_of(upper, 2 * i + 1, component) +
                        component_of(lower, 2 * i, component) + component_of(lower, 2 * i + 1, component);
        means[i * THREADS] = (short)((sum + 1 + i % 2) >> 2);
    }
}

/* Below the picture, luma repeats its last row, and subsampled chroma the means of its last pair of rows. */
PXF_INLINE void read_block(GLOBAL const u8 *source, const pxf_kernel_view *view, bool packed, int width, int height,
                           int x, int y, int component, int *samples, LOCAL short *chroma) {
    UNROLL
    for (int pair = 0; pair < 4; pair++) {
        const int top = min(y + 2 * pair, (height - 1) & ~1);
        u32 upper[ROW_WORDS + 1], lower[ROW_WORDS + 1];
        read_eight(source, view, packed, width, x, top, upper);
        read_eight(source, view, packed, width, x, min(top + 1, height - 1), lower);
        UNROLL
        for (int i = 0; i < 8; i++) {
            const int below = component_of(lower, i, component);
            samples[16 * pair + i] = y + 2 * pair < height ? component_of(upper, i, component) : below;
            samples[16 * pair + 8 + i] = below;
        }
        if (SUBSAMPLED) {
            subsample(upper, lower, 1, chroma + 8 * pair * THREADS);
            subsample(upper, lower, 2, chroma + 8 * pair * THREADS + GROUP_MCUS);
        }
    }
}

/* The DCT of Loeffler, Ligtenberg and Moschytz, with factors of 13 fractional bits. Rows keep two bits more than they
 * need, and columns drop them. */
PXF_INLINE void transform_line(int *v, int step, bool is_row) {
    const int shift = is_row ? 11 : 15, rounding = 1 << (shift - 1);
    const int s0 = v[0] + v[7 * step], s1 = v[step] + v[6 * step];
    const int s2 = v[2 * step] + v[5 * step], s3 = v[3 * step] + v[4 * step];
    const int d0 = v[0] - v[7 * step], d1 = v[step] - v[6 * step];
    const int d2 = v[2 * step] - v[5 * step], d3 = v[3 * step] - v[4 * step];

    const int outer = s0 + s3, inner = s1 + s2, even = (s0 - s3 + s1 - s2) * 4433 + rounding;
    v[0] = is_row ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    v[4 * step] = is_row ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    v[2 * step] = (even + (s0 - s3) * 6270) >> shift;
    v[6 * step] = (even - (s1 - s2) * 15137) >> shift;

    const int odd = (d0 + d1 + d2 + d3) * 9633 + rounding;
    const int d03 = (d0 + d3) * -7373, d12 = (d1 + d2) * -20995;
    const int d13 = odd - (d1 + d3) * 16069, d02 = odd - (d0 + d2) * 3196;
    v[step] = (d0 * 12299 + d03 + d02) >> shift;
    v[3 * step] = (d1 * 25172 + d12 + d13) >> shift;
    v[5 * step] = (d2 * 16819 + d12 + d02) >> shift;
    v[7 * step] = (d3 * 2446 + d03 + d13) >> shift;
}

/* Stores the coefficients in zigzag order. The two words of `nonzero` get a bit for each, from the top down. */
PXF_INLINE void quantise(const int *values, GLOBAL const pxf_jpeg_divisor *divisors, LOCAL short *coefficients,
                         u32 *nonzero) {
    const u8 zigzag[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
                           41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
                           30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
    nonzero[0] = nonzero[1] = 0;
    UNROLL
    for (int i = 0; i < 64; i++) {
        const int value = values[zigzag[i]];
        const pxf_jpeg_divisor divisor = divisors[zigzag[i]];
        const int size = (int)multiply_high((u32)max(value, -value) + divisor.rounding, divisor.reciprocal);
        coefficients[i * THREADS] = (short)(value < 0 ? -size : size);
        nonzero[i / 32] |= size ? 0x80000000U >> i % 32 : 0;
    }
}

typedef struct bit_writer {
    GLOBAL u32 *next;
    int stride, length;
    u32 word; /* the bits that do not yet fill one, at the top */
} bit_writer;

PXF_INLINE void put_code(bit_writer *writer, u32 code) {
    const u32 bits = code >> PXF_JPEG_LENGTH_BITS;
    const int excess = (writer->length & 31) + code_length(code) - 32;
    writer->length += code_length(code);
    if (excess < 0) {
        writer->word |= bits << -excess;
        return;
    }
    *writer->next = writer->word | bits >> excess;
    writer->next += writer->stride;
    writer->word = bits << 1 << (31 - excess);
}

PXF_INLINE void put_ac_codes(bit_writer *writer, GLOBAL const u32 *codes, LOCAL const short *coefficients, u32 early,
                             u32 late) {
    int last = 0;
    while (early | late) {
        const int bit = bit_length(early ? early : late) - 1, place = (early ? 31 : 63) - bit;
        late ^= early ? 0 : 1U << bit;
        early &= ~(1U << bit);
        int zeros = place - last - 1;
        for (; zeros >= 16; zeros -= 16)
            put_code(writer, codes[0xF0]);
        put_code(writer, code_of_value(codes + 16 * zeros, coefficients[place * THREADS]));
        last = place;
    }
    if (last < 63)
        put_code(writer, codes[0]);
    if (writer->length & 31)
        *writer->next = writer->word;
}

/* A block of luma that only completes its MCU is flat, with the DC coefficient of the block before it. */
PXF_INLINE bool is_padding(int part, bool lacks_right, bool lacks_bottom) {
    return SUBSAMPLED && part < 4 && ((part % 2 && lacks_right) || (part / 2 && lacks_bottom));
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    /* A column for each thread. Those of subsampled chroma first hold its samples, which the threads of luma make. */
    SHARED short columns[64 * THREADS];
    const int thread = THREAD, part = thread / GROUP_MCUS, member = thread % GROUP_MCUS;
    const int mcu = (int)BLOCK * GROUP_MCUS + member, width = ENCODING->width, height = ENCODING->height;
    const int left = mcu % ENCODING->mcus_across * MCU_SIDE, top = mcu / ENCODING->mcus_across * MCU_SIDE;
    const bool exists = mcu < ENCODING->mcus, reads = !SUBSAMPLED || part < 4;
    const int across = SUBSAMPLED ? part % 2 : 0, down = SUBSAMPLED ? part / 2 : 0;
    GLOBAL const pxf_jpeg_coding_tables *tables = &ENCODING->tables[part >= LUMA_BLOCKS];
    const pxf_kernel_view view = arguments.source;

    int values[64];
    if (reads)
        read_block(source, &view, arguments.source_packed, width, height, left + 8 * across, top + 8 * down,
                   SUBSAMPLED ? 0 : part, values,
                   columns + (32 * down + 4 * across) * THREADS + (SUBSAMPLED ? 4 * GROUP_MCUS : 0) + member);
    BARRIER();
    if (!reads) {
        UNROLL
        for (int i = 0; i < 64; i++)
            values[i] = columns[i * THREADS + thread];
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        transform_line(values + 8 * i, 1, true);
    UNROLL
    for (int i = 0; i < 8; i++)
        transform_line(values + i, 8, false);
    u32 nonzero[2];
    quantise(values, tables->divisors, columns + thread, nonzero);
    BARRIER();

    if (exists) {
        int real = part;
        while (is_padding(real, left + 8 >= width, top + 8 >= height))
            real--;
        const int block = mcu * MCU_BLOCKS + part;
        bit_writer writer = {WORDS(ac_codes) + block, ENCODING->blocks, 0, 0};
        put_ac_codes(&writer, tables->ac_codes, columns + thread, real == part ? nonzero[0] & 0x7FFFFFFFU : 0,
                     real == part ? nonzero[1] : 0);
        WORDS(summaries)[block] = (u32)writer.length << 16 | (u16)columns[real * GROUP_MCUS + member];
    }
}

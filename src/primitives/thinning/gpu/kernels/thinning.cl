/* Thinning. A thread walks down RUN columns of one channel of a tile, with all that it needs of earlier rows in
 * registers. Samples are read one by one through the strides: its neighbours read the same cache lines. */

#define LINE (RUN + 4)
#define GRADIENTS (RUN + 2)

/* From two columns before x. */
PXF_INLINE void read_line(const pxf_kernel_arguments *a, GLOBAL const u8 *plane, int x, int y, u32 *samples) {
    GLOBAL const u8 *row = plane + min(max(y, 0), a->height - 1) * a->source.stride_y;
    const int width = (int)a->width;
    if (a->source.stride_x == SAMPLE_SIZE && x >= 2 && x + RUN + 2 <= width) {
        row += (i64)(x - 2) * SAMPLE_SIZE;
        UNROLL
        for (int i = 0; i < LINE; i++)
            samples[i] = read_sample_global(row + i * SAMPLE_SIZE, SAMPLE_SIZE);
        return;
    }
    row += max(x - 2, 0) * a->source.stride_x;
    UNROLL
    for (int i = 0; i < LINE; i++) {
        samples[i] = read_sample_global(row, SAMPLE_SIZE);
        row += (u32)(x - 2 + i) < (u32)(width - 1) ? a->source.stride_x : 0;
    }
}

/* An integer below 2^23 is the low bits of a float, which is quicker than a conversion. */
PXF_INLINE float sample_as_float(u32 sample) {
    return SAMPLE_SIZE == 4 ? pxf_from_bits(sample) : pxf_from_bits(sample | 0x4B000000U) - 8388608.0f;
}

PXF_INLINE void write_marks(const pxf_kernel_arguments *a, GLOBAL u8 *to, int count, const u32 *marks) {
    if (count >= RUN && a->target.stride_x == 1 && ((int)(size_t)to & 3) == 0) {
        UNROLL
        for (int i = 0; i < RUN / 4; i++)
            ((GLOBAL u32 *)to)[i] = pack_word(marks, i, 1);
        return;
    }
    UNROLL
    for (int i = 0; i < RUN; i++)
        if (i < count)
            to[i * a->target.stride_x] = (u8)marks[i];
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    const pxf_kernel_arguments *a = &arguments;
    const u32 across = BLOCK % a->blocks_across, rest = BLOCK / a->blocks_across, image = rest / a->blocks_down;
    const int channel = (int)(across % a->channels), width = (int)a->width;
    const int x = ((int)(across / a->channels) * THREADS + THREAD) * RUN;
    const int top = (int)(rest % a->blocks_down) * a->own.large.tile_height;
    const int bottom = min(top + a->own.large.tile_height, a->height);
    if (x >= width)
        return;
    const float low = ((GLOBAL const float *)constants)[0], high = ((GLOBAL const float *)constants)[1];
    GLOBAL const u8 *plane = source + row_offset(&a->source, image, 0) + channel * a->source.stride_channel;
    GLOBAL u8 *column =
        target + row_offset(&a->target, image, 0) + channel * a->target.stride_channel + x * a->target.stride_x;

    /* Row r of each is at [r % 3], counted from the first that is read. */
    float lines[3][LINE] = {{0}}, xs[3][GRADIENTS] = {{0}}, ys[3][GRADIENTS] = {{0}}, magnitudes[3][GRADIENTS] = {{0}};
    u32 next[LINE];
    read_line(a, plane, x, top - 2, next);
    NO_UNROLL
    for (int first = top - 4; first < bottom; first += 3) {
        UNROLL
        for (int turn = 0; turn < 3; turn++) {
            const int y = first + turn, oldest = (turn + 1) % 3, middle = (turn + 2) % 3;
            float smoothed[LINE], differences[LINE];
            UNROLL
            for (int i = 0; i < LINE; i++) {
                lines[turn][i] = sample_as_float(next[i]);
                smoothed[i] = pxf_smooth(lines[oldest][i], lines[middle][i], lines[turn][i]);
                differences[i] = lines[turn][i] - lines[oldest][i];
            }
            read_line(a, plane, x, y + 3, next);
            const int inside = (u32)(y + 1) < (u32)a->height ? width : 0;
            UNROLL
            for (int i = 0; i < GRADIENTS; i++) {
                xs[turn][i] = smoothed[i + 2] - smoothed[i];
                ys[turn][i] = pxf_smooth(differences[i], differences[i + 1], differences[i + 2]);
                magnitudes[turn][i] =
                    (u32)(x + i - 1) < (u32)inside ? pxf_squared_magnitude(xs[turn][i], ys[turn][i]) : 0;
            }
            u32 marks[RUN];
            UNROLL
            for (int i = 1; i <= RUN; i++)
                marks[i - 1] = pxf_thin(xs[middle][i], ys[middle][i], magnitudes[oldest] + i, magnitudes[middle] + i,
                                        magnitudes[turn] + i, 1, low, high);
            if (y >= top && y < bottom)
                write_marks(a, column + y * a->target.stride_y, width - x, marks);
        }
    }
}

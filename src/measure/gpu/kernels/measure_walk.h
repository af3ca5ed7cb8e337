/* The column that a thread walks down, and reading its labels and samples. The labels are the source, and the image is
 * the side. A block has neighbouring columns of one slice, and one channel of the image. */

enum {
    FETCHED_ROWS = 8 /* at a time, so that their loads are in flight together */
};

typedef struct column {
    i64 x;
    u32 z, channel;
    int first_y, end_y; /* equal beyond the image */
} column;

PXF_INLINE column own_column(const pxf_kernel_arguments *a) {
    const u32 tile = BLOCK / a->channels, band = tile / a->blocks_across;
    column own = {(i64)(tile % a->blocks_across) * THREADS + THREAD, band / a->blocks_down, BLOCK % a->channels,
                  (int)(band % a->blocks_down) * PXF_MEASURED_ROWS, 0};
    own.end_y = own.x < a->width ? min(own.first_y + PXF_MEASURED_ROWS, a->height) : own.first_y;
    return own;
}

PXF_INLINE i64 read_bits(GLOBAL const u8 *at, int size) {
    return size == 8 ? *(GLOBAL const i64 *)at : (i64)read_sample_global(at, size);
}

PXF_INLINE bool is_missing(pxf_sample_format format, GLOBAL const u8 *pixel, i64 stride_channel, int channel, i64 bits,
                           int size, int kind) {
    if (!format.mask_channels)
        return pxf_is_nodata(format, bits);
    const i64 mask = read_bits(pixel + pxf_mask_channel(format, channel) * stride_channel, size);
    return pxf_word_is_zero(pxf_word_of_bits(mask, size, kind), kind);
}

/* 0 for the background. */
PXF_INLINE u32 label_of(pxf_sample_format format, GLOBAL const u8 *pixel, i64 stride_channel, i64 bits) {
    const u32 word = pxf_word_of_bits(bits, LABEL_SIZE, LABEL_KIND);
    if (pxf_word_is_zero(word, LABEL_KIND))
        return 0;
    return is_missing(format, pixel, stride_channel, 0, bits, LABEL_SIZE, LABEL_KIND) ? 0 : word;
}

/* The bits of the next rows' samples. Beyond the end they are 0. */
PXF_INLINE void fetch(GLOBAL const u8 *at, i64 stride_y, int rows, int size, i64 *bits) {
    UNROLL
    for (int k = 0; k < FETCHED_ROWS; k++)
        bits[k] = k < rows ? read_bits(at + k * stride_y, size) : 0;
}

#include "io/jpeg/crop.h"

#include "core/memory.h"

enum {
    /* Upsampling takes a crop's edges for the picture's, which spoils up to a chroma sample at each. */
    MARGIN = 2,
    /* libjpeg upsamples rows of a few pixels by another method. */
    LEAST_WIDTH = 16,
    /* A skip that ends in the row of MCUs where it starts, or in the next, saves nothing. */
    LEAST_SKIP = 4 * DCTSIZE
};

/* jpeg_skip_scanlines expects the upsampler to work on no more than two rows at a time. */
bool pxf_jpeg_can_crop(j_decompress_ptr codec) {
    return codec->max_v_samp_factor <= 2 && codec->image_width >= LEAST_WIDTH;
}

int64_t pxf_jpeg_start_crop(j_decompress_ptr codec, const pxf_region *wanted) {
    const int64_t width = codec->output_width;
    const int64_t first = pxf_max(pxf_min(wanted->x - MARGIN, width - LEAST_WIDTH), 0);
    const int64_t end = pxf_min(pxf_max(wanted->x + wanted->width + MARGIN, first + LEAST_WIDTH), width);
    JDIMENSION offset = (JDIMENSION)first, length = (JDIMENSION)(end - first);
    jpeg_crop_scanline(codec, &offset, &length);
    jpeg_skip_scanlines(codec, (JDIMENSION)wanted->y);
    return offset;
}

/* The last row is read, since a skip to the very end would not look at the data. */
void pxf_jpeg_skip_rest(j_decompress_ptr codec) {
    const JDIMENSION left = codec->output_height - codec->output_scanline;
    if (!left || jpeg_has_multiple_scans(codec))
        return;
    JSAMPARRAY row = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE,
                                              codec->output_width * (JDIMENSION)codec->output_components, 1);
    if (left > LEAST_SKIP)
        jpeg_skip_scanlines(codec, left - 1);
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, row, 1);
}

#include "io/tiff/layout.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"
#include "io/deflate/deflate.h"

enum {
    /* A block of up to so many bytes may be left out of a sparse file, or be coded in next to none. */
    FREE_BLOCK_BYTES = 16 << 20
};

static unsigned short_field(const pxf_tiff *handle, uint32_t tag) {
    uint16_t value = 0;
    pxf_libtiff.TIFFGetFieldDefaulted(handle->tiff, tag, &value);
    return value;
}

static int64_t long_field(const pxf_tiff *handle, uint32_t tag) {
    uint32_t value = 0;
    pxf_libtiff.TIFFGetFieldDefaulted(handle->tiff, tag, &value);
    return value;
}

static bool is_fax(unsigned compression) {
    return (compression >= COMPRESSION_CCITTRLE && compression <= COMPRESSION_CCITTFAX4) ||
           compression == COMPRESSION_CCITTRLEW;
}

static bool is_logarithmic(const pxf_tiff_layout *layout) {
    return layout->compression == COMPRESSION_SGILOG || layout->compression == COMPRESSION_SGILOG24;
}

bool pxf_tiff_is_unbroken(const pxf_tiff_layout *layout) {
    return layout->compression == COMPRESSION_JBIG || layout->compression == COMPRESSION_LERC ||
           layout->compression == COMPRESSION_WEBP;
}

void pxf_tiff_prepare(const pxf_tiff_layout *layout, const pxf_tiff *handle) {
    if (layout->compression == COMPRESSION_JPEG && !layout->rendered &&
        short_field(handle, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (is_logarithmic(layout))
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
}

static pxf_status read_blocks(const pxf_tiff *handle, pxf_tiff_layout *layout, pxf_error *error) {
    const pxf_tiff_samples *samples = &layout->samples;
    const pxf_shape *shape = &samples->shape;
    layout->tiled = pxf_libtiff.TIFFIsTiled(handle->tiff);
    layout->block_width = layout->tiled ? long_field(handle, TIFFTAG_TILEWIDTH) : shape->width;
    layout->block_height = layout->tiled ? long_field(handle, TIFFTAG_TILELENGTH)
                                         : pxf_min(long_field(handle, TIFFTAG_ROWSPERSTRIP), shape->height);
    layout->block_row_bytes =
        (size_t)pxf_divide_up(layout->block_width * samples->count / samples->planes * samples->bits, 8);
    const uint64_t decoded =
        (layout->tiled ? pxf_libtiff.TIFFTileRowSize64 : pxf_libtiff.TIFFScanlineSize64)(handle->tiff);
    if (!layout->block_width || !layout->block_height || (!layout->rendered && decoded != layout->block_row_bytes) ||
        (double)layout->block_row_bytes * (double)layout->block_height > 0x1p48)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: its strips or tiles have an impossible size");
    if (long_field(handle, TIFFTAG_IMAGEDEPTH) > 1)
        return pxf_fail(error, PXF_ERROR_FILE, "TIFF files whose pages are volumes are not supported");
    if (is_fax(layout->compression) && layout->block_width > PXF_MAX_FAX_WIDTH)
        return pxf_fail(error, PXF_ERROR_FILE, "a TIFF in fax code may be at most %d pixels wide", PXF_MAX_FAX_WIDTH);
    layout->across = pxf_divide_up(shape->width, layout->block_width);
    layout->down = pxf_divide_up(shape->height, layout->block_height);
    return PXF_OK;
}

int64_t pxf_tiff_block_rows(const pxf_tiff_layout *layout, int64_t block_row) {
    const int64_t left = layout->samples.shape.height - block_row * layout->block_height;
    return layout->tiled ? layout->block_height : pxf_min(layout->block_height, left);
}

/* The fewest bytes that a block of so many rows could be coded in. */
static double least_bytes(const pxf_tiff_layout *layout, int64_t rows) {
    /* Subsampling leaves at least the brightness. */
    const double bytes = (double)rows * (double)layout->block_row_bytes / (layout->rendered ? 16 : 1);
    if (is_fax(layout->compression))
        return (double)rows / 8;
    switch (layout->compression) {
    case COMPRESSION_NONE:
        return bytes;
    case COMPRESSION_PACKBITS:
        return bytes / 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return bytes / PXF_MAX_DEFLATE_RATIO;
    case COMPRESSION_LZW:
    case COMPRESSION_JPEG:
        return bytes / 4096;
    default:
        return fmax(0, bytes - FREE_BLOCK_BYTES) / 32768;
    }
}

static bool is_small(const pxf_tiff_layout *layout) {
    return layout->block_row_bytes * (size_t)layout->block_height <= FREE_BLOCK_BYTES;
}

static pxf_status check_block(const pxf_tiff *handle, pxf_tiff_layout *layout, int64_t number, pxf_error *error) {
    const uint64_t offset = pxf_libtiff.TIFFGetStrileOffset(handle->tiff, (uint32_t)number);
    const uint64_t bytes = pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, (uint32_t)number);
    if (offset > handle->size || bytes > handle->size - offset)
        return pxf_source_fail(handle->source, error);
    layout->largest_block = bytes > layout->largest_block ? bytes : layout->largest_block;
    const bool may_be_absent = !layout->rendered && is_small(layout);
    const int64_t rows = pxf_tiff_block_rows(layout, number / layout->across % layout->down);
    if (bytes ? (double)bytes >= least_bytes(layout, rows) : !offset && may_be_absent)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE,
                    "the file is truncated or corrupt: its %s are too short for the %" PRId64 "x%" PRId64
                    " pixels that its header claims",
                    layout->tiled ? "tiles" : "strips", layout->samples.shape.width, layout->samples.shape.height);
}

static pxf_status check_blocks(pxf_reader *reader, const pxf_tiff *handle, pxf_tiff_layout *layout, pxf_error *error) {
    const int64_t count = layout->across * layout->down * layout->samples.planes;
    /* The limits on pixels do not bound a tile that is larger than its page. */
    const bool bounded = is_small(layout) || (layout->block_width <= layout->samples.shape.width &&
                                              layout->block_height <= layout->samples.shape.height);
    /* The old JPEG scheme keeps its data elsewhere. */
    for (int64_t i = 0; layout->compression != COMPRESSION_OJPEG && i < count; i++) {
        pxf_error damage;
        if (check_block(handle, layout, i, &damage) != PXF_OK)
            PXF_TRY(bounded ? pxf_reader_tolerate(reader, &damage, error) : pxf_error_copy(error, &damage));
    }
    return PXF_OK;
}

/* libtiff takes a page whose palette it cannot read for gray, and corrects what the old JPEG scheme says. */
static unsigned find_photometric(const pxf_tiff *handle, unsigned compression) {
    uint16_t photometric = is_fax(compression) ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    pxf_libtiff.TIFFGetField(handle->tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    const bool palette = pxf_tags_number(&handle->directory->tags, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_PALETTE;
    return palette && photometric != PHOTOMETRIC_RGB ? PHOTOMETRIC_PALETTE : photometric;
}

static pxf_status read_samples(pxf_reader *reader, const pxf_tiff *handle, bool only_displays, pxf_tiff_layout *layout,
                               pxf_error *error) {
    pxf_tiff_samples *samples = &layout->samples;
    const int32_t count = (int32_t)short_field(handle, TIFFTAG_SAMPLESPERPIXEL);
    const int32_t planes = short_field(handle, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? count : 1;
    const unsigned photometric = find_photometric(handle, layout->compression);
    const bool ycbcr = photometric == PHOTOMETRIC_YCBCR && count >= 3;
    layout->rendered = ycbcr && (layout->compression != COMPRESSION_JPEG || planes > 1);
    pxf_tiff_prepare(layout, handle);
    *samples = (pxf_tiff_samples){.shape = pxf_shape_of(long_field(handle, TIFFTAG_IMAGEWIDTH),
                                                        long_field(handle, TIFFTAG_IMAGELENGTH), 3, PXF_U8),
                                  .count = count,
                                  .planes = planes,
                                  .bits = short_field(handle, TIFFTAG_BITSPERSAMPLE),
                                  .format = short_field(handle, TIFFTAG_SAMPLEFORMAT),
                                  .stored_photometric = photometric,
                                  .photometric = ycbcr ? PHOTOMETRIC_RGB : photometric};
    reader->found.stored_model = ycbcr ? "YCbCr" : NULL;
    if (is_logarithmic(layout) && !reader->options.raw)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "it is HDR in LogLuv, which has no white; --raw gives its luminance or CIE XYZ as f32");
    if (layout->rendered)
        return PXF_OK;
    return pxf_tiff_interpret(reader, &handle->directory->tags, only_displays, samples, error);
}

static pxf_tiff_predictor find_predictor(const pxf_tiff *handle, const pxf_tiff_samples *samples) {
    const size_t size = pxf_tiff_is_native(samples->bits) ? samples->bits / 8 : 1;
    const double kind = pxf_tags_number(&handle->directory->tags, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    /* libtiff decodes no others. */
    const bool known =
        size * 8 == samples->bits && (kind == PREDICTOR_FLOATINGPOINT || (kind == PREDICTOR_HORIZONTAL && size != 3));
    return (pxf_tiff_predictor){known ? (int)kind : PREDICTOR_NONE, size ? size : 1,
                                (size_t)(samples->count / samples->planes)};
}

pxf_status pxf_tiff_examine(pxf_reader *reader, pxf_tiff *handle, bool only_displays, pxf_tiff_layout *layout,
                            pxf_error *error) {
    layout->compression = short_field(handle, TIFFTAG_COMPRESSION);
    layout->reversed_bits = short_field(handle, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    layout->big_endian = pxf_libtiff.TIFFIsBigEndian(handle->tiff);
    if (!pxf_libtiff.TIFFIsCODECConfigured((uint16_t)layout->compression))
        return pxf_fail(error, PXF_ERROR_FILE, "this libtiff cannot decode the TIFF's compression, number %u",
                        layout->compression);
    PXF_TRY(read_samples(reader, handle, only_displays, layout, error));
    layout->predictor = find_predictor(handle, &layout->samples);
    PXF_TRY(read_blocks(handle, layout, error));
    return check_blocks(reader, handle, layout, error);
}

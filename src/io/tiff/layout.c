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

static pxf_status choose_type(pxf_tiff_samples *samples, pxf_error *error) {
    const unsigned bits = samples->bits;
    if (samples->format == SAMPLEFORMAT_VOID)
        samples->format = SAMPLEFORMAT_UINT;
    if (samples->format > SAMPLEFORMAT_IEEEFP)
        return pxf_fail(error, PXF_ERROR_FILE, "TIFF files of complex numbers are not supported");
    if (bits < 1 || bits > 64 ||
        (samples->format == SAMPLEFORMAT_IEEEFP && bits != 16 && bits != 24 && bits != 32 && bits != 64))
        return pxf_fail(error, PXF_ERROR_FILE, "TIFF files with such samples of %u bits are not supported", bits);
    samples->shape.type = samples->format != SAMPLEFORMAT_UINT || bits > 16 ? PXF_F32 : bits > 8 ? PXF_U16 : PXF_U8;
    return PXF_OK;
}

static pxf_status take_palette(const pxf_tiff *handle, pxf_tiff_samples *samples, pxf_error *error) {
    const uint16_t **palette = samples->palette;
    if (samples->shape.type == PXF_F32 ||
        !pxf_libtiff.TIFFGetField(handle->tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: it has no palette that suits its samples");
    /* Some programs write 8 bits into the entries' 16. */
    for (size_t i = 0; samples->shape.type == PXF_U8 && i < (size_t)1 << samples->bits; i++)
        if ((palette[0][i] | palette[1][i] | palette[2][i]) > UINT8_MAX)
            samples->palette_shift = 8;
    return PXF_OK;
}

static bool is_extra_samples(int32_t name) {
    return name == PXF_TAG_EXTRA_SAMPLES;
}

/* libtiff hides that the tag is missing, by which several programs mean RGBA. */
static bool names_extra_samples(const pxf_tag_file *file, uint64_t directory, pxf_metadata *metadata) {
    pxf_tags tags = {0};
    pxf_tags_read(file, directory, is_extra_samples, &tags, &directory);
    const bool named = tags.count;
    metadata->tags.failed |= tags.failed;
    pxf_tags_free(&tags);
    return named;
}

static void find_alpha(const pxf_tiff *handle, pxf_tiff_samples *samples, int32_t stored_colours) {
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    pxf_libtiff.TIFFGetField(handle->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (int32_t i = count - 1; i >= 0; i--)
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED && samples->count - count + i >= stored_colours) {
            samples->shape.has_alpha = true;
            samples->shape.alpha = samples->shape.channels - count + i;
            samples->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
        }
}

static pxf_status choose_channels(const pxf_tiff *handle, pxf_tiff_samples *samples, pxf_error *error) {
    int32_t stored = 1, made = 1;
    if (samples->photometric == PHOTOMETRIC_RGB && samples->count >= 3) {
        stored = made = 3;
    } else if (samples->photometric == PHOTOMETRIC_PALETTE) {
        made = 3;
        PXF_TRY(take_palette(handle, samples, error));
    } else if (samples->photometric == PHOTOMETRIC_SEPARATED && samples->count >= 4 &&
               short_field(handle, TIFFTAG_INKSET) == INKSET_CMYK) {
        stored = 4;
        made = 3;
    } else if (samples->photometric != PHOTOMETRIC_MINISWHITE) {
        samples->photometric = PHOTOMETRIC_MINISBLACK;
    }
    samples->shape.channels = samples->count - stored + made;
    find_alpha(handle, samples, stored);
    return PXF_OK;
}

/* Whether the samples need a change of colour space that only libtiff's renderer makes. */
static bool needs_rendering(const pxf_tiff_layout *layout) {
    const pxf_tiff_samples *samples = &layout->samples;
    if (samples->photometric == PHOTOMETRIC_YCBCR)
        return samples->count >= 3 && (layout->compression != COMPRESSION_JPEG || samples->planes > 1);
    return samples->photometric > PHOTOMETRIC_YCBCR && samples->photometric != PHOTOMETRIC_CFA &&
           samples->photometric != 34892 /* a camera's linear raw */;
}

void pxf_tiff_prepare(const pxf_tiff_layout *layout, const pxf_tiff *handle) {
    if (layout->compression == COMPRESSION_JPEG && !layout->rendered &&
        short_field(handle, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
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

static pxf_status check_blocks(const pxf_tiff *handle, pxf_tiff_layout *layout, pxf_error *error) {
    const int64_t count = layout->across * layout->down * layout->samples.planes;
    const bool may_be_absent =
        !layout->rendered && layout->block_row_bytes * (size_t)layout->block_height <= FREE_BLOCK_BYTES;
    /* The old JPEG scheme keeps its data elsewhere. */
    for (int64_t i = 0; layout->compression != COMPRESSION_OJPEG && i < count; i++) {
        const uint64_t offset = pxf_libtiff.TIFFGetStrileOffset(handle->tiff, (uint32_t)i);
        const uint64_t bytes = pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, (uint32_t)i);
        if (offset > handle->size || bytes > handle->size - offset)
            return pxf_source_fail(handle->source, error);
        const int64_t rows = pxf_tiff_block_rows(layout, i / layout->across % layout->down);
        if (bytes ? (double)bytes < least_bytes(layout, rows) : offset || !may_be_absent)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "the file is truncated or corrupt: its %s are too short for the %" PRId64 "x%" PRId64
                            " pixels that its header claims",
                            layout->tiled ? "tiles" : "strips", layout->samples.shape.width,
                            layout->samples.shape.height);
        layout->largest_block = bytes > layout->largest_block ? bytes : layout->largest_block;
    }
    return PXF_OK;
}

pxf_status pxf_tiff_examine(pxf_reader *reader, const pxf_tag_file *file, uint64_t directory, pxf_tiff *handle,
                            pxf_tiff_layout *layout, pxf_error *error) {
    pxf_tiff_samples *samples = &layout->samples;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    layout->compression = short_field(handle, TIFFTAG_COMPRESSION);
    layout->reversed_bits = short_field(handle, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    if (!pxf_libtiff.TIFFGetField(handle->tiff, TIFFTAG_PHOTOMETRIC, &photometric) && is_fax(layout->compression))
        photometric = PHOTOMETRIC_MINISWHITE;
    if (!pxf_libtiff.TIFFIsCODECConfigured((uint16_t)layout->compression))
        return pxf_fail(error, PXF_ERROR_FILE, "this libtiff cannot decode the TIFF's compression, number %u",
                        layout->compression);
    const int32_t count = (int32_t)short_field(handle, TIFFTAG_SAMPLESPERPIXEL);
    *samples =
        (pxf_tiff_samples){.shape = pxf_shape_of(long_field(handle, TIFFTAG_IMAGEWIDTH),
                                                 long_field(handle, TIFFTAG_IMAGELENGTH), 3, PXF_U8),
                           .count = count,
                           .planes = short_field(handle, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? count : 1,
                           .bits = short_field(handle, TIFFTAG_BITSPERSAMPLE),
                           .format = short_field(handle, TIFFTAG_SAMPLEFORMAT),
                           .photometric = photometric,
                           .raw = reader->options.raw};
    layout->rendered = needs_rendering(layout);
    pxf_tiff_prepare(layout, handle);
    if (!layout->rendered) {
        PXF_TRY(choose_type(samples, error));
        PXF_TRY(choose_channels(handle, samples, error));
    }
    if (photometric == PHOTOMETRIC_RGB && count == 4 &&
        !names_extra_samples(file, directory, &reader->found.metadata)) {
        samples->shape.has_alpha = true;
        samples->shape.alpha = 3;
    }
    PXF_TRY(pxf_reader_admit(reader, &samples->shape, 0, error));
    PXF_TRY(read_blocks(handle, layout, error));
    return check_blocks(handle, layout, error);
}

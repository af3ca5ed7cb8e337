#include "io/tiff/strips.h"

#include <string.h>

#include "core/image.h"
#include "core/memory.h"
#include "io/deflate/deflate.h"

enum {
    /* A page of up to so many pixels is one strip of Group 4, which is what goes into a PDF as it is. */
    FAX_STRIP_PIXELS = 10 << 20,
    JPEG_UNIT_ROWS = 16,
    MAX_JPEG_SIDE = 65500
};

static pxf_status check_suits(const pxf_writer *writer, pxf_compression compression, pxf_error *error) {
    static const pxf_format fax = {
        .title = "TIFF with Group 4", .holds = PXF_HOLDS_GRAY | PXF_HOLDS_U8, .max_side = PXF_MAX_SIDE};
    static const pxf_format jpeg = {
        .title = "TIFF with JPEG", .holds = PXF_HOLDS_GRAY | PXF_HOLDS_RGB | PXF_HOLDS_U8, .max_side = MAX_JPEG_SIDE};
    if (compression != PXF_COMPRESSION_GROUP4 && compression != PXF_COMPRESSION_JPEG)
        return PXF_OK;
    return pxf_format_check_shape(compression == PXF_COMPRESSION_JPEG ? &jpeg : &fax, &writer->shape, error);
}

static int photometric_of(const pxf_shape *shape) {
    const int colours = shape->channels - shape->has_alpha;
    if (shape->has_alpha && shape->alpha < 3)
        return PHOTOMETRIC_MINISBLACK;
    /* Viewers show four bytes a pixel only as RGB and one more. */
    return colours == 3 || (colours == 4 && shape->type == PXF_U8) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
}

pxf_status pxf_tiff_choose_coding(pxf_writer *writer, pxf_strip_coding *coding, pxf_error *error) {
    static const int numbers[PXF_COMPRESSION_COUNT] = {
        [PXF_COMPRESSION_NONE] = COMPRESSION_NONE,       [PXF_COMPRESSION_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
        [PXF_COMPRESSION_LZW] = COMPRESSION_LZW,         [PXF_COMPRESSION_PACKBITS] = COMPRESSION_PACKBITS,
        [PXF_COMPRESSION_ZSTD] = COMPRESSION_ZSTD,       [PXF_COMPRESSION_JPEG] = COMPRESSION_JPEG,
        [PXF_COMPRESSION_GROUP4] = COMPRESSION_CCITTFAX4};
    const pxf_shape *shape = &writer->shape;
    pxf_compression chosen = writer->options.compression;
    if (!chosen)
        chosen =
            writer->bilevel && shape->width <= PXF_MAX_FAX_WIDTH ? PXF_COMPRESSION_GROUP4 : PXF_COMPRESSION_DEFLATE;
    PXF_TRY(check_suits(writer, chosen, error));
    *coding =
        (pxf_strip_coding){8 * (int)pxf_type_size(shape->type), numbers[chosen], photometric_of(shape), PREDICTOR_NONE};
    if (!pxf_libtiff.TIFFIsCODECConfigured((uint16_t)coding->compression))
        return pxf_fail(error, PXF_ERROR_FILE, "this libtiff was built without that compression");
    if (chosen == PXF_COMPRESSION_JPEG) {
        coding->photometric = shape->channels == 3 ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_MINISBLACK;
        writer->band_rows = pxf_round_up(writer->band_rows, JPEG_UNIT_ROWS);
    } else if (writer->bilevel || chosen == PXF_COMPRESSION_GROUP4) {
        coding->bits = 1;
        coding->photometric = PHOTOMETRIC_MINISWHITE;
        const bool one_strip = shape->width * shape->height <= FAX_STRIP_PIXELS;
        writer->band_rows = one_strip ? shape->height : pxf_min(4 * writer->band_rows, shape->height);
    } else if (writer->options.predictor && chosen != PXF_COMPRESSION_NONE && chosen != PXF_COMPRESSION_PACKBITS) {
        coding->predictor = shape->type == PXF_F32 ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
    }
    return PXF_OK;
}

static void subtract_bytes(const uint8_t *restrict row, size_t count, size_t channels, uint8_t *restrict out) {
    memcpy(out, row, channels);
    for (size_t i = channels; i < count; i++)
        out[i] = (uint8_t)(row[i] - row[i - channels]);
}

static void subtract_shorts(const uint16_t *restrict row, size_t count, size_t channels, uint16_t *restrict out) {
    memcpy(out, row, channels * sizeof *out);
    for (size_t i = channels; i < count; i++)
        out[i] = (uint16_t)(row[i] - row[i - channels]);
}

/* The floats' highest bytes first, and their lowest last. */
static void sort_bytes(const uint8_t *restrict row, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < sizeof(float); byte++)
            out[byte * count + i] = row[sizeof(float) * i + (PXF_HOST_IS_BIG_ENDIAN ? byte : sizeof(float) - 1 - byte)];
}

/* Appends the band as it is to be compressed. */
static pxf_status predict(const pxf_writer *writer, const pxf_strip_coding *coding, const pxf_band *band,
                          pxf_bytes *strip, pxf_error *error) {
    if (coding->bits == 1)
        return pxf_band_pack_bits(writer, band, true, 0, strip, error);
    const size_t bytes = writer->row_bytes, channels = (size_t)writer->shape.channels;
    const size_t spare = coding->predictor == PREDICTOR_FLOATINGPOINT ? bytes : 0;
    uint8_t *out = pxf_bytes_extend(strip, (size_t)band->height * bytes + spare);
    if (!out)
        return pxf_fail_memory(error, "the encoder");
    strip->size -= spare;
    for (int64_t y = 0; y < band->height; y++, out += bytes) {
        const void *row = pxf_band_row(band, y);
        if (coding->predictor == PREDICTOR_NONE) {
            memcpy(out, row, bytes);
        } else if (writer->shape.type == PXF_U8) {
            subtract_bytes(row, bytes, channels, out);
        } else if (writer->shape.type == PXF_U16) {
            subtract_shorts(row, bytes / 2, channels, (void *)out);
        } else {
            sort_bytes(row, bytes / sizeof(float), out + bytes);
            subtract_bytes(out + bytes, bytes, channels, out);
        }
    }
    return PXF_OK;
}

/* libtiff writes a file of this one strip, of which only the strip is kept. */
static pxf_status compress(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_band *band, pxf_tiff *handle,
                           pxf_error *error) {
    PXF_TRY(pxf_tiff_open_encoder(handle, error));
    const int fields[][2] = {
        {TIFFTAG_IMAGEWIDTH, (int)writer->shape.width},    {TIFFTAG_IMAGELENGTH, (int)band->height},
        {TIFFTAG_ROWSPERSTRIP, (int)band->height},         {TIFFTAG_BITSPERSAMPLE, coding->bits},
        {TIFFTAG_SAMPLESPERPIXEL, writer->shape.channels}, {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_PHOTOMETRIC, coding->photometric},        {TIFFTAG_COMPRESSION, coding->compression}};
    for (size_t i = 0; i < PXF_COUNT(fields); i++)
        pxf_libtiff.TIFFSetField(handle->tiff, (uint32_t)fields[i][0], fields[i][1]);
    if (coding->compression == COMPRESSION_JPEG) {
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGQUALITY, pxf_quality_of(&writer->options));
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGTABLESMODE, 0);
    } else if (coding->compression == COMPRESSION_ZSTD) {
        /* libtiff's 9 takes tens of megabytes a thread, and gains little on pictures. */
        pxf_libtiff.TIFFSetField(handle->tiff, TIFFTAG_ZSTD_LEVEL, 1);
    }
    handle->output = &band->coded;
    const tmsize_t size = (tmsize_t)band->scratch->size;
    return pxf_tiff_check(handle, pxf_libtiff.TIFFWriteEncodedStrip(handle->tiff, 0, band->scratch->data, size) == size,
                          error);
}

pxf_status pxf_tiff_encode_strip(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_band *band,
                                 pxf_error *error) {
    if (coding->compression == COMPRESSION_NONE)
        return predict(writer, coding, band, &band->coded, error);
    PXF_TRY(predict(writer, coding, band, band->scratch, error));
    if (coding->compression == COMPRESSION_ADOBE_DEFLATE) {
        pxf_deflate_zlib(band->scratch->data, band->scratch->size, writer->options.level, &band->coded);
        return PXF_OK;
    }
    pxf_tiff handle = {0};
    const pxf_status status = compress(writer, coding, band, &handle, error);
    pxf_tiff_close(&handle);
    return status;
}

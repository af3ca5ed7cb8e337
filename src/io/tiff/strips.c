#include "io/tiff/strips.h"

#include "core/image.h"
#include "io/deflate/deflate.h"
#include "io/tiff/predictor.h"

/* Appends the band as it is to be compressed. */
static pxf_status predict(const pxf_writer *writer, const pxf_strip_coding *coding, const pxf_band *band,
                          pxf_bytes *strip, pxf_error *error) {
    if (coding->bits == 1)
        return pxf_band_pack_bits(writer, band, coding->photometric == PHOTOMETRIC_MINISWHITE, 0, strip, error);
    const pxf_tiff_predictor predictor = {coding->predictor, pxf_type_size(writer->shape.type),
                                          (size_t)writer->shape.channels};
    const size_t bytes = (size_t)(band->width * pxf_pixel_bytes(&writer->shape));
    const size_t spare = coding->predictor == PREDICTOR_FLOATINGPOINT ? bytes : 0;
    uint8_t *out = pxf_bytes_extend(strip, (size_t)band->height * bytes + spare);
    if (!out)
        return pxf_fail_memory(error, "the encoder");
    strip->size -= spare;
    for (int64_t y = 0; y < band->height; y++, out += bytes)
        pxf_tiff_predict(&predictor, pxf_band_row(band, y), bytes, out);
    return PXF_OK;
}

/* libtiff writes a file of this one strip, of which only the strip is kept. */
static pxf_status compress(const pxf_writer *writer, const pxf_strip_coding *coding, pxf_band *band, pxf_tiff *handle,
                           pxf_error *error) {
    PXF_TRY(pxf_tiff_open_encoder(handle, error));
    const int fields[][2] = {{TIFFTAG_IMAGEWIDTH, (int)band->width},
                             {TIFFTAG_IMAGELENGTH, (int)band->height},
                             {TIFFTAG_ROWSPERSTRIP, (int)band->height},
                             {TIFFTAG_BITSPERSAMPLE, coding->bits},
                             {TIFFTAG_SAMPLESPERPIXEL, writer->shape.channels},
                             {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                             {TIFFTAG_PHOTOMETRIC, coding->photometric},
                             {TIFFTAG_COMPRESSION, coding->compression}};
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

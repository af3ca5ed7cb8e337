/* Writing raw PBM, PGM, PPM and PFM. */
#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include "io/pnm/header.h"
#include "io/writer.h"

static pxf_status write_header(pxf_writer *writer, const char *magic, const char *last_line, pxf_error *error) {
    char header[96];
    const int length = snprintf(header, sizeof header, "%s\n%" PRId64 " %" PRId64 "\n%s", magic, writer->shape.width,
                                writer->shape.height, last_line);
    return pxf_sink_write(&writer->sink, header, (size_t)length, error);
}

static pxf_status start_samples(pxf_writer *writer, pxf_error *error) {
    const pxf_shape *shape = &writer->shape;
    return write_header(writer, shape->channels == 1 ? "P5" : "P6", shape->type == PXF_U8 ? "255\n" : "65535\n", error);
}

static pxf_status encode_samples(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    (void)error;
    const size_t size = pxf_type_size(writer->shape.type);
    for (int64_t y = 0; y < band->height; y++)
        pxf_bytes_append(&band->coded, pxf_band_row(band, y), writer->row_bytes);
    pxf_reorder(band->coded.data, band->coded.size / size, size, true);
    return PXF_OK;
}

const pxf_encoder pxf_pnm_encoder = {.start_page = start_samples, .encode = encode_samples};

static pxf_status start_bits(pxf_writer *writer, pxf_error *error) {
    return write_header(writer, "P4", "", error);
}

static pxf_status encode_bits(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    return pxf_band_pack_bits(writer, band, true, 0, &band->coded, error);
}

const pxf_encoder pxf_pbm_encoder = {.start_page = start_bits, .encode = encode_bits};

/* The scale is the samples' unit, so it stays while they keep their levels. */
static pxf_status start_floats(pxf_writer *writer, pxf_error *error) {
    const bool same_unit = writer->origin && writer->changes.keeps & PXF_KEEPS_LEVELS;
    const char *scale = same_unit ? pxf_pfm_scale_of(writer->origin) : NULL;
    char line[40];
    snprintf(line, sizeof line, "%s%s\n", PXF_HOST_IS_BIG_ENDIAN ? "" : "-", scale ? scale : "1.0");
    return write_header(writer, writer->shape.channels == 1 ? "Pf" : "PF", line, error);
}

static pxf_status encode_floats(const pxf_writer *writer, pxf_band *band, pxf_error *error) {
    (void)error;
    for (int64_t y = band->height; y--;)
        pxf_bytes_append(&band->coded, pxf_band_row(band, y), writer->row_bytes);
    return PXF_OK;
}

const pxf_encoder pxf_pfm_encoder = {
    .seeks = true, .start_page = start_floats, .encode = encode_floats, .put = pxf_band_put_bottom_up};

/* Writing raw PBM, PGM and PPM. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "io/writer.h"

typedef struct pnm_encoder {
    uint8_t *row; /* as it goes into the file */
    size_t row_bytes;
} pnm_encoder;

static pxf_status start(pxf_writer *writer, const char *magic, const char *maxval, int64_t row_bytes,
                        pxf_error *error) {
    pnm_encoder *pnm = writer->state;
    pnm->row_bytes = (size_t)row_bytes;
    pnm->row = malloc(pnm->row_bytes);
    if (!pnm->row)
        return pxf_fail_memory(error, "a row");
    char header[64];
    const int length = snprintf(header, sizeof header, "%s\n%" PRId64 " %" PRId64 "\n%s", magic, writer->shape.width,
                                writer->shape.height, maxval);
    return pxf_sink_write(&writer->sink, header, (size_t)length, error);
}

static pxf_status open_samples(pxf_writer *writer, pxf_error *error) {
    const pxf_shape *shape = &writer->shape;
    return start(writer, shape->channels == 1 ? "P5" : "P6", shape->type == PXF_U8 ? "255\n" : "65535\n",
                 shape->width * pxf_pixel_bytes(shape), error);
}

static pxf_status write_samples(pxf_writer *writer, const void *row, pxf_error *error) {
    const pnm_encoder pnm = *(pnm_encoder *)writer->state;
    if (writer->shape.type == PXF_U8)
        return pxf_sink_write(&writer->sink, row, pnm.row_bytes, error);
    const uint16_t *samples = row;
    for (size_t i = 0; i < pnm.row_bytes / 2; i++) {
        const uint16_t sample = samples[i];
        pnm.row[2 * i] = (uint8_t)(sample >> 8);
        pnm.row[2 * i + 1] = (uint8_t)sample;
    }
    return pxf_sink_write(&writer->sink, pnm.row, pnm.row_bytes, error);
}

static pxf_status open_bits(pxf_writer *writer, pxf_error *error) {
    return start(writer, "P4", "", (writer->shape.width + 7) / 8, error);
}

static pxf_status write_bits(pxf_writer *writer, const void *row, pxf_error *error) {
    const pnm_encoder pnm = *(pnm_encoder *)writer->state;
    const uint8_t *samples = row;
    memset(pnm.row, 0, pnm.row_bytes);
    for (size_t x = 0; x < (size_t)writer->shape.width; x++) {
        /* Adding 1 takes 255 and 0 to 0 and 1. Two comparisons would branch unpredictably. */
        const uint8_t black = (uint8_t)(samples[x] + 1);
        if (black > 1)
            return pxf_fail(error, PXF_ERROR_FILE,
                            "PBM holds only 0 and 255, but the pixel (%zu, %" PRId64
                            ") is %d; end the pipeline with 'threshold 127'",
                            x, writer->next_row, samples[x]);
        pnm.row[x / 8] |= (uint8_t)(black << (7 - x % 8));
    }
    return pxf_sink_write(&writer->sink, pnm.row, pnm.row_bytes, error);
}

static void close_pnm(void *state) {
    free(((pnm_encoder *)state)->row);
}

const pxf_encoder pxf_pnm_encoder = {sizeof(pnm_encoder), open_samples, write_samples, NULL, close_pnm};
const pxf_encoder pxf_pbm_encoder = {sizeof(pnm_encoder), open_bits, write_bits, NULL, close_pnm};

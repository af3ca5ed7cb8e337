/* Reading PBM, PGM and PPM, raw and plain. */
#include <stdlib.h>

#include "core/error.h"
#include "core/image.h"
#include "io/reader.h"

typedef struct pnm_decoder {
    bool plain, bitmap;
    uint32_t maxval;
    uint16_t *scaled; /* for each value up to maxval, its share of the type's max */
} pnm_decoder;

static bool is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* A comment reads as the line break that ends it. */
static int next_character(pxf_source *source) {
    int c = pxf_source_byte(source);
    if (c == '#')
        while (c >= 0 && c != '\n' && c != '\r')
            c = pxf_source_byte(source);
    return c;
}

static int next_visible(pxf_source *source) {
    int c = next_character(source);
    while (is_space(c))
        c = next_character(source);
    return c;
}

/* Also takes the one white-space character after the number, which is all that parts a header from raw samples. */
static pxf_status read_number(pxf_source *source, const char *what, uint32_t least, uint32_t most, uint32_t *number,
                              pxf_error *error) {
    int c = next_visible(source);
    if (c < 0)
        return pxf_source_fail(source, error);
    uint64_t value = 0;
    for (; c >= '0' && c <= '9' && value <= most; c = next_character(source))
        value = value * 10 + (uint64_t)(c - '0');
    if (source->failure)
        return pxf_source_fail(source, error);
    if (value < least || value > most || (c >= 0 && !is_space(c)))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: %s is not a whole number from %u to %u", what, least,
                        most);
    *number = (uint32_t)value;
    return PXF_OK;
}

static double least_bytes(const pnm_decoder *pnm, const pxf_shape *shape) {
    const double samples = (double)shape->width * (double)shape->height * shape->channels;
    if (pnm->plain)
        return pnm->bitmap ? samples : 2 * samples - 1;
    const int64_t bitmap_row_bytes = (shape->width + 7) / 8;
    return pnm->bitmap ? (double)bitmap_row_bytes * (double)shape->height
                       : samples * (double)pxf_type_size(shape->type);
}

static pxf_status open_pnm(pxf_reader *reader, pxf_error *error) {
    pnm_decoder *pnm = reader->state;
    pxf_source *source = &reader->source;
    pxf_source_byte(source);
    const int kind = pxf_source_byte(source) - '0';
    *pnm = (pnm_decoder){.plain = kind <= 3, .bitmap = kind % 3 == 1, .maxval = 1};
    uint32_t width = 0, height = 0;
    PXF_TRY(read_number(source, "the width", 1, PXF_MAX_SIDE, &width, error));
    PXF_TRY(read_number(source, "the height", 1, PXF_MAX_SIDE, &height, error));
    if (!pnm->bitmap)
        PXF_TRY(read_number(source, "the maxval", 1, UINT16_MAX, &pnm->maxval, error));
    const pxf_shape shape = pxf_shape_of(width, height, kind % 3 ? 1 : 3, pnm->maxval > UINT8_MAX ? PXF_U16 : PXF_U8);
    PXF_TRY(pxf_reader_admit(reader, &shape, least_bytes(pnm, &shape), error));

    pnm->scaled = malloc((pnm->maxval + 1) * sizeof *pnm->scaled);
    if (!pnm->scaled)
        return pxf_fail_memory(error, "the decoder");
    const uint32_t max = (uint32_t)pxf_type_max(shape.type);
    for (uint32_t value = 0; value <= pnm->maxval; value++)
        pnm->scaled[value] = (uint16_t)((value * max + pnm->maxval / 2) / pnm->maxval);
    return PXF_OK;
}

/* In a bitmap 1 is black. */
static pxf_status read_plain_bits(pxf_source *source, uint8_t *row, int64_t width, pxf_error *error) {
    for (int64_t x = 0; x < width; x++) {
        const int c = next_visible(source);
        if (c < 0)
            return pxf_source_fail(source, error);
        if (c != '0' && c != '1')
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: a pixel of the bitmap is neither 0 nor 1");
        row[x] = c == '1' ? 0 : UINT8_MAX;
    }
    return PXF_OK;
}

static pxf_status read_raw_bits(pxf_source *source, uint8_t *row, int64_t width, pxf_error *error) {
    if (!pxf_source_read(source, row, (size_t)(width + 7) / 8))
        return pxf_source_fail(source, error);
    /* From the right, so that no byte is overwritten before its bits are used. */
    for (int64_t x = width - 1; x >= 0; x--)
        row[x] = row[x / 8] & (0x80 >> x % 8) ? 0 : UINT8_MAX;
    return PXF_OK;
}

static void store_scaled(const pnm_decoder *pnm, void *row, size_t index, uint32_t value) {
    if (pnm->maxval > UINT8_MAX)
        ((uint16_t *)row)[index] = pnm->scaled[value];
    else
        ((uint8_t *)row)[index] = (uint8_t)pnm->scaled[value];
}

static pxf_status read_plain_samples(const pnm_decoder *pnm, pxf_source *source, void *row, size_t count,
                                     pxf_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        PXF_TRY(read_number(source, "a sample", 0, pnm->maxval, &value, error));
        store_scaled(pnm, row, i, value);
    }
    return PXF_OK;
}

static pxf_status read_raw_samples(const pnm_decoder *pnm, pxf_source *source, void *row, size_t count,
                                   pxf_error *error) {
    const bool wide = pnm->maxval > UINT8_MAX;
    if (!pxf_source_read(source, row, wide ? 2 * count : count))
        return pxf_source_fail(source, error);
    if (pnm->maxval == UINT8_MAX)
        return PXF_OK;
    const uint8_t *bytes = row;
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = wide ? (uint32_t)bytes[2 * i] << 8 | bytes[2 * i + 1] : bytes[i];
        if (value > pnm->maxval)
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: the sample %u is above the maxval %u", value,
                            pnm->maxval);
        store_scaled(pnm, row, i, value);
    }
    return PXF_OK;
}

static pxf_status read_pnm_row(pxf_reader *reader, void *row, pxf_error *error) {
    const pnm_decoder *pnm = reader->state;
    const int64_t width = reader->stored.width;
    if (pnm->bitmap)
        return (pnm->plain ? read_plain_bits : read_raw_bits)(&reader->source, row, width, error);
    const size_t count = (size_t)(width * reader->stored.channels);
    return (pnm->plain ? read_plain_samples : read_raw_samples)(pnm, &reader->source, row, count, error);
}

static void close_pnm(void *state) {
    free(((pnm_decoder *)state)->scaled);
}

const pxf_decoder pxf_pnm_decoder = {sizeof(pnm_decoder), open_pnm, read_pnm_row, NULL, close_pnm};

/* Reading PBM, PGM and PPM, raw and plain, and PFM. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "io/reader.h"
#include "io/samples.h"

typedef struct pnm_decoder {
    bool plain, bitmap;
    uint32_t maxval;
    uint16_t *scaled; /* for each value up to maxval, what it reads as */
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

/* `kind` is the character after the P. */
static pxf_status read_start(pxf_source *source, int *kind, uint32_t *width, uint32_t *height, pxf_error *error) {
    pxf_source_byte(source);
    *kind = pxf_source_byte(source);
    PXF_TRY(read_number(source, "the width", 1, PXF_MAX_SIDE, width, error));
    return read_number(source, "the height", 1, PXF_MAX_SIDE, height, error);
}

static pxf_status open_pnm(pxf_reader *reader, pxf_error *error) {
    pnm_decoder *pnm = reader->state;
    pxf_source *source = &reader->source;
    int kind = 0;
    uint32_t width = 0, height = 0;
    PXF_TRY(read_start(source, &kind, &width, &height, error));
    kind -= '0';
    *pnm = (pnm_decoder){.plain = kind <= 3, .bitmap = kind % 3 == 1, .maxval = 1};
    reader->found.meaning.bilevel = pnm->bitmap && !reader->options.raw;
    if (!pnm->bitmap)
        PXF_TRY(read_number(source, "the maxval", 1, UINT16_MAX, &pnm->maxval, error));
    const pxf_shape shape = pxf_shape_of(width, height, kind % 3 ? 1 : 3, pnm->maxval > UINT8_MAX ? PXF_U16 : PXF_U8);
    PXF_TRY(pxf_reader_admit(reader, &shape, least_bytes(pnm, &shape), error));

    pnm->scaled = malloc((pnm->maxval + 1) * sizeof *pnm->scaled);
    if (!pnm->scaled)
        return pxf_fail_memory(error, "the decoder");
    const uint32_t max = reader->options.raw ? pnm->maxval : (uint32_t)pxf_type_max(shape.type);
    for (uint32_t value = 0; value <= pnm->maxval; value++)
        pnm->scaled[value] = (uint16_t)pxf_rescale(value, pnm->maxval, max);
    return PXF_OK;
}

/* In a bitmap 1 is black. */
static pxf_status read_plain_bits(pxf_source *source, uint8_t *row, int64_t width, uint8_t white, pxf_error *error) {
    for (int64_t x = 0; x < width; x++) {
        const int c = next_visible(source);
        if (c < 0)
            return pxf_source_fail(source, error);
        if (c != '0' && c != '1')
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: a pixel of the bitmap is neither 0 nor 1");
        row[x] = c == '1' ? 0 : white;
    }
    return PXF_OK;
}

static pxf_status read_raw_bits(pxf_source *source, uint8_t *row, int64_t width, uint8_t white, pxf_error *error) {
    if (!pxf_source_read(source, row, (size_t)(width + 7) / 8))
        return pxf_source_fail(source, error);
    pxf_unpack_bits(row, (size_t)width, white, 0, row);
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
    if (pnm->maxval == UINT16_MAX)
        pxf_reorder(row, count, 2, true);
    if (pnm->maxval == UINT8_MAX || pnm->maxval == UINT16_MAX)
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

static pxf_status read_pnm_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    (void)y;
    const pnm_decoder *pnm = reader->state;
    const int64_t width = reader->found.stored.width;
    if (pnm->bitmap)
        return (pnm->plain ? read_plain_bits : read_raw_bits)(&reader->source, row, width, (uint8_t)pnm->scaled[1],
                                                              error);
    const size_t count = (size_t)(width * reader->found.stored.channels);
    return (pnm->plain ? read_plain_samples : read_raw_samples)(pnm, &reader->source, row, count, error);
}

static void close_pnm(void *state) {
    free(((pnm_decoder *)state)->scaled);
}

const pxf_decoder pxf_pnm_decoder = {
    .state_bytes = sizeof(pnm_decoder), .open = open_pnm, .read_row = read_pnm_row, .close = close_pnm};

typedef struct pfm_decoder {
    bool big_endian;
    int64_t samples_at;
} pfm_decoder;

/* Its sign gives the byte order. Its size is a unit, which leaves the samples as they are. */
static pxf_status read_scale(pxf_source *source, bool *big_endian, pxf_error *error) {
    int c = next_visible(source);
    *big_endian = c != '-';
    bool has_size = false;
    for (; c > 0 && strchr("0123456789+-.eE", c); c = pxf_source_byte(source))
        has_size |= c >= '1' && c <= '9';
    if (c < 0)
        return pxf_source_fail(source, error);
    if (!has_size || !is_space(c))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PFM: the scale is not a number other than 0");
    return PXF_OK;
}

static pxf_status open_pfm(pxf_reader *reader, pxf_error *error) {
    pfm_decoder *pfm = reader->state;
    int kind = 0;
    uint32_t width = 0, height = 0;
    PXF_TRY(read_start(&reader->source, &kind, &width, &height, error));
    PXF_TRY(read_scale(&reader->source, &pfm->big_endian, error));
    const pxf_shape shape = pxf_shape_of(width, height, kind == 'F' ? 3 : 1, PXF_F32);
    const double bytes = (double)width * height * (double)pxf_pixel_bytes(&shape);
    pfm->samples_at = pxf_source_place(&reader->source);
    /* A header whose lines end in CR LF leaves one byte over, which would shift every sample. */
    if ((double)(reader->source.size - pfm->samples_at) == bytes + 1 && pxf_source_byte(&reader->source) == '\n')
        pfm->samples_at++;
    return pxf_reader_admit(reader, &shape, bytes, error);
}

/* The bottom row comes first. */
static pxf_status read_pfm_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    const pfm_decoder *pfm = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    const int64_t bytes = shape->width * pxf_pixel_bytes(shape);
    if (!pxf_source_read_at(&reader->source, pfm->samples_at + (shape->height - 1 - y) * bytes, row, (size_t)bytes))
        return pxf_source_fail(&reader->source, error);
    pxf_reorder(row, (size_t)bytes / sizeof(float), sizeof(float), pfm->big_endian);
    return PXF_OK;
}

const pxf_decoder pxf_pfm_decoder = {
    .state_bytes = sizeof(pfm_decoder), .seeks = true, .open = open_pfm, .read_row = read_pfm_row};

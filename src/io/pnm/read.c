/* Reading PBM, PGM and PPM, raw and plain, and PFM. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "io/pnm/header.h"
#include "io/samples.h"

typedef struct pnm_decoder {
    pxf_pnm_header header;
    uint16_t *scaled; /* for each value up to maxval, what it reads as */
} pnm_decoder;

static pxf_status open_pnm(pxf_reader *reader, pxf_error *error) {
    pnm_decoder *pnm = reader->state;
    PXF_TRY(pxf_pnm_open_page(reader, &pnm->header, error));
    pxf_page *page = &reader->found;
    const uint32_t maxval = pnm->header.maxval, type_max = (uint32_t)pxf_type_max(page->stored.type);
    const uint32_t max = reader->options.raw ? maxval : type_max;
    page->stored_bits = 32 - __builtin_clz(maxval);
    page->meaning.bilevel = pnm->header.bitmap && !reader->options.raw;
    page->meaning.white = max < type_max ? max : 0;
    pnm->scaled = malloc((maxval + 1) * sizeof *pnm->scaled);
    if (!pnm->scaled)
        return pxf_fail_memory(error, "the decoder");
    for (uint32_t value = 0; value <= maxval; value++)
        pnm->scaled[value] = (uint16_t)pxf_rescale(value, maxval, max);
    return PXF_OK;
}

/* In a bitmap 1 is black. */
static pxf_status read_plain_bits(pxf_source *source, uint8_t *row, int64_t width, uint8_t white, pxf_error *error) {
    for (int64_t x = 0; x < width; x++) {
        const int c = pxf_pnm_next_visible(source);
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

static pxf_status read_plain_samples(const pnm_decoder *pnm, pxf_source *source, void *row, size_t count,
                                     pxf_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint32_t value = 0;
        PXF_TRY(pxf_pnm_read_number(source, "a sample", 0, pnm->header.maxval, &value, error));
        pxf_set_sample(pnm->header.shape.type, row, (int64_t)i, pnm->scaled[value]);
    }
    return PXF_OK;
}

static pxf_status read_raw_samples(const pnm_decoder *pnm, pxf_source *source, void *row, size_t count,
                                   pxf_error *error) {
    const bool wide = pnm->header.maxval > UINT8_MAX;
    if (!pxf_source_read(source, row, wide ? 2 * count : count))
        return pxf_source_fail(source, error);
    if (wide)
        pxf_reorder(row, count, 2, true);
    if (pnm->header.maxval == UINT8_MAX || pnm->header.maxval == UINT16_MAX)
        return PXF_OK;
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = pxf_get_sample(pnm->header.shape.type, row, (int64_t)i);
        if (value > pnm->header.maxval)
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: the sample %u is above the maxval %u", value,
                            pnm->header.maxval);
        pxf_set_sample(pnm->header.shape.type, row, (int64_t)i, pnm->scaled[value]);
    }
    return PXF_OK;
}

static pxf_status read_pnm_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    (void)y;
    const pnm_decoder *pnm = reader->state;
    pxf_source *source = &reader->source;
    const pxf_shape *shape = &reader->found.stored;
    const size_t count = (size_t)(shape->width * shape->channels);
    const pxf_status status =
        pnm->header.bitmap
            ? (pnm->header.plain ? read_plain_bits : read_raw_bits)(source, row, shape->width, (uint8_t)pnm->scaled[1],
                                                                    error)
            : (pnm->header.plain ? read_plain_samples : read_raw_samples)(pnm, source, row, count, error);
    /* A tolerant reader would hand on bytes that are no samples yet. */
    if (status != PXF_OK)
        memset(row, 0, count * pxf_type_size(shape->type));
    return status;
}

static void close_pnm(void *state) {
    free(((pnm_decoder *)state)->scaled);
}

const pxf_decoder pxf_pnm_decoder = {.state_bytes = sizeof(pnm_decoder),
                                     .file_bytes = sizeof(pxf_bytes),
                                     .open = open_pnm,
                                     .read_row = read_pnm_row,
                                     .finish = pxf_pnm_finish_page,
                                     .close = close_pnm,
                                     .close_file = pxf_pnm_close_file};

static pxf_status open_pfm(pxf_reader *reader, pxf_error *error) {
    return pxf_pnm_open_page(reader, reader->state, error);
}

const char *pxf_pfm_scale_of(const pxf_reader *reader) {
    const pxf_pnm_header *header = reader->state;
    return header && reader->format->decoder == &pxf_pfm_decoder ? header->scale : NULL;
}

/* The bottom row comes first, so a truncated file lacks its top. */
static pxf_status read_pfm_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    const pxf_pnm_header *header = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    const int64_t bytes = shape->width * pxf_pixel_bytes(shape);
    if (!pxf_source_read_at(&reader->source, header->samples_at + (shape->height - 1 - y) * bytes, row,
                            (size_t)bytes)) {
        pxf_error damage;
        pxf_source_fail(&reader->source, &damage);
        PXF_TRY(pxf_reader_tolerate(reader, &damage, error));
    }
    pxf_reorder(row, (size_t)bytes / sizeof(float), sizeof(float), header->big_endian);
    return PXF_OK;
}

const pxf_decoder pxf_pfm_decoder = {.state_bytes = sizeof(pxf_pnm_header),
                                     .file_bytes = sizeof(pxf_bytes),
                                     .seeks = true,
                                     .open = open_pfm,
                                     .read_row = read_pfm_row,
                                     .close_file = pxf_pnm_close_file};

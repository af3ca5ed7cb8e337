/* Reading PFM. */
#include "core/error.h"
#include "core/image.h"
#include "io/pnm/header.h"

typedef struct pfm_decoder {
    pxf_pnm_header header;
    int64_t samples_at;
} pfm_decoder;

static pxf_status open_pfm(pxf_reader *reader, pxf_error *error) {
    pfm_decoder *pfm = reader->state;
    PXF_TRY(pxf_pnm_open_page(reader, &pfm->header, error));
    pfm->samples_at = pxf_source_place(&reader->source);
    return PXF_OK;
}

const char *pxf_pfm_scale_of(const pxf_reader *reader) {
    const pfm_decoder *pfm = reader->state;
    return pfm && reader->format->decoder == &pxf_pfm_decoder ? pfm->header.scale : NULL;
}

/* The bottom row comes first, so a truncated file lacks its top. */
static pxf_status read_pfm_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    const pfm_decoder *pfm = reader->state;
    const pxf_shape *shape = &reader->found.stored;
    const int64_t bytes = shape->width * pxf_pixel_bytes(shape);
    if (!pxf_source_read_at(&reader->source, pfm->samples_at + (shape->height - 1 - y) * bytes, row, (size_t)bytes)) {
        pxf_error damage;
        pxf_source_fail(&reader->source, &damage);
        PXF_TRY(pxf_reader_tolerate(reader, &damage, error));
    }
    pxf_reorder(row, (size_t)bytes / sizeof(float), sizeof(float), pfm->header.big_endian);
    return PXF_OK;
}

const pxf_decoder pxf_pfm_decoder = {.state_bytes = sizeof(pfm_decoder),
                                     .file_bytes = sizeof(pxf_pnm_file),
                                     .seeks = true,
                                     .open = open_pfm,
                                     .read_row = read_pfm_row,
                                     .close_file = pxf_pnm_close_file};

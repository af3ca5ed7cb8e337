/* From the planes that libheif decodes to rows of pixels. */
#ifndef PXF_IO_HEIF_PLANES_H
#define PXF_IO_HEIF_PLANES_H

#include "io/heif/library.h"
#include "io/reader.h"

enum {
    PXF_HEIF_MAX_BITS = 16
};

typedef struct pxf_heif_plane {
    const uint8_t *samples;
    int stride;
    uint32_t max;      /* of those samples */
    uint16_t *results; /* for each of their values; NULL where they are the result */
} pxf_heif_plane;

/* Start from {0}. */
typedef struct pxf_heif_planes {
    struct heif_image *image;
    pxf_heif_plane planes[4];
    pxf_shape shape;
    uint32_t white; /* of the result's colours */
    bool premultiplied;
} pxf_heif_planes;

/* Decodes the reader's page, which has been admitted. */
pxf_status pxf_heif_planes_decode(pxf_reader *reader, const struct heif_image_handle *handle, pxf_heif_planes *planes,
                                  pxf_error *error);
void pxf_heif_planes_row(const pxf_heif_planes *planes, int64_t y, void *row);
void pxf_heif_planes_free(pxf_heif_planes *planes);

#endif

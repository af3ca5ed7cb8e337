/* Undoing an EXIF orientation, from 1 to 8. */
#ifndef PXF_IO_UPRIGHT_H
#define PXF_IO_UPRIGHT_H

#include <pixfuse/parts.h>

#include "io/metadata/metadata.h"

enum {
    PXF_UPRIGHT = 1
};

/* Whether the stored rows are the picture's columns. */
static inline bool pxf_orientation_transposes(int32_t orientation) {
    return orientation >= 5;
}

/* Whether the stored columns, or rows, come in the opposite order. */
static inline bool pxf_orientation_mirrors_columns(int32_t orientation) {
    return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

static inline bool pxf_orientation_mirrors_rows(int32_t orientation) {
    return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

/* From the upright picture to the stored one. */
pxf_affine pxf_orientation_map(int32_t orientation, const pxf_shape *stored);

/* The same from a picture that was made from the upright one, to which `map` leads. */
pxf_affine pxf_map_to_stored(const pxf_affine *map, int32_t orientation, const pxf_shape *stored);

/* Where a region of the upright picture lies in the stored one, and the other way round. */
pxf_region pxf_region_as_stored(pxf_region upright, int32_t orientation, const pxf_shape *stored);
pxf_region pxf_region_upright(pxf_region region, int32_t orientation, const pxf_shape *stored);

/* Fills the host image `rows` from the upright picture, starting at its pixel (left, top). The rows of `stored` are
 * packed. */
void pxf_copy_upright(const pxf_image *stored, int32_t orientation, int64_t left, int64_t top, const pxf_image *rows);

#endif

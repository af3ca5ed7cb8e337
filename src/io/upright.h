/* Undoing an EXIF orientation, from 1 to 8. */
#ifndef PXF_IO_UPRIGHT_H
#define PXF_IO_UPRIGHT_H

#include "io/metadata/metadata.h"

enum {
    PXF_UPRIGHT = 1
};

/* Whether the stored rows are the picture's columns. */
static inline bool pxf_orientation_transposes(int32_t orientation) {
    return orientation >= 5;
}

/* From the upright picture to the stored one. */
pxf_affine pxf_orientation_map(int32_t orientation, const pxf_shape *stored);

/* The same from a picture that was made from the upright one, to which `map` leads. */
pxf_affine pxf_map_to_stored(const pxf_affine *map, int32_t orientation, const pxf_shape *stored);

/* Fills the host image `rows` from the upright picture, starting at its row `first_row`. `stored` is packed. */
void pxf_copy_upright(const pxf_image *stored, int32_t orientation, int64_t first_row, const pxf_image *rows);

#endif

/* The CLAHE primitive: each sample goes through the equalising tables of the four nearest tiles, and those results are
 * blended by its place between their centres. Channels are treated alone. The formulas are in clahe_math.h. */
#ifndef PXF_PRIMITIVES_CLAHE_CLAHE_H
#define PXF_PRIMITIVES_CLAHE_CLAHE_H

#include "primitives/clahe/clahe_math.h"
#include "primitives/window.h"

typedef struct pxf_clahe_spec {
    pxf_window window; /* of one pixel of u8 or u16, with the border that fills tiles beyond the image */
    int32_t across, down;
    double clip; /* a bin's limit, in multiples of the mean count; 0 for none */
} pxf_clahe_spec;

typedef struct pxf_clahe {
    pxf_window window;
    pxf_tile_grid grid;
} pxf_clahe;

/* How many an image has: for each tile, row by row, one for each channel. */
static inline int64_t pxf_clahe_tables(const pxf_clahe *clahe) {
    return (int64_t)clahe->grid.x.tiles * clahe->grid.y.tiles * clahe->window.shape.channels;
}

#endif

/* The bilateral primitive: the mean over a disk, weighted by nearness both in space and in value.
 *
 * A neighbour at (dx, dy) differs from the centre by d in each colour. In f32, left to right and then top to bottom:
 *
 *     w = space[|dx|] * pxf_range_weight(the sum of |d| over the colours) * its alpha, if there is one
 *     a row's weight += w                          a row's shift = fma(w, d, shift), unless that range weight is 0
 *     weight = fma(space[|dy|], the row's, weight)     and likewise the shift
 *
 * The result is pxf_shifted of the centre. Alpha is the last channel, and is copied. */
#ifndef PXF_PRIMITIVES_BILATERAL_BILATERAL_H
#define PXF_PRIMITIVES_BILATERAL_BILATERAL_H

#include "primitives/window.h"

enum {
    /* Up to here the roundings of the sums leave u16 under a level from exact. */
    PXF_MAX_BILATERAL_RADIUS = 50
};

typedef struct pxf_bilateral {
    pxf_window window; /* the square around the disk */
    float range_scale; /* see pxf_range_weight */
    float space[PXF_MAX_BILATERAL_RADIUS + 1];
} pxf_bilateral, pxf_bilateral_spec;

#endif

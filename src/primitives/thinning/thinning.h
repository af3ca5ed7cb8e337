/* The thinning primitive, which is Canny's detector but for its hysteresis. It marks the samples whose Sobel gradient
 * is steeper than that of their two neighbours along it. The formulas are in thinning_math.h.
 *
 * The window is 5 by 5 with the nearest border, except that a neighbour outside the image has no gradient. */
#ifndef PXF_PRIMITIVES_THINNING_THINNING_H
#define PXF_PRIMITIVES_THINNING_THINNING_H

#include "primitives/window.h"

enum {
    PXF_THINNING_REACH = 2
};

/* The result is u8: 255 where the squared magnitude is above `high`, 1 where it is only above `low`, and else 0. */
typedef struct pxf_thinning {
    pxf_window window;
    float low, high;
} pxf_thinning, pxf_thinning_spec;

#endif

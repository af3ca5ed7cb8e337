/* The extreme primitive, behind erosion and dilation. */
#ifndef PXF_PRIMITIVES_EXTREME_EXTREME_H
#define PXF_PRIMITIVES_EXTREME_EXTREME_H

#include "primitives/window.h"

/* The least or greatest sample under a shape, with the median's type and rules. */
typedef struct pxf_extreme {
    pxf_window window;
    bool greatest;
    /* The shape covers reaches[d] pixels to each side in the rows d above and below the centre, for d up to anchor_y.
     * reaches[0] is anchor_x, and none is negative or greater than the one before it. */
    int16_t reaches[PXF_MAX_WINDOW / 2 + 1];
} pxf_extreme, pxf_extreme_spec;

static inline bool pxf_extreme_is_rectangle(const pxf_extreme *extreme) {
    return extreme->reaches[extreme->window.anchor_y] == extreme->window.anchor_x;
}

#endif

/* Where an axial pass, which may have been cut, finds what a slice of its result is made from. */
#ifndef PXF_PRIMITIVES_AXIAL_SLICES_H
#define PXF_PRIMITIVES_AXIAL_SLICES_H

#include "primitives/primitive.h"

/* Positions among the source's slices. Those of a window may lie beyond the ends, where the border rule applies. */
static inline pxf_extent pxf_axial_positions(const pxf_pass *pass, int64_t z) {
    const pxf_axial *axial = &pass->axial;
    const int64_t whole = pass->first_written + z;
    if (axial->span == PXF_AXIAL_PROJECTION)
        return (pxf_extent){0, pass->source_depth};
    const bool scales = axial->span == PXF_AXIAL_SCALING;
    const int64_t first = (scales ? axial->reaches[whole].first : whole - axial->anchor) - pass->first_read;
    return (pxf_extent){first, first + (scales ? axial->reaches[whole].count : axial->taps)};
}

static inline const void *pxf_axial_weights(const pxf_pass *pass, int64_t z) {
    const pxf_axial *axial = &pass->axial;
    return (const char *)axial->weights +
           (pass->first_written + z) * axial->pitch * (int64_t)pxf_arithmetic_size(axial->arithmetic);
}

#endif

/* Where the positions along one axis of a remap's result come from. It compiles as C and as part of a kernel. */
#ifndef PXF_PRIMITIVES_REMAP_REMAP_MATH_H
#define PXF_PRIMITIVES_REMAP_REMAP_MATH_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>

#include "primitives/point/sample_math.h"
#endif

/* Position p takes floor((start + step * p) / divisor) of the `length` inputs from `origin` on, which the border rule
 * extends. If the divisor is not 1, every position falls inside them. */
typedef struct pxf_remap_axis {
    pxf_index origin, length, start, step, divisor;
} pxf_remap_axis;

/* -1 for the fill. */
PXF_INLINE pxf_index pxf_remap_source(const pxf_remap_axis *axis, pxf_index position, pxf_border border) {
    const pxf_index scaled = axis->start + axis->step * position;
    const pxf_index inside =
        axis->divisor == 1 ? pxf_border_index(scaled, axis->length, border) : scaled / axis->divisor;
    return inside < 0 ? -1 : axis->origin + inside;
}

#endif

/* The median primitive: the middle sample of a window. */
#ifndef PXF_PRIMITIVES_MEDIAN_MEDIAN_H
#define PXF_PRIMITIVES_MEDIAN_MEDIAN_H

#include "primitives/window.h"

/* A window and no more. The result has the input's type. On f32 any NaN gives a NaN, and -0 is below +0. */
typedef pxf_window pxf_median, pxf_median_spec;

#endif

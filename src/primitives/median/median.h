/* The median primitive: the middle sample of a window. */
#ifndef PXF_PRIMITIVES_MEDIAN_MEDIAN_H
#define PXF_PRIMITIVES_MEDIAN_MEDIAN_H

#include "primitives/window.h"

/* The result has the input's type. On f32 any NaN gives a NaN, and -0 is below +0. */
typedef struct pxf_median {
    pxf_window window;
    /* Missing samples are left out, and of an even count the lower median is taken. A missing centre stays missing. On
     * f32 they are the NaNs, and on integers those that equal `nodata`. */
    bool skips_missing;
    uint32_t nodata;
} pxf_median, pxf_median_spec;

#endif

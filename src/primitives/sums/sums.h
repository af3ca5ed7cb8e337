/* The sums primitive: a window's exact sum, and the mean or comparison that is made from it. primitives/window_math.h
 * has the formulas. */
#ifndef PXF_PRIMITIVES_SUMS_SUMS_H
#define PXF_PRIMITIVES_SUMS_SUMS_H

#include "primitives/window.h"

/* What becomes of S, the exact sum of a window's n integer samples. v is the sample at its centre. */
typedef enum pxf_statistic {
    PXF_ROUNDED_MEAN, /* the input's type: (S + n / 2) / n, rounded down */
    PXF_FLOAT_MEAN,   /* f32: pxf_multiply((float)S, inverse) */
    PXF_ABOVE_MEAN,   /* u8: n * v - S > limit ? 255 : 0 */
    /* u8: pxf_above_spread, which also takes the sum of the squares. This one alone accepts f32 too, whose sums are
     * in double and never running: each row from the left and from +0, then those sums from the top and from +0. */
    PXF_ABOVE_SPREAD
} pxf_statistic;

typedef struct pxf_sums {
    pxf_window window;
    pxf_statistic statistic;
    float inverse;     /* (float)(1.0 / n) */
    int64_t limit;     /* ABOVE_MEAN: no larger in size than n times the type's max */
    float base, slope; /* ABOVE_SPREAD */
} pxf_sums, pxf_sums_spec;

static inline pxf_type pxf_sums_type(const pxf_sums *sums) {
    if (sums->statistic == PXF_ROUNDED_MEAN)
        return sums->window.shape.type;
    return sums->statistic == PXF_FLOAT_MEAN ? PXF_F32 : PXF_U8;
}

#endif

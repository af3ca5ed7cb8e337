/* The primitives that compute each pixel from a window around it, apart from the linear ones in plan/schedule.h, whose
 * arithmetic the planner chooses. All treat each channel alone and alike. ops/window_math.h has their formulas. */
#ifndef PXF_OPS_WINDOW_FILTERS_H
#define PXF_OPS_WINDOW_FILTERS_H

#include <pixfuse/index.h>

#include "core/image.h"

enum {
    /* Of a side, for sums, medians and extremes. With this, the squared deviations of u8 sum within 32 bits. */
    PXF_MAX_WINDOW = 511
};

/* Pixel (x, y) of the result is made from `width` by `height` pixels of the input, from (x - anchor_x, y - anchor_y)
 * on, extended by the border rule. Only linear filters have even sides, or an anchor other than the centre. */
typedef struct pxf_window {
    pxf_shape shape; /* of the input */
    int32_t width, height, anchor_x, anchor_y;
    pxf_border border;
    float fill[PXF_MAX_CHANNELS]; /* values that the type holds exactly */
} pxf_window;

/* A median is a window and no more. It has its input's type. On f32 any NaN gives a NaN, and -0 is below +0. */

/* The least or greatest sample under a shape, with the median's type and rules. */
typedef struct pxf_extreme {
    pxf_window window;
    bool greatest;
    /* The shape covers reaches[d] pixels to each side in the rows d above and below the centre, for d up to anchor_y.
     * reaches[0] is anchor_x, and none is negative or greater than the one before it. */
    int16_t reaches[PXF_MAX_WINDOW / 2 + 1];
} pxf_extreme;

static inline bool pxf_extreme_is_rectangle(const pxf_extreme *extreme) {
    return extreme->reaches[extreme->window.anchor_y] == extreme->window.anchor_x;
}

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
} pxf_sums;

static inline pxf_type pxf_sums_type(const pxf_sums *sums) {
    if (sums->statistic == PXF_ROUNDED_MEAN)
        return sums->window.shape.type;
    return sums->statistic == PXF_FLOAT_MEAN ? PXF_F32 : PXF_U8;
}

#endif

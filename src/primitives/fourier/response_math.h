/* The one definition of a frequency filter's gain. Like sample_math.h, which must come first, it compiles as C and as
 * part of a kernel.
 *
 * A filter is one or two terms, each a function of two numbers that the host has tabulated: one for the column of the
 * spectrum and one for its row. That keeps the tables small, and leaves whatever needs double precision to the host. */
#ifndef PXF_PRIMITIVES_FOURIER_RESPONSE_MATH_H
#define PXF_PRIMITIVES_FOURIER_RESPONSE_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/sample_math.h"
#endif

typedef enum pxf_response_shape {
    PXF_RESPONSE_PRODUCT,     /* across * down: a Gaussian */
    PXF_RESPONSE_BUTTERWORTH, /* 1 / (1 + (across + down)^order) */
    PXF_RESPONSE_IDEAL,       /* down <= across ? 1 : 0 */
    PXF_RESPONSE_MASK         /* no terms: every gain is in a table */
} pxf_response_shape;

PXF_INLINE float pxf_response_term(int shape, float across, float down, float order) {
    if (shape == PXF_RESPONSE_PRODUCT)
        return across * down;
    if (shape == PXF_RESPONSE_IDEAL)
        return down <= across ? 1.0f : 0.0f;
    return 1.0f / (1.0f + pxf_power(across + down, order));
}

/* mix[0] + mix[1] * first + mix[2] * second + mix[3] * first * second. With one term, `second` is 0. */
PXF_INLINE float pxf_response_gain(const float *mix, float first, float second) {
    return pxf_fma(pxf_fma(mix[3], first, mix[2]), second, pxf_fma(mix[1], first, mix[0]));
}

#endif

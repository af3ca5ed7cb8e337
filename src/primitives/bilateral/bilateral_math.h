/* The bilateral filter's formulas, for C and for the kernels. */
#ifndef PXF_PRIMITIVES_BILATERAL_BILATERAL_MATH_H
#define PXF_PRIMITIVES_BILATERAL_BILATERAL_MATH_H

#ifndef PXF_KERNEL
#include <stdbool.h>

#include "primitives/point/sample_math.h"
#endif

/* Adding this to a small float rounds it to a whole number, which is then in the sum's low bits. */
#define PXF_WHOLE_MAKER 12582912.0f
/* A weight of 2^-64 or less is 0, which keeps the sums clear of subnormals. */
#define PXF_LEAST_TWOS (PXF_WHOLE_MAKER - 64.0f)

/* The coefficients of 2^r for r from -1/2 to 1/2, within 0.18%. That moves a mean of bytes by under a quarter level. */
#define PXF_ROUGH_EXP2 0.238428936f, 0.703448006f, 1.00044314f

/* 2^-((distance * scale)^2), and 0 for a distance that is not finite. */
PXF_INLINE float pxf_range_weight(float distance, float scale, bool of_bytes) {
    const float rough[] = {PXF_ROUGH_EXP2}, u = pxf_multiply(distance, scale);
    const float twos = pxf_fma(-u, u, PXF_WHOLE_MAKER), rest = pxf_fma(-u, u, PXF_WHOLE_MAKER - twos);
    const float near_one =
        of_bytes ? pxf_fma(pxf_fma(rough[0], rest, rough[1]), rest, rough[2]) : pxf_exp2_near_zero(rest);
    return twos > PXF_LEAST_TWOS ? pxf_from_bits(pxf_bits(near_one) + (pxf_bits(twos) << 23)) : 0.0f;
}

/* A centre that is transparent or not finite stays as it is. */
PXF_INLINE float pxf_shifted(float centre, float alpha, float shift, float weight) {
    return alpha > 0.0f && weight > 0.0f ? centre + shift / weight : centre;
}

#endif

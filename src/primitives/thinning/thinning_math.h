/* The formulas of thinning, for C and for the kernels. All are in f32, in which they are exact on u8. */
#ifndef PXF_PRIMITIVES_THINNING_THINNING_MATH_H
#define PXF_PRIMITIVES_THINNING_THINNING_MATH_H

#ifdef PXF_KERNEL
#define PXF_MAGNITUDE fabs
#else
#include "primitives/point/sample_math.h"
#define PXF_MAGNITUDE __builtin_fabsf
#endif

/* The tangent of 22.5 degrees, to the 15 bits that OpenCV takes. That of 67.5 is 2 more. */
#define PXF_TANGENT (13573.0f / 32768)

/* Sobel's weights across the direction of a difference. The columns are taken first: x is the difference of two
 * smoothed columns, and y smooths the differences of three. */
PXF_INLINE float pxf_smooth(float before, float middle, float after) {
    return pxf_fma(middle, 2, before + after);
}

PXF_INLINE float pxf_squared_magnitude(float x, float y) {
    return pxf_fma(x, x, y * y);
}

/* `above`, `level` and `below` each have the squared magnitudes of a sample's column at [0], and of the columns beside
 * it `step` to either side. Of two equal neighbours in a row or a column, the first is marked. */
PXF_INLINE unsigned pxf_thin(float x, float y, const float *above, const float *level, const float *below, int step,
                             float low, float high) {
    const float across = PXF_MAGNITUDE(x), down = PXF_MAGNITUDE(y);
    const float limit = across * PXF_TANGENT, own = level[0];
    const bool is_flat = down<limit, is_steep = pxf_fma(across, -2, down)> limit, falls = (x < 0) == (y < 0);
    const float first = is_flat ? level[-step] : (is_steep ? above[0] : (falls ? above[-step] : above[step]));
    const float second = is_flat ? level[step] : (is_steep ? below[0] : (falls ? below[step] : below[-step]));
    const bool is_peak = (own > low) & (own > first) & ((own > second) | ((is_flat | is_steep) & (own == second)));
    return is_peak ? (own > high ? 255 : 1) : 0;
}

#endif

/* The one definition of the window primitives' formulas. Like sample_math.h and pixfuse/index.h, which must come first,
 * it compiles as C and as part of a kernel. Vector code on the CPU is tested against it. */
#ifndef PXF_PRIMITIVES_WINDOW_MATH_H
#define PXF_PRIMITIVES_WINDOW_MATH_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>

#include "primitives/point/sample_math.h"

#define pxf_root sqrtf
#endif

/* Keys are unsigned numbers in the order of their floats, with -0 below +0. Every NaN has the key `nan_key`: 0 or
 * 0xFFFFFFFF, both of which no other float has and which lead back to a NaN. */
PXF_INLINE unsigned pxf_key_of(unsigned bits, unsigned nan_key) {
    const unsigned key = bits ^ ((unsigned)((int)bits >> 31) | PXF_SIGN_BIT);
    return (bits & ~PXF_SIGN_BIT) > 0x7F800000U ? nan_key : key;
}

PXF_INLINE unsigned pxf_bits_of_key(unsigned key) {
    return pxf_bits(pxf_canonical(pxf_from_bits(key ^ ((unsigned)((int)~key >> 31) | PXF_SIGN_BIT))));
}

/* pxf_root of 0 or of a finite number from 2^-100 on. Below that it is next to 0. These are the steps of NVIDIA's own
 * correctly rounded root, whose branch for other numbers keeps a thread's roots from overlapping. */
PXF_INLINE float pxf_plain_root(float value) {
#ifdef PXF_PTX
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmax(value, 0x1p-100f)));
    const float root = pxf_multiply(value, inverse);
    return pxf_fma(pxf_fma(-root, root, value), pxf_multiply(inverse, 0.5f), root);
#else
    return pxf_root(value);
#endif
}

/* sqrt(a^2 + b^2) for numbers whose squares are well within float's range, as those from integers are. */
PXF_INLINE float pxf_plain_length(float a, float b) {
    return pxf_plain_root(pxf_fma(a, a, pxf_multiply(b, b)));
}

/* The same for any: a power of two brings them into that range first. */
PXF_INLINE float pxf_length(float a, float b) {
    const unsigned of_a = pxf_bits(a) & ~PXF_SIGN_BIT, of_b = pxf_bits(b) & ~PXF_SIGN_BIT;
    const unsigned exponent = (of_a > of_b ? of_a : of_b) >> 23;
    const float in = exponent > 127 + 50 ? 0x1p-90f : (exponent < 127 - 50 ? 0x1p90f : 1.0f);
    const float out = exponent > 127 + 50 ? 0x1p90f : (exponent < 127 - 50 ? 0x1p-90f : 1.0f);
    const float x = pxf_multiply(a, in), y = pxf_multiply(b, in);
    return pxf_multiply(pxf_root(pxf_fma(x, x, pxf_multiply(y, y))), out);
}

/* 255 if value > mean * (base + slope * deviation), else 0. */
PXF_INLINE unsigned pxf_above_level(float value, float mean, float variance, float base, float slope) {
    const float deviation = pxf_plain_root(variance < 0.0f ? 0.0f : variance);
    return value > pxf_multiply(mean, pxf_fma(deviation, slope, base)) ? 255 : 0;
}

/* The same from the sums of `count` integers and of their squares. Taken about a whole number next to the mean, the
 * sums are exact and the variance is no small difference of large numbers. `wide` is for u16. Without it the sums are
 * needed only modulo 2^32. */
PXF_INLINE unsigned pxf_above_spread(unsigned value, pxf_index sum, pxf_index squares, int wide, unsigned count,
                                     float inverse, float base, float slope) {
    const unsigned pivot = (unsigned)(int)pxf_fma(wide ? (float)sum : (float)(int)sum, inverse, 0.5f);
    const int excess = (int)((unsigned)sum - count * pivot);
    const float spread = wide ? (float)(squares - pivot * (sum + excess))
                              : (float)((unsigned)squares - pivot * ((unsigned)sum + (unsigned)excess));
    const float shift = pxf_multiply((float)excess, inverse);
    return pxf_above_level((float)(int)value, (float)(int)pivot + shift,
                           pxf_fma(-shift, shift, pxf_multiply(spread, inverse)), base, slope);
}

#if !defined(PXF_KERNEL) || defined(__CUDACC__) || defined(cl_khr_fp64)
/* And from sums of f32 samples. */
PXF_INLINE unsigned pxf_above_spread_of_floats(float value, double sum, double squares, unsigned count, float base,
                                               float slope) {
    const double mean = sum / count, variance = fma(-mean, mean, squares / count);
    return value > mean * fma(sqrt(variance < 0 ? 0.0 : variance), (double)slope, (double)base) ? 255 : 0;
}
#endif

#endif

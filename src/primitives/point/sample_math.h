/* The one definition of the point program's arithmetic. It compiles as C, and as part of every CUDA and OpenCL kernel,
 * whose dialect header supplies the primitives below. Vector code on the CPU is tested against it. */
#ifndef PXF_PRIMITIVES_POINT_SAMPLE_MATH_H
#define PXF_PRIMITIVES_POINT_SAMPLE_MATH_H

#ifndef PXF_KERNEL
#include <math.h>
#include <string.h>

#define PXF_INLINE static inline __attribute__((always_inline))

PXF_INLINE unsigned pxf_bits(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PXF_INLINE float pxf_from_bits(unsigned bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PXF_INLINE float pxf_fma(float a, float b, float c) {
    return fmaf(a, b, c);
}

/* A product that no compiler may merge with a following sum. In C the build's -ffp-contract=off sees to that. */
PXF_INLINE float pxf_multiply(float a, float b) {
    return a * b;
}
#endif

#define PXF_NAN_BITS 0x7FC00000U
#define PXF_SIGN_BIT 0x80000000U

/* Processors differ in which NaN they produce. */
PXF_INLINE float pxf_canonical(float value) {
    return pxf_from_bits(value == value ? pxf_bits(value) : PXF_NAN_BITS);
}

/* As numbers, except that a NaN equals any other. */
PXF_INLINE int pxf_differ(float a, float b) {
    return a != b && (a == a || b == b);
}

/* NaN gives `low`. */
PXF_INLINE float pxf_limit(float value, float low, float high) {
    const float raised = value > low ? value : low;
    return raised < high ? raised : high;
}

/* To nearest, halves up, within 0 and `max`; NaN gives 0. Adding 0.5 would carry the float just below a half up to 1,
 * while adding that float still carries every true half. */
PXF_INLINE int pxf_round(float value, float max) {
#ifdef PXF_PTX
    /* These conversions saturate, and make 0 of NaN. */
    unsigned rounded;
    if (max == 255.0f)
        asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(rounded) : "f"(value + 0.49999997f));
    else
        asm("cvt.rzi.u16.f32 %0, %1;" : "=r"(rounded) : "f"(value + 0.49999997f));
    if (max == 255.0f || max == 65535.0f)
        return (int)rounded;
#endif
    return (int)(pxf_limit(value, 0.0f, max) + 0.49999997f);
}

/* 0.299 R + 0.587 G + 0.114 B, rounded exactly, for samples of up to 16 bits. */
PXF_INLINE unsigned pxf_gray(unsigned red, unsigned green, unsigned blue) {
    return (299 * red + 587 * green + 114 * blue + 500) / 1000;
}

/* NaN if either is, and -0 is below +0. */
PXF_INLINE float pxf_minimum(float a, float b) {
    const float tied = pxf_from_bits(a == b ? pxf_bits(a) | pxf_bits(b) : PXF_NAN_BITS);
    return a < b ? a : (b < a ? b : tied);
}

PXF_INLINE float pxf_maximum(float a, float b) {
    const float tied = pxf_from_bits(a == b ? pxf_bits(a) & pxf_bits(b) : PXF_NAN_BITS);
    return a > b ? a : (b > a ? b : tied);
}

/* Near opaque white, rounding colour and rounding alpha can each move their product by half a level. Colour is kept to
 * where its own rounding leaves colour * the rounded alpha within 0.9 level of `product`. That seldom moves it, so
 * the two divisions are left out where it is well within those limits. */
PXF_INLINE int pxf_colour_of(float product, float alpha, float max) {
    const float stored = (float)pxf_round(alpha, max), slack = pxf_fma(stored, -0.5f, pxf_multiply(max, 9.0f) / 10.0f);
    float colour = product / alpha;
    if (pxf_from_bits(pxf_bits(pxf_fma(colour, stored, -product)) & ~PXF_SIGN_BIT) > pxf_multiply(slack, 0.96875f))
        colour = pxf_minimum(pxf_maximum(colour, (product - slack) / stored), (product + slack) / stored);
    return stored != 0.0f ? pxf_round(colour, max) : 0;
}

/* log2(1 + f) for 1 + f from sqrt(1/2) to sqrt(2): a Chebyshev fit, within 2e-8 of its value. */
PXF_INLINE float pxf_log2_near_one(float f) {
    float sum = -0.107497893f;
    sum = pxf_fma(sum, f, 0.184760332f);
    sum = pxf_fma(sum, f, -0.191388384f);
    sum = pxf_fma(sum, f, 0.204857647f);
    sum = pxf_fma(sum, f, -0.239608124f);
    sum = pxf_fma(sum, f, 0.288552552f);
    sum = pxf_fma(sum, f, -0.360696554f);
    sum = pxf_fma(sum, f, 0.480898529f);
    sum = pxf_fma(sum, f, -0.721347332f);
    sum = pxf_fma(sum, f, 1.44269502f);
    return pxf_multiply(sum, f);
}

/* 2^r for r from -1/2 to 1/2: a Chebyshev fit, within 1e-8. */
PXF_INLINE float pxf_exp2_near_zero(float r) {
    float sum = 0.000154533613f;
    sum = pxf_fma(sum, r, 0.00133910938f);
    sum = pxf_fma(sum, r, 0.00961808208f);
    sum = pxf_fma(sum, r, 0.0555035658f);
    sum = pxf_fma(sum, r, 0.240226507f);
    sum = pxf_fma(sum, r, 0.693147182f);
    return pxf_fma(sum, r, 1.0f);
}

/* |value|^exponent with the sign of `value`, for an exponent above 0 and up to 100. No two libraries' pow agree to the
 * last bit, hence this one. It has no branches, so that compilers can vectorise it. */
PXF_INLINE float pxf_power(float value, float exponent) {
    const unsigned magnitude = pxf_bits(value) & ~PXF_SIGN_BIT;
    const int subnormal = magnitude < 0x00800000U;
    const unsigned normal = pxf_bits(pxf_multiply(pxf_from_bits(magnitude), subnormal ? 16777216.0f : 1.0f));

    /* |value| = 2^whole * mantissa, with the mantissa from sqrt(1/2) to sqrt(2). */
    const unsigned biased = (normal + (0x3F800000U - 0x3F3504F3U)) >> 23;
    const float mantissa = pxf_from_bits(normal + 0x3F800000U - (biased << 23));
    const float whole = (float)((int)biased - (subnormal ? 127 + 24 : 127));
    const float fraction = pxf_log2_near_one(mantissa - 1.0f);

    /* exponent * whole is kept in two parts: rounding it to one float would cost up to seven bits of the result. */
    const float high = pxf_multiply(exponent, whole);
    const float low = pxf_fma(exponent, whole, -high);
    const int twos = (int)(pxf_limit(pxf_fma(exponent, fraction, high), -160.0f, 130.0f) + 160.5f) - 160;
    const float rest = pxf_limit(pxf_fma(exponent, fraction, high - (float)twos) + low, -1.0f, 1.0f);

    /* 2^twos may not be a float, but its two halves are. */
    const int first = twos / 2;
    const float partial = pxf_multiply(pxf_exp2_near_zero(rest), pxf_from_bits((unsigned)(first + 127) << 23));
    const float result = pxf_multiply(partial, pxf_from_bits((unsigned)(twos - first + 127) << 23));

    /* Zeros, infinities and NaNs are their own powers. */
    const unsigned signed_result = pxf_bits(result) | (pxf_bits(value) & PXF_SIGN_BIT);
    return pxf_from_bits(magnitude - 1 < 0x7F7FFFFFU ? signed_result : pxf_bits(value));
}

#endif

/* The one definition of the conversions between f32 and the bits of an f16. It compiles as C, and as part of those
 * kernels that use it. The instructions that processors have for them are tested against it. */
#ifndef PXF_PRIMITIVES_POINT_HALF_MATH_H
#define PXF_PRIMITIVES_POINT_HALF_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/sample_math.h"
#endif

#define PXF_HALF_NAN_BITS 0x7E00U

/* To nearest even, with subnormals. From 65520 on it gives an infinity, and every NaN gives the same one. */
PXF_INLINE unsigned pxf_to_half(float value) {
#ifdef PXF_PTX
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const unsigned magnitude = pxf_bits(value) & ~PXF_SIGN_BIT, rebias = (127U - 15U) << 23;
    const unsigned normal = (magnitude - rebias + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
    /* Floats from 0.5 on are as far apart as subnormal halves, so the sum does the rounding. */
    const unsigned subnormal = pxf_bits(pxf_from_bits(magnitude) + 0.5f) - pxf_bits(0.5f);
    const unsigned rounded = magnitude < rebias + (1U << 23) ? subnormal : normal;
    const unsigned bits = (rounded < 0x7C00U ? rounded : 0x7C00U) | (pxf_bits(value) >> 16 & 0x8000U);
#endif
    return value == value ? bits : PXF_HALF_NAN_BITS;
}

/* Exact. */
PXF_INLINE float pxf_from_half(unsigned bits) {
#ifdef PXF_PTX
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
    return value;
#else
    const unsigned magnitude = bits & 0x7FFFU, rebias = (magnitude < 0x7C00U ? 127U - 15U : 255U - 31U) << 23;
    const unsigned subnormal = pxf_bits(pxf_multiply((float)magnitude, 0x1p-24f));
    return pxf_from_bits((magnitude < 0x400U ? subnormal : (magnitude << 13) + rebias) | (bits & 0x8000U) << 16);
#endif
}

#endif

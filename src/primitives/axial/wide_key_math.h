/* The keys of f64, as primitives/window_math.h has those of f32. This compiles as C and as part of a kernel. */
#ifndef PXF_PRIMITIVES_AXIAL_WIDE_KEY_MATH_H
#define PXF_PRIMITIVES_AXIAL_WIDE_KEY_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/sample_math.h"
#endif

#if defined(PXF_KERNEL) && !defined(__CUDACC__)
typedef unsigned long pxf_wide_key;
#else
typedef unsigned long long pxf_wide_key;
#endif

#define PXF_WIDE_SIGN_BIT ((pxf_wide_key)1 << 63)
#define PXF_WIDE_INFINITY ((pxf_wide_key)0x7FF << 52)

/* A NaN has the highest key if the `greatest` is wanted, and else the lowest. */
PXF_INLINE pxf_wide_key pxf_wide_key_of(pxf_wide_key bits, int greatest) {
    if ((bits & ~PXF_WIDE_SIGN_BIT) > PXF_WIDE_INFINITY)
        return greatest ? ~(pxf_wide_key)0 : 0;
    return bits & PXF_WIDE_SIGN_BIT ? ~bits : bits | PXF_WIDE_SIGN_BIT;
}

PXF_INLINE pxf_wide_key pxf_bits_of_wide_key(pxf_wide_key key) {
    const pxf_wide_key bits = key & PXF_WIDE_SIGN_BIT ? key ^ PXF_WIDE_SIGN_BIT : ~key;
    return (bits & ~PXF_WIDE_SIGN_BIT) > PXF_WIDE_INFINITY ? (pxf_wide_key)0xFFF << 51 : bits;
}

#endif

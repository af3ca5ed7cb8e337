/* The Fourier kernels on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"

/* Both are for values that are not negative. */
PXF_INLINE f32v power_of(f32v values, float exponent) {
    i32v twos;
    const f32v rest = scaled_logarithm(false, (u32v)values, splat(exponent), &twos);
    return power_from_logarithm(false, values, twos, rest);
}

PXF_INLINE f32v log2_of(f32v values) {
    i32v twos;
    const f32v rest = scaled_logarithm(false, (u32v)values, splat(1), &twos);
    return to_f32(twos) + rest;
}

#include "primitives/fourier/cpu/lanes.h"

const pxf_fourier_kernels OF_SET(fourier_kernels) = PXF_FOURIER_KERNELS;

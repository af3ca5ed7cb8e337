/* The Fourier kernels in plain C: a vector of one lane. */
#include "backends/cpu/kernels/samples.h"

typedef float f32v;

enum {
    LANES = 1
};

#define UNROLL

PXF_INLINE f32v splat(float value) {
    return value;
}

/* Rounds twice: fmaf would be a call, and on some processors a slow one. */
PXF_INLINE f32v fma_f32(f32v a, f32v b, f32v c) {
    return a * b + c;
}

PXF_INLINE f32v select_f32(bool condition, f32v if_set, f32v if_clear) {
    return condition ? if_set : if_clear;
}

PXF_INLINE f32v greater_of(f32v a, f32v b) {
    return a > b ? a : b;
}

PXF_INLINE f32v square_root(f32v value) {
    return sqrtf(value);
}

PXF_INLINE f32v power_of(f32v value, float exponent) {
    return powf(value, exponent);
}

PXF_INLINE f32v log2_of(f32v value) {
    return log2f(value);
}

PXF_INLINE void transpose(const f32v square[LANES]) {
    (void)square;
}

PXF_INLINE f32v load_reals(pxf_type type, const void *samples, int64_t i) {
    return pxf_get_real(type, samples, i);
}

PXF_INLINE void store_floats(float *to, f32v values) {
    *to = values;
}

#include "primitives/fourier/cpu/lanes.h"

const pxf_fourier_kernels pxf_plain_fourier_kernels = PXF_FOURIER_KERNELS;

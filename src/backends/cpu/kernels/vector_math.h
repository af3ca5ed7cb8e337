/* primitives/point/sample_math.h and samples.h on vectors, bit for bit. Like every vector_*.h, it follows simd/set.h.
 */
#ifndef PXF_BACKENDS_CPU_KERNELS_VECTOR_MATH_H
#define PXF_BACKENDS_CPU_KERNELS_VECTOR_MATH_H

#include "backends/cpu/kernels/samples.h"
#include "core/error.h"

PXF_INLINE f32v to_f32(i32v values) {
    return __builtin_convertvector(values, f32v);
}

PXF_INLINE i32v truncate_f32(f32v values) {
    return __builtin_convertvector(values, i32v);
}

PXF_INLINE f32v canonical(f32v values) {
    return select_f32(values == values, values, (f32v)splat_i32(PXF_NAN_BITS)); /* NOLINT(misc-redundant-expression) */
}

PXF_INLINE f32v limit(f32v values, float low, float high) {
    return lesser_of(greater_of(values, splat(low)), splat(high));
}

/* pxf_round, once a saturating store has raised what is negative to 0. NaNs pass the minimum and become negative or
 * 0, as the instruction set has it. */
PXF_INLINE i32v round_unsaturated(pxf_type type, f32v values) {
    return truncate_f32(lesser_of(splat(pxf_integer_max(type)), values) + 0.49999997f);
}

PXF_INLINE i32v load_integers(pxf_type type, const void *samples, int64_t i) {
    const char *from = (const char *)samples + i * pxf_sample_bytes(type);
    return type == PXF_U8 ? load_u8_as_i32(from) : load_u16_as_i32(from);
}

PXF_INLINE void store_integers(pxf_type type, void *samples, int64_t i, i32v values) {
    char *to = (char *)samples + i * pxf_sample_bytes(type);
    if (type == PXF_U8)
        store_i32_as_u8(to, values);
    else
        store_i32_as_u16(to, values);
}

PXF_INLINE f32v load_reals(pxf_type type, const void *samples, int64_t i) {
    return type == PXF_F32 ? (f32v)load((const float *)samples + i) : to_f32(load_integers(type, samples, i));
}

PXF_INLINE void store_reals(pxf_type type, void *samples, int64_t i, f32v values) {
    if (type == PXF_F32)
        store((float *)samples + i, (u8v)canonical(values));
    else
        store_integers(type, samples, i, round_unsaturated(type, values));
}

/* Between equals, only the signs of zeros can differ. */
PXF_INLINE f32v minimum_of(f32v a, f32v b) {
    return (f32v)((i32v)lesser_of(a, b) | (i32v)lesser_of(b, a));
}

PXF_INLINE f32v maximum_of(f32v a, f32v b) {
    return -minimum_of(-a, -b);
}

PXF_INLINE f32v polynomial(const float coefficients[], size_t count, f32v x) {
    f32v sum = splat(coefficients[0]);
    UNROLL
    for (size_t k = 1; k < count; k++)
        sum = fma_f32(sum, x, splat(coefficients[k]));
    return sum;
}

/* Zeros, and magnitudes whose powers lie well within the normal floats. pxf_power's limits do nothing to those. */
typedef struct tame_range {
    uint32_t least, span;
} tame_range;

PXF_INLINE tame_range tame_range_of(float exponent) {
    const uint32_t twos = (uint32_t)(120 / (exponent > 1 ? exponent : 1));
    return (tame_range){(127 - twos) << 23, twos << 24};
}

PXF_INLINE i32v is_wild(tame_range range, u32v magnitude) {
    return (magnitude - range.least > range.span) & (magnitude != 0);
}

/* The first half of pxf_power: its `twos` and `rest`. */
PXF_INLINE f32v scaled_logarithm(bool is_tame, u32v magnitude, f32v exponent, i32v *twos) {
    static const float log2_near_one[] = {-0.107497893f, 0.184760332f,  -0.191388384f, 0.204857647f,  -0.239608124f,
                                          0.288552552f,  -0.360696554f, 0.480898529f,  -0.721347332f, 1.44269502f};
    const i32v subnormal = is_tame ? (i32v){0} : (i32v)magnitude < 0x00800000;
    const u32v normal =
        is_tame ? magnitude : (u32v)((f32v)magnitude * select_f32(subnormal, splat(16777216.0f), splat(1.0f)));
    const i32v power = (i32v)(normal - 0x3F3504F3U) >> 23;
    const f32v near_zero = (f32v)(normal - ((u32v)power << 23)) - 1.0f;
    const f32v whole = to_f32(power - (subnormal & 24));
    const f32v fraction = polynomial(log2_near_one, PXF_COUNT(log2_near_one), near_zero) * near_zero;

    const f32v high = exponent * whole;
    const f32v low = fma_f32(exponent, whole, -high), sum = fma_f32(exponent, fraction, high);
    *twos = truncate_f32((is_tame ? sum : limit(sum, -160.0f, 130.0f)) + 160.5f) - 160;
    const f32v rest = fma_f32(exponent, fraction, high - to_f32(*twos)) + low;
    return is_tame ? rest : limit(rest, -1.0f, 1.0f);
}

PXF_INLINE f32v exp2_near_zero(f32v r) {
    static const float coefficients[] = {
        0.000154533613f, 0.00133910938f, 0.00961808208f, 0.0555035658f, 0.240226507f, 0.693147182f, 1.0f};
    return polynomial(coefficients, PXF_COUNT(coefficients), r);
}

/* The second half, with canonical NaNs. */
PXF_INLINE f32v power_from_logarithm(bool is_tame, f32v value, i32v twos, f32v rest) {
    const f32v near_one = exp2_near_zero(rest);
    const u32v magnitude = (u32v)value & ~PXF_SIGN_BIT, sign = (u32v)value & PXF_SIGN_BIT;
    if (is_tame)
        return (f32v)((((u32v)near_one + ((u32v)twos << 23)) & (u32v)(magnitude != 0)) | sign);
    const i32v first = twos / 2;
    const f32v result = near_one * (f32v)((first + 127) << 23) * (f32v)((twos - first + 127) << 23);
    return select_f32(magnitude - 1 < 0x7F7FFFFFU, (f32v)((u32v)result | sign), canonical(value));
}

#endif

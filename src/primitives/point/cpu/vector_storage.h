/* The point program's instructions on storage types, on vectors. */
#ifndef PXF_PRIMITIVES_POINT_CPU_VECTOR_STORAGE_H
#define PXF_PRIMITIVES_POINT_CPU_VECTOR_STORAGE_H

#include "primitives/point/cpu/vector_point.h"

#define SAMPLES(type) load((const type *)in->values[0] + i)

/* Defines a function that loads as many samples as fill a vector of `wide`, and converts them to that. */
#define WIDENING_LOAD(name, type, wide, wide_size)                                            \
    PXF_INLINE wide name(const void *from) {                                                  \
        type samples __attribute__((vector_size(VECTOR_BYTES / (wide_size) * sizeof(type)))); \
        memcpy(&samples, from, sizeof samples);                                               \
        return __builtin_convertvector(samples, wide);                                        \
    }

WIDENING_LOAD(load_i32_as_f64, int32_t, f64v, 8)
WIDENING_LOAD(load_u32_as_f64, uint32_t, f64v, 8)
WIDENING_LOAD(load_f32_as_f64, float, f64v, 8)

PXF_INLINE f32v load_f64_as_f32(const double *from) {
    return join_to_f32((f64v)load(from), (f64v)load(from + LANES / 2));
}

PXF_INLINE i32v select_i32(i32v condition, i32v yes, i32v no) {
    return (i32v)select_f32(condition, (f32v)yes, (f32v)no);
}

/* pxf_round_within, for limits that an i32 holds. */
PXF_INLINE i32v round_signed(f32v values, float low, float high) {
    const f32v limited = limit((f32v)((i32v)values & (values >= -INFINITY)), low, high);
    const i32v whole = truncate_f32(limited);
    const f32v rest = limited - to_f32(whole);
    return whole - (rest >= 0.5f) + (rest < -0.5f);
}

PXF_INLINE u8v round_to_i16(const pxf_operands *in, int64_t i) {
    i32v halves[2];
    UNROLL
    for (int k = 0; k < 2; k++, i += LANES)
        halves[k] = round_signed(REALS(0), INT16_MIN, INT16_MAX);
    return order_halves((u8v)pack_i16(halves[0], halves[1]));
}

PXF_INLINE i32v round_to_i32(f32v values) {
    return select_i32(values >= 0x1p31f, splat_i32(INT32_MAX), round_signed(values, -0x1p31f, 0x1.FFFFFEp30f));
}

/* The upper half of the range is moved into that of an i32 and back. */
PXF_INLINE i32v round_to_u32(f32v values) {
    const i32v upper = values >= 0x1p31f;
    const i32v rounded = round_signed(select_f32(upper, values - 0x1p31f, values), 0, 0x1.FFFFFEp30f);
    return rounded | (upper & INT32_MIN) | (values >= 0x1p32f);
}

PXF_INLINE u64v widen_to_f64(const pxf_operands *in, int64_t i) {
    const f64v values = load_f32_as_f64((const float *)in->values[0] + (i & in->masks[0]));
    const u64v is_number = (u64v)(values >= -INFINITY);
    return ((u64v)values & is_number) | (UINT64_C(0x7FF8) << 48 & ~is_number);
}

PXF_INLINE u8v words_differ(const pxf_operands *in, int64_t i) {
    const i16v first = (u16v)SAMPLES(uint16_t) != (uint16_t)in->bits;
    i += 2 * LANES;
    return order_halves(pack_u8(first & 0xFF, ((u16v)SAMPLES(uint16_t) != (uint16_t)in->bits) & 0xFF));
}

PXF_INLINE u8v quads_differ(pxf_type type, const pxf_operands *in, int64_t i) {
    const float sample = pxf_from_bits((unsigned)in->bits);
    i32v differ[4];
    UNROLL
    for (int k = 0; k < 4; k++, i += LANES) {
        if (type == PXF_U32)
            differ[k] = (u32v)SAMPLES(uint32_t) != (uint32_t)in->bits;
        else
            differ[k] = isnan(sample) ? REALS(0) >= -INFINITY : REALS(0) != sample;
    }
    return order_quarters(pack_u8(pack_i16(differ[0], differ[1]) & 0xFF, pack_i16(differ[2], differ[3]) & 0xFF));
}

PXF_INLINE u8v blend(u8v drops, u8v values, u8v samples) {
    return (values & ~drops) | (samples & drops);
}

PXF_INLINE u8v choose_bytes(const pxf_operands *in, int64_t i) {
    return blend((u8v)(load((const uint8_t *)in->values[1] + i) == 0), SAMPLES(uint8_t), (uint8_t)in->bits + (u8v){0});
}

PXF_INLINE u8v choose_words(const pxf_operands *in, int64_t i) {
    return blend((u8v)(load_u8_as_i16((const uint8_t *)in->values[1] + i) == 0), SAMPLES(uint16_t),
                 (u8v)splat_u16((uint16_t)in->bits));
}

PXF_INLINE f32v choose_quads(const pxf_operands *in, int64_t i) {
    return select_f32(INTEGERS(PXF_U8, 1) == 0, (f32v)splat_i32((int32_t)in->bits), REALS(0));
}

#define CAST_KERNEL(from, to, operand_size, result_size, vector) \
    VECTOR_KERNEL(cast_##from##_##to, cast[PXF_##from][PXF_##to], operand_size, result_size, vector)

/* For those that are too rare to be worth more than plain C. */
#define PLAIN_KERNEL(name, member)                                                \
    static void name(void *result, const pxf_operands *operands, int64_t count) { \
        pxf_plain_kernels.member(result, operands, count);                        \
    }

/* clang-format off */
VECTOR_KERNEL(copy_u32, copy[PXF_U32], 4, 4, SAMPLES(uint32_t))
VECTOR_KERNEL(copy_f64, copy[PXF_F64], 8, 8, SAMPLES(double))
VECTOR_KERNEL(flip_sign, flip_sign, 2, 2, (u16v)SAMPLES(uint16_t) ^ 0x8000)
KERNEL(cast_F32_F16, cast[PXF_F32][PXF_F16], LANES, store_f32_as_f16((uint16_t *)result + i, canonical(REALS(0))))
CAST_KERNEL(F16, F32, 2, 4, canonical(load_f16_as_f32((const uint16_t *)in->values[0] + i)))
CAST_KERNEL(I16, F32, 2, 4, to_f32((i32v)((u32v)INTEGERS(PXF_U16, 0) << 16) >> 16))
CAST_KERNEL(F32, I16, 4, 2, round_to_i16(in, i))
CAST_KERNEL(I32, F32, 4, 4, to_f32((i32v)SAMPLES(int32_t)))
CAST_KERNEL(F32, I32, 4, 4, round_to_i32(REALS(0)))
CAST_KERNEL(U32, F32, 4, 4, __builtin_convertvector((u32v)SAMPLES(uint32_t), f32v))
CAST_KERNEL(F32, U32, 4, 4, round_to_u32(REALS(0)))
CAST_KERNEL(F64, F32, 8, 4, canonical(load_f64_as_f32((const double *)in->values[0] + i)))
CAST_KERNEL(F32, F64, 4, 8, widen_to_f64(in, i))
CAST_KERNEL(I32, U32, 4, 4, (i32v)SAMPLES(int32_t) & ((i32v)SAMPLES(int32_t) > 0))
CAST_KERNEL(U32, I32, 4, 4, ((i32v)SAMPLES(int32_t) | ((i32v)SAMPLES(int32_t) < 0)) & INT32_MAX)
CAST_KERNEL(I32, F64, 4, 8, load_i32_as_f64((const int32_t *)in->values[0] + i))
CAST_KERNEL(U32, F64, 4, 8, load_u32_as_f64((const uint32_t *)in->values[0] + i))
PLAIN_KERNEL(cast_F64_I32, cast[PXF_F64][PXF_I32])
PLAIN_KERNEL(cast_F64_U32, cast[PXF_F64][PXF_U32])
VECTOR_KERNEL(differs_u8, differs[PXF_U8], 1, 1, SAMPLES(uint8_t) != (uint8_t)in->bits)
VECTOR_KERNEL(differs_u16, differs[PXF_U16], 2, 1, words_differ(in, i))
VECTOR_KERNEL(differs_u32, differs[PXF_U32], 4, 1, quads_differ(PXF_U32, in, i))
VECTOR_KERNEL(differs_f32, differs[PXF_F32], 4, 1, quads_differ(PXF_F32, in, i))
PLAIN_KERNEL(differs_f64, differs[PXF_F64])
VECTOR_KERNEL(choose_u8, choose[PXF_U8], 1, 1, choose_bytes(in, i))
VECTOR_KERNEL(choose_u16, choose[PXF_U16], 2, 2, choose_words(in, i))
VECTOR_KERNEL(choose_u32, choose[PXF_U32], 4, 4, choose_quads(in, i))
VECTOR_KERNEL(choose_f32, choose[PXF_F32], 4, 4, canonical(choose_quads(in, i)))
PLAIN_KERNEL(choose_f64, choose[PXF_F64])
/* clang-format on */

#endif

/* The point program's instructions on vectors. */
#ifndef PXF_PRIMITIVES_POINT_CPU_VECTOR_POINT_H
#define PXF_PRIMITIVES_POINT_CPU_VECTOR_POINT_H

#include "backends/cpu/kernels/lists.h"
#include "backends/cpu/kernels/vector_sweep.h"
#include "primitives/point/cpu/vector_alpha.h"

/* Defines the kernel that overrides `member`, from a statement that does the `step` samples from i. */
#define KERNEL(name, member, step, statement)                                              \
    static void name(void *restrict result, const pxf_operands *operands, int64_t count) { \
        const pxf_operands own = *operands, *in = &own;                                    \
        if (count < (int64_t)(step))                                                       \
            pxf_plain_kernels.member(result, operands, count);                             \
        else                                                                               \
            SWEEP(count, step, statement);                                                 \
    }

/* The same from a whole vector of results. The sizes are of a sample of the first operand and of the result. */
#define VECTOR_KERNEL(name, member, operand_size, result_size, vector)                          \
    PXF_INLINE u8v name##_at(const pxf_operands *in, const void *context, int64_t i) {          \
        (void)context;                                                                          \
        return (u8v)(vector);                                                                   \
    }                                                                                           \
    static void name(void *result, const pxf_operands *operands, int64_t count) {               \
        if (count < VECTOR_BYTES / (result_size))                                               \
            pxf_plain_kernels.member(result, operands, count);                                  \
        else                                                                                    \
            sweep_vectors(name##_at, NULL, operand_size, result_size, result, operands, count); \
    }

#define INTEGERS(type, operand) load_integers(type, in->values[operand], i)
#define REALS(operand) load_reals(PXF_F32, in->values[operand], (i & in->masks[operand]))
#define INTEGER_KERNEL(name, member, type, values) KERNEL(name, member, LANES, store_integers(type, result, i, values))
#define REAL_KERNEL(name, member, values) VECTOR_KERNEL(name, member, 4, 4, canonical(values))

/* Lane by lane, which is faster than the gather instructions of many processors. */
PXF_INLINE u8v look_up(pxf_type index_type, pxf_type type, const pxf_operands *in, int64_t i) {
    u8v bytes = {0};
    u16v words = {0};
    f32v reals = {0};
    const int lanes = VECTOR_BYTES / (int)pxf_sample_bytes(type);
    UNROLL
    for (int lane = 0; lane < lanes; lane++) {
        const int32_t index = pxf_get_integer(index_type, in->values[0], i + lane);
        if (type == PXF_U8)
            bytes[lane] = ((const uint8_t *)in->table)[index];
        else if (type == PXF_U16)
            words[lane] = ((const uint16_t *)in->table)[index];
        else
            reals[lane] = ((const float *)in->table)[index];
    }
    return type == PXF_U8 ? bytes : (type == PXF_U16 ? (u8v)words : (u8v)canonical(reals));
}

PXF_INLINE u8v entries_at(const pxf_operands *in, const void *table, int64_t i) {
    return look_up_bytes(table, load((const char *)in->values[0] + i));
}

static void table_u8_u8(void *restrict result, const pxf_operands *operands, int64_t count) {
    if (count < VECTOR_BYTES) {
        pxf_plain_kernels.table[PXF_U8][PXF_U8](result, operands, count);
        return;
    }
    const byte_table table = load_byte_table(operands->table);
    sweep_vectors(entries_at, &table, 1, 1, result, operands, count);
}

/* A level of -1 has no unsigned equal, so it is dealt with by making every lane true. */
PXF_INLINE u8v bytes_above(const pxf_operands *in, int64_t i) {
    const int32_t level = (int32_t)in->number;
    const i8v centred = (i8v)(load((const char *)in->values[0] + i) ^ 0x80);
    return (u8v)((centred > (int8_t)(level - 128)) | (int8_t) - (level < 0));
}

PXF_INLINE u8v words_above(const pxf_operands *in, int64_t i) {
    const int32_t level = (int32_t)in->number;
    i16v above[2];
    UNROLL
    for (int k = 0; k < 2; k++) {
        const i16v centred = (i16v)((u16v)load((const uint16_t *)in->values[0] + i + 2 * LANES * k) ^ 0x8000);
        above[k] = ((centred > (int16_t)(level - 32768)) | (int16_t) - (level < 0)) & 0xFF;
    }
    return order_halves(pack_u8(above[0], above[1]));
}

PXF_INLINE i32v gray_of_planes(pxf_type type, const pxf_operands *in, int64_t i) {
    const i32v sum = 299 * load_integers(type, in->values[0], i) + 587 * load_integers(type, in->values[1], i) +
                     114 * load_integers(type, in->values[2], i) + 500;
    return (i32v)((u32v)sum / 1000);
}

/* 299 R + 587 G + 114 B = 23 (13 R + 9 G) + 19 (6 B + 20 G), for the four pixels in each block. `skip` bytes before
 * them are loaded too, so that the last load need not pass the last pixel. */
PXF_INLINE i32v weighted_colours(const char *pixels, int channels, int skip) {
    const u8v place = block_places(), part = place % 4;
    const u8v order = place / 4 * (uint8_t)channels + part - ((u8v)(part == 3) & 2) + (uint8_t)skip;
    const i8v inner = (i8v)load_splat((const int8_t[]){13, 9, 6, 20});
    const i16v outer = (i16v)load_splat((const int16_t[]){23, 19});
    const u8v bytes = channels == 4 ? load(pixels) : load_blocks(pixels - skip, 4 * channels);
    return dot_pairs(dot_byte_pairs(shuffle(bytes, order), inner), outer);
}

/* Dividing by 1000 is dividing by 8, which leaves 15 bits, and then by 125, for which 33555 / 2^22 is exact. */
PXF_INLINE u8v gray_of_pixels(const char *pixels, int channels) {
    i32v eighths[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        eighths[k] =
            (weighted_colours(pixels + k * LANES * channels, channels, k == 3 && channels == 3 ? 4 : 0) + 500) >> 3;
    const u16v reciprocal = 33555 + (u16v){0};
    const u16v low = multiply_high((u16v)pack_i16(eighths[0], eighths[1]), reciprocal) >> 6;
    const u16v high = multiply_high((u16v)pack_i16(eighths[2], eighths[3]), reciprocal) >> 6;
    return order_quarters(pack_u8((i16v)low, (i16v)high));
}

/* Adding is subtracting from what is left up to the greatest value. */
PXF_INLINE u8v saturated(int64_t size, bool adds, const pxf_operands *in, int64_t i) {
    const u8v first = load((const char *)in->values[0] + i * size), a = adds ? ~first : first;
    const u8v b = least_unsigned(size, a, load((const char *)in->values[1] + i * size));
    const u8v difference = size == 1 ? a - b : (u8v)((u16v)a - (u16v)b);
    return adds ? ~difference : difference;
}

/* One power is a long chain of dependent operations, so several are interleaved. */
enum {
    POWERS_AT_ONCE = 4
};

PXF_INLINE void raise_all(bool is_tame, float *results, const f32v values[POWERS_AT_ONCE], float exponent) {
    f32v rests[POWERS_AT_ONCE];
    i32v twos[POWERS_AT_ONCE];
    UNROLL
    for (int k = 0; k < POWERS_AT_ONCE; k++)
        rests[k] = scaled_logarithm(is_tame, (u32v)values[k] & ~PXF_SIGN_BIT, splat(exponent), &twos[k]);
    UNROLL
    for (int k = 0; k < POWERS_AT_ONCE; k++)
        store(results + k * LANES, (u8v)power_from_logarithm(is_tame, values[k], twos[k], rests[k]));
}

PXF_INLINE void raise_to_power(float *result, const pxf_operands *in, int64_t i) {
    f32v values[POWERS_AT_ONCE];
    i32v wild = {0};
    UNROLL
    for (int k = 0; k < POWERS_AT_ONCE; k++) {
        values[k] = load_reals(PXF_F32, in->values[0], (i + k * LANES) & in->masks[0]);
        wild |= is_wild(tame_range_of(in->number), (u32v)values[k] & ~PXF_SIGN_BIT);
    }
    if (__builtin_expect(any_set(wild), 0))
        raise_all(false, result + i, values, in->number);
    else
        raise_all(true, result + i, values, in->number);
}

/* clang-format off */
VECTOR_KERNEL(copy_u8, copy[PXF_U8], 1, 1, load((const uint8_t *)in->values[0] + i))
VECTOR_KERNEL(copy_u16, copy[PXF_U16], 2, 2, load((const uint16_t *)in->values[0] + i))
REAL_KERNEL(copy_f32, copy[PXF_F32], REALS(0))
#ifdef HAS_WORD_TABLES
VECTOR_KERNEL(table_u8_u16, table[PXF_U8][PXF_U16], 1, 2, look_up_words(in->table, (const uint8_t *)in->values[0] + i))
#else
VECTOR_KERNEL(table_u8_u16, table[PXF_U8][PXF_U16], 1, 2, look_up(PXF_U8, PXF_U16, in, i))
#endif
VECTOR_KERNEL(table_u8_f32, table[PXF_U8][PXF_F32], 1, 4, look_up(PXF_U8, PXF_F32, in, i))
VECTOR_KERNEL(table_u16_u8, table[PXF_U16][PXF_U8], 2, 1, look_up(PXF_U16, PXF_U8, in, i))
VECTOR_KERNEL(table_u16_u16, table[PXF_U16][PXF_U16], 2, 2, look_up(PXF_U16, PXF_U16, in, i))
VECTOR_KERNEL(table_u16_f32, table[PXF_U16][PXF_F32], 2, 4, look_up(PXF_U16, PXF_F32, in, i))
VECTOR_KERNEL(above_u8, above[PXF_U8], 1, 1, bytes_above(in, i))
VECTOR_KERNEL(above_u16, above[PXF_U16], 2, 1, words_above(in, i))
INTEGER_KERNEL(above_f32, above[PXF_F32], PXF_U8, (REALS(0) > in->number) & 0xFF)
INTEGER_KERNEL(gray_u8, gray[PXF_U8], PXF_U8, gray_of_planes(PXF_U8, in, i))
INTEGER_KERNEL(gray_u16, gray[PXF_U16], PXF_U16, gray_of_planes(PXF_U16, in, i))
VECTOR_KERNEL(gray_of_rgb, gray_of_rgb, 3, 1, gray_of_pixels((const char *)in->values[0] + 3 * i, 3))
VECTOR_KERNEL(gray_of_rgba, gray_of_rgba, 4, 1, gray_of_pixels((const char *)in->values[0] + 4 * i, 4))
VECTOR_KERNEL(widen_u8, widen[PXF_U8], 1, 4, to_f32(INTEGERS(PXF_U8, 0)))
VECTOR_KERNEL(widen_u16, widen[PXF_U16], 2, 4, to_f32(INTEGERS(PXF_U16, 0)))
KERNEL(round_u8, round[PXF_U8], LANES, store_reals(PXF_U8, result, i, REALS(0)))
KERNEL(round_u16, round[PXF_U16], LANES, store_reals(PXF_U16, result, i, REALS(0)))
KERNEL(colour_u8, colour[PXF_U8], LANES, store_reals(PXF_U8, result, i, colour_of(PXF_U8, REALS(0), REALS(1))))
KERNEL(colour_u16, colour[PXF_U16], LANES, store_reals(PXF_U16, result, i, colour_of(PXF_U16, REALS(0), REALS(1))))
KERNEL(colour_f32, colour[PXF_F32], LANES, store_reals(PXF_F32, result, i, colour_of(PXF_F32, REALS(0), REALS(1))))
KERNEL(premultiply_u8, premultiply[PXF_U8], BLOCKS, premultiply(PXF_U8, result, in->values[0], i))
KERNEL(premultiply_u16, premultiply[PXF_U16], BLOCKS, premultiply(PXF_U16, result, in->values[0], i))
KERNEL(premultiply_f32, premultiply[PXF_F32], BLOCKS, premultiply(PXF_F32, result, in->values[0], i))
KERNEL(premultiply_bytes, premultiply_bytes, 2 * BLOCKS, premultiply_words(result, in->values[0], i))
KERNEL(unpremultiply_u8, unpremultiply[PXF_U8], LANES, unpremultiply(PXF_U8, result, in, i))
KERNEL(unpremultiply_u16, unpremultiply[PXF_U16], LANES, unpremultiply(PXF_U16, result, in, i))
KERNEL(unpremultiply_f32, unpremultiply[PXF_F32], LANES, unpremultiply(PXF_F32, result, in, i))
KERNEL(keep_alpha_u8, keep_alpha[PXF_U8], VECTOR_BYTES / 1, keep_alpha(PXF_U8, result, in, i))
KERNEL(keep_alpha_u16, keep_alpha[PXF_U16], VECTOR_BYTES / 2, keep_alpha(PXF_U16, result, in, i))
KERNEL(keep_alpha_f32, keep_alpha[PXF_F32], VECTOR_BYTES / 4, keep_alpha(PXF_F32, result, in, i))
VECTOR_KERNEL(flatten_bytes, flatten_bytes, 1, 1, flattened(in, i))
VECTOR_KERNEL(add_u8, add[PXF_U8], 1, 1, saturated(1, true, in, i))
VECTOR_KERNEL(subtract_u8, subtract[PXF_U8], 1, 1, saturated(1, false, in, i))
VECTOR_KERNEL(add_u16, add[PXF_U16], 2, 2, saturated(2, true, in, i))
VECTOR_KERNEL(subtract_u16, subtract[PXF_U16], 2, 2, saturated(2, false, in, i))
VECTOR_KERNEL(invert_u8, invert[PXF_U8], 1, 1, ~load((const uint8_t *)in->values[0] + i))
VECTOR_KERNEL(invert_u16, invert[PXF_U16], 2, 2, ~load((const uint16_t *)in->values[0] + i))
REAL_KERNEL(add, real[PXF_OP_ADD], REALS(0) + REALS(1))
REAL_KERNEL(subtract, real[PXF_OP_SUBTRACT], REALS(0) - REALS(1))
REAL_KERNEL(multiply, real[PXF_OP_MULTIPLY], REALS(0) * REALS(1))
REAL_KERNEL(divide, real[PXF_OP_DIVIDE], REALS(0) / REALS(1))
REAL_KERNEL(multiply_add, real[PXF_OP_FMA], fma_f32(REALS(0), REALS(1), REALS(2)))
REAL_KERNEL(minimum, real[PXF_OP_MINIMUM], minimum_of(REALS(0), REALS(1)))
REAL_KERNEL(maximum, real[PXF_OP_MAXIMUM], maximum_of(REALS(0), REALS(1)))
KERNEL(power, real[PXF_OP_POWER], POWERS_AT_ONCE * LANES, raise_to_power(result, in, i))
REAL_KERNEL(if_nan, real[PXF_OP_IF_NAN], select_f32(REALS(0) >= -INFINITY, REALS(2), REALS(1)))
REAL_KERNEL(if_equal, real[PXF_OP_IF_EQUAL], select_f32(REALS(0) == in->number, REALS(1), REALS(2)))
REAL_KERNEL(gate, real[PXF_OP_GATE], (f32v)((i32v)REALS(0) & (REALS(1) != 0.0f)))
/* clang-format on */

#endif

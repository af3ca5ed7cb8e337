/* The point program's instructions, and the moves between pixels and planes, in plain C. */
#include "backends/cpu/kernels/lists.h"
#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"
#include "primitives/point/half_math.h"

/* Defines a kernel that runs `statement` for each sample i. The copy of the operands cannot alias the result. */
#define KERNEL(name, statement)                                                            \
    static void name(void *restrict result, const pxf_operands *operands, int64_t count) { \
        const pxf_operands in = *operands;                                                 \
        for (int64_t i = 0; i < count; i++)                                                \
            (statement);                                                                   \
    }

#define INTEGER(type, operand) pxf_get_integer(type, in.values[operand], i)
#define REAL(operand) pxf_get_real(PXF_F32, in.values[operand], (i & in.masks[operand]))
#define INTEGER_KERNEL(name, type, value) KERNEL(name, pxf_put_integer(type, result, i, (int32_t)(value)))
#define REAL_KERNEL(name, value) KERNEL(name, pxf_put_real(PXF_F32, result, i, value))

static void copy_u8(void *result, const pxf_operands *operands, int64_t count) {
    memcpy(result, operands->values[0], (size_t)count);
}

static void copy_u16(void *result, const pxf_operands *operands, int64_t count) {
    copy_u8(result, operands, 2 * count);
}

static void copy_u32(void *result, const pxf_operands *operands, int64_t count) {
    copy_u8(result, operands, 4 * count);
}

static void copy_f64(void *result, const pxf_operands *operands, int64_t count) {
    copy_u8(result, operands, 8 * count);
}

/* pxf_sample_get and pxf_sample_put, for the compiler to fold. */
PXF_INLINE double get_exactly(pxf_type type, const pxf_operands *in, int64_t i) {
    const void *samples = in->values[0];
    if (type == PXF_F16)
        return pxf_from_half(((const uint16_t *)samples)[i]);
    if (type == PXF_I16)
        return ((const int16_t *)samples)[i];
    if (type == PXF_I32)
        return ((const int32_t *)samples)[i];
    if (type == PXF_U32)
        return ((const uint32_t *)samples)[i];
    return type == PXF_F64 ? ((const double *)samples)[i] : ((const float *)samples)[i & in->masks[0]];
}

PXF_INLINE void put_nearest(pxf_type type, void *samples, int64_t i, double value) {
    if (type == PXF_F16)
        ((uint16_t *)samples)[i] = (uint16_t)pxf_to_half((float)value);
    else if (type == PXF_I16)
        ((int16_t *)samples)[i] = (int16_t)pxf_round_within(value, INT16_MIN, INT16_MAX);
    else if (type == PXF_I32)
        ((int32_t *)samples)[i] = (int32_t)pxf_round_within(value, INT32_MIN, INT32_MAX);
    else if (type == PXF_U32)
        ((uint32_t *)samples)[i] = (uint32_t)pxf_round_within(value, 0, UINT32_MAX);
    else if (type == PXF_F64)
        ((double *)samples)[i] = isnan(value) ? pxf_from_bits(PXF_NAN_BITS) : value;
    else
        pxf_put_real(PXF_F32, samples, i, (float)value);
}

#define CAST_KERNEL(from, to) \
    KERNEL(cast_##from##_##to, put_nearest(PXF_##to, result, i, get_exactly(PXF_##from, &in, i)))

PXF_INLINE bool doubles_differ(double value, uint64_t bits) {
    double sample;
    memcpy(&sample, &bits, sizeof sample);
    return value != sample && !(isnan(value) && isnan(sample));
}

#define BITS(type) ((const type *)in.values[0])[i]
#define CHOOSE_KERNEL(name, type) KERNEL(name, ((type *)result)[i] = INTEGER(PXF_U8, 1) ? BITS(type) : (type)in.bits)

PXF_INLINE unsigned gray_of_pixel(const void *pixels, int64_t first) {
    const uint8_t *pixel = (const uint8_t *)pixels + first;
    return pxf_gray(pixel[0], pixel[1], pixel[2]);
}

PXF_INLINE void put_colour(pxf_type type, void *samples, int64_t i, float product, float alpha) {
    if (type == PXF_F32)
        pxf_put_real(type, samples, i, alpha != 0.0f ? product / alpha : 0.0f);
    else
        pxf_put_integer(type, samples, i, pxf_colour_of(product, alpha, pxf_integer_max(type)));
}

PXF_INLINE void premultiply(pxf_type from, pxf_type to, void *result, const void *pixels, int64_t first) {
    const float alpha = pxf_get_real(from, pixels, first + PXF_RGBA - 1);
    for (int c = 0; c < PXF_RGBA - 1; c++)
        pxf_put_real(to, result, first + c, pxf_get_real(from, pixels, first + c) * alpha);
    pxf_put_real(to, result, first + PXF_RGBA - 1, alpha);
}

PXF_INLINE void unpremultiply(pxf_type type, void *result, const pxf_operands *in, int64_t first) {
    const float *pixel = (const float *)in->values[0] + first;
    const float share = in->number != 0 ? in->number / pxf_maximum(pixel[PXF_RGBA - 1], in->number) : 1;
    const float alpha = pixel[PXF_RGBA - 1] * share;
    for (int c = 0; c < PXF_RGBA - 1; c++)
        put_colour(type, result, first + c, pixel[c] * share, alpha);
    pxf_put_real(type, result, first + PXF_RGBA - 1, alpha);
}

PXF_INLINE void move_sample(pxf_type type, void *to, int64_t to_index, const void *from, int64_t from_index) {
    if (type == PXF_F32)
        pxf_put_real(type, to, to_index, pxf_get_real(type, from, from_index));
    else
        pxf_put_integer(type, to, to_index, pxf_get_integer(type, from, from_index));
}

PXF_INLINE void drop_alpha(pxf_type type, void *result, const pxf_operands *in, int64_t i) {
    for (int c = 0; c < PXF_RGB; c++)
        move_sample(type, result, PXF_RGB * i + c, in->values[0], PXF_RGBA * i + c);
}

PXF_INLINE void restore_alpha(pxf_type type, void *result, const pxf_operands *in, int64_t i) {
    for (int c = 0; c < PXF_RGB; c++)
        move_sample(type, result, PXF_RGBA * i + c, in->values[0], PXF_RGB * i + c);
    move_sample(type, result, PXF_RGBA * i + PXF_RGB, in->values[1], PXF_RGBA * i + PXF_RGB);
}

PXF_INLINE void keep_alpha(pxf_type type, void *result, const pxf_operands *in, int64_t i) {
    move_sample(type, result, i, in->values[((i + 1) & ((int64_t)in->number - 1)) == 0], i);
}

PXF_INLINE int32_t flattened(int32_t colour, int32_t alpha, int32_t background) {
    return (colour * alpha + background * (UINT8_MAX - alpha) + UINT8_MAX / 2) / UINT8_MAX;
}

PXF_INLINE void split(int64_t size, void *const planes[], const char *pixels, int32_t channels, int64_t count) {
    for (int32_t c = 0; c < channels; c++)
        if (planes[c])
            pxf_copy_spaced(planes[c], size, pixels + c * size, channels * size, size, count);
}

PXF_INLINE void merge(int64_t size, char *pixels, const void *const planes[], int32_t channels, int64_t count) {
    for (int32_t c = 0; c < channels; c++)
        pxf_copy_spaced(pixels + c * size, channels * size, planes[c], size, size, count);
}

/* clang-format off */
PXF_LAYOUT_KERNELS(u8, 1)
PXF_LAYOUT_KERNELS(u16, 2)
PXF_LAYOUT_KERNELS(f32, 4)
PXF_LAYOUT_KERNELS(f64, 8)

static void finish_streaming(void) {
}

REAL_KERNEL(copy_f32, REAL(0))
INTEGER_KERNEL(table_u8_u8, PXF_U8, pxf_get_integer(PXF_U8, in.table, INTEGER(PXF_U8, 0)))
INTEGER_KERNEL(table_u8_u16, PXF_U16, pxf_get_integer(PXF_U16, in.table, INTEGER(PXF_U8, 0)))
REAL_KERNEL(table_u8_f32, pxf_get_real(PXF_F32, in.table, INTEGER(PXF_U8, 0)))
INTEGER_KERNEL(table_u16_u8, PXF_U8, pxf_get_integer(PXF_U8, in.table, INTEGER(PXF_U16, 0)))
INTEGER_KERNEL(table_u16_u16, PXF_U16, pxf_get_integer(PXF_U16, in.table, INTEGER(PXF_U16, 0)))
REAL_KERNEL(table_u16_f32, pxf_get_real(PXF_F32, in.table, INTEGER(PXF_U16, 0)))
INTEGER_KERNEL(above_u8, PXF_U8, INTEGER(PXF_U8, 0) > (int32_t)in.number ? 255 : 0)
INTEGER_KERNEL(above_u16, PXF_U8, INTEGER(PXF_U16, 0) > (int32_t)in.number ? 255 : 0)
INTEGER_KERNEL(above_f32, PXF_U8, REAL(0) > in.number ? 255 : 0)
INTEGER_KERNEL(gray_u8, PXF_U8, pxf_gray(INTEGER(PXF_U8, 0), INTEGER(PXF_U8, 1), INTEGER(PXF_U8, 2)))
INTEGER_KERNEL(gray_u16, PXF_U16, pxf_gray(INTEGER(PXF_U16, 0), INTEGER(PXF_U16, 1), INTEGER(PXF_U16, 2)))
INTEGER_KERNEL(gray_of_rgb, PXF_U8, gray_of_pixel(in.values[0], 3 * i))
INTEGER_KERNEL(gray_of_rgba, PXF_U8, gray_of_pixel(in.values[0], 4 * i))
REAL_KERNEL(widen_u8, (float)INTEGER(PXF_U8, 0))
REAL_KERNEL(widen_u16, (float)INTEGER(PXF_U16, 0))
KERNEL(round_u8, pxf_put_real(PXF_U8, result, i, REAL(0)))
KERNEL(round_u16, pxf_put_real(PXF_U16, result, i, REAL(0)))
PXF_CASTS(CAST_KERNEL)
INTEGER_KERNEL(flip_sign, PXF_U16, INTEGER(PXF_U16, 0) ^ 0x8000)
INTEGER_KERNEL(differs_u8, PXF_U8, BITS(uint8_t) != in.bits ? 255 : 0)
INTEGER_KERNEL(differs_u16, PXF_U8, BITS(uint16_t) != in.bits ? 255 : 0)
INTEGER_KERNEL(differs_u32, PXF_U8, BITS(uint32_t) != in.bits ? 255 : 0)
INTEGER_KERNEL(differs_f32, PXF_U8, pxf_differ(REAL(0), pxf_from_bits((unsigned)in.bits)) ? 255 : 0)
INTEGER_KERNEL(differs_f64, PXF_U8, doubles_differ(BITS(double), in.bits) ? 255 : 0)
CHOOSE_KERNEL(choose_u8, uint8_t)
CHOOSE_KERNEL(choose_u16, uint16_t)
CHOOSE_KERNEL(choose_u32, uint32_t)
CHOOSE_KERNEL(choose_f64, uint64_t)
REAL_KERNEL(choose_f32, INTEGER(PXF_U8, 1) ? REAL(0) : pxf_from_bits((unsigned)in.bits))
KERNEL(colour_u8, put_colour(PXF_U8, result, i, REAL(0), REAL(1)))
KERNEL(colour_u16, put_colour(PXF_U16, result, i, REAL(0), REAL(1)))
KERNEL(colour_f32, put_colour(PXF_F32, result, i, REAL(0), REAL(1)))
KERNEL(premultiply_u8, premultiply(PXF_U8, PXF_F32, result, in.values[0], PXF_RGBA * i))
KERNEL(premultiply_u16, premultiply(PXF_U16, PXF_F32, result, in.values[0], PXF_RGBA * i))
KERNEL(premultiply_f32, premultiply(PXF_F32, PXF_F32, result, in.values[0], PXF_RGBA * i))
KERNEL(premultiply_bytes, premultiply(PXF_U8, PXF_U16, result, in.values[0], PXF_RGBA * i))
KERNEL(unpremultiply_u8, unpremultiply(PXF_U8, result, &in, PXF_RGBA * i))
KERNEL(unpremultiply_u16, unpremultiply(PXF_U16, result, &in, PXF_RGBA * i))
KERNEL(unpremultiply_f32, unpremultiply(PXF_F32, result, &in, PXF_RGBA * i))
KERNEL(drop_alpha_u8, drop_alpha(PXF_U8, result, &in, i))
KERNEL(drop_alpha_u16, drop_alpha(PXF_U16, result, &in, i))
KERNEL(drop_alpha_f32, drop_alpha(PXF_F32, result, &in, i))
KERNEL(restore_alpha_u8, restore_alpha(PXF_U8, result, &in, i))
KERNEL(restore_alpha_u16, restore_alpha(PXF_U16, result, &in, i))
KERNEL(restore_alpha_f32, restore_alpha(PXF_F32, result, &in, i))
KERNEL(keep_alpha_u8, keep_alpha(PXF_U8, result, &in, i))
KERNEL(keep_alpha_u16, keep_alpha(PXF_U16, result, &in, i))
KERNEL(keep_alpha_f32, keep_alpha(PXF_F32, result, &in, i))
INTEGER_KERNEL(flatten_bytes, PXF_U8, flattened(INTEGER(PXF_U8, 0), INTEGER(PXF_U8, 1), (int32_t)in.number))
INTEGER_KERNEL(add_u8, PXF_U8, pxf_min(INTEGER(PXF_U8, 0) + INTEGER(PXF_U8, 1), UINT8_MAX))
INTEGER_KERNEL(subtract_u8, PXF_U8, pxf_max(INTEGER(PXF_U8, 0) - INTEGER(PXF_U8, 1), 0))
INTEGER_KERNEL(add_u16, PXF_U16, pxf_min(INTEGER(PXF_U16, 0) + INTEGER(PXF_U16, 1), UINT16_MAX))
INTEGER_KERNEL(subtract_u16, PXF_U16, pxf_max(INTEGER(PXF_U16, 0) - INTEGER(PXF_U16, 1), 0))
INTEGER_KERNEL(invert_u8, PXF_U8, UINT8_MAX - INTEGER(PXF_U8, 0))
INTEGER_KERNEL(invert_u16, PXF_U16, UINT16_MAX - INTEGER(PXF_U16, 0))
REAL_KERNEL(add, REAL(0) + REAL(1))
REAL_KERNEL(subtract, REAL(0) - REAL(1))
REAL_KERNEL(multiply, REAL(0) * REAL(1))
REAL_KERNEL(divide, REAL(0) / REAL(1))
REAL_KERNEL(multiply_add, pxf_fma(REAL(0), REAL(1), REAL(2)))
REAL_KERNEL(minimum, pxf_minimum(REAL(0), REAL(1)))
REAL_KERNEL(maximum, pxf_maximum(REAL(0), REAL(1)))
REAL_KERNEL(power, pxf_power(REAL(0), in.number))
REAL_KERNEL(if_nan, isnan(REAL(0)) ? REAL(1) : REAL(2))
REAL_KERNEL(if_equal, REAL(0) == in.number ? REAL(1) : REAL(2))
REAL_KERNEL(gate, REAL(1) != 0.0f ? REAL(0) : 0.0f)

const pxf_kernels pxf_plain_kernels = PXF_COMMON_KERNELS;
/* clang-format on */

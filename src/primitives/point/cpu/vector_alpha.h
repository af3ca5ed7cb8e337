/* Weighting colour by alpha or setting alpha aside, and undoing that, on vectors. A block of floats is one pixel. */
#ifndef PXF_PRIMITIVES_POINT_CPU_VECTOR_ALPHA_H
#define PXF_PRIMITIVES_POINT_CPU_VECTOR_ALPHA_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "backends/cpu/kernels/vector_sweep.h"
#include "core/memory.h"

/* PXF_OP_COLOUR on `count` vectors that share their alpha, but for the rounding to `type`. */
PXF_INLINE void divide_by_alpha(pxf_type type, int count, f32v values[], f32v alpha) {
    const float max = type == PXF_F32 ? 0 : pxf_integer_max(type);
    const f32v stored = type == PXF_F32 ? alpha : to_f32(truncate_f32(limit(alpha, 0, max) + 0.49999997f));
    const f32v slack = fma_f32(stored, splat(-0.5f), splat(max * 9.0f / 10.0f));
    f32v colours[PXF_RGBA], furthest = {0};
    UNROLL
    for (int c = 0; c < count; c++) {
        colours[c] = values[c] / alpha;
        furthest = greater_of((f32v)((u32v)fma_f32(colours[c], stored, -values[c]) & ~PXF_SIGN_BIT), furthest);
    }
    if (type != PXF_F32 && __builtin_expect(any_set(furthest > slack * 0.96875f), 0)) {
        UNROLL
        for (int c = 0; c < count; c++)
            colours[c] = lesser_of((values[c] + slack) / stored, greater_of((values[c] - slack) / stored, colours[c]));
    }
    UNROLL
    for (int c = 0; c < count; c++)
        values[c] = (f32v)((i32v)colours[c] & (stored != 0.0f));
}

PXF_INLINE f32v colour_of(pxf_type type, f32v product, f32v alpha) {
    divide_by_alpha(type, 1, &product, alpha);
    return product;
}

/* For each colour its pixel's alpha, and for alpha `one`. Samples have `size` bytes. */
PXF_INLINE u8v alpha_factors(uint8_t size, u8v pixels, u8v one) {
    const u8v place = block_places(), alpha = place | (uint8_t)((PXF_RGBA - 1) * size),
              is_alpha = (u8v)(alpha == place);
    return shuffle(pixels, alpha | is_alpha) | (one & is_alpha);
}

PXF_INLINE void keep_alpha(pxf_type type, char *result, const pxf_operands *in, int64_t i) {
    const uint8_t size = (uint8_t)pxf_sample_bytes(type), last = (uint8_t)(in->number - 1);
    const u8v is_alpha = (u8v)((block_places() / size & last) == last);
    const u8v pixels = (load((const char *)in->values[0] + i * size) & ~is_alpha) |
                       (load((const char *)in->values[1] + i * size) & is_alpha);
    store(result + i * size, type == PXF_F32 ? (u8v)canonical((f32v)pixels) : pixels);
}

/* For any x up to 255², x / 255 rounds to the high half of (x + 128) * 257. */
PXF_INLINE u8v flattened(const pxf_operands *in, int64_t i) {
    const u8v colours = load((const char *)in->values[0] + i), alphas = load((const char *)in->values[1] + i);
    i16v halves[2];
    UNROLL
    for (int high = 0; high < 2; high++) {
        const u16v colour = (u16v)interleave(1, high, colours, (u8v){0}),
                   alpha = (u16v)interleave(1, high, alphas, (u8v){0});
        const u16v sum = colour * alpha + (alpha ^ UINT8_MAX) * (uint16_t)in->number;
        halves[high] = (i16v)multiply_high(sum + 128, splat_u16(257));
    }
    return pack_u8(halves[0], halves[1]);
}

/* A vector of pixels with alpha from pixel i on, to their colours or back. A block's colours fill three quarters of a
 * block, so this touches the rest too. */
PXF_INLINE void move_colours(pxf_type type, bool restores, char *result, const pxf_operands *in, int64_t i) {
    const uint8_t size = (uint8_t)pxf_sample_bytes(type), colours = PXF_RGB * size, pixel = PXF_RGBA * size;
    const int64_t apart = BLOCK_BYTES / PXF_RGBA * PXF_RGB;
    const u8v place = block_places(), is_alpha = (u8v)(place % pixel >= colours);
    const char *first = in->values[0], *second = in->values[1];
    u8v moved = restores ? shuffle(load_blocks(first + i * colours, apart), (place - place / pixel * size) | is_alpha) |
                               (load(second + i * pixel) & is_alpha)
                         : shuffle(load(first + i * pixel), (place + place / colours * size) % BLOCK_BYTES);
    moved = type == PXF_F32 ? (u8v)canonical((f32v)moved) : moved;
    if (restores)
        store(result + i * pixel, moved);
    else
        store_blocks(result + i * colours, apart, moved);
}

/* Plain C has the last pixels, which a block would run past. */
PXF_INLINE void sweep_colours(pxf_type type, bool restores, char *result, const pxf_operands *operands, int64_t count) {
    pxf_operands in = *operands;
    const int64_t size = pxf_sample_bytes(type), step = VECTOR_BYTES / (PXF_RGBA * size);
    int64_t swept = count - pxf_divide_up(BLOCK_BYTES / PXF_RGBA, PXF_RGB * size);
    if (swept >= step)
        SWEEP(swept, step, move_colours(type, restores, result, &in, i));
    else
        swept = 0;
    in.values[0] = (const char *)in.values[0] + swept * size * (restores ? PXF_RGB : PXF_RGBA);
    if (restores) {
        in.values[1] = (const char *)in.values[1] + swept * size * PXF_RGBA;
        pxf_plain_kernels.restore_alpha[type](result + swept * size * PXF_RGBA, &in, count - swept);
    } else {
        pxf_plain_kernels.drop_alpha[type](result + swept * size * PXF_RGB, &in, count - swept);
    }
}

#define COLOUR_MOVES(suffix, type)                                                                  \
    static void drop_alpha_##suffix(void *result, const pxf_operands *operands, int64_t count) {    \
        sweep_colours(type, false, result, operands, count);                                        \
    }                                                                                               \
    static void restore_alpha_##suffix(void *result, const pxf_operands *operands, int64_t count) { \
        sweep_colours(type, true, result, operands, count);                                         \
    }

COLOUR_MOVES(u8, PXF_U8)
COLOUR_MOVES(u16, PXF_U16)
COLOUR_MOVES(f32, PXF_F32)

/* Between pixels and planes, within each block. */
PXF_INLINE void transpose_floats(f32v values[PXF_RGBA]) {
    u8v square[PXF_RGBA];
    memcpy(square, values, sizeof square);
    transpose_blocks(PXF_RGBA, square);
    memcpy(values, square, sizeof square);
}

/* These take the pixels from i on. */
PXF_INLINE void premultiply(pxf_type type, float *result, const void *pixels, int64_t i) {
    const f32v values = load_reals(type, pixels, PXF_RGBA * i);
    const f32v products = values * (f32v)alpha_factors(sizeof(float), (u8v)values, (u8v)splat(1));
    store(result + PXF_RGBA * i, (u8v)(type == PXF_F32 ? canonical(products) : products));
}

PXF_INLINE void premultiply_words(uint16_t *result, const uint8_t *pixels, int64_t i) {
    const u16v values = (u16v)load_u8_as_i16(pixels + PXF_RGBA * i);
    store(result + PXF_RGBA * i, (u8v)(values * (u16v)alpha_factors(sizeof(uint16_t), (u8v)values, (u8v)splat_u16(1))));
}

PXF_INLINE void unpremultiply(pxf_type type, char *result, const pxf_operands *in, int64_t i) {
    f32v values[PXF_RGBA];
    load_numbers(values, (const char *)((const float *)in->values[0] + PXF_RGBA * i));
    transpose_floats(values);
    if (in->number != 0) {
        /* An alpha that is NaN passes greater_of as its second operand. */
        const f32v share = in->number / greater_of(splat(in->number), values[PXF_RGBA - 1]);
        UNROLL
        for (int c = 0; c < PXF_RGBA; c++)
            values[c] *= share;
    }
    divide_by_alpha(type, PXF_RGBA - 1, values, values[PXF_RGBA - 1]);
    result += PXF_RGBA * i * pxf_sample_bytes(type);
    if (type == PXF_U8) {
        store(result, order_quarters(transpose_to_bytes(values)));
    } else {
        transpose_floats(values);
        store_sums(false, type, result, values);
    }
}

#endif

/* The kernels that both plain C and the vector code define, under the same names. */
#ifndef PXF_BACKENDS_CPU_KERNELS_LISTS_H
#define PXF_BACKENDS_CPU_KERNELS_LISTS_H

#define PXF_FOR_INTEGERS(name) [PXF_U8] = name##_u8, [PXF_U16] = name##_u16
#define PXF_FOR_TYPES(name) PXF_FOR_INTEGERS(name), [PXF_F32] = name##_f32
#define PXF_FOR_CARRIERS(name) PXF_FOR_TYPES(name), [PXF_U32] = name##_u32, [PXF_F64] = name##_f64
/* Between pixels and planes, a u32 moves as an f32 does. */
#define PXF_FOR_SIZES(name) PXF_FOR_TYPES(name), [PXF_U32] = name##_f32, [PXF_F64] = name##_f64
#define PXF_CAST_ENTRY(from, to) [PXF_##from][PXF_##to] = cast_##from##_##to,

/* A pxf_kernels of them. */
#define PXF_COMMON_KERNELS                                                                                          \
    {                                                                                                               \
        .copy = {PXF_FOR_CARRIERS(copy)}, .table = {{PXF_FOR_TYPES(table_u8)}, {PXF_FOR_TYPES(table_u16)}},         \
        .above = {PXF_FOR_TYPES(above)}, .gray = {PXF_FOR_INTEGERS(gray)}, .gray_of_rgb = gray_of_rgb,              \
        .gray_of_rgba = gray_of_rgba, .widen = {PXF_FOR_INTEGERS(widen)}, .round = {PXF_FOR_INTEGERS(round)},       \
        .add = {PXF_FOR_INTEGERS(add)}, .subtract = {PXF_FOR_INTEGERS(subtract)},                                   \
        .invert = {PXF_FOR_INTEGERS(invert)}, .flatten_bytes = flatten_bytes, .colour = {PXF_FOR_TYPES(colour)},    \
        .real = {[PXF_OP_ADD] = add,         [PXF_OP_SUBTRACT] = subtract, [PXF_OP_MULTIPLY] = multiply,            \
                 [PXF_OP_DIVIDE] = divide,   [PXF_OP_FMA] = multiply_add,  [PXF_OP_MINIMUM] = minimum,              \
                 [PXF_OP_MAXIMUM] = maximum, [PXF_OP_POWER] = power,       [PXF_OP_GATE] = gate,                    \
                 [PXF_OP_IF_NAN] = if_nan,   [PXF_OP_IF_EQUAL] = if_equal},                                         \
        .premultiply = {PXF_FOR_TYPES(premultiply)}, .premultiply_bytes = premultiply_bytes,                        \
        .unpremultiply = {PXF_FOR_TYPES(unpremultiply)}, .drop_alpha = {PXF_FOR_TYPES(drop_alpha)},                 \
        .restore_alpha = {PXF_FOR_TYPES(restore_alpha)}, .keep_alpha = {PXF_FOR_TYPES(keep_alpha)},                 \
        .differs = {PXF_FOR_CARRIERS(differs)}, .choose = {PXF_FOR_CARRIERS(choose)}, .flip_sign = flip_sign,       \
        .cast = {PXF_CASTS(PXF_CAST_ENTRY)}, .finish_streaming = finish_streaming, .split = {PXF_FOR_SIZES(split)}, \
        .merge = {PXF_FOR_SIZES(merge)},                                                                            \
    }

/* Defines a type's two layout kernels from inline `split` and `merge`, which take a sample's size first. */
#define PXF_LAYOUT_KERNELS(type, size)                                                                    \
    static void split_##type(void *const planes[], const void *pixels, int32_t channels, int64_t count) { \
        split(size, planes, pixels, channels, count);                                                     \
    }                                                                                                     \
    static void merge_##type(void *pixels, const void *const planes[], int32_t channels, int64_t count) { \
        merge(size, pixels, planes, channels, count);                                                     \
    }

#endif

/* The kernels that both plain C and the vector code define, under the same names. */
#ifndef PXF_BACKENDS_CPU_KERNELS_LISTS_H
#define PXF_BACKENDS_CPU_KERNELS_LISTS_H

/* X(the member of pxf_kernels, the function) */
#define PXF_POINT_KERNEL_LIST(X)                 \
    X(copy[PXF_U8], copy_u8)                     \
    X(copy[PXF_U16], copy_u16)                   \
    X(copy[PXF_F32], copy_f32)                   \
    X(table[PXF_U8][PXF_U8], table_u8_u8)        \
    X(table[PXF_U8][PXF_U16], table_u8_u16)      \
    X(table[PXF_U8][PXF_F32], table_u8_f32)      \
    X(table[PXF_U16][PXF_U8], table_u16_u8)      \
    X(table[PXF_U16][PXF_U16], table_u16_u16)    \
    X(table[PXF_U16][PXF_F32], table_u16_f32)    \
    X(above[PXF_U8], above_u8)                   \
    X(above[PXF_U16], above_u16)                 \
    X(above[PXF_F32], above_f32)                 \
    X(gray_of_rgb, gray_of_rgb)                  \
    X(gray_of_rgba, gray_of_rgba)                \
    X(gray[PXF_U8], gray_u8)                     \
    X(gray[PXF_U16], gray_u16)                   \
    X(widen[PXF_U8], widen_u8)                   \
    X(widen[PXF_U16], widen_u16)                 \
    X(round[PXF_U8], round_u8)                   \
    X(round[PXF_U16], round_u16)                 \
    X(colour[PXF_U8], colour_u8)                 \
    X(colour[PXF_U16], colour_u16)               \
    X(colour[PXF_F32], colour_f32)               \
    X(premultiply[PXF_U8], premultiply_u8)       \
    X(premultiply[PXF_U16], premultiply_u16)     \
    X(premultiply[PXF_F32], premultiply_f32)     \
    X(unpremultiply[PXF_U8], unpremultiply_u8)   \
    X(unpremultiply[PXF_U16], unpremultiply_u16) \
    X(unpremultiply[PXF_F32], unpremultiply_f32) \
    X(premultiply_bytes, premultiply_bytes)      \
    X(drop_alpha[PXF_U8], drop_alpha_u8)         \
    X(drop_alpha[PXF_U16], drop_alpha_u16)       \
    X(drop_alpha[PXF_F32], drop_alpha_f32)       \
    X(restore_alpha[PXF_U8], restore_alpha_u8)   \
    X(restore_alpha[PXF_U16], restore_alpha_u16) \
    X(restore_alpha[PXF_F32], restore_alpha_f32) \
    X(flatten_bytes, flatten_bytes)              \
    X(keep_alpha[PXF_U8], keep_alpha_u8)         \
    X(keep_alpha[PXF_U16], keep_alpha_u16)       \
    X(keep_alpha[PXF_F32], keep_alpha_f32)       \
    X(finish_streaming, finish_streaming)        \
    X(add[PXF_U8], add_u8)                       \
    X(add[PXF_U16], add_u16)                     \
    X(subtract[PXF_U8], subtract_u8)             \
    X(subtract[PXF_U16], subtract_u16)           \
    X(invert[PXF_U8], invert_u8)                 \
    X(invert[PXF_U16], invert_u16)               \
    X(real[PXF_OP_ADD], add)                     \
    X(real[PXF_OP_SUBTRACT], subtract)           \
    X(real[PXF_OP_MULTIPLY], multiply)           \
    X(real[PXF_OP_DIVIDE], divide)               \
    X(real[PXF_OP_FMA], multiply_add)            \
    X(real[PXF_OP_MINIMUM], minimum)             \
    X(real[PXF_OP_MAXIMUM], maximum)             \
    X(real[PXF_OP_POWER], power)                 \
    X(real[PXF_OP_GATE], gate)

#define PXF_LAYOUT_KERNEL_LIST(X) \
    X(split[PXF_U8], split_u8)    \
    X(split[PXF_U16], split_u16)  \
    X(split[PXF_F32], split_f32)  \
    X(merge[PXF_U8], merge_u8)    \
    X(merge[PXF_U16], merge_u16)  \
    X(merge[PXF_F32], merge_f32)

/* Defines a type's two layout kernels from inline `split` and `merge`, which take a sample's size first. */
#define PXF_LAYOUT_KERNELS(type, size)                                                                    \
    static void split_##type(void *const planes[], const void *pixels, int32_t channels, int64_t count) { \
        split(size, planes, pixels, channels, count);                                                     \
    }                                                                                                     \
    static void merge_##type(void *pixels, const void *const planes[], int32_t channels, int64_t count) { \
        merge(size, pixels, planes, channels, count);                                                     \
    }

#define PXF_INSTALL(member, function) kernels->member = (function);

#endif

/* Single samples of a type that is known where these are inlined. */
#ifndef PXF_BACKENDS_CPU_KERNELS_SAMPLES_H
#define PXF_BACKENDS_CPU_KERNELS_SAMPLES_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/point/sample_math.h"

/* pxf_type_size, for the compiler to fold. */
PXF_INLINE int64_t pxf_sample_bytes(pxf_type type) {
    return type == PXF_U8 ? 1 : (pxf_carrier_type(type) == PXF_U16 ? 2 : (type == PXF_F64 ? 8 : 4));
}

PXF_INLINE float pxf_integer_max(pxf_type type) {
    return type == PXF_U8 ? 255.0f : 65535.0f;
}

PXF_INLINE int32_t pxf_get_integer(pxf_type type, const void *samples, int64_t i) {
    return type == PXF_U8 ? ((const uint8_t *)samples)[i] : ((const uint16_t *)samples)[i];
}

PXF_INLINE void pxf_put_integer(pxf_type type, void *samples, int64_t i, int32_t value) {
    if (type == PXF_U8)
        ((uint8_t *)samples)[i] = (uint8_t)value;
    else
        ((uint16_t *)samples)[i] = (uint16_t)value;
}

PXF_INLINE float pxf_get_real(pxf_type type, const void *samples, int64_t i) {
    return type == PXF_F32 ? ((const float *)samples)[i] : (float)pxf_get_integer(type, samples, i);
}

/* Rounds to an integer type, or makes a NaN canonical. */
PXF_INLINE void pxf_put_real(pxf_type type, void *samples, int64_t i, float value) {
    if (type == PXF_F32)
        ((float *)samples)[i] = pxf_canonical(value);
    else
        pxf_put_integer(type, samples, i, pxf_round(value, pxf_integer_max(type)));
}

/* Copies `count` items of `size` bytes. The steps are in bytes too. */
PXF_INLINE void pxf_copy_spaced(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t size,
                                int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, (size_t)size);
}

PXF_INLINE void pxf_prefetch_bytes(const char *first, int64_t count) {
    for (int64_t offset = -(int64_t)((uintptr_t)first % PXF_CACHE_LINE); offset < count; offset += PXF_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)first + offset), 0, 2);
}

#endif

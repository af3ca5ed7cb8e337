/* For a lanes.c that orders keys: the type `lanes`, which is a vector of keys or in plain C one, and its operations. */
#ifndef PXF_BACKENDS_CPU_WINDOW_LANES_KEYS_H
#define PXF_BACKENDS_CPU_WINDOW_LANES_KEYS_H

#include "backends/cpu/window/keys.h"
#include "primitives/window_math.h"

#ifdef VECTOR_BYTES
#include "backends/cpu/kernels/vector_math.h"

typedef u8v lanes;

#define lanes_bytes(type) ((void)(type), (int64_t)VECTOR_BYTES)
#define load_lanes(type, from) load(from)
#define load_lanes_once(type, from) load_once(from)
#define store_lanes(type, to, keys) store(to, keys)

PXF_INLINE lanes splat_lanes(pxf_type type, uint32_t key) {
    if (type == PXF_U8)
        return (uint8_t)key + (u8v){0};
    return type == PXF_U16 ? (lanes)((uint16_t)key + (u16v){0}) : (lanes)(key + (u32v){0});
}

PXF_INLINE lanes least_of(pxf_type type, lanes a, lanes b) {
    return least_unsigned(pxf_sample_bytes(type), a, b);
}

PXF_INLINE lanes greatest_of(pxf_type type, lanes a, lanes b) {
    return greatest_unsigned(pxf_sample_bytes(type), a, b);
}

PXF_INLINE lanes sorted_higher(pxf_type type, lanes a, lanes b) {
    return greatest_beside_least(pxf_sample_bytes(type), a, b);
}

PXF_INLINE i32v where_nan(lanes bits) {
    return (i32v)((u32v)bits & ~PXF_SIGN_BIT) > (int32_t)pxf_bits(INFINITY);
}

PXF_INLINE lanes keys_with_nans(lanes bits) {
    return (lanes)((u32v)bits ^ ((u32v)((i32v)bits >> 31) | PXF_SIGN_BIT));
}

PXF_INLINE lanes add_to_keys(lanes keys, uint32_t number) {
    return (lanes)((u32v)keys + number);
}

PXF_INLINE lanes keys_of(lanes bits, uint32_t nan_key) {
    return (lanes)select_f32(where_nan(bits), (f32v)(nan_key + (u32v){0}), (f32v)keys_with_nans(bits));
}

PXF_INLINE lanes bits_of(lanes keys) {
    const f32v values = (f32v)((u32v)keys ^ ((u32v)(~(i32v)keys >> 31) | PXF_SIGN_BIT));
    return (lanes)select_f32(where_nan((lanes)values), splat(pxf_canonical(NAN)), values);
}

PXF_INLINE lanes unless_nan(lanes value, lanes top) {
    return value | (lanes)((u32v)top == PXF_HIGHEST_KEY);
}
#else
typedef uint32_t lanes;

#define UNROLL _Pragma("GCC unroll 64")
#define lanes_bytes pxf_sample_bytes
#define load_lanes_once load_lanes
#define sorted_higher greatest_of
#define keys_of pxf_key_of
#define bits_of pxf_bits_of_key

PXF_INLINE lanes load_lanes(pxf_type type, const char *from) {
    if (type != PXF_F32)
        return (lanes)pxf_get_integer(type, from, 0);
    lanes key;
    memcpy(&key, from, sizeof key);
    return key;
}

PXF_INLINE void store_lanes(pxf_type type, char *to, lanes key) {
    if (type == PXF_F32)
        memcpy(to, &key, sizeof key);
    else
        pxf_put_integer(type, to, 0, (int32_t)key);
}

PXF_INLINE lanes splat_lanes(pxf_type type, uint32_t key) {
    (void)type;
    return key;
}

PXF_INLINE lanes least_of(pxf_type type, lanes a, lanes b) {
    (void)type;
    return a < b ? a : b;
}

PXF_INLINE lanes greatest_of(pxf_type type, lanes a, lanes b) {
    (void)type;
    return a > b ? a : b;
}

PXF_INLINE lanes keys_with_nans(lanes bits) {
    return bits & PXF_SIGN_BIT ? ~bits : bits | PXF_SIGN_BIT;
}

PXF_INLINE lanes add_to_keys(lanes key, uint32_t number) {
    return key + number;
}

PXF_INLINE lanes unless_nan(lanes value, lanes top) {
    return top == PXF_HIGHEST_KEY ? top : value;
}
#endif

/* The middle takes four steps, and each end one more. */
PXF_INLINE void sort_three(pxf_type type, lanes *a, lanes *b, lanes *c) {
    const lanes low = least_of(type, *a, *b), high = sorted_higher(type, *a, *b);
    const lanes rest = least_of(type, high, *c);
    *c = sorted_higher(type, high, *c);
    *a = least_of(type, low, rest);
    *b = sorted_higher(type, low, rest);
}

PXF_INLINE int64_t next_offset(pxf_type type, int64_t offset, int64_t bytes) {
    return pxf_next_offset(offset, lanes_bytes(type), bytes);
}

/* Plain C would prefetch for every sample. */
PXF_INLINE void fetch_soon(uintptr_t row, int64_t offset) {
    if (lanes_bytes(PXF_U8) > 1)
        pxf_fetch_soon(row, offset);
}

PXF_INLINE void fetch_next(pxf_type type, const pxf_row_group *job, int y, int64_t i) {
    if (lanes_bytes(PXF_U8) > 1)
        pxf_fetch_next_group(job, y, i, lanes_bytes(type));
}

#endif

/* The kernels of medians and extremes on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/median/cpu/kernels.h"
#include "primitives/median/cpu/vector_buckets.h"
#include "primitives/median/cpu/vector_histograms.h"

typedef u8v lanes;

PXF_INLINE int64_t lanes_bytes(pxf_type type) {
    (void)type;
    return VECTOR_BYTES;
}

PXF_INLINE lanes load_lanes(pxf_type type, const char *from) {
    (void)type;
    return load(from);
}

PXF_INLINE lanes load_lanes_once(pxf_type type, const char *from) {
    (void)type;
    return load_once(from);
}

PXF_INLINE void store_lanes(pxf_type type, char *to, lanes keys) {
    (void)type;
    store(to, keys);
}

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

PXF_INLINE lanes unless_nan(lanes median, lanes top) {
    return median | (lanes)((u32v)top == PXF_HIGHEST_KEY);
}

#include "primitives/median/cpu/lanes.h"

const pxf_rank_kernels OF_SET(rank_kernels) = PXF_RANK_KERNELS;

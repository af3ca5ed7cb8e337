/* The wrappers in the NEON that every little-endian AArch64 processor has. A vector is one block. */
#ifndef PXF_BACKENDS_CPU_SIMD_NEON_H
#define PXF_BACKENDS_CPU_SIMD_NEON_H

#include <arm_neon.h>

#define VECTOR_BYTES 16
#define RUN_BYTES 16
#include "backends/cpu/simd/wrappers.h"

PXF_INLINE u32v settled(u32v value) {
    __asm__("" : "+w"(value));
    return value;
}

PXF_INLINE u8v load_blocks(const char *from, int64_t step) {
    (void)step;
    return load(from);
}

PXF_INLINE u8v gather_blocks(const char *from, const uint32_t *offsets, int64_t step) {
    (void)step;
    return load(from + offsets[0]);
}

PXF_INLINE u32v gather_words(const char *from, const uint32_t *offsets) {
    u32v words = {0};
    UNROLL
    for (int k = 0; k < LANES; k++)
        words[k] = (uint32_t)load_splat(from + offsets[k])[0];
    return words;
}

PXF_INLINE void store_block(void *to, u8v bytes, int block) {
    (void)block;
    store(to, bytes);
}

PXF_INLINE u8v load_block_splat(const void *from) {
    return load(from);
}

PXF_INLINE i16v load_u8_as_i16(const void *from) {
    return (i16v)vmovl_u8(vld1_u8(from));
}

PXF_INLINE i16v load_ordered_u8_as_i16(const void *from, u16v order) {
    return (i16v)vqtbl1q_u8(vcombine_u8(vld1_u8(from), vdup_n_u8(0)), (u8v)order);
}

PXF_INLINE i32v load_u8_as_i32(const void *from) {
    return (i32v)vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8((u8v)load_splat(from)))));
}

PXF_INLINE i32v load_u16_as_i32(const void *from) {
    return (i32v)vmovl_u16((uint16x4_t)vld1_u8(from));
}

PXF_INLINE u64v load_u16_as_u64(const void *from) {
    return vmovl_u32(vget_low_u32(vmovl_u16(vget_low_u16((u16v)load_splat(from)))));
}

PXF_INLINE f32v load_f16_as_f32(const void *from) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

PXF_INLINE void store_f32_as_f16(void *to, f32v values) {
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32(values)));
}

PXF_INLINE void store_i32_as_u16(void *to, i32v values) {
    vst1_u8(to, (uint8x8_t)vqmovun_s32(values));
}

PXF_INLINE void store_i32_as_u8(void *to, i32v values) {
    const uint32_t bytes = vget_lane_u32((uint32x2_t)vqmovun_s16(vcombine_s16(vqmovn_s32(values), vdup_n_s16(0))), 0);
    memcpy(to, &bytes, sizeof bytes);
}

/* These processors notice by themselves when whole cache lines are being written. */
PXF_INLINE void stream(void *to, u8v bytes) {
    store(to, bytes);
}

PXF_INLINE void finish_streaming(void) {
}

PXF_INLINE u8v block_places(void) {
    return (u8v){PLACES_IN_BLOCK};
}

PXF_INLINE u8v shuffle(u8v bytes, u8v indices) {
    return vqtbl1q_u8(bytes, indices & 0x8F);
}

PXF_INLINE u8v interleave(int size, bool high, u8v a, u8v b) {
    if (size == 1)
        return high ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
    if (size == 2)
        return (u8v)(high ? vzip2q_u16((u16v)a, (u16v)b) : vzip1q_u16((u16v)a, (u16v)b));
    if (size == 8)
        return (u8v)(high ? vzip2q_u64((u64v)a, (u64v)b) : vzip1q_u64((u64v)a, (u64v)b));
    return (u8v)(high ? vzip2q_u32((u32v)a, (u32v)b) : vzip1q_u32((u32v)a, (u32v)b));
}

PXF_INLINE i16v pack_i16(i32v a, i32v b) {
    return vqmovn_high_s32(vqmovn_s32(a), b);
}

PXF_INLINE u16v pack_u16(i32v a, i32v b) {
    return vqmovun_high_s32(vqmovun_s32(a), b);
}

PXF_INLINE u8v pack_u8(i16v a, i16v b) {
    return vqmovun_high_s16(vqmovun_s16(a), b);
}

PXF_INLINE void copy_ordered_runs(char *to, const char *from, int64_t step, u8v order) {
    (void)step;
    store(to, vqtbl1q_u8(load(from), order));
}

PXF_INLINE u8v order_halves(u8v packed) {
    return packed;
}

PXF_INLINE u8v order_quarters(u8v packed) {
    return packed;
}

PXF_INLINE u8v blocks_before(u8v previous, u8v current, int count) {
    (void)current;
    (void)count;
    return previous;
}

PXF_INLINE i16v blend_even_odd(i16v even, i16v odd) {
    return vbslq_s16((u16v)splat_i32(0xFFFF), even, odd);
}

PXF_INLINE f32v select_f32(i32v mask, f32v if_set, f32v if_clear) {
    return vbslq_f32((u32v)mask, if_set, if_clear);
}

PXF_INLINE void transpose(f32v square[LANES]) {
    u8v rows[LANES] = {(u8v)square[0], (u8v)square[1], (u8v)square[2], (u8v)square[3]};
    transpose_blocks(LANES, rows);
    UNROLL
    for (int k = 0; k < LANES; k++)
        square[k] = (f32v)rows[k];
}

struct byte_table {
    uint8x16x4_t quarters[4];
};

PXF_INLINE byte_table load_byte_table(const char *entries) {
    byte_table table;
    UNROLL
    for (int k = 0; k < 4; k++)
        table.quarters[k] = vld1q_u8_x4((const uint8_t *)entries + 64 * k);
    return table;
}

/* An index beyond a quarter gives 0. */
PXF_INLINE u8v look_up_bytes(const byte_table *table, u8v indices) {
    u8v entries = {0};
    UNROLL
    for (int k = 0; k < 4; k++)
        entries |= (u8v)vqtbl4q_u8(table->quarters[k], indices ^ (uint8_t)(64 * k));
    return entries;
}

PXF_INLINE i32v shift_right(i32v values, i32v counts) {
    return vshlq_s32(values, -counts);
}

PXF_INLINE u16v shift_right_u16(u16v values, int32_t count) {
    return vshlq_u16(values, vdupq_n_s16((int16_t)-count));
}

PXF_INLINE i32v dot_pairs(i16v a, i16v b) {
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}

/* The weights' part is taken out of loops. */
PXF_INLINE i16v dot_byte_pairs(u8v a, i8v b) {
    const u16v even = (u16v)((i16v)((u16v)b << 8) >> 8), odd = (u16v)((i16v)b >> 8);
    return (i16v)(((u16v)a & 0xFF) * even + ((u16v)a >> 8) * odd);
}

PXF_INLINE u32v add_dot_pairs(u32v sum, i16v a, i16v b) {
    return settled(sum + (u32v)dot_pairs(a, b));
}

PXF_INLINE u16v multiply_high(u16v a, u16v b) {
    return vuzp2q_u16((u16v)vmull_u16(vget_low_u16(a), vget_low_u16(b)), (u16v)vmull_high_u16(a, b));
}

PXF_INLINE u64v multiply_low_halves(u64v a, u64v b) {
    return (u64v)vmull_s32((int32x2_t)vmovn_u64(a), (int32x2_t)vmovn_u64(b));
}

PXF_INLINE u8v least_unsigned(int64_t size, u8v a, u8v b) {
    if (size == 1)
        return vminq_u8(a, b);
    return size == 2 ? (u8v)vminq_u16((u16v)a, (u16v)b) : (u8v)vminq_u32((u32v)a, (u32v)b);
}

PXF_INLINE u8v greatest_unsigned(int64_t size, u8v a, u8v b) {
    if (size == 1)
        return vmaxq_u8(a, b);
    return size == 2 ? (u8v)vmaxq_u16((u16v)a, (u16v)b) : (u8v)vmaxq_u32((u32v)a, (u32v)b);
}

PXF_INLINE u8v greatest_beside_least(int64_t size, u8v a, u8v b) {
    return greatest_unsigned(size, a, b);
}

typedef union two_vectors {
    u8v halves[2];
    u8x32 whole;
} two_vectors;

PXF_INLINE u8v half_of(u8x32 bytes, int half) {
    return (two_vectors){.whole = bytes}.halves[half];
}

PXF_INLINE u8x32 joined(u8v low, u8v high) {
    return (two_vectors){{low, high}}.whole;
}

PXF_INLINE u8v less(int size, u8v a, u8v b) {
    if (size == 1)
        return (u8v)((i8v)a < (i8v)b);
    return size == 2 ? (u8v)((i16v)a < (i16v)b) : (u8v)((i32v)a < (i32v)b);
}

PXF_INLINE u8x32 less_in_32(int size, u8x32 a, u8x32 b) {
    return joined(less(size, half_of(a, 0), half_of(b, 0)), less(size, half_of(a, 1), half_of(b, 1)));
}

PXF_INLINE u8x32 at_most_in_32(u16x16 a, uint16_t b) {
    return joined((u8v)((u16v)half_of((u8x32)a, 0) <= b), (u8v)((u16v)half_of((u8x32)a, 1) <= b));
}

PXF_INLINE uint32_t signs_of_16(u8x16 bytes) {
    return signs_of_32(joined(bytes, (u8v){0}));
}

/* Each byte keeps the bit of its place among eight, and three rounds of adding neighbours gather those. */
PXF_INLINE uint32_t signs_of_32(u8x32 bytes) {
    const u8v bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    u8v sums = vpaddq_u8((u8v)((i8v)half_of(bytes, 0) < 0) & bits, (u8v)((i8v)half_of(bytes, 1) < 0) & bits);
    sums = vpaddq_u8(sums, sums);
    return ((u32v)vpaddq_u8(sums, sums))[0];
}

PXF_INLINE f32v fma_f32(f32v a, f32v b, f32v c) {
    return vfmaq_f32(c, a, b);
}

PXF_INLINE f64v fma_f64(f64v a, f64v b, f64v c) {
    return vfmaq_f64(c, a, b);
}

/* The set's own minimum and maximum treat NaNs and zeros in other ways. */
PXF_INLINE f32v greater_of(f32v a, f32v b) {
    return select_f32(a > b, a, b);
}

PXF_INLINE f32v lesser_of(f32v a, f32v b) {
    return select_f32(a < b, a, b);
}

PXF_INLINE f32v square_root(f32v values) {
    return vsqrtq_f32(values);
}

PXF_INLINE f64v square_root_f64(f64v values) {
    return vsqrtq_f64(values);
}

PXF_INLINE bool any_set(i32v mask) {
    return vmaxvq_u32((u32v)mask) != 0;
}

PXF_INLINE f64v low_to_f64(f32v values) {
    return vcvt_f64_f32(vget_low_f32(values));
}

PXF_INLINE f64v high_to_f64(f32v values) {
    return vcvt_high_f64_f32(values);
}

PXF_INLINE f32v join_to_f32(f64v low, f64v high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

#endif

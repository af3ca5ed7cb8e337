/* The wrappers that AVX2 and AVX-512 spell alike. The includer first defines X86(name), the intrinsic of that name at
 * its width, and `integers`, the type that those take. */
#ifndef PXF_BACKENDS_CPU_SIMD_X86_H
#define PXF_BACKENDS_CPU_SIMD_X86_H

#include "backends/cpu/simd/wrappers.h"

PXF_INLINE u32v settled(u32v value) {
    __asm__("" : "+v"(value));
    return value;
}

PXF_INLINE void finish_streaming(void) {
    _mm_sfence();
}

/* Broadcast loads and blends need no shuffle, and beat the gather instruction on most processors. */
PXF_INLINE __m256i gather_eight_words(const char *from, const uint32_t *offsets) {
    __m256i words[8];
    UNROLL
    for (int k = 0; k < 8; k++) {
        int32_t word;
        memcpy(&word, from + offsets[k], sizeof word);
        words[k] = _mm256_set1_epi32(word);
    }
    UNROLL
    for (int k = 0; k < 8; k += 2)
        words[k] = _mm256_blend_epi32(words[k], words[k + 1], 0xAA);
    return _mm256_blend_epi32(_mm256_blend_epi32(words[0], words[2], 0xCC),
                              _mm256_blend_epi32(words[4], words[6], 0xCC), 0xF0);
}

PXF_INLINE i16v pack_i16(i32v a, i32v b) {
    return (i16v)X86(packs_epi32)((integers)a, (integers)b);
}

PXF_INLINE u16v pack_u16(i32v a, i32v b) {
    return (u16v)X86(packus_epi32)((integers)a, (integers)b);
}

PXF_INLINE u8v pack_u8(i16v a, i16v b) {
    return (u8v)X86(packus_epi16)((integers)a, (integers)b);
}

PXF_INLINE u8v shuffle(u8v bytes, u8v indices) {
    return (u8v)X86(shuffle_epi8)((integers)bytes, (integers)indices);
}

PXF_INLINE u8v interleave(int size, bool high, u8v a, u8v b) {
    const integers x = (integers)a, y = (integers)b;
    if (size == 1)
        return (u8v)(high ? X86(unpackhi_epi8)(x, y) : X86(unpacklo_epi8)(x, y));
    if (size == 2)
        return (u8v)(high ? X86(unpackhi_epi16)(x, y) : X86(unpacklo_epi16)(x, y));
    if (size == 8)
        return (u8v)(high ? X86(unpackhi_epi64)(x, y) : X86(unpacklo_epi64)(x, y));
    return (u8v)(high ? X86(unpackhi_epi32)(x, y) : X86(unpacklo_epi32)(x, y));
}

PXF_INLINE i32v shift_right(i32v values, i32v counts) {
    return (i32v)X86(srav_epi32)((integers)values, (integers)counts);
}

PXF_INLINE u16v shift_right_u16(u16v values, int32_t count) {
    return (u16v)X86(srl_epi16)((integers)values, _mm_cvtsi32_si128(count));
}

PXF_INLINE i32v dot_pairs(i16v a, i16v b) {
    return (i32v)X86(madd_epi16)((integers)a, (integers)b);
}

PXF_INLINE i16v dot_byte_pairs(u8v a, i8v b) {
    return (i16v)X86(maddubs_epi16)((integers)a, (integers)b);
}

PXF_INLINE u16v multiply_high(u16v a, u16v b) {
    return (u16v)X86(mulhi_epu16)((integers)a, (integers)b);
}

PXF_INLINE u64v multiply_low_halves(u64v a, u64v b) {
    return (u64v)X86(mul_epi32)((integers)a, (integers)b);
}

PXF_INLINE u8v least_unsigned(int64_t size, u8v a, u8v b) {
    const integers x = (integers)a, y = (integers)b;
    return (u8v)(size == 1 ? X86(min_epu8)(x, y) : (size == 2 ? X86(min_epu16)(x, y) : X86(min_epu32)(x, y)));
}

PXF_INLINE u8v greatest_unsigned(int64_t size, u8v a, u8v b) {
    const integers x = (integers)a, y = (integers)b;
    return (u8v)(size == 1 ? X86(max_epu8)(x, y) : (size == 2 ? X86(max_epu16)(x, y) : X86(max_epu32)(x, y)));
}

PXF_INLINE u8x32 less_in_32(int size, u8x32 a, u8x32 b) {
    if (size == 1)
        return (u8x32)((i8x32)a < (i8x32)b);
    return size == 2 ? (u8x32)((i16x16)a < (i16x16)b) : (u8x32)((i32x8)a < (i32x8)b);
}

PXF_INLINE u8x32 at_most_in_32(u16x16 a, uint16_t b) {
    return (u8x32)(a <= b);
}

PXF_INLINE uint32_t signs_of_16(u8x16 bytes) {
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
}

PXF_INLINE uint32_t signs_of_32(u8x32 bytes) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
}

PXF_INLINE f32v fma_f32(f32v a, f32v b, f32v c) {
    return X86(fmadd_ps)(a, b, c);
}

PXF_INLINE f64v fma_f64(f64v a, f64v b, f64v c) {
    return X86(fmadd_pd)(a, b, c);
}

PXF_INLINE f32v greater_of(f32v a, f32v b) {
    return X86(max_ps)(a, b);
}

PXF_INLINE f32v lesser_of(f32v a, f32v b) {
    return X86(min_ps)(a, b);
}

PXF_INLINE f32v square_root(f32v values) {
    return X86(sqrt_ps)(values);
}

PXF_INLINE f64v square_root_f64(f64v values) {
    return X86(sqrt_pd)(values);
}

#endif

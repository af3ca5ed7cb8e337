/* What the vector kernels need from an instruction set, in AVX2 with FMA. Another set is another header like this. */
#ifndef PXF_CPU_SIMD_AVX2_H
#define PXF_CPU_SIMD_AVX2_H

#include <immintrin.h>
#include <stdbool.h>

#define VECTOR_BYTES 32
#include "cpu/simd/vector.h"

/* 0 to 15 in each block. Compilers fold arithmetic on it, which makes shuffles' indices. */
PXF_INLINE u8v block_places(void) {
    return (u8v){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* Makes the compiler have the value in a register here. Left alone it loads a vector again for each use, and regroups
 * long sums until they spill. */
PXF_INLINE u32v settled(u32v value) {
    __asm__("" : "+x"(value));
    return value;
}

PXF_INLINE u8v load_once(const void *from) {
    return (u8v)settled((u32v)load(from));
}

/* Block k is at `step` * k bytes. Blocks are stored in that order, and may overlap. */
PXF_INLINE u8v load_blocks(const char *from, int64_t step) {
    return (u8v)_mm256_loadu2_m128i((const __m128i_u *)(from + step), (const __m128i_u *)from);
}

PXF_INLINE void store_blocks(char *to, int64_t step, u8v bytes) {
    _mm_storeu_si128((__m128i_u *)to, _mm256_castsi256_si128((__m256i)bytes));
    _mm_storeu_si128((__m128i_u *)(to + step), _mm256_extracti128_si256((__m256i)bytes, 1));
}

PXF_INLINE void store_block(void *to, u8v bytes, int block) {
    _mm_storeu_si128(to, block ? _mm256_extracti128_si256((__m256i)bytes, 1) : _mm256_castsi256_si128((__m256i)bytes));
}

/* Stores past the caches, to an aligned address. Other threads are sure to see it only after finish_streaming. */
PXF_INLINE void stream(void *to, u8v bytes) {
    _mm256_stream_si256(to, (__m256i)bytes);
}

PXF_INLINE void finish_streaming(void) {
    _mm_sfence();
}

PXF_INLINE u8v load_block_splat(const void *from) {
    return (u8v)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}

PXF_INLINE i16v load_u8_as_i16(const void *from) {
    return (i16v)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

PXF_INLINE i32v load_u8_as_i32(const void *from) {
    return (i32v)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
}

PXF_INLINE i32v load_u16_as_i32(const void *from) {
    return (i32v)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

PXF_INLINE u64v load_u16_as_u64(const void *from) {
    return (u64v)_mm256_cvtepu16_epi64(_mm_loadl_epi64(from));
}

/* Saturating. */
PXF_INLINE void store_i32_as_u16(void *to, i32v values) {
    const __m128i low = _mm256_castsi256_si128((__m256i)values), high = _mm256_extracti128_si256((__m256i)values, 1);
    _mm_storeu_si128(to, _mm_packus_epi32(low, high));
}

PXF_INLINE void store_i32_as_u8(void *to, i32v values) {
    const __m128i low = _mm256_castsi256_si128((__m256i)values), high = _mm256_extracti128_si256((__m256i)values, 1);
    const __m128i words = _mm_packs_epi32(low, high);
    _mm_storel_epi64(to, _mm_packus_epi16(words, words));
}

/* Each block of the result is that block of `a` and then of `b`, saturated to half the width. */
PXF_INLINE i16v pack_i16(i32v a, i32v b) {
    return (i16v)_mm256_packs_epi32((__m256i)a, (__m256i)b);
}

PXF_INLINE u16v pack_u16(i32v a, i32v b) {
    return (u16v)_mm256_packus_epi32((__m256i)a, (__m256i)b);
}

PXF_INLINE u8v pack_u8(i16v a, i16v b) {
    return (u8v)_mm256_packus_epi16((__m256i)a, (__m256i)b);
}

/* Bring what was packed from two or from four vectors into their order. */
PXF_INLINE u8v order_halves(u8v packed) {
    return (u8v)_mm256_permute4x64_epi64((__m256i)packed, 0xD8);
}

PXF_INLINE u8v order_quarters(u8v packed) {
    return (u8v)_mm256_permutevar8x32_epi32((__m256i)packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* The vector that starts `count` blocks before `current`, where it follows `previous`. `count` is below BLOCKS. */
PXF_INLINE u8v blocks_before(u8v previous, u8v current, int count) {
    (void)count;
    return (u8v)_mm256_permute2x128_si256((__m256i)previous, (__m256i)current, 0x21);
}

/* Within each block, bytes[index % 16], or 0 for an index of 128 or more. */
PXF_INLINE u8v shuffle(u8v bytes, u8v indices) {
    return (u8v)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)indices);
}

/* Within each block, the low or the high lanes of `a` and `b` in turn. Lanes have `size` bytes: 1, 2 or 4. */
PXF_INLINE u8v interleave(int size, bool high, u8v a, u8v b) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (size == 1)
        return (u8v)(high ? _mm256_unpackhi_epi8(x, y) : _mm256_unpacklo_epi8(x, y));
    if (size == 2)
        return (u8v)(high ? _mm256_unpackhi_epi16(x, y) : _mm256_unpacklo_epi16(x, y));
    return (u8v)(high ? _mm256_unpackhi_epi32(x, y) : _mm256_unpacklo_epi32(x, y));
}

/* Within each block, of `side` lanes, lane j of vector k changes places with lane k of vector j. */
PXF_INLINE void transpose_blocks(int side, u8v square[]) {
    UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        u8v mixed[BLOCK_BYTES];
        UNROLL
        for (int k = 0; k < side; k++)
            mixed[k] = interleave(BLOCK_BYTES / side, k % 2, square[k / 2], square[k / 2 + side / 2]);
        UNROLL
        for (int k = 0; k < side; k++)
            square[k] = mixed[k];
    }
}

/* By the top bit of each byte, or of each 32-bit lane, of `mask`. */
PXF_INLINE u8v select_u8(u8v mask, u8v if_set, u8v if_clear) {
    return (u8v)_mm256_blendv_epi8((__m256i)if_clear, (__m256i)if_set, (__m256i)mask);
}

PXF_INLINE f32v select_f32(i32v mask, f32v if_set, f32v if_clear) {
    return _mm256_blendv_ps(if_clear, if_set, (__m256)mask);
}

/* The even 16-bit lanes of one and the odd ones of the other. */
PXF_INLINE i16v blend_even_odd(i16v even, i16v odd) {
    return (i16v)_mm256_blend_epi16((__m256i)even, (__m256i)odd, 0xAA);
}

/* With a count in every lane, which is cheaper than one count that is not a constant. */
PXF_INLINE i32v shift_right(i32v values, i32v counts) {
    return (i32v)_mm256_srav_epi32((__m256i)values, (__m256i)counts);
}

PXF_INLINE u16v shift_right_u16(u16v values, int32_t count) {
    return (u16v)_mm256_srl_epi16((__m256i)values, _mm_cvtsi32_si128(count));
}

/* a[2k] * b[2k] + a[2k + 1] * b[2k + 1], which must fit the result. */
PXF_INLINE i32v dot_pairs(i16v a, i16v b) {
    return (i32v)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

PXF_INLINE i16v dot_byte_pairs(u8v a, i8v b) {
    return (i16v)_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
}

PXF_INLINE u16v multiply_high(u16v a, u16v b) {
    return (u16v)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}

/* Of the low 32 bits of each lane, as signed numbers. */
PXF_INLINE u64v multiply_low_halves(u64v a, u64v b) {
    return (u64v)_mm256_mul_epi32((__m256i)a, (__m256i)b);
}

PXF_INLINE f32v fma_f32(f32v a, f32v b, f32v c) {
    return _mm256_fmadd_ps(a, b, c);
}

PXF_INLINE f64v fma_f64(f64v a, f64v b, f64v c) {
    return _mm256_fmadd_pd(a, b, c);
}

/* a > b ? a : b and a < b ? a : b. */
PXF_INLINE f32v greater_of(f32v a, f32v b) {
    return _mm256_max_ps(a, b);
}

PXF_INLINE f32v lesser_of(f32v a, f32v b) {
    return _mm256_min_ps(a, b);
}

/* In lanes of `size` bytes: 1, 2 or 4. */
PXF_INLINE u8v least_unsigned(int64_t size, u8v a, u8v b) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    return (u8v)(size == 1 ? _mm256_min_epu8(x, y) : (size == 2 ? _mm256_min_epu16(x, y) : _mm256_min_epu32(x, y)));
}

PXF_INLINE u8v greatest_unsigned(int64_t size, u8v a, u8v b) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    return (u8v)(size == 1 ? _mm256_max_epu8(x, y) : (size == 2 ? _mm256_max_epu16(x, y) : _mm256_max_epu32(x, y)));
}

/* Bit k is the top bit of byte k. */
PXF_INLINE uint32_t signs_of_16(u8x16 bytes) {
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
}

PXF_INLINE uint32_t signs_of_32(u8x32 bytes) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
}

PXF_INLINE f32v square_root(f32v values) {
    return _mm256_sqrt_ps(values);
}

PXF_INLINE f64v square_root_f64(f64v values) {
    return _mm256_sqrt_pd(values);
}

PXF_INLINE void store_floats(float *to, f32v values) {
    _mm256_storeu_ps(to, values);
}

/* Lane j of vector k changes places with lane k of vector j. */
PXF_INLINE void transpose(f32v square[LANES]) {
    f32v pairs[LANES], fours[LANES];
    UNROLL
    for (int k = 0; k < LANES; k += 2) {
        pairs[k] = _mm256_unpacklo_ps(square[k], square[k + 1]);
        pairs[k + 1] = _mm256_unpackhi_ps(square[k], square[k + 1]);
    }
    UNROLL
    for (int k = 0; k < LANES; k += 2) {
        const int first = k / 4 * 4 + k / 2 % 2;
        fours[k] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[k + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xEE);
    }
    UNROLL
    for (int k = 0; k < LANES / 2; k++) {
        square[k] = _mm256_permute2f128_ps(fours[k], fours[k + 4], 0x20);
        square[k + 4] = _mm256_permute2f128_ps(fours[k], fours[k + 4], 0x31);
    }
}

PXF_INLINE f64v low_to_f64(f32v values) {
    return _mm256_cvtps_pd(_mm256_castps256_ps128(values));
}

PXF_INLINE f64v high_to_f64(f32v values) {
    return _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1));
}

PXF_INLINE f32v join_to_f32(f64v low, f64v high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

#endif

/* The wrappers in AVX2 with FMA. */
#ifndef PXF_BACKENDS_CPU_SIMD_AVX2_H
#define PXF_BACKENDS_CPU_SIMD_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define RUN_BYTES 16
#define X86(name) _mm256_##name
typedef __m256i integers;
#include "backends/cpu/simd/x86.h"

PXF_INLINE u8v load_blocks(const char *from, int64_t step) {
    return (u8v)_mm256_loadu2_m128i((const __m128i_u *)(from + step), (const __m128i_u *)from);
}

PXF_INLINE u8v gather_blocks(const char *from, const uint32_t *offsets, int64_t step) {
    return (u8v)_mm256_loadu2_m128i((const __m128i_u *)(from + offsets[step]), (const __m128i_u *)(from + offsets[0]));
}

PXF_INLINE u32v gather_words(const char *from, const uint32_t *offsets) {
    return (u32v)gather_eight_words(from, offsets);
}

PXF_INLINE void store_block(void *to, u8v bytes, int block) {
    _mm_storeu_si128(to, block ? _mm256_extracti128_si256((__m256i)bytes, 1) : _mm256_castsi256_si128((__m256i)bytes));
}

PXF_INLINE u8v load_block_splat(const void *from) {
    return (u8v)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}

PXF_INLINE i16v load_u8_as_i16(const void *from) {
    return (i16v)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

PXF_INLINE i16v load_ordered_u8_as_i16(const void *from, u16v order) {
    return (i16v)shuffle(load_block_splat(from), (u8v)order);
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

PXF_INLINE f32v load_f16_as_f32(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

PXF_INLINE void store_f32_as_f16(void *to, f32v values) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

PXF_INLINE void store_i32_as_u16(void *to, i32v values) {
    const __m128i low = _mm256_castsi256_si128((__m256i)values), high = _mm256_extracti128_si256((__m256i)values, 1);
    _mm_storeu_si128(to, _mm_packus_epi32(low, high));
}

PXF_INLINE void store_i32_as_u8(void *to, i32v values) {
    const __m128i low = _mm256_castsi256_si128((__m256i)values), high = _mm256_extracti128_si256((__m256i)values, 1);
    const __m128i words = _mm_packs_epi32(low, high);
    _mm_storel_epi64(to, _mm_packus_epi16(words, words));
}

PXF_INLINE void stream(void *to, u8v bytes) {
    _mm256_stream_si256(to, (__m256i)bytes);
}

PXF_INLINE u8v block_places(void) {
    return (u8v){PLACES_IN_BLOCK, PLACES_IN_BLOCK};
}

PXF_INLINE void copy_ordered_runs(char *to, const char *from, int64_t step, u8v order) {
    store_blocks(to, step, shuffle(load_blocks(from, step), (u8v)_mm256_permute4x64_epi64((__m256i)order, 0x44)));
}

PXF_INLINE u8v order_halves(u8v packed) {
    return (u8v)_mm256_permute4x64_epi64((__m256i)packed, 0xD8);
}

PXF_INLINE u8v order_quarters(u8v packed) {
    return (u8v)_mm256_permutevar8x32_epi32((__m256i)packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

PXF_INLINE u8v blocks_before(u8v previous, u8v current, int count) {
    return count == 2 ? previous : (u8v)_mm256_permute2x128_si256((__m256i)previous, (__m256i)current, 0x21);
}

PXF_INLINE i16v blend_even_odd(i16v even, i16v odd) {
    return (i16v)_mm256_blend_epi16((__m256i)even, (__m256i)odd, 0xAA);
}

PXF_INLINE f32v select_f32(i32v mask, f32v if_set, f32v if_clear) {
    return _mm256_blendv_ps(if_clear, if_set, (__m256)mask);
}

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

/* A shuffle looks up 16 entries. Rung k of each half of the ladder is row k of the table XOR row k - 1, and an index
 * less 16 k is negative, which gives 0, on every rung above its own: what is left telescopes to its entry. */
struct byte_table {
    u8v ladder[16];
};

PXF_INLINE byte_table load_byte_table(const char *entries) {
    byte_table table;
    UNROLL
    for (int k = 0; k < 16; k++)
        table.ladder[k] =
            load_block_splat(entries + 16 * k) ^ (k % 8 ? load_block_splat(entries + 16 * (k - 1)) : (u8v){0});
    return table;
}

PXF_INLINE u8v look_up_bytes(const byte_table *table, u8v indices) {
    const u8v *ladder = table->ladder;
    u8v rung = indices & 0x7F, low = shuffle(ladder[0], rung), high = shuffle(ladder[8], rung);
    UNROLL
    for (int k = 1; k < 8; k++) {
        rung = (u8v)settled((u32v)(rung - 16));
        low = (u8v)settled((u32v)(low ^ shuffle(ladder[k], rung)));
        high = (u8v)settled((u32v)(high ^ shuffle(ladder[8 + k], rung)));
    }
    return (u8v)_mm256_blendv_epi8((__m256i)low, (__m256i)high, (__m256i)indices);
}

/* Spelled out so that the sum stays in its register. One copy in a loop of these costs a quarter of its speed on Zen.
 */
PXF_INLINE u32v add_dot_pairs(u32v sum, i16v a, i16v b) {
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(dot_pairs(a, b)));
    return sum;
}

PXF_INLINE bool any_set(i32v mask) {
    return _mm256_movemask_ps((__m256)mask) != 0;
}

PXF_INLINE u8v greatest_beside_least(int64_t size, u8v a, u8v b) {
    return greatest_unsigned(size, a, b);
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

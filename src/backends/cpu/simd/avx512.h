/* The wrappers in AVX-512 with BW, DQ, VL, VBMI and VNNI. */
#ifndef PXF_BACKENDS_CPU_SIMD_AVX512_H
#define PXF_BACKENDS_CPU_SIMD_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#define RUN_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i integers;
#include "backends/cpu/simd/x86.h"

PXF_INLINE u8v load_blocks(const char *from, int64_t step) {
    __m512i blocks = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    blocks = _mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + step)), 1);
    blocks = _mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return (u8v)_mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
}

PXF_INLINE u8v gather_blocks(const char *from, const uint32_t *offsets, int64_t step) {
    __m512i blocks = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(from + offsets[0])));
    blocks = _mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + offsets[step])), 1);
    blocks = _mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + offsets[2 * step])), 2);
    return (u8v)_mm512_inserti32x4(blocks, _mm_loadu_si128((const void *)(from + offsets[3 * step])), 3);
}

PXF_INLINE u32v gather_words(const char *from, const uint32_t *offsets) {
    return (u32v)_mm512_inserti32x8(_mm512_castsi256_si512(gather_eight_words(from, offsets)),
                                    gather_eight_words(from, offsets + 8), 1);
}

PXF_INLINE void store_block(void *to, u8v bytes, int block) {
    if (block == 0)
        _mm_storeu_si128(to, _mm512_castsi512_si128((__m512i)bytes));
    else if (block == 1)
        _mm_storeu_si128(to, _mm512_extracti32x4_epi32((__m512i)bytes, 1));
    else if (block == 2)
        _mm_storeu_si128(to, _mm512_extracti32x4_epi32((__m512i)bytes, 2));
    else
        _mm_storeu_si128(to, _mm512_extracti32x4_epi32((__m512i)bytes, 3));
}

PXF_INLINE u8v load_block_splat(const void *from) {
    return (u8v)_mm512_broadcast_i32x4(_mm_loadu_si128(from));
}

PXF_INLINE i16v load_u8_as_i16(const void *from) {
    return (i16v)_mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}

PXF_INLINE i16v load_ordered_u8_as_i16(const void *from, u16v order) {
    return (i16v)_mm512_maskz_permutexvar_epi8(0x5555555555555555, (__m512i)order,
                                               _mm512_castsi256_si512(_mm256_loadu_si256(from)));
}

PXF_INLINE i32v load_u8_as_i32(const void *from) {
    return (i32v)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
}

PXF_INLINE i32v load_u16_as_i32(const void *from) {
    return (i32v)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

PXF_INLINE u64v load_u16_as_u64(const void *from) {
    return (u64v)_mm512_cvtepu16_epi64(_mm_loadu_si128(from));
}

PXF_INLINE f32v load_f16_as_f32(const void *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

PXF_INLINE void store_f32_as_f16(void *to, f32v values) {
    _mm256_storeu_si256(to, _mm512_maskz_cvtps_ph(0xFFFF, values, _MM_FROUND_TO_NEAREST_INT));
}

PXF_INLINE void store_i32_as_u16(void *to, i32v values) {
    _mm256_storeu_si256(to, _mm512_castsi512_si256((__m512i)order_halves((u8v)pack_u16(values, values))));
}

PXF_INLINE void store_i32_as_u8(void *to, i32v values) {
    const i16v words = pack_i16(values, values);
    store_block(to, order_quarters(pack_u8(words, words)), 0);
}

PXF_INLINE void stream(void *to, u8v bytes) {
    _mm512_stream_si512(to, (__m512i)bytes);
}

PXF_INLINE u8v block_places(void) {
    return (u8v){PLACES_IN_BLOCK, PLACES_IN_BLOCK, PLACES_IN_BLOCK, PLACES_IN_BLOCK};
}

PXF_INLINE void copy_ordered_runs(char *to, const char *from, int64_t step, u8v order) {
    (void)step;
    store(to, (u8v)_mm512_permutexvar_epi8((__m512i)order, (__m512i)load(from)));
}

PXF_INLINE u8v order_halves(u8v packed) {
    const u64v order = {0, 2, 4, 6, 1, 3, 5, 7};
    return (u8v)_mm512_permutexvar_epi64((__m512i)order, (__m512i)packed);
}

PXF_INLINE u8v order_quarters(u8v packed) {
    const u32v order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (u8v)_mm512_permutexvar_epi32((__m512i)order, (__m512i)packed);
}

PXF_INLINE u8v blocks_before(u8v previous, u8v current, int count) {
    if (count == 2)
        return (u8v)_mm512_shuffle_i32x4((__m512i)previous, (__m512i)current, 0x4E);
    return (u8v)_mm512_alignr_epi64((__m512i)current, (__m512i)previous, 6);
}

PXF_INLINE i16v blend_even_odd(i16v even, i16v odd) {
    return (i16v)_mm512_mask_blend_epi16(0xAAAAAAAA, (__m512i)even, (__m512i)odd);
}

/* Compilers make this one blend under the comparison's own mask register. */
PXF_INLINE f32v select_f32(i32v mask, f32v if_set, f32v if_clear) {
    return (f32v)((mask & (i32v)if_set) | (~mask & (i32v)if_clear));
}

PXF_INLINE void transpose(f32v square[LANES]) {
    u8v rows[LANES], mixed[LANES];
    UNROLL
    for (int k = 0; k < LANES; k++)
        rows[k] = (u8v)square[k];
    UNROLL
    for (int k = 0; k < LANES; k += 4)
        transpose_blocks(4, rows + k);
    /* Twice parting the even blocks from the odd ones transposes the blocks of every fourth vector. */
    UNROLL
    for (int round = 0; round < 2; round++) {
        UNROLL
        for (int k = 0; k < LANES / 2; k++) {
            const __m512i a = (__m512i)rows[k / 4 * 8 + k % 4], b = (__m512i)rows[k / 4 * 8 + k % 4 + 4];
            mixed[k] = (u8v)_mm512_shuffle_i32x4(a, b, 0x88);
            mixed[k + LANES / 2] = (u8v)_mm512_shuffle_i32x4(a, b, 0xDD);
        }
        UNROLL
        for (int k = 0; k < LANES; k++)
            square[k] = (f32v)(rows[k] = mixed[k]);
    }
}

struct byte_table {
    __m512i quarters[4];
};

PXF_INLINE byte_table load_byte_table(const char *entries) {
    byte_table table;
    UNROLL
    for (int k = 0; k < 4; k++)
        table.quarters[k] = (__m512i)load(entries + k * VECTOR_BYTES);
    return table;
}

PXF_INLINE u8v look_up_bytes(const byte_table *table, u8v indices) {
    const __m512i *quarters = table->quarters, places = (__m512i)indices;
    return (u8v)_mm512_mask_blend_epi8(_mm512_movepi8_mask(places),
                                       _mm512_permutex2var_epi8(quarters[0], places, quarters[1]),
                                       _mm512_permutex2var_epi8(quarters[2], places, quarters[3]));
}

/* Only this set has registers enough for a table of 256 u16. */
#define HAS_WORD_TABLES

PXF_INLINE u16v look_up_words(const char *entries, const uint8_t *indices) {
    const __m512i places = _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)indices));
    __m512i quarters[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        quarters[k] = _mm512_permutex2var_epi16((__m512i)load(entries + 2 * k * VECTOR_BYTES), places,
                                                (__m512i)load(entries + (2 * k + 1) * VECTOR_BYTES));
    const __mmask32 is_odd = _mm512_test_epi16_mask(places, _mm512_set1_epi16(64));
    return (u16v)_mm512_mask_blend_epi16(_mm512_test_epi16_mask(places, _mm512_set1_epi16(128)),
                                         _mm512_mask_blend_epi16(is_odd, quarters[0], quarters[1]),
                                         _mm512_mask_blend_epi16(is_odd, quarters[2], quarters[3]));
}

PXF_INLINE u32v add_dot_pairs(u32v sum, i16v a, i16v b) {
    return (u32v)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

PXF_INLINE bool any_set(i32v mask) {
    return _mm512_movepi32_mask((__m512i)mask) != 0;
}

/* a ^ b ^ least. Intel has one unit for a minimum or maximum so wide, and a second for logic. */
PXF_INLINE u8v greatest_beside_least(int64_t size, u8v a, u8v b) {
    return (u8v)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)least_unsigned(size, a, b), 0x96);
}

PXF_INLINE f64v low_to_f64(f32v values) {
    return _mm512_cvtps_pd(_mm512_castps512_ps256(values));
}

PXF_INLINE f64v high_to_f64(f32v values) {
    return _mm512_cvtps_pd(_mm512_extractf32x8_ps(values, 1));
}

PXF_INLINE f32v join_to_f32(f64v low, f64v high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

#endif

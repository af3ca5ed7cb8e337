/* What the vector kernels need from an instruction set. Each set's header defines all that is declared here. */
#ifndef PXF_BACKENDS_CPU_SIMD_WRAPPERS_H
#define PXF_BACKENDS_CPU_SIMD_WRAPPERS_H

#include "backends/cpu/simd/vector.h"

/* Makes the compiler have the value in a register here. Left alone it loads a vector again for each use, and regroups
 * long sums until they spill. */
PXF_INLINE u32v settled(u32v value);

PXF_INLINE u8v load_once(const void *from) {
    return (u8v)settled((u32v)load(from));
}

/* Loads and stores. Each touches only the bytes that it names. */

/* Block k is at `step` * k bytes. Blocks are stored in that order, and may overlap. */
PXF_INLINE u8v load_blocks(const char *from, int64_t step);
/* Block k is at offsets[step * k], and word k at offsets[k]. */
PXF_INLINE u8v gather_blocks(const char *from, const uint32_t *offsets, int64_t step);
PXF_INLINE u32v gather_words(const char *from, const uint32_t *offsets);
PXF_INLINE void store_block(void *to, u8v bytes, int block);

PXF_INLINE void store_blocks(char *to, int64_t step, u8v bytes) {
    UNROLL
    for (int block = 0; block < BLOCKS; block++)
        store_block(to + block * step, bytes, block);
}

PXF_INLINE u8v load_block_splat(const void *from);
PXF_INLINE i16v load_u8_as_i16(const void *from);
/* Lane k is byte order[k] & 0xFF of the same half a vector, if that is one of them. Each lane of `order` has 0x8000. */
PXF_INLINE i16v load_ordered_u8_as_i16(const void *from, u16v order);
PXF_INLINE i32v load_u8_as_i32(const void *from);
PXF_INLINE i32v load_u16_as_i32(const void *from);
PXF_INLINE u64v load_u16_as_u64(const void *from);
PXF_INLINE f32v load_f16_as_f32(const void *from);
/* To nearest even. A NaN keeps its sign and its top bits. */
PXF_INLINE void store_f32_as_f16(void *to, f32v values);
/* Saturating. */
PXF_INLINE void store_i32_as_u16(void *to, i32v values);
PXF_INLINE void store_i32_as_u8(void *to, i32v values);
/* May store past the caches, to an aligned address. Other threads are sure to see it only after finish_streaming. */
PXF_INLINE void stream(void *to, u8v bytes);
PXF_INLINE void finish_streaming(void);

/* Each even byte changes places with the next. */
PXF_INLINE i16v load_swapped_u8_as_i16(const void *from) {
    static const uint16_t order[] = {1,  0,  3,  2,  5,  4,  7,  6,  9,  8,  11, 10, 13, 12, 15, 14,
                                     17, 16, 19, 18, 21, 20, 23, 22, 25, 24, 27, 26, 29, 28, 31, 30};
    return load_ordered_u8_as_i16(from, (u16v)load(order) | 0x8000);
}

/* Moving lanes. */

/* 0 to 15 in each block. Compilers fold arithmetic on it, which makes shuffles' indices. */
PXF_INLINE u8v block_places(void);
/* Within each block, bytes[index % 16], or 0 for an index of 128 or more. */
PXF_INLINE u8v shuffle(u8v bytes, u8v indices);
/* Copies each run of RUN_BYTES that a vector holds, `step` bytes apart, in the order that the first run of `order`
 * gives. A run is as far as one shuffle reaches. */
PXF_INLINE void copy_ordered_runs(char *to, const char *from, int64_t step, u8v order);
/* Within each block, the low or the high lanes of `a` and `b` in turn. Lanes have `size` bytes: 1, 2, 4 or 8. */
PXF_INLINE u8v interleave(int size, bool high, u8v a, u8v b);
/* Each block of the result is that block of `a` and then of `b`, saturated to half the width. */
PXF_INLINE i16v pack_i16(i32v a, i32v b);
PXF_INLINE u16v pack_u16(i32v a, i32v b);
PXF_INLINE u8v pack_u8(i16v a, i16v b);
/* Bring what was packed from two or from four vectors into their order. */
PXF_INLINE u8v order_halves(u8v packed);
PXF_INLINE u8v order_quarters(u8v packed);
/* The vector that starts `count` blocks before `current`, where it follows `previous`. `count` is 1 or 2, and at most
 * BLOCKS. */
PXF_INLINE u8v blocks_before(u8v previous, u8v current, int count);
/* The even 16-bit lanes of one and the odd ones of the other. */
PXF_INLINE i16v blend_even_odd(i16v even, i16v odd);
/* Each lane of `mask` is all ones or all zeros. */
PXF_INLINE f32v select_f32(i32v mask, f32v if_set, f32v if_clear);
/* Lane j of vector k changes places with lane k of vector j. */
PXF_INLINE void transpose(f32v square[LANES]);

/* The same within each block, of `side` lanes. */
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

/* A table of 256 bytes, in the set's own form. */
typedef struct byte_table byte_table;
PXF_INLINE byte_table load_byte_table(const char *entries);
PXF_INLINE u8v look_up_bytes(const byte_table *table, u8v indices);

/* Integers. */

/* With a count in every lane, which is cheaper than one count that is not a constant. */
PXF_INLINE i32v shift_right(i32v values, i32v counts);
PXF_INLINE u16v shift_right_u16(u16v values, int32_t count);
/* a[2k] * b[2k] + a[2k + 1] * b[2k + 1], which must fit the result. */
PXF_INLINE i32v dot_pairs(i16v a, i16v b);
PXF_INLINE i16v dot_byte_pairs(u8v a, i8v b);
/* The sum wraps around, and is settled. */
PXF_INLINE u32v add_dot_pairs(u32v sum, i16v a, i16v b);
PXF_INLINE u16v multiply_high(u16v a, u16v b);
/* Of the low 32 bits of each lane, as signed numbers. */
PXF_INLINE u64v multiply_low_halves(u64v a, u64v b);
/* In lanes of `size` bytes: 1, 2 or 4. */
PXF_INLINE u8v least_unsigned(int64_t size, u8v a, u8v b);
PXF_INLINE u8v greatest_unsigned(int64_t size, u8v a, u8v b);
/* Each lane of `mask` is all ones or all zeros. */
PXF_INLINE bool any_set(i32v mask);
/* The greatest again, for where the least of the same two is mostly wanted as well. */
PXF_INLINE u8v greatest_beside_least(int64_t size, u8v a, u8v b);
/* a < b in signed lanes of `size` bytes, and a <= b. GCC would compare lane by lane where no register is so wide. */
PXF_INLINE u8x32 less_in_32(int size, u8x32 a, u8x32 b);
PXF_INLINE u8x32 at_most_in_32(u16x16 a, uint16_t b);
/* Bit k is the top bit of byte k. */
PXF_INLINE uint32_t signs_of_16(u8x16 bytes);
PXF_INLINE uint32_t signs_of_32(u8x32 bytes);

/* Floats. */

PXF_INLINE f32v fma_f32(f32v a, f32v b, f32v c);
PXF_INLINE f64v fma_f64(f64v a, f64v b, f64v c);
/* a > b ? a : b and a < b ? a : b. */
PXF_INLINE f32v greater_of(f32v a, f32v b);
PXF_INLINE f32v lesser_of(f32v a, f32v b);
PXF_INLINE f32v square_root(f32v values);
PXF_INLINE f64v square_root_f64(f64v values);
PXF_INLINE f64v low_to_f64(f32v values);
PXF_INLINE f64v high_to_f64(f32v values);
PXF_INLINE f32v join_to_f32(f64v low, f64v high);

#endif

/* The types of vector code. Their operators come from the compiler, and the rest from wrappers.h. An instruction set's
 * header defines VECTOR_BYTES before it includes this. A vector is one or more blocks of 16 bytes. */
#ifndef PXF_BACKENDS_CPU_SIMD_VECTOR_H
#define PXF_BACKENDS_CPU_SIMD_VECTOR_H

#include <stdbool.h>
#include <stdint.h>

#include "primitives/point/sample_math.h"

typedef uint8_t u8v __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t i8v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t i16v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64v __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32v __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64v __attribute__((vector_size(VECTOR_BYTES)));

/* Of one size in every instruction set, for data that has that many lanes. */
typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef uint8_t u8x32 __attribute__((vector_size(32)));
typedef int8_t i8x32 __attribute__((vector_size(32)));
typedef uint16_t u16x16 __attribute__((vector_size(32)));
typedef int16_t i16x16 __attribute__((vector_size(32)));
typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef int32_t i32x8 __attribute__((vector_size(32)));

enum {
    BLOCK_BYTES = 16,
    BLOCKS = VECTOR_BYTES / BLOCK_BYTES,
    LANES = VECTOR_BYTES / 4 /* 32-bit values in a vector */
};

/* For loops over an array of vectors that has to stay in registers. */
#ifdef __clang__
/* Given a count, clang would unroll by it before inlining has made the bounds known. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 64")
#endif

#define PLACES_IN_BLOCK 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

typedef uint8_t unaligned_bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

PXF_INLINE u8v load(const void *from) {
    return *(const unaligned_bytes *)from;
}

PXF_INLINE void store(void *to, u8v bytes) {
    *(unaligned_bytes *)to = bytes;
}

PXF_INLINE void store_floats(float *to, f32v values) {
    store(to, (u8v)values);
}

/* Subtracting +0 leaves every number as it is, -0 too. */
PXF_INLINE f32v splat(float value) {
    return value - (f32v){0};
}

PXF_INLINE i32v splat_i32(int32_t value) {
    return value + (i32v){0};
}

PXF_INLINE u16v splat_u16(uint16_t value) {
    return value + (u16v){0};
}

/* The four bytes at `from`, all along the vector. */
PXF_INLINE i32v load_splat(const void *from) {
    int32_t value;
    memcpy(&value, from, sizeof value);
    return splat_i32(value);
}

#endif

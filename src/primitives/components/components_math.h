/* Rows as bits, for C and for the kernels. Bit k of a word is the pixel k places to the right of its first, and a run
 * is a row of set bits between clear ones. `before` is the word to the left, or 0 to take a word by itself. */
#ifndef PXF_PRIMITIVES_COMPONENTS_COMPONENTS_MATH_H
#define PXF_PRIMITIVES_COMPONENTS_COMPONENTS_MATH_H

#ifdef PXF_KERNEL
typedef u32 pxf_word_of_bits;
#define PXF_WORD_BITS 32
#else
#include "primitives/point/sample_math.h"
typedef uint64_t pxf_word_of_bits;
#define PXF_WORD_BITS 64
#endif

PXF_INLINE pxf_word_of_bits pxf_moved_right(pxf_word_of_bits bits, pxf_word_of_bits before) {
    return bits << 1 | before >> (PXF_WORD_BITS - 1);
}

PXF_INLINE pxf_word_of_bits pxf_run_starts(pxf_word_of_bits bits, pxf_word_of_bits before) {
    return bits & ~pxf_moved_right(bits, before);
}

/* Runs of neighbouring rows touch exactly if their reaches overlap. The overlap begins where one of them starts, and
 * that one bit is their contact. */
PXF_INLINE pxf_word_of_bits pxf_run_reach(pxf_word_of_bits bits, pxf_word_of_bits before, bool diagonal) {
    return diagonal ? bits | pxf_moved_right(bits, before) : bits;
}

/* The lowest set bit of `bits`, and all below it. */
PXF_INLINE pxf_word_of_bits pxf_through_lowest(pxf_word_of_bits bits) {
    return bits ^ (bits - 1);
}

/* The runs that start at a bit of `starts`. A carry goes along each and clears it. */
PXF_INLINE pxf_word_of_bits pxf_runs_from(pxf_word_of_bits bits, pxf_word_of_bits starts) {
    return bits & ~(bits + starts);
}

#endif

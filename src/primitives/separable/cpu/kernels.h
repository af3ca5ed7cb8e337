/* The kernels of separable filters. Those of different instruction sets may be mixed, as all use the same layout. */
#ifndef PXF_PRIMITIVES_SEPARABLE_CPU_KERNELS_H
#define PXF_PRIMITIVES_SEPARABLE_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"

enum {
    /* Beyond this, widening bytes for each tap costs more than writing a line. */
    PXF_MOST_BYTE_PAIRS = 7
};

/* A separable filter as its kernels take it. They work on two rows at a time:
 *
 *     widen     a row of samples, border included, becomes a line
 *     rows      two lines become an entry of the ring, which has two halves
 *     columns   a window of column.count / 2 + 1 entries becomes two rows of results
 *
 * The halves of all the ring's entries are woven together, a cache line of each in turn, so that `columns` reads memory
 * from one end to the other.
 *
 * In FLOAT and DOUBLE, a line holds such numbers in their natural order, and each half is one row of intermediate
 * values.
 *
 * FIXED is arranged around the instruction that multiplies two neighbouring 16-bit values by two weights and adds the
 * products. A line is in paired order: each sample of an even pixel is followed by that of the next pixel. In an
 * entry, each intermediate value of the upper row is followed by the one below it; even pixels are in the first half
 * and odd ones in the second. One load thus serves two taps of two results in either direction, and nothing is shuffled
 * between taps. Results come out in paired order, which for one channel is the natural one. */
typedef struct pxf_tap_pair {
    int16_t even[2]; /* taps 2k and 2k + 1, or 0 beyond the ends: the weights of pair k in the first of two results */
    int16_t odd[2];  /* taps 2k - 1 and 2k: its weights in the second */
} pxf_tap_pair;

/* One direction of a FIXED filter: result = (bias + the weighted sum) >> shift. */
typedef struct pxf_fixed_taps {
    int32_t pair_count, bias, shift;
    pxf_tap_pair *pairs;
    /* The weights of the two results' sum, in `even`, and of their difference, in `odd`. With symmetric taps, pairs
     * that mirror each other then share one multiplication for each. NULL if that would overflow or not pay. */
    pxf_tap_pair *folded;
} pxf_fixed_taps;

typedef struct pxf_arranged_filter {
    pxf_separable separable;
    int64_t weave_bytes; /* from one cache line of a half to its next */
    /* `widen` is left out and lines are the samples themselves: f32 in FLOAT, and one channel with few taps in FIXED.
     * Nothing after them is read if `count` is a multiple of the widest vector. */
    bool takes_samples;
    /* The rest is for FIXED. */
    pxf_fixed_taps row, column;
    /* Byte shuffles for as many whole pairs of pixels as fit: to paired 16-bit order, and from paired order. */
    uint8_t pairing[PXF_WIDEST_VECTOR], unpairing[PXF_WIDEST_VECTOR];
} pxf_arranged_filter;

static inline int32_t pxf_pair_count(const pxf_taps *taps) {
    return taps->count / 2 + 1;
}

/* Where the byte `at` of a half lies, from the half's start. */
static inline int64_t pxf_woven(int64_t weave_bytes, uint64_t at) {
    return (int64_t)(at / PXF_CACHE_LINE) * weave_bytes + (int64_t)(at % PXF_CACHE_LINE);
}

/* The filter refers to the weights of `separable`. `weave_bytes` is left to the caller. */
pxf_status pxf_filter_init(pxf_arranged_filter *filter, const pxf_separable *separable, pxf_error *error);
void pxf_filter_free(pxf_arranged_filter *filter);

/* `count` is in samples. It covers an even number of pixels, save in `unpair` and in `columns` where that gives the
 * natural order. Exactly `count` samples are read by `widen`, and written by `columns` and `unpair`. */
typedef struct pxf_filter_kernels {
    void (*widen)(const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count);
    void (*rows)(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], int64_t count,
                 const pxf_upcoming *upcoming);
    void (*columns)(const pxf_arranged_filter *filter, void *const results[2], char *const window[], int64_t count,
                    const pxf_upcoming *upcoming);
} pxf_filter_kernels;

typedef struct pxf_separable_kernels {
    pxf_filter_kernels filter[PXF_ARITHMETIC_COUNT];
    void (*unpair)(const pxf_arranged_filter *filter, uint8_t *samples, const uint8_t *paired, int64_t count);
} pxf_separable_kernels;

PXF_DECLARE_KERNELS(separable)

/* Defines one precision's filter kernels from inline `widen`, `rows` and `columns`, which take `wide` first. */
#define PXF_REAL_FILTER_KERNELS(name, wide)                                                                            \
    static void widen_##name(const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {      \
        widen(wide, filter, line, samples, count);                                                                     \
    }                                                                                                                  \
    static void rows_##name(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], int64_t count, \
                            const pxf_upcoming *upcoming) {                                                            \
        rows(wide, filter, entry, lines, count, upcoming);                                                             \
    }                                                                                                                  \
    static void columns_##name(const pxf_arranged_filter *filter, void *const results[2], char *const window[],        \
                               int64_t count, const pxf_upcoming *upcoming) {                                          \
        columns(wide, filter, results, window, count, upcoming);                                                       \
    }

/* The table, from functions that plain C and the vector code both define. */
#define PXF_SEPARABLE_KERNELS                          \
    {                                                  \
        {{widen_fixed, rows_fixed, columns_fixed},     \
         {widen_float, rows_float, columns_float},     \
         {widen_double, rows_double, columns_double}}, \
            unpair                                     \
    }

#endif

/* The table of row kernels. Plain C fills it, and an instruction set overrides the entries that it can speed up.
 * Entries of one table may be mixed with another's: all give the same bytes in the same layout. */
#ifndef PXF_BACKENDS_CPU_KERNELS_KERNELS_H
#define PXF_BACKENDS_CPU_KERNELS_KERNELS_H

#include "core/memory.h"
#include "plan/schedule.h"

enum {
    PXF_TYPE_COUNT = PXF_F32 + 1,
    PXF_INTEGER_TYPE_COUNT = PXF_U16 + 1,
    PXF_OPCODE_COUNT = PXF_OP_GATE + 1,
    PXF_ARITHMETIC_COUNT = PXF_ARITHMETIC_DOUBLE + 1,
    PXF_RGB = 3, /* channels */
    PXF_RGBA = 4,
    PXF_CACHE_LINE = 64,
    PXF_WIDEST_VECTOR = 64, /* bytes, in any instruction set */
    /* From this size on, an image would push itself and its source out of the caches before it is read again. */
    PXF_LARGE_IMAGE_BYTES = 12 << 20,
    /* Lines and ring entries are followed by this many bytes, which filter kernels may read and overwrite. */
    PXF_FILTER_SLACK = 4 * PXF_WIDEST_VECTOR,
    /* Beyond this, widening bytes for each tap costs more than writing a line. */
    PXF_MOST_BYTE_PAIRS = 7
};

/* Rows of `bytes` that are an odd count of cache lines apart spread over the cache's sets. */
static inline int64_t pxf_spread_pitch(int64_t bytes) {
    return (pxf_divide_up(bytes, PXF_CACHE_LINE) | 1) * PXF_CACHE_LINE;
}

/* Sample i of an f32 operand is values[i & mask]. A constant has the mask 0 and fills the widest vector; any other
 * operand has the mask -1. */
typedef struct pxf_operands {
    const void *values[3];
    int64_t masks[3];
    const void *table;
    float number;
    bool streams; /* the result is part of a large image, so a kernel may write it past the caches */
} pxf_operands;

/* These three touch exactly `count` samples or pixels, so they can work on the caller's images. Results never overlap
 * operands. A point kernel's NaNs are canonical. Splitting skips the planes that are NULL. */
typedef void (*pxf_point_kernel)(void *result, const pxf_operands *operands, int64_t count);
typedef void (*pxf_split_kernel)(void *const planes[], const void *pixels, int32_t channels, int64_t count);
typedef void (*pxf_merge_kernel)(void *pixels, const void *const planes[], int32_t channels, int64_t count);

/* A separable filter as its kernels take it. They work on two rows at a time:
 *
 *     widen     a row of samples, border included, becomes a line
 *     rows      two lines become an entry of the ring, which has two halves
 *     columns   a window of column.count / 2 + 1 entries becomes two rows of results
 *
 * The halves of all the ring's entries are woven together, a cache line of each in turn, so that `columns` reads memory
 * from one end to the other.
 *
 * In FLOAT and DOUBLE, a line holds such numbers in their natural order, and each half is one row of middles.
 *
 * FIXED is arranged around the instruction that multiplies two neighbouring 16-bit values by two weights and adds the
 * products. A line is in paired order: each sample of an even pixel is followed by that of the next pixel. In an
 * entry, each middle of the upper row is followed by the one below it; even pixels are in the first half and odd ones
 * in the second. One load thus serves two taps of two results in either direction, and nothing is shuffled between
 * taps. Results come out in paired order, which for one channel is the natural one. */
typedef struct pxf_tap_pair {
    int16_t even[2]; /* taps 2k and 2k + 1, or 0 beyond the ends: what pair k weighs in the first of two results */
    int16_t odd[2];  /* taps 2k - 1 and 2k: what it weighs in the second */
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

/* A row of the window, from 0, where each half of an entry is one. */
static inline const char *pxf_window_row(char *const window[], int64_t half_bytes, int64_t row) {
    return window[row >> 1] + (row & 1) * half_bytes;
}

/* Two pieces of rows that will soon be needed, of `bytes` each and `apart` bytes from each other. A kernel may prefetch
 * them bit by bit as it works, so that memory and arithmetic are busy at once. */
typedef struct pxf_upcoming {
    const char *first;
    int64_t apart, bytes;
} pxf_upcoming;

/* `count` is in samples. It covers an even number of pixels, save in `unpair` and in `columns` where that gives the
 * natural order. Exactly `count` samples are read by `widen`, and written by `columns` and `unpair`. */
typedef struct pxf_filter_kernels {
    void (*widen)(const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count);
    void (*rows)(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], int64_t count,
                 const pxf_upcoming *upcoming);
    void (*columns)(const pxf_arranged_filter *filter, void *const results[2], char *const window[], int64_t count,
                    const pxf_upcoming *upcoming);
} pxf_filter_kernels;

typedef struct pxf_fourier_kernels pxf_fourier_kernels;
typedef struct pxf_linear_kernels pxf_linear_kernels;
typedef struct pxf_rank_kernels pxf_rank_kernels;
typedef struct pxf_histogram_kernels pxf_histogram_kernels;
typedef struct pxf_geometry_kernels pxf_geometry_kernels;

typedef struct pxf_kernels {
    const pxf_fourier_kernels *fourier; /* a table of its own, with its own rules */
    const pxf_linear_kernels *linear;
    const pxf_rank_kernels *rank;
    const pxf_histogram_kernels *histogram;
    const pxf_geometry_kernels *geometry;

    pxf_point_kernel copy[PXF_TYPE_COUNT];
    pxf_point_kernel table[PXF_INTEGER_TYPE_COUNT][PXF_TYPE_COUNT]; /* by the index's type, then the entries' */
    pxf_point_kernel above[PXF_TYPE_COUNT];
    pxf_point_kernel gray[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel gray_of_rgb, gray_of_rgba; /* the one operand holds interleaved u8 pixels */
    pxf_point_kernel widen[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel round[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel add[PXF_INTEGER_TYPE_COUNT], subtract[PXF_INTEGER_TYPE_COUNT]; /* saturating */
    pxf_point_kernel invert[PXF_INTEGER_TYPE_COUNT];
    pxf_point_kernel flatten_bytes; /* a colour with an alpha, on the whole `number`, correctly rounded */
    pxf_point_kernel colour[PXF_TYPE_COUNT];
    pxf_point_kernel real[PXF_OPCODE_COUNT]; /* from PXF_OP_ADD on */
    /* Whole programs, from and to interleaved pixels of three colours and alpha. `premultiply` gives f32 from its type,
     * `premultiply_bytes` gives u16, and `unpremultiply` gives its type from f32. */
    pxf_point_kernel premultiply[PXF_TYPE_COUNT], premultiply_bytes, unpremultiply[PXF_TYPE_COUNT];
    /* The same from pixels of four channels to their first three, and back with the fourth of the second operand. */
    pxf_point_kernel drop_alpha[PXF_TYPE_COUNT], restore_alpha[PXF_TYPE_COUNT];
    /* The first operand, with alpha from the second. Both are whole pixels of `number` channels, 2 or 4, and
     * `count` is in samples. */
    pxf_point_kernel keep_alpha[PXF_TYPE_COUNT];
    /* Other threads are sure to see what has been streamed only after this. */
    void (*finish_streaming)(void);

    pxf_split_kernel split[PXF_TYPE_COUNT];
    pxf_merge_kernel merge[PXF_TYPE_COUNT];

    pxf_filter_kernels filter[PXF_ARITHMETIC_COUNT];
    void (*unpair)(const pxf_arranged_filter *filter, uint8_t *samples, const uint8_t *paired, int64_t count);
} pxf_kernels;

/* Also where vector kernels turn for runs shorter than a vector. */
const pxf_kernels *pxf_plain_kernels(void);

void pxf_install_plain_point(pxf_kernels *kernels);
void pxf_install_plain_layout(pxf_kernels *kernels);
void pxf_install_plain_fixed(pxf_kernels *kernels);
void pxf_install_plain_real(pxf_kernels *kernels);

/* The filter refers to the weights of `separable`. `weave_bytes` is left to the caller. */
pxf_status pxf_filter_init(pxf_arranged_filter *filter, const pxf_separable *separable, pxf_error *error);
void pxf_filter_free(pxf_arranged_filter *filter);

#endif

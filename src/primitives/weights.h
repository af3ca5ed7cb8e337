/* Weighted sums: their exact weights, and the kinds of arithmetic that they are carried out in. */
#ifndef PXF_PRIMITIVES_WEIGHTS_H
#define PXF_PRIMITIVES_WEIGHTS_H

#include "primitives/window.h"

/* A separable filter runs along the rows first and down the columns of those results second. Its input is extended by
 * the border rule beforehand, so under PXF_BORDER_CONSTANT a row outside the image is a filtered row of `fill`.
 * With v[k] standing for the sample k - anchor places on, and >> rounding down: */
typedef enum pxf_arithmetic {
    /* u8 to u8 only. Weights are int16_t.
     *     intermediate = (sum of row[k] * v[k] + (1 << row_shift >> 1)) >> row_shift
     *     result = (sum of column[k] * intermediate[k] + bias) >> column_shift, saturated
     * |intermediate| <= PXF_MAX_INTERMEDIATE, so two may be added in 16 bits, and no sum leaves 32 bits in any order.
     */
    PXF_ARITHMETIC_FIXED,
    /* Weights, intermediate values and sums are float. For k = 0, 1, ... in that order, zero weights included:
     *     intermediate = fma(row[k], v[k], intermediate), from +0
     *     sum = fma(column[k], intermediate[k], sum), from (float)offset
     * The result is the sum as f32, or pxf_round of it as an integer. */
    PXF_ARITHMETIC_FLOAT,
    /* The same in double, from `offset`. The sum is rounded to float, and goes on as above. */
    PXF_ARITHMETIC_DOUBLE
} pxf_arithmetic;

/* The bytes in a weight, and in an intermediate value. */
static inline size_t pxf_arithmetic_size(pxf_arithmetic arithmetic) {
    static const size_t sizes[] = {[PXF_ARITHMETIC_FIXED] = sizeof(int16_t),
                                   [PXF_ARITHMETIC_FLOAT] = sizeof(float),
                                   [PXF_ARITHMETIC_DOUBLE] = sizeof(double)};
    return sizes[arithmetic];
}

enum {
    PXF_MAX_TAPS = 65535
};

typedef struct pxf_exact_taps {
    double *weights;
    int32_t count, anchor;
} pxf_exact_taps;

/* sum of column[j] * row[i] * v / divide + offset */
typedef struct pxf_linear_filter {
    pxf_exact_taps row, column;
    pxf_exact_taps
        slices; /* along Z, or none. They sum to 1, and pxf_lower_volume_filter gives them a pass of their own */
    /* Or all the weights, row by row. The two kernels then give only the window's sides and anchor. */
    double *matrix;
    bool with_transpose; /* the result is the length of this sum and its transpose's. For 3x3 small whole weights */
    double divide, offset;
    double residual; /* the summed magnitudes of what column times row misses of the matrix that was asked for */
    /* The error allowed before the result is rounded to its type, as a share of an integer type's max or of the
     * largest f32 magnitude. */
    double tolerance;
    pxf_border border;
    float fill[PXF_MAX_CHANNELS];
} pxf_linear_filter;

void pxf_linear_filter_release(pxf_linear_filter *filter);

#endif

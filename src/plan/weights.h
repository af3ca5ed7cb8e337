/* The kinds of arithmetic that weighted sums are carried out in. */
#ifndef PXF_PLAN_WEIGHTS_H
#define PXF_PLAN_WEIGHTS_H

#include <stddef.h>
#include <stdint.h>

/* A separable filter runs along the rows first and down the columns of those results second. Its input is extended by
 * the border rule beforehand, so under PXF_BORDER_CONSTANT a row outside the image is a filtered row of `fill`.
 * With v[k] standing for the sample k - anchor places on, and >> rounding down: */
typedef enum pxf_arithmetic {
    /* u8 to u8 only. Weights are int16_t.
     *     middle = (sum of row[k] * v[k] + (1 << row_shift >> 1)) >> row_shift
     *     result = (sum of column[k] * middle[k] + bias) >> column_shift, saturated
     * |middle| <= PXF_MAX_MIDDLE, so two may be added in 16 bits, and no sum leaves 32 bits in any order. */
    PXF_ARITHMETIC_FIXED,
    /* Weights, middles and sums are float. For k = 0, 1, ... in that order, zero weights included:
     *     middle = fma(row[k], v[k], middle), from +0
     *     sum = fma(column[k], middle[k], sum), from (float)offset
     * The result is the sum as f32, or pxf_round of it as an integer. */
    PXF_ARITHMETIC_FLOAT,
    /* The same in double, from `offset`. The sum is rounded to float, and goes on as above. */
    PXF_ARITHMETIC_DOUBLE
} pxf_arithmetic;

/* The bytes in a weight, and in a middle. */
static inline size_t pxf_arithmetic_size(pxf_arithmetic arithmetic) {
    static const size_t sizes[] = {[PXF_ARITHMETIC_FIXED] = sizeof(int16_t),
                                   [PXF_ARITHMETIC_FLOAT] = sizeof(float),
                                   [PXF_ARITHMETIC_DOUBLE] = sizeof(double)};
    return sizes[arithmetic];
}

#endif

/* The matrix primitive, for weights that are not a column times a row. */
#ifndef PXF_PRIMITIVES_MATRIX_MATRIX_H
#define PXF_PRIMITIVES_MATRIX_MATRIX_H

#include "primitives/weights.h"

typedef pxf_linear_filter pxf_matrix_spec;

/* A weighted sum over a whole window, with its input's shape and type. Weights and samples are taken row by row:
 *     FIXED           (sum of weight * v + bias) >> shift, saturated. u8 only; no sum leaves 32 bits in any order
 *     FLOAT, DOUBLE   sum = fma(weight, v, sum) from `offset`, in that order and with zero weights; then as above
 * With `second` there are two such sums and the result is their length, pxf_round of it as an integer. The arithmetic
 * is then not DOUBLE, and `shift`, `bias` and `offset` are 0. On integers the length is pxf_plain_length of the sums
 * as floats, and on f32 it is pxf_length. */
typedef struct pxf_matrix {
    pxf_window window; /* sides up to PXF_MAX_TAPS */
    pxf_arithmetic arithmetic;
    void *weights, *second; /* int16_t, float or double; `second` is NULL but for a 3x3 window */
    int32_t shift, bias;    /* the shift is from 0 to 30, and the bias includes the rounding */
    double offset;
} pxf_matrix;

/* Of a FIXED one: whether all fit int8_t. */
bool pxf_matrix_has_byte_weights(const pxf_matrix *matrix);

#endif

/* Random filters, as pipeline text. */
#ifndef TESTS_ENGINE_WEIGHTS_H
#define TESTS_ENGINE_WEIGHTS_H

#include "reference/reference.h"
#include "support/random.h"
#include "support/text.h"

typedef enum weight_kind {
    WEIGHTS_BLUR,       /* positive and lopsided, summing to about 1 */
    WEIGHTS_SIGNED,     /* both signs and some zeros, with an offset that keeps most results in range */
    WEIGHTS_SYMMETRIC,  /* both signs, reading the same both ways */
    WEIGHTS_CANCELLING, /* thousands in size along one axis, yet summing to 1 */
    WEIGHT_KIND_COUNT
} weight_kind;

/* Appends a `correlate` or `convolve` stage. An axis with 0 taps is left out. */
void append_filter(text *pipeline, weight_kind kind, int row_taps, int column_taps, ref_type type, rng *random);

typedef enum matrix_kind {
    MATRIX_WHOLE,      /* small whole numbers of both signs, with zeros, and a divisor */
    MATRIX_BLUR,       /* positive fractions, summing to about 1 */
    MATRIX_SIGNED,     /* fractions of both signs, with zeros */
    MATRIX_CANCELLING, /* thousands in size, yet summing to 1 */
    MATRIX_KIND_COUNT
} matrix_kind;

/* Appends a `correlate` or `convolve` stage with a matrix, which only chance can make separable. */
void append_matrix(text *pipeline, matrix_kind kind, int width, int height, ref_type type, rng *random);

#endif

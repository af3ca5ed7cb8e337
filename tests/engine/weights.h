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

#endif

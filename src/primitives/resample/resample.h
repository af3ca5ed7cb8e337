/* The resample primitive: weighted sums down the columns, which give *intermediate values*, and then along the rows of
 * those. Each position of the result has taps of its own, all inside the image.
 *
 * Columns come first because a vector of neighbouring samples shares their weights, whatever the ratio and the
 * channels, and because in shrinking the first direction has most of the work. A result depends only on its own taps,
 * so any cutting into tiles or strips gives the same bytes. */
#ifndef PXF_PRIMITIVES_RESAMPLE_RESAMPLE_H
#define PXF_PRIMITIVES_RESAMPLE_RESAMPLE_H

#include "primitives/resample/scaling.h"
#include "primitives/weights.h"

/* The inputs of one position. Neither end lies before that of the position before it. */
typedef struct pxf_reach {
    int32_t first, count;
} pxf_reach;

/* With v[k] for input first + k, and k = 0, 1, ... count - 1 in that order, an axis gives a float:
 *     FIXED    (float)(sum of weight[k] * v[k]). Weights are int16_t, and no sum leaves 32 bits in any order. Only for
 *              the columns of u8; the weights of the rows then undo the scale of these
 *     FLOAT    sum = fma(weight[k], v[k], sum), from +0
 *     DOUBLE   the same in double, and then rounded to float
 * No weight is -0. */
typedef struct pxf_resample_axis {
    pxf_arithmetic arithmetic;
    int32_t positions;
    int32_t pitch; /* the greatest count, rounded up to an even number */
    pxf_reach *reaches;
    void *weights;       /* `pitch` for each position, with 0 after its count */
    double scale, shift; /* the input's coordinate is scale * the result's + shift */
} pxf_resample_axis;

/* Treats every channel alike. The result is the rows' float as f32, or pxf_round of it as the input's integer type. */
typedef struct pxf_resample {
    pxf_window window; /* of one pixel: the input's shape */
    pxf_resample_axis column, row;
} pxf_resample;

static inline const void *pxf_resample_weights(const pxf_resample_axis *axis, int64_t position) {
    return (const char *)axis->weights + position * axis->pitch * (int64_t)pxf_arithmetic_size(axis->arithmetic);
}

/* The inputs of `count` positions together. */
static inline pxf_reach pxf_resample_reach(const pxf_resample_axis *axis, int64_t position, int64_t count) {
    const pxf_reach first = axis->reaches[position], last = axis->reaches[position + count - 1];
    return (pxf_reach){first.first, last.first + last.count - first.first};
}

/* The most inputs that any piece has, when the positions are cut into pieces of `count`. */
int64_t pxf_resample_widest_reach(const pxf_resample_axis *axis, int64_t count);

#endif

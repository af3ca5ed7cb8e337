/* The separable primitive: weighted sums along the rows, and then down the columns of those. primitives/weights.h has
 * their formulas. */
#ifndef PXF_PRIMITIVES_SEPARABLE_SEPARABLE_H
#define PXF_PRIMITIVES_SEPARABLE_SEPARABLE_H

#include "primitives/weights.h"

typedef pxf_linear_filter pxf_separable_spec;

enum {
    PXF_MAX_INTERMEDIATE = 16383,
    /* With no greater shift, four times an intermediate value can be had as two whole bytes of its sum. */
    PXF_BLUR_ROW_SHIFT = 10
};

typedef struct pxf_taps {
    int32_t count;  /* from 1 to PXF_MAX_TAPS */
    int32_t anchor; /* the tap that lies on the output pixel, from 0 to count - 1 */
    bool symmetric; /* the count is odd, the anchor central, and the weights read the same both ways */
    void *weights;  /* int16_t, float or double */
} pxf_taps;

/* Filters every channel alike. Its result has its input's shape and type. */
typedef struct pxf_separable {
    pxf_window window; /* the taps' counts and anchors again */
    pxf_arithmetic arithmetic;
    pxf_taps row, column;
    int32_t row_shift, column_shift, bias; /* FIXED: shifts are from 0 to 30, and the bias includes the rounding */
    double offset;                         /* FLOAT and DOUBLE */
} pxf_separable;

static inline void pxf_separable_set_window(pxf_separable *separable) {
    separable->window.width = separable->row.count;
    separable->window.height = separable->column.count;
    separable->window.anchor_x = separable->row.anchor;
    separable->window.anchor_y = separable->column.anchor;
}

#endif

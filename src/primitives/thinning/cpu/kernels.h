/* The row kernels of thinning, on packed samples whose neighbours are `step` apart. They may read PXF_FILTER_SLACK
 * bytes beyond their rows of floats, and overwrite as many. */
#ifndef PXF_PRIMITIVES_THINNING_CPU_KERNELS_H
#define PXF_PRIMITIVES_THINNING_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/thinning/thinning_math.h"

typedef struct pxf_gradient_row {
    float *x, *y, *magnitudes; /* squared */
} pxf_gradient_row;

typedef struct pxf_thinning_kernels {
    /* The three lines start one neighbour further left than the gradients. */
    void (*differentiate)(const pxf_gradient_row *row, float *const lines[3], int32_t step, int64_t count);
    /* So do the three rows of gradients than the marks, of which exactly `count` are written. */
    void (*thin)(uint8_t *marks, const pxf_gradient_row rows[3], const pxf_thinning *filter, int64_t count);
} pxf_thinning_kernels;

PXF_DECLARE_KERNELS(thinning)

#endif

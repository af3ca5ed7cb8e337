/* The bilateral filter's row kernel. */
#ifndef PXF_PRIMITIVES_BILATERAL_CPU_KERNELS_H
#define PXF_PRIMITIVES_BILATERAL_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

/* One row of results. Each line, and the results, have a plane of floats for each channel, `pitch` floats apart. A
 * kernel may read and write up to a vector beyond `count`. */
typedef struct pxf_bilateral_row {
    const pxf_bilateral *filter;
    const int32_t *reaches;                               /* of the disk, by the rows from its centre */
    const float *lines[2 * PXF_MAX_BILATERAL_RADIUS + 1]; /* from the top, each at the first result's column */
    float *results;
    int64_t pitch, count;
} pxf_bilateral_row;

typedef struct pxf_bilateral_kernels {
    void (*filter)(const pxf_bilateral_row *row);
} pxf_bilateral_kernels;

PXF_DECLARE_KERNELS(bilateral)

#endif

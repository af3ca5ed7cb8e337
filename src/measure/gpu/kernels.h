/* The kernels that measure. Making their source needs no device. */
#ifndef PXF_MEASURE_GPU_KERNELS_H
#define PXF_MEASURE_GPU_KERNELS_H

#include "backends/gpu/recipe.h"
#include "measure/measure_math.h"

enum {
    PXF_MEASURE_THREADS = PXF_MIN_THREADS
};

typedef enum pxf_measure_kernel {
    PXF_MEASURE_CLEAR,
    PXF_MEASURE_INDEX,
    PXF_MEASURE_GATHER,
    PXF_MEASURE_TABLE,
    PXF_MEASURE_KERNELS
} pxf_measure_kernel;

/* It depends on the sizes and kinds of the samples alone. Free the text whether or not this succeeds. */
pxf_status pxf_measure_source(const pxf_gpu_traits *traits, const pxf_measuring *how, pxf_measure_kernel kernel,
                              pxf_text *text, pxf_error *error);

#endif

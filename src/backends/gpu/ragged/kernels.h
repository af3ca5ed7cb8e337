/* The ragged builds of kernels, found by the outlines of their sources (see pxf_gpu_traits). */
#ifndef PXF_BACKENDS_GPU_RAGGED_KERNELS_H
#define PXF_BACKENDS_GPU_RAGGED_KERNELS_H

#include "backends/gpu/gpu.h"

/* Start from {0}. Threads may use it at once. */
typedef struct pxf_ragged_kernels {
    _Atomic(struct pxf_outlined_kernel *) newest;
} pxf_ragged_kernels;

/* That of a launch of a recipe with outlines. Only for a new outline is any source written. */
pxf_status pxf_ragged_kernel(pxf_ragged_kernels *kernels, pxf_gpu *gpu, const pxf_recipe *recipe, int32_t launch,
                             void **kernel, pxf_error *error);
void pxf_ragged_kernels_free(pxf_ragged_kernels *kernels);

/* Appends the ragged build of a launch's source. */
pxf_status pxf_ragged_source(const char *source, pxf_text *ragged, pxf_error *error);

#endif

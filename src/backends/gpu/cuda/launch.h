/* Launching CUDA kernels, singly or as a graph. Each call needs the context to be current, and returns a CUresult. */
#ifndef PXF_BACKENDS_GPU_CUDA_LAUNCH_H
#define PXF_BACKENDS_GPU_CUDA_LAUNCH_H

#include "backends/gpu/gpu.h"

typedef struct pxf_cuda_kernel {
    void *module, *function;
    pxf_binary binary; /* from compiling, until it is saved */
} pxf_cuda_kernel;

int pxf_cuda_launch(pxf_ready_launch *ready, void *stream);
/* As `launch_chain` and `destroy_chain` in pxf_gpu_driver. */
int pxf_cuda_launch_chain(void **opaque, pxf_ready_launch *ready, int32_t count, void *stream);
int pxf_cuda_destroy_chain(void *opaque);

#endif

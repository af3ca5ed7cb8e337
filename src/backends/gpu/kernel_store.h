/* A device's kernels, by their source: loaded already, else from the disk cache, else compiled. */
#ifndef PXF_BACKENDS_GPU_KERNEL_STORE_H
#define PXF_BACKENDS_GPU_KERNEL_STORE_H

#include "backends/gpu/gpu.h"

/* The kernel lasts until pxf_gpu_unload_kernels. */
pxf_status pxf_gpu_get_kernel(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error);
void pxf_gpu_unload_kernels(pxf_gpu *gpu);

#endif

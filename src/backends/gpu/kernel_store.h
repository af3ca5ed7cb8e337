/* A device's kernels, by their source: loaded already, else from the disk cache, else compiled. */
#ifndef PXF_BACKENDS_GPU_KERNEL_STORE_H
#define PXF_BACKENDS_GPU_KERNEL_STORE_H

#include "backends/gpu/gpu.h"

enum {
    PXF_MOST_COMPILERS = 16 /* threads at once */
};

/* The kernel lasts until pxf_gpu_unload_kernels. */
pxf_status pxf_gpu_get_kernel(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error);
/* The same for the first of some launches. If the device lacks that kernel, it gets those of the others too, in
 * parallel. */
pxf_status pxf_gpu_get_first_kernel(pxf_gpu *gpu, const pxf_launch *launches, int32_t count, void **kernel,
                                    pxf_error *error);
void pxf_gpu_unload_kernels(pxf_gpu *gpu);

/* A driver's compiler runs in our process, and LLVM aborts where an allocation fails. */
bool pxf_has_room_to_compile(int32_t compilers);

#endif

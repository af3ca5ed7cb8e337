/* Copies between a host image of any layout and a gapless image on the device. */
#ifndef PXF_BACKENDS_GPU_TRANSFER_H
#define PXF_BACKENDS_GPU_TRANSFER_H

#include "backends/gpu/gpu.h"

/* One of the images is in host memory. A large one may pass through the device's pinned staging. Otherwise, if it has
 * gaps, it passes through `*staging`, which is allocated when it is NULL and which the caller may keep, and then frees.
 * Done on return. */
pxf_status pxf_gpu_transfer(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, void **staging, void *stream,
                            pxf_error *error);

#endif

/* The JPEG decoder's kernels: their sources and the sizes of their thread blocks. */
#ifndef PXF_BACKENDS_GPU_JPEG_DECODE_KERNELS_H
#define PXF_BACKENDS_GPU_JPEG_DECODE_KERNELS_H

#include "backends/gpu/jpeg_decode/kernels/jpeg_decode_layout.h"
#include "backends/gpu/recipe.h"

/* `step` is below PXF_JPEG_KERNELS. */
const char *pxf_jpeg_decode_kernel_name(int step);
int32_t pxf_jpeg_decode_threads(const pxf_gpu_traits *traits, int step);
/* Needs no device. On success the caller frees `launch->text`. */
pxf_status pxf_jpeg_decode_kernel(const pxf_gpu_traits *traits, int step, pxf_launch *launch, pxf_error *error);

#endif

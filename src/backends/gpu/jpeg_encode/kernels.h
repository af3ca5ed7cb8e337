/* The JPEG encoder's kernels. Making their source needs no device. */
#ifndef PXF_BACKENDS_GPU_JPEG_ENCODE_KERNELS_H
#define PXF_BACKENDS_GPU_JPEG_ENCODE_KERNELS_H

#include "backends/gpu/recipe.h"

/* A picture takes one of the first three, and then the others in order. */
typedef enum pxf_jpeg_encoder_kernel {
    PXF_JPEG_CODE_GRAY,
    PXF_JPEG_CODE_444,
    PXF_JPEG_CODE_420,
    PXF_JPEG_PLACE_BLOCKS,
    PXF_JPEG_COUNT_BYTES,
    PXF_JPEG_WRITE_BYTES,
    PXF_JPEG_ENCODER_KERNELS
} pxf_jpeg_encoder_kernel;

int32_t pxf_jpeg_encoder_threads(const pxf_gpu_traits *traits, pxf_jpeg_encoder_kernel kernel);
/* Free the text whether or not this succeeds. */
pxf_status pxf_jpeg_encoder_source(const pxf_gpu_traits *traits, pxf_jpeg_encoder_kernel kernel, pxf_text *text,
                                   pxf_error *error);

#endif

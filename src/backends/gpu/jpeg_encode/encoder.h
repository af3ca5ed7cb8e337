/* Encoding a JPEG's scan on a GPU, to the bytes that the writer gives. README.md has the method. */
#ifndef PXF_BACKENDS_GPU_JPEG_ENCODE_ENCODER_H
#define PXF_BACKENDS_GPU_JPEG_ENCODE_ENCODER_H

#include <pixfuse/plan.h>

#include "io/jpeg/coding.h"

/* Serves one thread at a time, and keeps its memory from picture to picture. */
typedef struct pxf_gpu_jpeg_encoder pxf_gpu_jpeg_encoder;

/* `device` is a CUDA or OpenCL one. Kernels are loaded or compiled when a picture first needs them. */
pxf_status pxf_gpu_jpeg_encoder_create(pxf_device *device, pxf_gpu_jpeg_encoder **encoder, pxf_error *error);
/* Takes NULL. */
void pxf_gpu_jpeg_encoder_destroy(pxf_gpu_jpeg_encoder *encoder);

/* About the most device memory that a picture takes, besides its pixels. */
int64_t pxf_gpu_jpeg_encoder_bytes(const pxf_shape *shape);

/* `image` is one gray or RGB picture of u8 on the device, in any layout. The work is ordered on `stream` and done on
 * return. `*scan` is all of the file that follows its header, in memory that the encoder keeps until the next call. */
pxf_status pxf_gpu_jpeg_encode(pxf_gpu_jpeg_encoder *encoder, const pxf_image *image, const pxf_jpeg_coding *coding,
                               void *stream, pxf_bytes *scan, pxf_error *error);

#endif

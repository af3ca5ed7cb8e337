/* Decoding a batch of JPEG files on a GPU, to the bytes that the reader gives. README.md has the method.
 *
 * A batch takes four steps: begin, stage each file, enqueue, wait. A decoder holds one batch at a time, so work that
 * should overlap takes turns with two or more. */
#ifndef PXF_BACKENDS_GPU_JPEG_DECODE_DECODER_H
#define PXF_BACKENDS_GPU_JPEG_DECODE_DECODER_H

#include <pixfuse/plan.h>

#include "io/jpeg/inspect.h"

typedef struct pxf_gpu_jpeg_decoder pxf_gpu_jpeg_decoder;

typedef struct pxf_gpu_jpeg_file {
    pxf_jpeg_header header;      /* that pxf_jpeg_inspect accepted */
    int64_t x, y, width, height; /* the part of the upright picture that is wanted; a width of 0 stands for all */
    /* Set by pxf_gpu_jpeg_begin: where that part will be, upright, gapless and aligned to 256 bytes. All of a batch's
     * images have the same `data`, and last until the next batch begins. */
    pxf_image image;
} pxf_gpu_jpeg_file;

/* `device` is a CUDA or OpenCL one. This loads or compiles the kernels. */
pxf_status pxf_gpu_jpeg_decoder_create(pxf_device *device, pxf_gpu_jpeg_decoder **decoder, pxf_error *error);
/* Waits for the device. Takes NULL. */
void pxf_gpu_jpeg_decoder_destroy(pxf_gpu_jpeg_decoder *decoder);

/* About the device memory that the file adds to a batch, for a caller that must cut its work into batches. */
int64_t pxf_gpu_jpeg_device_bytes(const pxf_gpu_jpeg_file *file);

/* Lays out a batch of at least one file. It waits for the last batch if the caller has not, and allocates only if this
 * one needs more memory than any before. Work that reads the last batch's images must be done, or on the stream that
 * this one will use. */
pxf_status pxf_gpu_jpeg_begin(pxf_gpu_jpeg_decoder *decoder, pxf_gpu_jpeg_file *files, int32_t count, pxf_error *error);
/* Copies files[index] to pinned memory, after which its bytes are not needed. Threads may stage different files at
 * once. */
void pxf_gpu_jpeg_stage(pxf_gpu_jpeg_decoder *decoder, const pxf_gpu_jpeg_file *files, int32_t index);
/* Once all are staged. Later work on `stream` sees the images. */
pxf_status pxf_gpu_jpeg_enqueue(pxf_gpu_jpeg_decoder *decoder, void *stream, pxf_error *error);

/* Waits for the decoding, but not for later work on its stream. */
pxf_status pxf_gpu_jpeg_wait(pxf_gpu_jpeg_decoder *decoder, pxf_error *error);
/* After that: whether the file's image is right. If not, it holds arbitrary bytes, and the file is for the reader,
 * which decodes it or says what is wrong. */
bool pxf_gpu_jpeg_succeeded(const pxf_gpu_jpeg_decoder *decoder, int32_t index);

typedef void (*pxf_gpu_jpeg_step_timed)(void *context, const char *step, double ms);
/* For tuning, in place of pxf_gpu_jpeg_enqueue: waits for the upload and for each kernel, and tells how long it took.
 */
pxf_status pxf_gpu_jpeg_time_steps(pxf_gpu_jpeg_decoder *decoder, void *stream, pxf_gpu_jpeg_step_timed timed,
                                   void *context, pxf_error *error);

#endif

/* A worker's JPEG decoder and encoder on a GPU, with which a file's pixels never reach the host. */
#ifndef PXF_RUN_FILES_GPU_CODECS_H
#define PXF_RUN_FILES_GPU_CODECS_H

#include "backends/gpu/jpeg_decode/decoder.h"
#include "backends/gpu/jpeg_encode/encoder.h"
#include "run/files/device_choice.h"

/* Start from {0}. Each part is made when it is first needed, and kept from file to file. All calls name one device. */
typedef struct pxf_gpu_codecs {
    pxf_device *device;
    pxf_gpu_jpeg_decoder *decoder;
    pxf_gpu_jpeg_encoder *encoder;
    pxf_bytes file, header;
    pxf_image result;                     /* the largest so far */
    int64_t decoder_bytes, encoder_bytes; /* about what each holds */
} pxf_gpu_codecs;

/* Not on an OpenCL driver that runs on the CPU, where libjpeg-turbo is much quicker, unless PIXFUSE_GPU_JPEG is 1. */
bool pxf_gpu_codecs_suit(const pxf_device *device);
/* The ends of the reader's present page that a GPU could take, as far as the header tells. */
pxf_gpu_ends pxf_gpu_ends_of(const pxf_reader *reader, const pxf_writer *writer, const pxf_pipeline *pipeline,
                             int64_t budget_bytes);

/* These two take from `*spare_bytes`, and leave `*image` as it is if that is too little. An image lasts until the same
 * call is made again.
 *
 * The first also leaves it if the file is unusual or damaged. The reader is not moved, and can then read the page. */
pxf_status pxf_gpu_codecs_decode(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_reader *reader,
                                 int64_t *spare_bytes, pxf_image *image, pxf_error *error);
/* The second gives room on the device for a result that is to be encoded. */
pxf_status pxf_gpu_codecs_make_room(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_shape *shape,
                                    int64_t *spare_bytes, pxf_image *image, pxf_error *error);
/* Fills `codecs->header` and `*scan`, which are the writer's file. They last until the next call. */
pxf_status pxf_gpu_codecs_encode(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_writer *writer,
                                 const pxf_image *image, pxf_bytes *scan, pxf_error *error);
void pxf_gpu_codecs_free(pxf_gpu_codecs *codecs);

#endif

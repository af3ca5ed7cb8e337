#include "run/files/gpu_codecs.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "run/source.h"

enum {
    /* On the host a file is there as it was read, and again in pinned memory, each with room to grow. */
    FILE_COPIES = 3,
    /* With memory for fewer copies of the input, the images and a codec seldom fit. */
    LEAST_IMAGES = 4
};

bool pxf_gpu_codecs_suit(const pxf_device *device) {
    const pxf_device_info *info = &device->record.info;
    const char *setting = info->memory == PXF_MEMORY_HOST ? NULL : getenv("PIXFUSE_GPU_JPEG");
    return info->is_gpu || (setting && strcmp(setting, "1") == 0);
}

pxf_gpu_ends pxf_gpu_ends_of(const pxf_reader *reader, const pxf_writer *writer, const pxf_pipeline *pipeline,
                             int64_t budget_bytes) {
    if (pxf_shape_bytes(&reader->info.shape) > (size_t)pxf_max(budget_bytes / LEAST_IMAGES, 0))
        return (pxf_gpu_ends){0};
    const bool is_file = reader->source.unread >= 0;
    return (pxf_gpu_ends){.decodes = reader->format->decoder == &pxf_jpeg_decoder && is_file && !reader->found.whole &&
                                     !reader->found.mask.planes && !reader->to_srgb && !reader->options.tolerant &&
                                     !pxf_prepares_source(pipeline),
                          .encodes = writer->format->encoder == &pxf_jpeg_encoder};
}

/* A file that cannot be read is left to the reader, which says why. */
static bool inspect(pxf_gpu_codecs *codecs, const pxf_reader *reader, pxf_jpeg_header *header) {
    const size_t size = (size_t)reader->source.size;
    codecs->file.size = 0;
    uint8_t *bytes = pxf_bytes_extend(&codecs->file, size);
    return bytes && pxf_source_read_shared(&reader->source, 0, bytes, size) == reader->source.size &&
           pxf_jpeg_inspect(bytes, size, &reader->options, header) &&
           pxf_shape_equal(&header->shape, &reader->info.shape);
}

static bool claim(int64_t bytes, int64_t *spare_bytes, int64_t *held) {
    if (bytes > *spare_bytes)
        return false;
    *spare_bytes -= bytes;
    *held = pxf_max(*held, bytes);
    return true;
}

pxf_status pxf_gpu_codecs_decode(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_reader *reader,
                                 int64_t *spare_bytes, pxf_image *image, pxf_error *error) {
    pxf_gpu_jpeg_file file = {0};
    const int64_t host_bytes = FILE_COPIES * reader->source.size;
    if (host_bytes > *spare_bytes)
        return PXF_OK;
    if (!inspect(codecs, reader, &file.header) ||
        !claim(host_bytes + pxf_gpu_jpeg_device_bytes(&file), spare_bytes, &codecs->decoder_bytes)) {
        pxf_bytes_free(&codecs->file);
        return PXF_OK;
    }
    if (!codecs->decoder)
        PXF_TRY(pxf_gpu_jpeg_decoder_create(gpu->device, &codecs->decoder, error));
    PXF_TRY(pxf_gpu_jpeg_begin(codecs->decoder, &file, 1, error));
    pxf_gpu_jpeg_stage(codecs->decoder, &file, 0);
    PXF_TRY(pxf_gpu_jpeg_enqueue(codecs->decoder, gpu->stream, error));
    PXF_TRY(pxf_gpu_jpeg_wait(codecs->decoder, error));
    if (pxf_gpu_jpeg_succeeded(codecs->decoder, 0))
        *image = file.image;
    return PXF_OK;
}

pxf_status pxf_gpu_codecs_make_room(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_shape *shape,
                                    int64_t *spare_bytes, pxf_image *image, pxf_error *error) {
    const size_t bytes = pxf_shape_bytes(shape);
    if (!claim(pxf_gpu_jpeg_encoder_bytes(shape) + (int64_t)bytes, spare_bytes, &codecs->encoder_bytes))
        return PXF_OK;
    codecs->device = gpu->device;
    if (!codecs->result.data || bytes > pxf_shape_bytes(&codecs->result.shape)) {
        pxf_image_free(gpu->device, &codecs->result);
        PXF_TRY(pxf_image_alloc(gpu->device, shape, &codecs->result, error));
    }
    *image = pxf_image_wrap(shape, codecs->result.data);
    image->memory = codecs->result.memory;
    return PXF_OK;
}

pxf_status pxf_gpu_codecs_encode(pxf_gpu_codecs *codecs, const pxf_candidate *gpu, const pxf_writer *writer,
                                 const pxf_image *image, pxf_bytes *scan, pxf_error *error) {
    pxf_jpeg_coding coding;
    pxf_bytes_free(&codecs->header);
    PXF_TRY(pxf_jpeg_make_header(writer, &codecs->header, &coding, error));
    if (!codecs->encoder)
        PXF_TRY(pxf_gpu_jpeg_encoder_create(gpu->device, &codecs->encoder, error));
    return pxf_gpu_jpeg_encode(codecs->encoder, image, &coding, gpu->stream, scan, error);
}

void pxf_gpu_codecs_free(pxf_gpu_codecs *codecs) {
    pxf_gpu_jpeg_decoder_destroy(codecs->decoder);
    pxf_gpu_jpeg_encoder_destroy(codecs->encoder);
    pxf_image_free(codecs->device, &codecs->result);
    pxf_bytes_free(&codecs->file);
    pxf_bytes_free(&codecs->header);
    *codecs = (pxf_gpu_codecs){0};
}

#include "backends/gpu/jpeg_decode/decoder.h"

#include <stdlib.h>

#include "backends/gpu/gpu.h"
#include "backends/gpu/jpeg_decode/jobs.h"
#include "backends/gpu/kernel_store.h"
#include "core/clock.h"
#include "core/error.h"

typedef struct device_memory {
    void *data;
    int64_t bytes;
} device_memory;

struct pxf_gpu_jpeg_decoder {
    pxf_gpu *gpu;
    pxf_launch launches[PXF_JPEG_KERNELS];
    void *kernels[PXF_JPEG_KERNELS];
    pxf_pinned staging; /* the start of `work` as the host fills it; the statuses come back into it */
    int64_t staging_bytes;
    device_memory work, images;
    pxf_jpeg_batch batch;
    void *done; /* an event */
    bool running;
};

pxf_status pxf_gpu_jpeg_decoder_create(pxf_device *device, pxf_gpu_jpeg_decoder **decoder, pxf_error *error) {
    *decoder = NULL;
    if (device->record.info.memory == PXF_MEMORY_HOST)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the GPU's JPEG decoder needs a CUDA or OpenCL device");
    pxf_gpu_jpeg_decoder *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a JPEG decoder");
    made->gpu = (pxf_gpu *)device;
    pxf_status status = PXF_OK;
    for (int step = 0; step < PXF_JPEG_KERNELS && status == PXF_OK; step++)
        status = pxf_jpeg_decode_kernel(&made->gpu->traits, step, &made->launches[step], error);
    for (int step = 0; step < PXF_JPEG_KERNELS; step++) {
        pxf_launch *launch = &made->launches[step];
        if (status == PXF_OK)
            status = pxf_gpu_get_first_kernel(made->gpu, launch, PXF_JPEG_KERNELS - step, &made->kernels[step], error);
        pxf_text_free(&launch->text);
    }
    if (status == PXF_OK)
        *decoder = made;
    else
        free(made);
    return status;
}

/* Work on any stream may still be reading the images. */
static void release(pxf_gpu *gpu, device_memory *memory) {
    if (!memory->data)
        return;
    if (gpu->driver->finish)
        gpu->driver->finish(gpu);
    gpu->driver->deallocate(gpu, memory->data);
    *memory = (device_memory){0};
}

static void release_staging(pxf_gpu_jpeg_decoder *decoder) {
    if (decoder->staging_bytes)
        decoder->gpu->driver->free_pinned(&decoder->gpu->device, &decoder->staging);
    decoder->staging_bytes = 0;
}

void pxf_gpu_jpeg_decoder_destroy(pxf_gpu_jpeg_decoder *decoder) {
    if (!decoder)
        return;
    pxf_gpu_jpeg_wait(decoder, NULL);
    release(decoder->gpu, &decoder->work);
    release(decoder->gpu, &decoder->images);
    release_staging(decoder);
    if (decoder->done)
        decoder->gpu->driver->destroy_event(decoder->gpu, decoder->done);
    free(decoder);
}

/* Batches of about the same size then seldom allocate again. */
static int64_t with_slack(int64_t bytes) {
    return bytes + bytes / 4;
}

int64_t pxf_gpu_jpeg_device_bytes(const pxf_gpu_jpeg_file *file) {
    const pxf_jpeg_batch batch = pxf_jpeg_lay_out(&(pxf_gpu_traits){0}, file, 1, NULL);
    return with_slack(batch.work_bytes + batch.image_bytes);
}

static pxf_status provide(pxf_gpu *gpu, device_memory *memory, int64_t bytes, pxf_error *error) {
    if (bytes <= memory->bytes)
        return PXF_OK;
    release(gpu, memory);
    PXF_TRY(gpu->driver->allocate(gpu, (size_t)with_slack(bytes), NULL, &memory->data, error));
    memory->bytes = with_slack(bytes);
    return PXF_OK;
}

static pxf_status provide_staging(pxf_gpu_jpeg_decoder *decoder, int64_t bytes, pxf_error *error) {
    if (bytes <= decoder->staging_bytes)
        return PXF_OK;
    release_staging(decoder);
    pxf_gpu *gpu = decoder->gpu;
    PXF_TRY(gpu->driver->allocate_pinned(&gpu->device, (size_t)with_slack(bytes), &decoder->staging, error));
    decoder->staging_bytes = with_slack(bytes);
    return PXF_OK;
}

static bool part_is_inside(const pxf_gpu_jpeg_file *file) {
    const pxf_shape *shape = &file->header.shape;
    return !file->width || (file->x >= 0 && file->y >= 0 && file->width > 0 && file->height > 0 &&
                            file->width <= shape->width - file->x && file->height <= shape->height - file->y);
}

pxf_status pxf_gpu_jpeg_begin(pxf_gpu_jpeg_decoder *decoder, pxf_gpu_jpeg_file *files, int32_t count,
                              pxf_error *error) {
    pxf_gpu *gpu = decoder->gpu;
    if (count < 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "a batch of JPEG files cannot be empty");
    for (int32_t i = 0; i < count; i++)
        if (!part_is_inside(&files[i]))
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "the part that is wanted of JPEG %d is not inside it", i);
    PXF_TRY(pxf_gpu_jpeg_wait(decoder, error));
    const pxf_jpeg_batch needed = pxf_jpeg_lay_out(&gpu->traits, files, count, NULL);
    PXF_TRY(provide(gpu, &decoder->work, needed.work_bytes, error));
    PXF_TRY(provide(gpu, &decoder->images, needed.image_bytes, error));
    PXF_TRY(provide_staging(decoder, needed.staged_bytes, error));
    pxf_jpeg_job *jobs = decoder->staging.data;
    decoder->batch = pxf_jpeg_lay_out(&gpu->traits, files, count, jobs);
    for (int32_t i = 0; i < count; i++) {
        pxf_gpu_jpeg_file *file = &files[i];
        const pxf_shape shape = file->width
                                    ? pxf_shape_of(file->width, file->height, file->header.shape.channels, PXF_U8)
                                    : file->header.shape;
        file->image = pxf_image_wrap(&shape, decoder->images.data);
        file->image.memory = gpu->device.record.info.memory;
        file->image.offset = jobs[i].image_at;
    }
    return PXF_OK;
}

void pxf_gpu_jpeg_stage(pxf_gpu_jpeg_decoder *decoder, const pxf_gpu_jpeg_file *files, int32_t index) {
    pxf_jpeg_fill_job(&files[index].header, (pxf_jpeg_job *)decoder->staging.data + index, decoder->staging.data);
}

static pxf_jpeg_status *statuses(const pxf_gpu_jpeg_decoder *decoder) {
    return (pxf_jpeg_status *)((char *)decoder->staging.data + decoder->batch.statuses_at);
}

/* The step before the first kernel is the upload. */
static pxf_status enqueue_step(pxf_gpu_jpeg_decoder *decoder, int step, void *stream, pxf_error *error) {
    pxf_gpu *gpu = decoder->gpu;
    void *work = decoder->work.data;
    if (step < 0)
        return gpu->driver->start_upload(gpu, decoder->staging.data, work, 0, (size_t)decoder->batch.staged_bytes,
                                         stream, error);
    pxf_ready_launch ready = {.launch = &decoder->launches[step],
                              .kernel = decoder->kernels[step],
                              .blocks = (uint32_t)decoder->batch.groups[step],
                              .arguments.batch = decoder->batch.count};
    for (int i = 0; i < PXF_BUFFER_PARAMETERS; i++)
        ready.buffers[i] = i == PXF_TARGET_PARAMETER ? decoder->images.data : work;
    return gpu->driver->launch(gpu, &ready, stream, error);
}

static pxf_status enqueue_all(pxf_gpu_jpeg_decoder *decoder, void *stream, pxf_gpu_jpeg_step_timed timed, void *context,
                              pxf_error *error) {
    pxf_gpu *gpu = decoder->gpu;
    for (int step = -1; step < PXF_JPEG_KERNELS; step++) {
        const double start = timed ? pxf_now_ms() : 0;
        PXF_TRY(enqueue_step(decoder, step, stream, error));
        if (timed) {
            PXF_TRY(gpu->driver->synchronize(gpu, stream, error));
            timed(context, step < 0 ? "upload" : pxf_jpeg_decode_kernel_name(step), pxf_now_ms() - start);
        }
    }
    PXF_TRY(gpu->driver->start_download(gpu, statuses(decoder), decoder->work.data, decoder->batch.statuses_at,
                                        sizeof(pxf_jpeg_status) * (size_t)decoder->batch.count, stream, error));
    return gpu->driver->record_event(gpu, &decoder->done, stream, error);
}

pxf_status pxf_gpu_jpeg_time_steps(pxf_gpu_jpeg_decoder *decoder, void *stream, pxf_gpu_jpeg_step_timed timed,
                                   void *context, pxf_error *error) {
    const pxf_status status = enqueue_all(decoder, stream, timed, context, error);
    decoder->running = status == PXF_OK;
    /* No event stands for the part that was enqueued, and that uses the staging memory. */
    if (status != PXF_OK)
        decoder->gpu->driver->synchronize(decoder->gpu, stream, NULL);
    return status;
}

pxf_status pxf_gpu_jpeg_enqueue(pxf_gpu_jpeg_decoder *decoder, void *stream, pxf_error *error) {
    return pxf_gpu_jpeg_time_steps(decoder, stream, NULL, NULL, error);
}

pxf_status pxf_gpu_jpeg_wait(pxf_gpu_jpeg_decoder *decoder, pxf_error *error) {
    if (!decoder->running)
        return PXF_OK;
    decoder->running = false;
    return decoder->gpu->driver->wait_for_event(decoder->gpu, decoder->done, error);
}

bool pxf_gpu_jpeg_succeeded(const pxf_gpu_jpeg_decoder *decoder, int32_t index) {
    for (int step = 0; step < PXF_JPEG_KERNELS; step++)
        if (statuses(decoder)[index].failed[step])
            return false;
    return true;
}

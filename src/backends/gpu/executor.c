/* The back end that CUDA and OpenCL share. Its executable is a recipe, which it runs through a driver. */
#include <stdlib.h>

#include "backends/gpu/kernel_store.h"
#include "backends/gpu/staging.h"
#include "backends/gpu/transfer.h"
#include "backends/gpu/workspace.h"
#include "core/clock.h"
#include "core/memory.h"
#include "core/processors.h"

static pxf_gpu *gpu_of(pxf_device *device) {
    return (pxf_gpu *)device;
}

static void close_gpu(pxf_device *device) {
    pxf_gpu *gpu = gpu_of(device);
    pxf_gpu_unload_kernels(gpu);
    pthread_mutex_destroy(&gpu->kernels_lock);
    pxf_gpu_free_staging(gpu);
    pthread_mutex_destroy(&gpu->staging_lock);
    gpu->driver->close(gpu);
}

static void release(void *opaque) {
    pxf_recipe_free(opaque);
    free(opaque);
}

static pxf_status prepare(pxf_device *device, const pxf_schedule *schedule, void **result, pxf_error *error) {
    pxf_recipe *made = malloc(sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a plan");
    const pxf_status status = pxf_recipe_make(made, &gpu_of(device)->traits, schedule, error);
    if (status == PXF_OK)
        *result = made;
    else
        release(made);
    return status;
}

static void describe_pass(const void *opaque, int32_t pass, pxf_text *text) {
    pxf_text_append(text, "%s", ((const pxf_recipe *)opaque)->pass_methods[pass]);
}

static int64_t scratch_bytes(const void *opaque) {
    return pxf_recipe_bytes(opaque);
}

static pxf_status allocate(pxf_device *device, size_t bytes, void **data, pxf_error *error) {
    return gpu_of(device)->driver->allocate(gpu_of(device), bytes, NULL, data, error);
}

static void deallocate(pxf_device *device, void *data) {
    if (data)
        gpu_of(device)->driver->deallocate(gpu_of(device), data);
}

static int64_t free_bytes(pxf_device *device) {
    return gpu_of(device)->driver->free_bytes(gpu_of(device));
}

static pxf_status synchronize(pxf_device *device, void *stream, pxf_error *error) {
    return gpu_of(device)->driver->synchronize(gpu_of(device), stream, error);
}

static pxf_status create_stream(pxf_device *device, void **stream, pxf_error *error) {
    return gpu_of(device)->driver->create_stream(device, stream, error);
}

static void destroy_stream(pxf_device *device, void *stream) {
    gpu_of(device)->driver->destroy_stream(device, stream);
}

static pxf_status allocate_pinned(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error) {
    return gpu_of(device)->driver->allocate_pinned(device, bytes, pinned, error);
}

static void free_pinned(pxf_device *device, const pxf_pinned *pinned) {
    gpu_of(device)->driver->free_pinned(device, pinned);
}

static pxf_status copy(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    pxf_gpu *gpu = gpu_of(device);
    PXF_TRY(pxf_gpu_check_resident(gpu, from, "the input", error));
    PXF_TRY(pxf_gpu_check_resident(gpu, to, "the output", error));
    if (from->memory != PXF_MEMORY_HOST && to->memory != PXF_MEMORY_HOST)
        return gpu->driver->copy(gpu, from, to, error);
    if (from->memory == to->memory) {
        pxf_image_copy_host(from, to);
        return PXF_OK;
    }
    void *staging = NULL;
    const pxf_status status = pxf_gpu_transfer(gpu, from, to, &staging, NULL, error);
    free(staging);
    return status;
}

static pxf_status time_repeats(pxf_device *device, pxf_work work, void *context, int repeats, double *ms,
                               pxf_error *error) {
    PXF_TRY(synchronize(device, NULL, error));
    const double start = pxf_now_ms();
    for (int i = 0; i < repeats; i++)
        PXF_TRY(work(context, error));
    PXF_TRY(synchronize(device, NULL, error));
    *ms = (pxf_now_ms() - start) / repeats;
    return PXF_OK;
}

/* Short work is repeated back to back, so that the microseconds of launching and waiting do not count. */
static pxf_status measure(pxf_device *device, pxf_work work, void *context, double *ms, pxf_error *error) {
    const double long_enough_ms = 4;
    PXF_TRY(time_repeats(device, work, context, 1, ms, error));
    if (*ms >= long_enough_ms)
        return PXF_OK;
    return time_repeats(device, work, context, 1 + (int)(long_enough_ms / (*ms + 0.01)), ms, error);
}

int32_t pxf_gpu_host_threads(const pxf_gpu *gpu) {
    return (int32_t)pxf_min(gpu->threads > 0 ? gpu->threads : INT32_MAX, pxf_usable_processors());
}

void pxf_gpu_init(pxf_gpu *gpu, const pxf_gpu_driver *driver, const pxf_device_record *record) {
    static const pxf_backend backend = {
        .close = close_gpu,
        .prepare = prepare,
        .release = release,
        .describe_pass = describe_pass,
        .scratch_bytes = scratch_bytes,
        .create_state = pxf_gpu_create_state,
        .attach = pxf_gpu_attach,
        .destroy_state = pxf_gpu_destroy_state,
        .run = pxf_gpu_run,
        .read_report = pxf_gpu_read_report,
        .allocate = allocate,
        .deallocate = deallocate,
        .free_bytes = free_bytes,
        .copy = copy,
        .synchronize = synchronize,
        .create_stream = create_stream,
        .destroy_stream = destroy_stream,
        .allocate_pinned = allocate_pinned,
        .free_pinned = free_pinned,
        .measure = measure,
    };
    *gpu = (pxf_gpu){.device = {&backend, *record}, .driver = driver};
    pxf_device_record_link(&gpu->device.record);
    pthread_mutex_init(&gpu->kernels_lock, NULL);
    pthread_mutex_init(&gpu->staging_lock, NULL);
}

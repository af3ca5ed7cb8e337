/* The back end that CUDA and OpenCL share: it runs a recipe through a driver. */
#include <stdlib.h>

#include "core/clock.h"
#include "core/memory.h"
#include "gpu/enqueue.h"
#include "gpu/kernel_store.h"
#include "gpu/transfer.h"

typedef struct executable {
    pxf_gpu *gpu;
    pxf_recipe recipe;
} executable;

typedef pxf_gpu_state state;

static pxf_gpu *gpu_of(pxf_device *device) {
    return (pxf_gpu *)device;
}

static void close_gpu(pxf_device *device) {
    pxf_gpu *gpu = gpu_of(device);
    pxf_gpu_unload_kernels(gpu);
    pthread_mutex_destroy(&gpu->kernels_lock);
    gpu->driver->close(gpu);
}

static void release(void *opaque) {
    pxf_recipe_free(&((executable *)opaque)->recipe);
    free(opaque);
}

static pxf_status prepare(pxf_device *device, const pxf_schedule *schedule, void **result, pxf_error *error) {
    executable *made = malloc(sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a plan");
    made->gpu = gpu_of(device);
    const pxf_status status = pxf_recipe_make(&made->recipe, &made->gpu->traits, schedule, error);
    if (status == PXF_OK)
        *result = made;
    else
        release(made);
    return status;
}

static const char *describe_pass(const void *opaque, int32_t pass) {
    return ((const executable *)opaque)->recipe.pass_methods[pass];
}

static int64_t recipe_bytes(const pxf_recipe *recipe) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < recipe->slot_count; i++)
        bytes += recipe->slot_bytes[i];
    for (int32_t i = 0; i < recipe->launch_count; i++)
        bytes += (int64_t)recipe->launches[i].constant_bytes;
    return bytes;
}

static int64_t scratch_bytes(const void *opaque) {
    return recipe_bytes(&((const executable *)opaque)->recipe);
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

static void destroy_state(void *opaque) {
    state *s = opaque;
    pxf_device *device = &s->gpu->device;
    /* By now the caller's stream may be gone, so it cannot be that one alone that is waited for. */
    if (s->may_be_running && s->gpu->driver->finish)
        s->gpu->driver->finish(s->gpu);
    if (s->chain)
        s->gpu->driver->destroy_chain(s->gpu, s->chain);
    for (int32_t i = 0; s->launches && i < s->recipe->launch_count; i++)
        deallocate(device, s->launches[i].buffers[PXF_CONSTANTS_PARAMETER]);
    for (int32_t i = 0; s->slots && i < s->recipe->slot_count; i++)
        deallocate(device, s->slots[i]);
    deallocate(device, s->input.memory);
    deallocate(device, s->output.memory);
    free(s->input.staging);
    free(s->output.staging);
    free(s->launches);
    free(s->slots);
    free(s);
}

static pxf_status create_state(const void *opaque, void **result, pxf_error *error) {
    const executable *e = opaque;
    state *s = malloc(sizeof *s);
    if (!s)
        return pxf_fail_memory(error, "a workspace");
    *s = (state){.gpu = e->gpu,
                 .recipe = &e->recipe,
                 .launches = calloc((size_t)e->recipe.launch_count, sizeof *s->launches),
                 .slots = calloc((size_t)e->recipe.slot_count, sizeof *s->slots)};
    if (!s->launches || !s->slots) {
        destroy_state(s);
        return pxf_fail_memory(error, "a workspace");
    }
    *result = s;
    return PXF_OK;
}

static pxf_status ready_launches(state *s, pxf_error *error) {
    pxf_gpu *gpu = s->gpu;
    for (int32_t i = 0; i < s->recipe->launch_count; i++) {
        const pxf_launch *launch = &s->recipe->launches[i];
        pxf_bound_launch *ready = &s->launches[i];
        void **constants = &ready->buffers[PXF_CONSTANTS_PARAMETER];
        if (!ready->kernel)
            PXF_TRY(pxf_gpu_get_kernel(gpu, launch->text.chars, &ready->kernel, error));
        if (!*constants)
            PXF_TRY(gpu->driver->allocate(gpu, launch->constant_bytes, launch->constants, constants, error));
    }
    return PXF_OK;
}

static pxf_status check_resident(pxf_gpu *gpu, const pxf_image *image, const char *role, pxf_error *error) {
    return image->memory == PXF_MEMORY_HOST ? PXF_OK : gpu->driver->check_image(gpu, image, role, error);
}

/* The image itself if it is on the device, else its mirror. */
static pxf_status make_resident(pxf_gpu *gpu, const pxf_image *image, pxf_gpu_mirror *copy, pxf_image *resident,
                                pxf_error *error) {
    *resident = *image;
    if (image->memory != PXF_MEMORY_HOST)
        return PXF_OK;
    if (!copy->memory)
        PXF_TRY(allocate(&gpu->device, pxf_shape_bytes(&image->shape), &copy->memory, error));
    *resident = pxf_image_wrap(&image->shape, copy->memory);
    resident->memory = gpu->device.record.info.memory;
    return PXF_OK;
}

/* A constant is uploaded here, once. */
static pxf_status allocate_slot(state *s, int32_t slot, pxf_error *error) {
    const pxf_schedule *schedule = s->recipe->schedule;
    const void *contents = NULL;
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        if (schedule->buffers[i].slot == slot)
            contents = schedule->buffers[i].contents;
    return s->gpu->driver->allocate(s->gpu, (size_t)s->recipe->slot_bytes[slot], contents, &s->slots[slot], error);
}

static pxf_status set_up(state *s, const pxf_image *input, const pxf_image *output,
                         pxf_image callers[PXF_FIRST_SCRATCH_BUFFER], pxf_error *error) {
    pxf_status status = make_resident(s->gpu, input, &s->input, &callers[PXF_INPUT_BUFFER], error);
    if (status == PXF_OK)
        status = make_resident(s->gpu, output, &s->output, &callers[PXF_OUTPUT_BUFFER], error);
    for (int32_t i = 0; i < s->recipe->slot_count && status == PXF_OK; i++)
        if (!s->slots[i] && s->recipe->slot_bytes[i])
            status = allocate_slot(s, i, error);
    if (status == PXF_ERROR_MEMORY) {
        const double images = (double)(pxf_shape_bytes(&input->shape) + pxf_shape_bytes(&output->shape));
        pxf_error_prefix(
            error, "this takes %.1f MB of the device's %.1f; use a smaller image or batch, or the device cpu: ",
            (images + (double)recipe_bytes(s->recipe)) / 1e6, (double)s->gpu->device.record.info.memory_bytes / 1e6);
    }
    return status == PXF_OK ? ready_launches(s, error) : status;
}

/* The time since `*since`, which moves on to now. */
static double lap(double *since) {
    const double start = *since;
    *since = pxf_now_ms();
    return *since - start;
}

static pxf_status run(void *opaque, const pxf_image *input, const pxf_image *output, void *stream,
                      double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    state *s = opaque;
    pxf_gpu *gpu = s->gpu;
    const bool uploads = input->memory == PXF_MEMORY_HOST, downloads = output->memory == PXF_MEMORY_HOST;
    double clock = pxf_now_ms();
    pxf_image callers[PXF_FIRST_SCRATCH_BUFFER];
    PXF_TRY(check_resident(gpu, input, "the input", error));
    PXF_TRY(check_resident(gpu, output, "the output", error));
    PXF_TRY(set_up(s, input, output, callers, error));
    phase_ms[PXF_PHASE_STARTUP] = lap(&clock);

    if (uploads) {
        PXF_TRY(pxf_gpu_transfer(gpu, input, &callers[PXF_INPUT_BUFFER], &s->input.staging, stream, error));
        phase_ms[PXF_PHASE_UPLOAD] = lap(&clock);
    }
    s->may_be_running |= !uploads && !downloads;
    PXF_TRY(pxf_gpu_enqueue(s, callers, stream, error));
    if (uploads || downloads) {
        PXF_TRY(synchronize(&gpu->device, stream, error));
        phase_ms[PXF_PHASE_COMPUTE] = lap(&clock);
    }
    if (downloads) {
        PXF_TRY(pxf_gpu_transfer(gpu, &callers[PXF_OUTPUT_BUFFER], output, &s->output.staging, stream, error));
        phase_ms[PXF_PHASE_DOWNLOAD] = lap(&clock);
    }
    return PXF_OK;
}

static void lend(void *opaque, int32_t buffer, const pxf_image *image) {
    (void)buffer;
    ((state *)opaque)->lent = *image;
}

/* No row of up to 64 floats is padded. */
static pxf_status read_report(void *opaque, int32_t buffer, float *numbers, pxf_error *error) {
    const state *s = opaque;
    const pxf_gpu_buffer *report = &s->recipe->buffers[buffer];
    return s->gpu->driver->download(s->gpu, numbers, s->slots[report->slot], 0, pxf_shape_bytes(&report->layout.shape),
                                    NULL, error);
}

static pxf_status copy(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    pxf_gpu *gpu = gpu_of(device);
    PXF_TRY(check_resident(gpu, from, "the input", error));
    PXF_TRY(check_resident(gpu, to, "the output", error));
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

void pxf_gpu_init(pxf_gpu *gpu, const pxf_gpu_driver *driver, const pxf_device_record *record) {
    static const pxf_backend backend = {
        .close = close_gpu,
        .prepare = prepare,
        .release = release,
        .describe_pass = describe_pass,
        .scratch_bytes = scratch_bytes,
        .create_state = create_state,
        .destroy_state = destroy_state,
        .run = run,
        .lend = lend,
        .read_report = read_report,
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
}

/* The OpenCL driver. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/gpu/kernel_store.h"
#include "backends/gpu/opencl/api.h"
#include "backends/gpu/opencl/discover.h"
#include "core/memory.h"

typedef struct opencl_gpu {
    pxf_gpu gpu;
    void *device, *context, *queue;
    const char *options;
} opencl_gpu;

typedef struct opencl_kernel {
    void *program, *kernel;
    pthread_mutex_t lock; /* a kernel's arguments are shared state from their setting until the launch */
} opencl_kernel;

static void *queue_of(pxf_gpu *gpu, void *stream) {
    return stream ? stream : ((opencl_gpu *)gpu)->queue;
}

static void close_opencl(pxf_gpu *gpu) {
    opencl_gpu *cl = (opencl_gpu *)gpu;
    pxf_cl.clReleaseCommandQueue(cl->queue);
    pxf_cl.clReleaseContext(cl->context);
    free(cl);
}

static pxf_status build(opencl_gpu *cl, void *program, pxf_error *error) {
    if (!pxf_has_room_to_compile(1))
        return pxf_fail_memory(error, "OpenCL's compiler");
    const int32_t result = pxf_cl.clBuildProgram(program, 1, &cl->device, cl->options, NULL, NULL);
    size_t size = 0;
    if (result != 0)
        pxf_cl.clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = size > 2 ? calloc(size + 1, 1) : NULL;
    if (!log)
        return pxf_opencl_check(result, "compiling a kernel", error);
    pxf_cl.clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    pxf_error_set(error, PXF_ERROR_DEVICE, "OpenCL cannot compile a kernel: %s", log);
    free(log);
    return PXF_ERROR_DEVICE;
}

/* Takes over `program`. */
static pxf_status make_kernel(opencl_gpu *cl, void *program, void **made, pxf_error *error) {
    opencl_kernel *kernel = malloc(sizeof *kernel);
    pxf_status status = kernel ? build(cl, program, error) : pxf_fail_memory(error, "a kernel");
    if (status == PXF_OK) {
        int32_t result = 0;
        kernel->kernel = pxf_cl.clCreateKernel(program, "pxf_kernel", &result);
        status = pxf_opencl_check(result, "loading a kernel", error);
    }
    if (status != PXF_OK) {
        pxf_cl.clReleaseProgram(program);
        free(kernel);
        return status;
    }
    kernel->program = program;
    pthread_mutex_init(&kernel->lock, NULL);
    *made = kernel;
    return PXF_OK;
}

static pxf_status compile(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    opencl_gpu *cl = (opencl_gpu *)gpu;
    int32_t result = 0;
    void *program = pxf_cl.clCreateProgramWithSource(cl->context, 1, &source, NULL, &result);
    PXF_TRY(pxf_opencl_check(result, "compiling a kernel", error));
    return make_kernel(cl, program, kernel, error);
}

static pxf_status load(pxf_gpu *gpu, const pxf_binary *binary, void **kernel, pxf_error *error) {
    opencl_gpu *cl = (opencl_gpu *)gpu;
    int32_t result = 0;
    void *program =
        pxf_cl.clCreateProgramWithBinary(cl->context, 1, &cl->device, &binary->size, &binary->bytes, NULL, &result);
    PXF_TRY(pxf_opencl_check(result, "loading a kernel", error));
    return make_kernel(cl, program, kernel, error);
}

/* A caller's context may have several devices. Its kernels then go uncached. */
static bool save(void *kernel, pxf_binary *binary) {
    void *program = ((opencl_kernel *)kernel)->program;
    uint32_t devices = 0;
    if (pxf_cl.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL) || devices != 1 ||
        pxf_cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary->size, &binary->size, NULL) ||
        !binary->size)
        return false;
    binary->bytes = malloc(binary->size);
    if (binary->bytes && !pxf_cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &binary->bytes, NULL))
        return true;
    free(binary->bytes);
    return false;
}

static void unload(pxf_gpu *gpu, void *opaque) {
    (void)gpu;
    opencl_kernel *kernel = opaque;
    pxf_cl.clReleaseKernel(kernel->kernel);
    pxf_cl.clReleaseProgram(kernel->program);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

static pxf_status enqueue(pxf_gpu *gpu, pxf_ready_launch *ready, void *stream, pxf_error *error) {
    opencl_kernel *kernel = ready->kernel;
    const size_t local[] = {(size_t)ready->launch->threads, 1};
    const size_t global[] = {local[0] * ready->blocks, 1 + (size_t)ready->further_grid_rows};
    pthread_mutex_lock(&kernel->lock);
    int32_t result =
        pxf_cl.clSetKernelArg(kernel->kernel, PXF_BUFFER_PARAMETERS, sizeof ready->arguments, &ready->arguments);
    for (uint32_t i = 0; i < PXF_BUFFER_PARAMETERS && result == 0; i++)
        result = pxf_cl.clSetKernelArg(kernel->kernel, i, sizeof(void *), &ready->buffers[i]);
    if (result == 0)
        result = pxf_cl.clEnqueueNDRangeKernel(queue_of(gpu, stream), kernel->kernel, ready->further_grid_rows ? 2 : 1,
                                               NULL, global, local, 0, NULL, NULL);
    pthread_mutex_unlock(&kernel->lock);
    return pxf_opencl_check(result, "launching a kernel", error);
}

static pxf_status allocate(pxf_gpu *gpu, size_t bytes, const void *contents, void **memory, pxf_error *error) {
    const pxf_device_info *info = &gpu->device.record.info;
    /* Drivers for the CPU otherwise put the allocation off until the first use, where PoCL aborts if it fails. */
    const uint64_t flags =
        CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0) | (info->is_gpu ? 0 : CL_MEM_ALLOC_HOST_PTR);
    int32_t result = CL_INVALID_BUFFER_SIZE;
    void *made = NULL;
    if (bytes <= (uint64_t)info->memory_bytes)
        made = pxf_cl.clCreateBuffer(((opencl_gpu *)gpu)->context, flags, bytes, contents, &result);
    const pxf_status status = pxf_opencl_check(result, "allocating", error);
    if (status == PXF_ERROR_MEMORY)
        return pxf_fail(error, PXF_ERROR_MEMORY, "out of memory on %s for a buffer of %.1f MB", info->name,
                        (double)bytes / 1e6);
    if (status == PXF_OK)
        *memory = made;
    return status;
}

static void deallocate(pxf_gpu *gpu, void *memory) {
    (void)gpu;
    pxf_cl.clReleaseMemObject(memory);
}

/* OpenCL does not tell what is in use. */
static int64_t free_bytes(pxf_gpu *gpu) {
    return pxf_min(pxf_opencl_largest_buffer(((opencl_gpu *)gpu)->device), gpu->device.record.info.memory_bytes);
}

static pxf_status check_image(pxf_gpu *gpu, const pxf_image *image, const char *role, pxf_error *error) {
    void *context = NULL;
    size_t size = 0;
    if (pxf_cl.clGetMemObjectInfo(image->data, CL_MEM_CONTEXT, sizeof context, &context, NULL) ||
        pxf_cl.clGetMemObjectInfo(image->data, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        context != ((opencl_gpu *)gpu)->context)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s is not a buffer of the context of %s", role,
                        gpu->device.record.name);
    int64_t first, end;
    pxf_image_extent(image, &first, &end);
    if (first < 0 || (uint64_t)end > size)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s spans bytes %" PRId64 " to %" PRId64 " of a buffer of %zu", role,
                        first, end, size);
    return PXF_OK;
}

static pxf_status synchronize(pxf_gpu *gpu, void *stream, pxf_error *error) {
    return pxf_opencl_check(pxf_cl.clFinish(queue_of(gpu, stream)), "running", error);
}

static pxf_status upload(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                         pxf_error *error) {
    const int32_t result =
        pxf_cl.clEnqueueWriteBuffer(queue_of(gpu, stream), memory, true, (size_t)offset, bytes, host, 0, NULL, NULL);
    PXF_TRY(pxf_opencl_check(result, "uploading", error));
    /* A blocking write returns once it has the host's bytes, which may be before the device does. */
    return synchronize(gpu, stream, error);
}

static pxf_status download(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                           pxf_error *error) {
    const int32_t result =
        pxf_cl.clEnqueueReadBuffer(queue_of(gpu, stream), memory, true, (size_t)offset, bytes, host, 0, NULL, NULL);
    return pxf_opencl_check(result, "downloading", error);
}

static pxf_status start_upload(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                               pxf_error *error) {
    const int32_t result =
        pxf_cl.clEnqueueWriteBuffer(queue_of(gpu, stream), memory, false, (size_t)offset, bytes, host, 0, NULL, NULL);
    return pxf_opencl_check(result, "uploading", error);
}

static pxf_status start_download(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                                 pxf_error *error) {
    const int32_t result =
        pxf_cl.clEnqueueReadBuffer(queue_of(gpu, stream), memory, false, (size_t)offset, bytes, host, 0, NULL, NULL);
    return pxf_opencl_check(result, "downloading", error);
}

static void destroy_event(pxf_gpu *gpu, void *event) {
    (void)gpu;
    pxf_cl.clReleaseEvent(event);
}

/* Without the flush, a driver may hold the work back, and another queue would wait for it for ever. */
static pxf_status record_event(pxf_gpu *gpu, void **event, void *stream, pxf_error *error) {
    void *queue = queue_of(gpu, stream), *made = NULL;
    PXF_TRY(pxf_opencl_check(pxf_cl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &made), "recording an event", error));
    if (*event)
        destroy_event(gpu, *event);
    *event = made;
    return pxf_opencl_check(pxf_cl.clFlush(queue), "running", error);
}

static pxf_status wait_for_event(pxf_gpu *gpu, void *event, pxf_error *error) {
    (void)gpu;
    return pxf_opencl_check(pxf_cl.clWaitForEvents(1, &event), "running", error);
}

static pxf_status follow_event(pxf_gpu *gpu, void *event, void *stream, pxf_error *error) {
    const int32_t result = pxf_cl.clEnqueueBarrierWithWaitList(queue_of(gpu, stream), 1, &event, NULL);
    return pxf_opencl_check(result, "ordering two queues", error);
}

static pxf_status copy(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    const int32_t result = pxf_cl.clEnqueueCopyBuffer(queue_of(gpu, NULL), from->data, to->data, (size_t)from->offset,
                                                      (size_t)to->offset, pxf_shape_bytes(&from->shape), 0, NULL, NULL);
    return pxf_opencl_check(result, "copying", error);
}

static pxf_status create_stream(pxf_device *device, void **stream, pxf_error *error) {
    const opencl_gpu *cl = (opencl_gpu *)device;
    int32_t result = 0;
    *stream = pxf_cl.clCreateCommandQueue(cl->context, cl->device, 0, &result);
    return pxf_opencl_check(result, "making a queue", error);
}

static void destroy_stream(pxf_device *device, void *stream) {
    (void)device;
    pxf_cl.clReleaseCommandQueue(stream);
}

static pxf_status allocate_pinned(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error) {
    /* OpenCL has no call for this, but drivers pin a buffer that is made on the host, for as long as it is mapped. */
    const opencl_gpu *cl = (opencl_gpu *)device;
    int32_t result = 0;
    pinned->handle =
        pxf_cl.clCreateBuffer(cl->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
    if (result == 0)
        pinned->data = pxf_cl.clEnqueueMapBuffer(cl->queue, pinned->handle, true, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                                 0, NULL, NULL, &result);
    if (result != 0 && pinned->handle)
        pxf_cl.clReleaseMemObject(pinned->handle);
    return pxf_opencl_check(result, "pinning memory", error);
}

static void free_pinned(pxf_device *device, const pxf_pinned *pinned) {
    void *queue = ((opencl_gpu *)device)->queue;
    pxf_cl.clEnqueueUnmapMemObject(queue, pinned->handle, pinned->data, 0, NULL, NULL);
    pxf_cl.clFinish(queue);
    pxf_cl.clReleaseMemObject(pinned->handle);
}

/* Retains the context and the queue. */
static pxf_status open_queue(void *id, void *context, void *queue, pxf_device **device, pxf_error *error) {
    static const pxf_gpu_driver driver = {
        .close = close_opencl,
        .compile = compile,
        .save = save,
        .load = load,
        .unload = unload,
        .launch = enqueue,
        .allocate = allocate,
        .deallocate = deallocate,
        .free_bytes = free_bytes,
        .check_image = check_image,
        .upload = upload,
        .download = download,
        .start_upload = start_upload,
        .start_download = start_download,
        .record_event = record_event,
        .wait_for_event = wait_for_event,
        .follow_event = follow_event,
        .destroy_event = destroy_event,
        .copy = copy,
        .synchronize = synchronize,
        .create_stream = create_stream,
        .destroy_stream = destroy_stream,
        .allocate_pinned = allocate_pinned,
        .free_pinned = free_pinned,
    };
    pxf_device_record record;
    pxf_gpu_traits traits;
    pxf_opencl_examine(id, &record, &traits);
    if (record.problem[0])
        return pxf_fail(error, PXF_ERROR_DEVICE, "%s cannot be used: %s", record.model, record.problem);
    opencl_gpu *cl = malloc(sizeof *cl);
    if (!cl)
        return pxf_fail_memory(error, "a device");
    /* Without -w, some compilers print a count of their warnings to the process's standard error. */
    *cl = (opencl_gpu){.device = id,
                       .context = context,
                       .queue = queue,
                       .options = traits.exact_floats ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                                      : "-cl-std=CL1.2 -w"};
    pxf_cl.clRetainContext(context);
    pxf_cl.clRetainCommandQueue(queue);
    pxf_gpu_init(&cl->gpu, &driver, &record);
    cl->gpu.traits = traits;
    const int used = snprintf(cl->gpu.compiler, sizeof cl->gpu.compiler, "%s ", cl->options);
    pxf_opencl_identify(id, cl->gpu.compiler + used, sizeof cl->gpu.compiler - (size_t)used);
    *device = &cl->gpu.device;
    return PXF_OK;
}

static pxf_status open_opencl(int32_t index, int32_t threads, pxf_device **device, pxf_error *error) {
    void *id = pxf_opencl_device_at(index);
    int32_t result = 0;
    void *context = pxf_cl.clCreateContext(NULL, 1, &id, NULL, NULL, &result);
    PXF_TRY(pxf_opencl_check(result, "starting", error));
    void *queue = pxf_cl.clCreateCommandQueue(context, id, 0, &result);
    pxf_status status = pxf_opencl_check(result, "starting", error);
    if (status == PXF_OK) {
        status = open_queue(id, context, queue, device, error);
        pxf_cl.clReleaseCommandQueue(queue);
    }
    if (status == PXF_OK)
        ((pxf_gpu *)*device)->threads = threads;
    pxf_cl.clReleaseContext(context);
    return status;
}

pxf_status pxf_device_open_opencl(void *queue, pxf_device **device, pxf_error *error) {
    if (device)
        *device = NULL;
    if (!queue || !device)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_device_open_opencl: `%s` is NULL", queue ? "device" : "queue");
    PXF_TRY(pxf_opencl_start(error));
    void *id = NULL, *context = NULL;
    uint64_t properties = 0;
    if (pxf_cl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL) ||
        pxf_cl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) ||
        pxf_cl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) ||
        (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_device_open_opencl: `queue` is not an in-order command queue");
    return open_queue(id, context, queue, device, error);
}

static pxf_status describe(int32_t index, pxf_device_record *record, pxf_error *error) {
    (void)error;
    pxf_gpu_traits traits;
    pxf_opencl_examine(pxf_opencl_device_at(index), record, &traits);
    return PXF_OK;
}

const pxf_device_family pxf_opencl_family = {"opencl", pxf_opencl_count, describe, open_opencl};

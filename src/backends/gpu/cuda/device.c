/* The CUDA driver. It works in each device's primary context, the one that the runtime API, PyTorch and CuPy use, so
 * their pointers and streams are ours too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/launch.h"
#include "backends/gpu/cuda/nvrtc.h"

enum {
    DECLARED_LOCAL_BYTES = 48 << 10
};

typedef struct cuda_gpu {
    pxf_gpu gpu;
    int device;
    void *context;
    void *setup_stream; /* for constants, so that a first run need not wait for the caller's stream */
    pxf_nvrtc_target target;
} cuda_gpu;

static int leave_context(int result) {
    void *context;
    pxf_cuda.cuCtxPopCurrent_v2(&context);
    return result;
}

/* Makes `call` with the device's context current, and leaves the calling thread's own as it was. */
#define WITH_CONTEXT(gpu, call) \
    (pxf_cuda.cuCtxPushCurrent_v2(((cuda_gpu *)(gpu))->context) ? CUDA_ERROR_INVALID_CONTEXT : leave_context(call))
#define IN_CONTEXT(gpu, call) WITH_CONTEXT(gpu, pxf_cuda.call)

static void close_cuda(pxf_gpu *gpu) {
    cuda_gpu *cuda = (cuda_gpu *)gpu;
    if (cuda->setup_stream)
        IN_CONTEXT(gpu, cuStreamDestroy_v2(cuda->setup_stream));
    if (cuda->context)
        pxf_cuda.cuDevicePrimaryCtxRelease_v2(cuda->device);
    free(cuda);
}

static void unload(pxf_gpu *gpu, void *opaque) {
    pxf_cuda_kernel *kernel = opaque;
    if (kernel->module)
        IN_CONTEXT(gpu, cuModuleUnload(kernel->module));
    free(kernel->binary.bytes);
    free(kernel);
}

/* Without this, a launch may ask for no more shared memory than a kernel can declare. */
static int allow_all_local_memory(pxf_gpu *gpu, void *function) {
    int declared = 0;
    const int result = IN_CONTEXT(gpu, cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    return result ? result
                  : IN_CONTEXT(gpu, cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                       gpu->traits.sized_local_bytes - declared));
}

static pxf_status load(pxf_gpu *gpu, const pxf_binary *binary, void **loaded, pxf_error *error) {
    pxf_cuda_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return pxf_fail_memory(error, "a kernel");
    int result = IN_CONTEXT(gpu, cuModuleLoadData(&kernel->module, binary->bytes));
    if (result == 0)
        result = IN_CONTEXT(gpu, cuModuleGetFunction(&kernel->function, kernel->module, "pxf_kernel"));
    if (result == 0)
        result = allow_all_local_memory(gpu, kernel->function);
    if (result == 0)
        *loaded = kernel;
    else
        unload(gpu, kernel);
    return pxf_cuda_check(result, "loading a kernel", error);
}

static pxf_status compile(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *error) {
    pxf_binary binary;
    PXF_TRY(pxf_nvrtc_compile(&((cuda_gpu *)gpu)->target, source, &binary, error));
    const pxf_status status = load(gpu, &binary, kernel, error);
    if (status == PXF_OK)
        ((pxf_cuda_kernel *)*kernel)->binary = binary;
    else
        free(binary.bytes);
    return status;
}

static bool save(void *opaque, pxf_binary *binary) {
    pxf_cuda_kernel *kernel = opaque;
    *binary = kernel->binary;
    kernel->binary = (pxf_binary){0};
    return binary->bytes != NULL;
}

static pxf_status enqueue(pxf_gpu *gpu, pxf_ready_launch *ready, void *stream, pxf_error *error) {
    return pxf_cuda_check(WITH_CONTEXT(gpu, pxf_cuda_launch(ready, stream)), "launching a kernel", error);
}

static pxf_status enqueue_chain(pxf_gpu *gpu, void **chain, pxf_ready_launch *ready, int32_t count, void *stream,
                                pxf_error *error) {
    const int result = WITH_CONTEXT(gpu, pxf_cuda_launch_chain(chain, ready, count, stream));
    return pxf_cuda_check(result, "launching kernels", error);
}

static void destroy_chain(pxf_gpu *gpu, void *chain) {
    WITH_CONTEXT(gpu, pxf_cuda_destroy_chain(chain));
}

static pxf_status synchronize(pxf_gpu *gpu, void *stream, pxf_error *error) {
    return pxf_cuda_check(IN_CONTEXT(gpu, cuStreamSynchronize(stream)), "running", error);
}

/* cuMemFree may wait for the kernels that use the memory, but does not promise to. */
static void finish(pxf_gpu *gpu) {
    IN_CONTEXT(gpu, cuCtxSynchronize());
}

static pxf_status start_upload(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                               pxf_error *error) {
    const int result = IN_CONTEXT(gpu, cuMemcpyHtoDAsync_v2((char *)memory + offset, host, bytes, stream));
    return pxf_cuda_check(result, "uploading", error);
}

static pxf_status start_download(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                                 pxf_error *error) {
    const int result = IN_CONTEXT(gpu, cuMemcpyDtoHAsync_v2(host, (char *)memory + offset, bytes, stream));
    return pxf_cuda_check(result, "downloading", error);
}

static pxf_status upload(pxf_gpu *gpu, const void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                         pxf_error *error) {
    PXF_TRY(start_upload(gpu, host, memory, offset, bytes, stream, error));
    return synchronize(gpu, stream, error);
}

static pxf_status download(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                           pxf_error *error) {
    PXF_TRY(start_download(gpu, host, memory, offset, bytes, stream, error));
    return synchronize(gpu, stream, error);
}

static pxf_status record_event(pxf_gpu *gpu, void **event, void *stream, pxf_error *error) {
    const int result = *event ? 0 : IN_CONTEXT(gpu, cuEventCreate(event, CU_EVENT_DISABLE_TIMING));
    return pxf_cuda_check(result ? result : IN_CONTEXT(gpu, cuEventRecord(*event, stream)), "recording an event",
                          error);
}

static pxf_status wait_for_event(pxf_gpu *gpu, void *event, pxf_error *error) {
    return pxf_cuda_check(IN_CONTEXT(gpu, cuEventSynchronize(event)), "running", error);
}

static pxf_status follow_event(pxf_gpu *gpu, void *event, void *stream, pxf_error *error) {
    return pxf_cuda_check(IN_CONTEXT(gpu, cuStreamWaitEvent(stream, event, 0)), "ordering two streams", error);
}

static void destroy_event(pxf_gpu *gpu, void *event) {
    IN_CONTEXT(gpu, cuEventDestroy_v2(event));
}

static pxf_status copy(pxf_gpu *gpu, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    const int result =
        IN_CONTEXT(gpu, cuMemcpyDtoDAsync_v2((char *)to->data + to->offset, (char *)from->data + from->offset,
                                             pxf_shape_bytes(&from->shape), NULL));
    return pxf_cuda_check(result, "copying", error);
}

static void deallocate(pxf_gpu *gpu, void *memory) {
    IN_CONTEXT(gpu, cuMemFree_v2(memory));
}

static pxf_status allocate(pxf_gpu *gpu, size_t bytes, const void *contents, void **memory, pxf_error *error) {
    void *made = NULL;
    const int result = IN_CONTEXT(gpu, cuMemAlloc_v2(&made, bytes));
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return pxf_fail(error, PXF_ERROR_MEMORY, "out of memory on %s for %.1f MB", gpu->device.record.name,
                        (double)bytes / 1e6);
    PXF_TRY(pxf_cuda_check(result, "allocating", error));
    const pxf_status status =
        contents ? upload(gpu, contents, made, 0, bytes, ((cuda_gpu *)gpu)->setup_stream, error) : PXF_OK;
    if (status == PXF_OK)
        *memory = made;
    else
        deallocate(gpu, made);
    return status;
}

/* Other programs may hold most of the card. If the driver has failed, the next call says why. */
static int64_t free_bytes(pxf_gpu *gpu) {
    size_t unused = 0, total = 0;
    return IN_CONTEXT(gpu, cuMemGetInfo_v2(&unused, &total)) ? gpu->device.record.info.memory_bytes : (int64_t)unused;
}

/* A kernel that touched a bad address would leave the context unusable for the whole process. */
static pxf_status check_image(pxf_gpu *gpu, const pxf_image *image, const char *role, pxf_error *error) {
    int64_t first, end;
    pxf_image_extent(image, &first, &end);
    const char *data = image->data;
    void *reachable;
    if (IN_CONTEXT(gpu, cuPointerGetAttribute(&reachable, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, data + first)) ||
        IN_CONTEXT(gpu, cuPointerGetAttribute(&reachable, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, data + end - 1)))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s does not lie in memory that %s can reach", role,
                        gpu->device.record.name);
    return PXF_OK;
}

/* The driver has a device address for all host memory that is pinned. */
static bool is_pageable(pxf_gpu *gpu, const void *host) {
    void *reachable;
    return IN_CONTEXT(gpu, cuPointerGetAttribute(&reachable, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, host)) != 0;
}

static pxf_status create_stream(pxf_device *device, void **stream, pxf_error *error) {
    return pxf_cuda_check(IN_CONTEXT(device, cuStreamCreate(stream, CU_STREAM_NON_BLOCKING)), "making a stream", error);
}

static void destroy_stream(pxf_device *device, void *stream) {
    IN_CONTEXT(device, cuStreamDestroy_v2(stream));
}

static pxf_status allocate_pinned(pxf_device *device, size_t bytes, pxf_pinned *pinned, pxf_error *error) {
    return pxf_cuda_check(IN_CONTEXT(device, cuMemAllocHost_v2(&pinned->data, bytes)), "pinning memory", error);
}

static void free_pinned(pxf_device *device, const pxf_pinned *pinned) {
    IN_CONTEXT(device, cuMemFreeHost(pinned->data));
}

static pxf_status count_devices(int32_t *count, pxf_error *error) {
    PXF_TRY(pxf_cuda_start(error));
    PXF_TRY(pxf_cuda_check(pxf_cuda.cuDeviceGetCount(count), "counting devices", error));
    return *count > 0 ? PXF_OK : pxf_fail(error, PXF_ERROR_DEVICE, "NVIDIA's driver finds no GPU");
}

static int attribute_of(int device, int attribute) {
    int value = 0;
    pxf_cuda.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

static pxf_status examine(int32_t index, pxf_device_record *record, int *device, pxf_nvrtc_target *target,
                          pxf_error *error) {
    *record = (pxf_device_record){.info = {.is_gpu = true, .memory = PXF_MEMORY_CUDA}};
    size_t memory_bytes = 0;
    int driver_version = 0;
    PXF_TRY(pxf_cuda_check(pxf_cuda.cuDeviceGet(device, index), "examining a device", error));
    pxf_cuda.cuDeviceGetName(record->model, sizeof record->model - 1, *device);
    pxf_cuda.cuDeviceTotalMem_v2(&memory_bytes, *device);
    pxf_cuda.cuDriverGetVersion(&driver_version);
    const int major = attribute_of(*device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const int minor = attribute_of(*device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    record->info.memory_bytes = (int64_t)memory_bytes;
    record->info.compute_units = attribute_of(*device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    record->speed = (double)record->info.compute_units * attribute_of(*device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    snprintf(record->name, sizeof record->name, "cuda:%d", index);
    snprintf(record->detail, sizeof record->detail, "compute capability %d.%d", major, minor);
    pxf_error problem;
    if (pxf_nvrtc_target_for(driver_version / 1000, 10 * major + minor, target, &problem) != PXF_OK)
        snprintf(record->problem, sizeof record->problem, "%.500s", problem.message);
    pxf_device_record_link(record);
    return PXF_OK;
}

static pxf_status describe(int32_t index, pxf_device_record *record, pxf_error *error) {
    int device;
    pxf_nvrtc_target target;
    return examine(index, record, &device, &target, error);
}

static pxf_gpu_traits traits_of(const cuda_gpu *cuda, const pxf_device_record *record) {
    const int most = attribute_of(cuda->device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    const char *tensor = getenv("PIXFUSE_TENSOR");
    return (pxf_gpu_traits){.ptx = cuda->target.architecture >= 61,
                            .packed_halves = cuda->target.architecture >= 90,
                            .tensor_cores = cuda->target.architecture >= 80 && !(tensor && strcmp(tensor, "0") == 0),
                            .exact_floats = true,
                            .doubles = true,
                            .local_bytes = DECLARED_LOCAL_BYTES,
                            .sized_local_bytes = most > DECLARED_LOCAL_BYTES ? most : DECLARED_LOCAL_BYTES,
                            .compute_units = record->info.compute_units};
}

static pxf_status start_device(cuda_gpu *cuda, int32_t index, pxf_device_record *record, pxf_error *error) {
    PXF_TRY(examine(index, record, &cuda->device, &cuda->target, error));
    if (record->problem[0])
        return pxf_fail(error, PXF_ERROR_DEVICE, "%s", record->problem);
    PXF_TRY(pxf_cuda_check(pxf_cuda.cuDevicePrimaryCtxRetain(&cuda->context, cuda->device), "starting", error));
    return pxf_cuda_check(IN_CONTEXT(cuda, cuStreamCreate(&cuda->setup_stream, CU_STREAM_NON_BLOCKING)), "starting",
                          error);
}

static pxf_status open_cuda(int32_t index, int32_t threads, pxf_device **device, pxf_error *error) {
    static const pxf_gpu_driver driver = {
        .close = close_cuda,
        .compile = compile,
        .save = save,
        .load = load,
        .unload = unload,
        .launch = enqueue,
        .launch_chain = enqueue_chain,
        .destroy_chain = destroy_chain,
        .allocate = allocate,
        .deallocate = deallocate,
        .free_bytes = free_bytes,
        .check_image = check_image,
        .is_pageable = is_pageable,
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
        .finish = finish,
        .create_stream = create_stream,
        .destroy_stream = destroy_stream,
        .allocate_pinned = allocate_pinned,
        .free_pinned = free_pinned,
    };
    cuda_gpu *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return pxf_fail_memory(error, "a device");
    pxf_device_record record;
    const pxf_status status = start_device(cuda, index, &record, error);
    if (status != PXF_OK) {
        close_cuda(&cuda->gpu);
        return status;
    }
    pxf_gpu_init(&cuda->gpu, &driver, &record);
    cuda->gpu.threads = threads;
    cuda->gpu.traits = traits_of(cuda, &record);
    snprintf(cuda->gpu.compiler, sizeof cuda->gpu.compiler, "%s", cuda->target.description);
    *device = &cuda->gpu.device;
    return PXF_OK;
}

const pxf_device_family pxf_cuda_family = {"cuda", count_devices, describe, open_cuda};

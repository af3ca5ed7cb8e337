#include "backends/gpu/opencl/discover.h"

#include <stdio.h>
#include <string.h>

#include "backends/gpu/opencl/api.h"
#include "core/memory.h"

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 64
};

static void *devices[MAX_DEVICES];
static int32_t device_count;

static void list_devices(void) {
    void *platforms[MAX_PLATFORMS];
    uint32_t platform_count = 0;
    if (pxf_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != 0)
        return;
    for (uint32_t i = 0; i < platform_count && i < MAX_PLATFORMS && device_count < MAX_DEVICES; i++) {
        uint32_t found = 0;
        const int32_t room = MAX_DEVICES - device_count;
        if (pxf_cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, (uint32_t)room, devices + device_count, &found) ==
            0)
            device_count += (int32_t)pxf_min(found, room);
    }
}

pxf_status pxf_opencl_count(int32_t *count, pxf_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    PXF_TRY(pxf_opencl_start(error));
    pthread_once(&once, list_devices);
    *count = device_count;
    if (!device_count)
        return pxf_fail(error, PXF_ERROR_DEVICE,
                        "OpenCL finds no device; install your GPU's driver, or pocl-opencl-icd to run on the CPU");
    return PXF_OK;
}

void *pxf_opencl_device_at(int32_t index) {
    return devices[index];
}

/* A 32- or 64-bit property, or 0 if the device has none such. */
static int64_t number_of(void *device, uint32_t what) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    if (pxf_cl.clGetDeviceInfo(device, what, sizeof value, &value, &size) != 0)
        return 0;
    return size == sizeof value.narrow ? value.narrow : (int64_t)value.wide;
}

typedef struct property_text {
    char chars[512];
} property_text;

static property_text text_of(int32_t(*query) PXF_CL_QUERY, void *object, uint32_t what) {
    property_text text = {{0}};
    query(object, what, sizeof text.chars - 1, text.chars, NULL);
    return text;
}

static property_text platform_text(void *device, uint32_t what) {
    void *platform = NULL;
    pxf_cl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return text_of(pxf_cl.clGetPlatformInfo, platform, what);
}

static const char *problem_of(void *device, const pxf_gpu_traits *traits) {
    if (!number_of(device, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (!number_of(device, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    if (number_of(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < PXF_MIN_THREADS || traits->local_bytes < PXF_MIN_LOCAL_BYTES)
        return "pixfuse needs work groups of 128 with 32 KB of local memory";
    return "";
}

static void name_device(void *device, pxf_device_record *record) {
    int32_t count = 0;
    pxf_opencl_count(&count, NULL);
    snprintf(record->name, sizeof record->name, "opencl");
    for (int32_t i = 0; i < count; i++)
        if (devices[i] == device)
            snprintf(record->name, sizeof record->name, "opencl:%d", i);
    snprintf(record->model, sizeof record->model, "%.127s",
             text_of(pxf_cl.clGetDeviceInfo, device, CL_DEVICE_NAME).chars);
    snprintf(record->detail, sizeof record->detail, "%.127s", platform_text(device, CL_PLATFORM_NAME).chars);
}

void pxf_opencl_examine(void *device, pxf_device_record *record, pxf_gpu_traits *traits) {
    *record = (pxf_device_record){.info = {.is_gpu = (number_of(device, CL_DEVICE_TYPE) &
                                                      (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_GPU,
                                           .compute_units = (int32_t)number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS),
                                           .memory_bytes = number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                                           .memory = PXF_MEMORY_OPENCL}};
    record->speed = (double)record->info.compute_units * (double)number_of(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    name_device(device, record);

    const bool nvidia = strcmp(record->detail, "NVIDIA CUDA") == 0;
    const int64_t ieee = CL_FP_DENORM | CL_FP_FMA | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    const int64_t architecture = nvidia ? 10 * number_of(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                              number_of(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)
                                        : 0;
    *traits = (pxf_gpu_traits){.ptx = architecture >= 61,
                               .packed_halves = architecture >= 90,
                               .exact_floats = (number_of(device, CL_DEVICE_SINGLE_FP_CONFIG) & ieee) == ieee,
                               .doubles = number_of(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
                               .local_bytes = (int32_t)pxf_min(number_of(device, CL_DEVICE_LOCAL_MEM_SIZE), 48 << 10),
                               .compute_units = record->info.compute_units};
    snprintf(record->problem, sizeof record->problem, "%s", problem_of(device, traits));
    pxf_device_record_link(record);
}

int64_t pxf_opencl_largest_buffer(void *device) {
    return number_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

void pxf_opencl_identify(void *device, char *identity, size_t size) {
    snprintf(identity, size, "%.150s, driver %.100s, %.150s",
             text_of(pxf_cl.clGetDeviceInfo, device, CL_DEVICE_NAME).chars,
             text_of(pxf_cl.clGetDeviceInfo, device, CL_DRIVER_VERSION).chars,
             platform_text(device, CL_PLATFORM_VERSION).chars);
}

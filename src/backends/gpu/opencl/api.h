/* The part of OpenCL 1.2 that pixfuse uses. Every handle is a void pointer here. */
#ifndef PXF_BACKENDS_GPU_OPENCL_API_H
#define PXF_BACKENDS_GPU_OPENCL_API_H

#include "core/error.h"
#include "core/library.h"

enum {
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_INVALID_BUFFER_SIZE = -61,

    CL_DEVICE_TYPE_CPU = 1 << 1,
    CL_DEVICE_TYPE_GPU = 1 << 2,
    CL_FP_DENORM = 1 << 0,
    CL_FP_FMA = 1 << 5,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
    CL_MEM_READ_WRITE = 1 << 0,
    CL_MEM_ALLOC_HOST_PTR = 1 << 4,
    CL_MEM_COPY_HOST_PTR = 1 << 5,
    CL_MAP_READ = 1 << 0,
    CL_MAP_WRITE = 1 << 1,

    CL_PLATFORM_VERSION = 0x0901,
    CL_PLATFORM_NAME = 0x0902,
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_CLOCK_FREQUENCY = 0x100C,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    CL_DEVICE_ENDIAN_LITTLE = 0x1026,
    CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    CL_DEVICE_NAME = 0x102B,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_PLATFORM = 0x1031,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_QUEUE_CONTEXT = 0x1090,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_MEM_SIZE = 0x1102,
    CL_MEM_CONTEXT = 0x1106,
    CL_PROGRAM_NUM_DEVICES = 0x1162,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001
};

#define CL_DEVICE_TYPE_ALL UINT64_C(0xFFFFFFFF)

/* clang-format off */
#define PXF_CL_QUERY (void *object, uint32_t what, size_t size, void *value, size_t *needed)
#define PXF_CL_EVENTS uint32_t wait_count, void *const *wait_list, void **event
#define PXF_OPENCL_FUNCTIONS(X) \
    X(int32_t, clGetPlatformIDs, (uint32_t size, void **platforms, uint32_t *count)) \
    X(int32_t, clGetDeviceIDs, (void *platform, uint64_t type, uint32_t size, void **devices, uint32_t *count)) \
    X(int32_t, clGetPlatformInfo, PXF_CL_QUERY) \
    X(int32_t, clGetDeviceInfo, PXF_CL_QUERY) \
    X(int32_t, clGetCommandQueueInfo, PXF_CL_QUERY) \
    X(int32_t, clGetMemObjectInfo, PXF_CL_QUERY) \
    X(int32_t, clGetProgramInfo, PXF_CL_QUERY) \
    X(int32_t, clGetProgramBuildInfo, (void *program, void *device, uint32_t what, size_t size, void *value, \
                                       size_t *needed)) \
    X(void *, clCreateContext, (const intptr_t *properties, uint32_t device_count, void *const *devices, \
                                void *callback, void *user_data, int32_t *result)) \
    X(void *, clCreateCommandQueue, (void *context, void *device, uint64_t properties, int32_t *result)) \
    X(void *, clCreateBuffer, (void *context, uint64_t flags, size_t size, const void *contents, int32_t *result)) \
    X(void *, clCreateProgramWithSource, (void *context, uint32_t count, const char **sources, \
                                          const size_t *lengths, int32_t *result)) \
    X(void *, clCreateProgramWithBinary, (void *context, uint32_t device_count, void *const *devices, \
                                          const size_t *sizes, void *const *binaries, int32_t *statuses, \
                                          int32_t *result)) \
    X(int32_t, clBuildProgram, (void *program, uint32_t device_count, void *const *devices, const char *options, \
                                void *callback, void *user_data)) \
    X(void *, clCreateKernel, (void *program, const char *name, int32_t *result)) \
    X(int32_t, clSetKernelArg, (void *kernel, uint32_t index, size_t size, const void *value)) \
    X(int32_t, clEnqueueNDRangeKernel, (void *queue, void *kernel, uint32_t dimensions, const size_t *offset, \
                                        const size_t *global, const size_t *local, PXF_CL_EVENTS)) \
    X(int32_t, clEnqueueWriteBuffer, (void *queue, void *buffer, uint32_t blocking, size_t offset, size_t size, \
                                      const void *host, PXF_CL_EVENTS)) \
    X(int32_t, clEnqueueReadBuffer, (void *queue, void *buffer, uint32_t blocking, size_t offset, size_t size, \
                                     void *host, PXF_CL_EVENTS)) \
    X(int32_t, clEnqueueCopyBuffer, (void *queue, void *from, void *to, size_t from_offset, size_t to_offset, \
                                     size_t size, PXF_CL_EVENTS)) \
    X(void *, clEnqueueMapBuffer, (void *queue, void *buffer, uint32_t blocking, uint64_t flags, size_t offset, \
                                   size_t size, PXF_CL_EVENTS, int32_t *result)) \
    X(int32_t, clEnqueueUnmapMemObject, (void *queue, void *buffer, void *mapped, PXF_CL_EVENTS)) \
    X(int32_t, clEnqueueMarkerWithWaitList, (void *queue, PXF_CL_EVENTS)) \
    X(int32_t, clEnqueueBarrierWithWaitList, (void *queue, PXF_CL_EVENTS)) \
    X(int32_t, clWaitForEvents, (uint32_t count, void *const *events)) \
    X(int32_t, clReleaseEvent, (void *event)) \
    X(int32_t, clFlush, (void *queue)) \
    X(int32_t, clFinish, (void *queue)) \
    X(int32_t, clRetainContext, (void *context)) \
    X(int32_t, clRetainCommandQueue, (void *queue)) \
    X(int32_t, clReleaseContext, (void *context)) \
    X(int32_t, clReleaseCommandQueue, (void *queue)) \
    X(int32_t, clReleaseMemObject, (void *buffer)) \
    X(int32_t, clReleaseProgram, (void *program)) \
    X(int32_t, clReleaseKernel, (void *kernel))
/* clang-format on */

typedef struct pxf_opencl_api {
    PXF_OPENCL_FUNCTIONS(PXF_FUNCTION_POINTER)
} pxf_opencl_api;

/* Usable once pxf_opencl_start has succeeded. */
extern pxf_opencl_api pxf_cl;

/* Loads the OpenCL library, once. */
pxf_status pxf_opencl_start(pxf_error *error);

/* Turns a cl_int into a status. `doing` completes "OpenCL failed while ...". */
pxf_status pxf_opencl_check(int32_t result, const char *doing, pxf_error *error);

#endif

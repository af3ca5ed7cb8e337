/* The part of CUDA's driver API that pixfuse uses. Handles and device pointers are void pointers here. */
#ifndef PXF_BACKENDS_GPU_CUDA_API_H
#define PXF_BACKENDS_GPU_CUDA_API_H

#include "core/error.h"
#include "core/library.h"

enum {
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
};

/* CUDA_KERNEL_NODE_PARAMS_v1 */
typedef struct pxf_cuda_kernel_node {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **parameters, **extra;
} pxf_cuda_kernel_node;

/* clang-format off */
#define PXF_CUDA_FUNCTIONS(X) \
    X(int, cuInit, (unsigned flags)) \
    X(int, cuDriverGetVersion, (int *version)) \
    X(int, cuGetErrorString, (int result, const char **text)) \
    X(int, cuDeviceGetCount, (int *count)) \
    X(int, cuDeviceGet, (int *device, int ordinal)) \
    X(int, cuDeviceGetName, (char *name, int size, int device)) \
    X(int, cuDeviceGetAttribute, (int *value, int attribute, int device)) \
    X(int, cuDeviceTotalMem_v2, (size_t *bytes, int device)) \
    X(int, cuDevicePrimaryCtxRetain, (void **context, int device)) \
    X(int, cuDevicePrimaryCtxRelease_v2, (int device)) \
    X(int, cuCtxPushCurrent_v2, (void *context)) \
    X(int, cuCtxPopCurrent_v2, (void **context)) \
    X(int, cuCtxSynchronize, (void)) \
    X(int, cuModuleLoadData, (void **module, const void *image)) \
    X(int, cuModuleGetFunction, (void **function, void *module, const char *name)) \
    X(int, cuFuncGetAttribute, (int *value, int attribute, void *function)) \
    X(int, cuFuncSetAttribute, (void *function, int attribute, int value)) \
    X(int, cuModuleUnload, (void *module)) \
    X(int, cuLaunchKernel, (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, \
                            void **parameters, void **extra)) \
    X(int, cuGraphCreate, (void **graph, unsigned flags)) \
    X(int, cuGraphAddKernelNode, (void **node, void *graph, void *const *after, size_t after_count, \
                                  const pxf_cuda_kernel_node *kernel)) \
    X(int, cuGraphInstantiateWithFlags, (void **runnable, void *graph, unsigned long long flags)) \
    X(int, cuGraphExecKernelNodeSetParams, (void *runnable, void *node, const pxf_cuda_kernel_node *kernel)) \
    X(int, cuGraphLaunch, (void *runnable, void *stream)) \
    X(int, cuGraphExecDestroy, (void *runnable)) \
    X(int, cuGraphDestroy, (void *graph)) \
    X(int, cuMemGetInfo_v2, (size_t *free_bytes, size_t *total_bytes)) \
    X(int, cuMemAlloc_v2, (void **memory, size_t bytes)) \
    X(int, cuMemFree_v2, (void *memory)) \
    X(int, cuMemAllocHost_v2, (void **memory, size_t bytes)) \
    X(int, cuMemFreeHost, (void *memory)) \
    X(int, cuPointerGetAttribute, (void *value, int attribute, const void *memory)) \
    X(int, cuMemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(int, cuMemcpyDtoHAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(int, cuMemcpyDtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(int, cuEventCreate, (void **event, unsigned flags)) \
    X(int, cuEventRecord, (void *event, void *stream)) \
    X(int, cuEventSynchronize, (void *event)) \
    X(int, cuEventDestroy_v2, (void *event)) \
    X(int, cuStreamWaitEvent, (void *stream, void *event, unsigned flags)) \
    X(int, cuStreamCreate, (void **stream, unsigned flags)) \
    X(int, cuStreamIsCapturing, (void *stream, int *status)) \
    X(int, cuStreamSynchronize, (void *stream)) \
    X(int, cuStreamDestroy_v2, (void *stream))
/* clang-format on */

typedef struct pxf_cuda_api {
    PXF_CUDA_FUNCTIONS(PXF_FUNCTION_POINTER)
} pxf_cuda_api;

/* Usable once pxf_cuda_start has succeeded. */
extern pxf_cuda_api pxf_cuda;

/* Loads and starts the driver, once. */
pxf_status pxf_cuda_start(pxf_error *error);

/* Turns a CUresult into a status. `doing` completes "CUDA failed while ...". */
pxf_status pxf_cuda_check(int result, const char *doing, pxf_error *error);

#endif

#include "backends/gpu/cuda/api.h"

#include <dlfcn.h>
#include <pthread.h>

pxf_cuda_api pxf_cuda;
static pxf_error start_error;

static pxf_status load_driver(pxf_error *error) {
    static const char *const names[] = {PXF_CUDA_FUNCTIONS(PXF_FUNCTION_NAME)};
    void *library = sizeof(void *) == 8 ? dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return pxf_fail(error, PXF_ERROR_DEVICE, "NVIDIA's driver is not installed (libcuda.so.1 cannot be loaded)");
    const char *missing = pxf_library_bind(library, names, PXF_COUNT(names), &pxf_cuda);
    if (missing)
        return pxf_fail(error, PXF_ERROR_DEVICE, "NVIDIA's driver is too old: it has no %s", missing);
    return pxf_cuda_check(pxf_cuda.cuInit(0), "starting", error);
}

static void start(void) {
    load_driver(&start_error);
}

pxf_status pxf_cuda_start(pxf_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (start_error.status != PXF_OK && error)
        *error = start_error;
    return start_error.status;
}

pxf_status pxf_cuda_check(int result, const char *doing, pxf_error *error) {
    if (result == 0)
        return PXF_OK;
    const char *cause = NULL;
    pxf_cuda.cuGetErrorString(result, &cause);
    const pxf_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? PXF_ERROR_MEMORY : PXF_ERROR_DEVICE;
    return pxf_fail(error, status, "CUDA failed while %s: %s (error %d)", doing, cause ? cause : "unknown", result);
}

#include "backends/gpu/opencl/api.h"

#include <dlfcn.h>
#include <pthread.h>

pxf_opencl_api pxf_cl;
static pxf_error start_error;

static void start(void) {
    static const char *const names[] = {PXF_OPENCL_FUNCTIONS(PXF_FUNCTION_NAME)};
    /* A program that has OpenCL already gives us handles from that very library; Oclgrind, too, preloads its own. */
    if (!pxf_library_bind(RTLD_DEFAULT, names, PXF_COUNT(names), &pxf_cl))
        return;
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    const char *missing = library ? pxf_library_bind(library, names, PXF_COUNT(names), &pxf_cl) : NULL;
    if (!library)
        pxf_error_set(&start_error, PXF_ERROR_DEVICE,
                      "OpenCL is not installed (libOpenCL.so.1 cannot be loaded); install your GPU's driver, or "
                      "pocl-opencl-icd to run on the CPU");
    else if (missing)
        pxf_error_set(&start_error, PXF_ERROR_DEVICE, "libOpenCL.so.1 is too old: it has no %s", missing);
}

pxf_status pxf_opencl_start(pxf_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (start_error.status != PXF_OK && error)
        *error = start_error;
    return start_error.status;
}

static const char *cause_of(int32_t result) {
    switch (result) {
    case -2:
        return "the device is not available";
    case -5:
        return "the device ran out of resources";
    case -34:
        return "the queue or buffer belongs to another context";
    case -36:
        return "the command queue is not valid";
    case -38:
        return "the buffer is not valid";
    default:
        return "see CL/cl.h for the code";
    }
}

pxf_status pxf_opencl_check(int32_t result, const char *doing, pxf_error *error) {
    if (result == 0)
        return PXF_OK;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
        result == CL_INVALID_BUFFER_SIZE)
        return pxf_fail(error, PXF_ERROR_MEMORY, "OpenCL ran out of memory while %s (error %d)", doing, result);
    return pxf_fail(error, PXF_ERROR_DEVICE, "OpenCL failed while %s: %s (error %d)", doing, cause_of(result), result);
}

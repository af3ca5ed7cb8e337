#include "support/opencl.h"

enum {
    MAX_LISTED = 16
};

static void on_device(cl_device_id device, void (*test)(const opencl *cl)) {
    char name[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    print_message("on %s\n", name);
    cl_int result;
    opencl cl = {.device = device, .context = clCreateContext(NULL, 1, &device, NULL, NULL, &result)};
    ASSERT_CL(result);
    cl.queue = opencl_queue(&cl, 0);
    test(&cl);
    ASSERT_CL(clReleaseCommandQueue(cl.queue));
    ASSERT_CL(clReleaseContext(cl.context));
}

void on_each_opencl_device(void (*test)(const opencl *cl)) {
    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MAX_LISTED, platforms, &platform_count);
    bool found = false;
    for (cl_uint p = 0; p < platform_count && p < MAX_LISTED; p++) {
        cl_device_id devices[MAX_LISTED];
        cl_uint device_count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &device_count);
        for (cl_uint d = 0; d < device_count && d < MAX_LISTED; d++) {
            on_device(devices[d], test);
            found = true;
        }
    }
    if (!found)
        skip_absent("opencl", "no platform has a device");
}

cl_command_queue opencl_queue(const opencl *cl, cl_command_queue_properties properties) {
    cl_int result;
    cl_command_queue queue = clCreateCommandQueue(cl->context, cl->device, properties, &result);
    ASSERT_CL(result);
    return queue;
}

cl_mem opencl_buffer(const opencl *cl, const void *bytes, size_t size) {
    cl_int result;
    cl_mem buffer = clCreateBuffer(cl->context, CL_MEM_COPY_HOST_PTR, size, (void *)bytes, &result);
    ASSERT_CL(result);
    return buffer;
}

void opencl_read(cl_command_queue queue, cl_mem buffer, void *bytes, size_t size) {
    ASSERT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
}

/* OpenCL as a caller with a context of their own uses it. */
#ifndef TESTS_SUPPORT_OPENCL_H
#define TESTS_SUPPORT_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "support/unit.h"

#define ASSERT_CL(call) assert_int_equal((call), CL_SUCCESS)

typedef struct opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} opencl;

/* Calls `test` for each device of each platform. Skips the test if there is none. */
void on_each_opencl_device(void (*test)(const opencl *cl));

cl_command_queue opencl_queue(const opencl *cl, cl_command_queue_properties properties);
/* Holds a copy of `bytes`. */
cl_mem opencl_buffer(const opencl *cl, const void *bytes, size_t size);
void opencl_read(cl_command_queue queue, cl_mem buffer, void *bytes, size_t size);

#endif

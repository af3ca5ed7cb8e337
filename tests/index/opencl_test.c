/* Run it from the root of the source tree. */
#include "checks.h"
#include "support/opencl.h"

static const opencl *current;
static cl_kernel kernel;

static void build_kernel(const opencl *cl, const char *source, const char *name) {
    cl_int result;
    cl_program program = clCreateProgramWithSource(cl->context, 1, &source, NULL, &result);
    ASSERT_CL(result);
    if (clBuildProgram(program, 1, &cl->device, "-cl-std=CL1.2 -I . -I include", NULL, NULL) != CL_SUCCESS) {
        char log[8192] = "";
        clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        STOP("%s", log);
    }
    current = cl;
    kernel = clCreateKernel(program, name, &result);
    ASSERT_CL(result);
    ASSERT_CL(clReleaseProgram(program));
}

static void launch(size_t threads) {
    const size_t group = 1;
    ASSERT_CL(clEnqueueNDRangeKernel(current->queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL));
}

static const char *answer_in_opencl(probe *probes, int count) {
    const size_t bytes = (size_t)count * sizeof *probes;
    cl_mem buffer = opencl_buffer(current, probes, bytes);
    ASSERT_CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    launch((size_t)count);
    opencl_read(current->queue, buffer, probes, bytes);
    ASSERT_CL(clReleaseMemObject(buffer));
    return NULL;
}

static const char *zoom_in_opencl(const unsigned char *input, unsigned char *output, float step, int border) {
    cl_mem from = opencl_buffer(current, input, ZOOM_PIXELS), to = opencl_buffer(current, output, ZOOM_PIXELS);
    const cl_long width = ZOOM_WIDTH, height = ZOOM_HEIGHT;
    ASSERT_CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &from));
    ASSERT_CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &to));
    ASSERT_CL(clSetKernelArg(kernel, 2, sizeof width, &width));
    ASSERT_CL(clSetKernelArg(kernel, 3, sizeof height, &height));
    ASSERT_CL(clSetKernelArg(kernel, 4, sizeof step, &step));
    ASSERT_CL(clSetKernelArg(kernel, 5, sizeof border, &border));
    launch(ZOOM_PIXELS + 4);
    opencl_read(current->queue, to, output, ZOOM_PIXELS);
    ASSERT_CL(clReleaseMemObject(from));
    ASSERT_CL(clReleaseMemObject(to));
    return NULL;
}

static void check_header(const opencl *cl) {
    build_kernel(cl, "#include \"tests/index/probe.cl\"\n", "answer");
    check_answers(answer_in_opencl);
    ASSERT_CL(clReleaseKernel(kernel));
}

static void check_example(const opencl *cl) {
    build_kernel(cl, "#include \"examples/zoom.cl\"\n", "zoom");
    check_zoom(zoom_in_opencl);
    ASSERT_CL(clReleaseKernel(kernel));
}

static void from_opencl_c(void **state) {
    (void)state;
    on_each_opencl_device(check_header);
}

static void example_kernel_on_opencl(void **state) {
    (void)state;
    on_each_opencl_device(check_example);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(from_opencl_c), cmocka_unit_test(example_kernel_on_opencl)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

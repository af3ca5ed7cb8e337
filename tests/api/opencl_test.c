/* The caller's own OpenCL context, queues and buffers. */
#include <unistd.h>

#include "job.h"
#include "support/opencl.h"

enum {
    PATIENCE_SECONDS = 120
};

typedef struct resident_job {
    job *j;
    pxf_image input, output;
} resident_job;

static pxf_image resident_copy(const opencl *cl, const pxf_image *host) {
    pxf_image image = *host;
    image.memory = PXF_MEMORY_OPENCL;
    image.data = opencl_buffer(cl, host->data, JOB_BYTES);
    return image;
}

static resident_job resident_job_create(const opencl *cl, cl_command_queue queue) {
    pxf_device *device;
    ASSERT_OK(pxf_device_open_opencl(queue, &device, &error));
    job *j = job_create(device);
    return (resident_job){j, resident_copy(cl, &j->input), resident_copy(cl, &j->output)};
}

static void resident_job_finish(const resident_job *r, cl_command_queue queue) {
    opencl_read(queue, r->output.data, r->j->output_samples, JOB_BYTES);
    job_check(r->j);
    ASSERT_CL(clReleaseMemObject(r->input.data));
    ASSERT_CL(clReleaseMemObject(r->output.data));
    job_destroy(r->j);
}

static void keeps_the_queue_that_it_was_opened_with(const opencl *cl) {
    cl_command_queue queue = opencl_queue(cl, 0);
    const resident_job r = resident_job_create(cl, queue);
    ASSERT_CL(clReleaseCommandQueue(queue));
    ASSERT_OK(pxf_run(r.j->workspace, &r.input, &r.output, NULL, &error));
    ASSERT_OK(pxf_device_synchronize(r.j->device, NULL, &error));
    job_run(r.j);
    resident_job_finish(&r, cl->queue);
}

/* The stream is held shut, with the real input still to be written behind the gate. A run that waited would hang, and
 * one on another queue would see the old input. */
static void only_enqueues_on_the_given_queue(const opencl *cl) {
    const resident_job r = resident_job_create(cl, cl->queue);
    cl_command_queue stream = opencl_queue(cl, 0);
    ASSERT_OK(pxf_run(r.j->workspace, &r.input, &r.output, stream, &error));
    ASSERT_OK(pxf_device_synchronize(r.j->device, stream, &error));

    for (int i = 0; i < JOB_BYTES; i++)
        r.j->input_samples[i] ^= 0x55;
    cl_mem next_input = opencl_buffer(cl, r.j->input_samples, JOB_BYTES);
    cl_int result;
    cl_event gate = clCreateUserEvent(cl->context, &result);
    ASSERT_CL(result);
    ASSERT_CL(clEnqueueCopyBuffer(stream, next_input, r.input.data, 0, 0, JOB_BYTES, 1, &gate, NULL));
    alarm(PATIENCE_SECONDS);
    ASSERT_OK(pxf_run(r.j->workspace, &r.input, &r.output, stream, &error));
    ASSERT_CL(clFinish(cl->queue));
    alarm(0);
    ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_OK(pxf_device_synchronize(r.j->device, stream, &error));

    resident_job_finish(&r, cl->queue);
    ASSERT_CL(clReleaseEvent(gate));
    ASSERT_CL(clReleaseMemObject(next_input));
    ASSERT_CL(clReleaseCommandQueue(stream));
}

static void refuses_a_queue_that_runs_out_of_order(const opencl *cl) {
    cl_command_queue queue = opencl_queue(cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    pxf_device *device;
    ASSERT_FAILS(pxf_device_open_opencl(queue, &device, &error), PXF_ERROR_ARGUMENT, "order");
    ASSERT_CL(clReleaseCommandQueue(queue));
}

#define ON_EACH_DEVICE(test)                                     \
    {                                                            \
#test, on_each_device, .initial_state = &(device_test) { \
            test                                                 \
        }                                                        \
    }

typedef struct device_test {
    void (*run)(const opencl *cl);
} device_test;

static void on_each_device(void **state) {
    on_each_opencl_device(((const device_test *)*state)->run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(keeps_the_queue_that_it_was_opened_with),
        ON_EACH_DEVICE(only_enqueues_on_the_given_queue),
        ON_EACH_DEVICE(refuses_a_queue_that_runs_out_of_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The caller's own CUDA pointers and stream. The driver is loaded by hand, so that this builds without a toolkit. */
#include <dlfcn.h>
#include <semaphore.h>
#include <time.h>

#include "job.h"

enum {
    STREAM_NON_BLOCKING = 1, /* not ordered with the default stream */
    PATIENCE_SECONDS = 10
};

static void *driver;

static void *entry(const char *name) {
    void *address = dlsym(driver, name);
    if (!address)
        STOP("the driver has no %s", name);
    return address;
}

/* Calls the driver, given the types of the parameters in parentheses. */
#define CUDA(name, parameters, ...)                                         \
    do {                                                                    \
        int(*function) parameters; /* NOLINT(bugprone-macro-parentheses) */ \
        *(void **)&function = entry(name);                                  \
        assert_int_equal(function(__VA_ARGS__), 0);                         \
    } while (0)

typedef struct gate {
    sem_t opened;
    bool timed_out;
} gate;

static void wait_at_gate(void *context) {
    gate *g = context;
    g->timed_out = sem_timedwait(&g->opened, &(struct timespec){time(NULL) + PATIENCE_SECONDS, 0}) != 0;
}

static pxf_image resident_copy(const pxf_image *host) {
    pxf_image image = *host;
    image.memory = PXF_MEMORY_CUDA;
    CUDA("cuMemAlloc_v2", (void **, size_t), &image.data, JOB_BYTES);
    CUDA("cuMemcpyHtoD_v2", (void *, const void *, size_t), image.data, host->data, JOB_BYTES);
    CUDA("cuStreamSynchronize", (void *), NULL);
    return image;
}

/* The stream is held shut, with the real input still to be written behind the gate. A run that waited would let the
 * gate time out, and one on the default stream would see the old input. */
static void run_behind_gate(job *j, const pxf_image *input, const pxf_image *output, void *stream) {
    for (int i = 0; i < JOB_BYTES; i++)
        j->input_samples[i] ^= 0x55;
    const pxf_image next_input = resident_copy(&j->input);
    static gate g;
    assert_int_equal(sem_init(&g.opened, 0, 0), 0);
    CUDA("cuLaunchHostFunc", (void *, void (*)(void *), void *), stream, wait_at_gate, &g);
    CUDA("cuMemcpyDtoDAsync_v2", (void *, void *, size_t, void *), input->data, next_input.data, JOB_BYTES, stream);
    ASSERT_OK(pxf_run(j->workspace, input, output, stream, &error));
    CUDA("cuStreamSynchronize", (void *), NULL);
    sem_post(&g.opened);
    ASSERT_OK(pxf_device_synchronize(j->device, stream, &error));
    assert_false(g.timed_out);
    sem_destroy(&g.opened);
    CUDA("cuMemFree_v2", (void *), next_input.data);
}

static void only_enqueues_on_the_given_stream(void **state) {
    (void)state;
    job *j = job_create_on("cuda");
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(driver);
    void *context = NULL, *stream = NULL, *current = NULL;
    CUDA("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
    CUDA("cuCtxSetCurrent", (void *), context);
    CUDA("cuStreamCreate", (void **, unsigned), &stream, STREAM_NON_BLOCKING);
    const pxf_image input = resident_copy(&j->input), output = resident_copy(&j->output);
    ASSERT_OK(pxf_run(j->workspace, &input, &output, stream, &error));
    ASSERT_OK(pxf_device_synchronize(j->device, stream, &error));

    run_behind_gate(j, &input, &output, stream);
    CUDA("cuMemcpyDtoH_v2", (void *, void *, size_t), j->output_samples, output.data, JOB_BYTES);
    job_check(j);
    ASSERT_OK(pxf_run(j->workspace, &j->input, &j->output, stream, &error));
    job_check(j);

    /* The caller's context outlives the library's use of it. */
    job_destroy(j);
    CUDA("cuCtxGetCurrent", (void **), &current);
    assert_ptr_equal(current, context);
    CUDA("cuMemFree_v2", (void *), input.data);
    CUDA("cuMemFree_v2", (void *), output.data);
    CUDA("cuStreamDestroy_v2", (void *), stream);
    CUDA("cuDevicePrimaryCtxRelease_v2", (int), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_enqueues_on_the_given_stream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

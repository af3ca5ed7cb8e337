/* Which kernels a device compiles, and on how many threads, under a driver whose kernel is a copy of its source. */
#include <stdatomic.h>
#include <unistd.h>

#include "backends/gpu/kernel_store.h"
#include "support/unit.h"

static atomic_int compilations, running;
static atomic_bool have_met;
static int patience_ms; /* for which a compilation waits to meet another */

static pxf_status compile(pxf_gpu *gpu, const char *source, void **kernel, pxf_error *failure) {
    (void)gpu;
    compilations++;
    if (++running > 1)
        have_met = true;
    for (int ms = 0; ms < patience_ms && !have_met; ms++)
        usleep(1000);
    running--;
    if (strcmp(source, "wrong") == 0)
        return pxf_fail(failure, PXF_ERROR_DEVICE, "it does not compile");
    *kernel = strdup(source);
    return *kernel ? PXF_OK : pxf_fail_memory(failure, "a kernel");
}

static void unload(pxf_gpu *gpu, void *kernel) {
    (void)gpu;
    free(kernel);
}

static void close_nothing(pxf_gpu *gpu) {
    (void)gpu;
}

static int open_gpu(void **state) {
    static const pxf_gpu_driver driver = {.close = close_nothing, .compile = compile, .unload = unload};
    static pxf_gpu gpu;
    pxf_gpu_init(&gpu, &driver, &(pxf_device_record){.info.is_gpu = true});
    *state = &gpu;
    compilations = patience_ms = 0;
    have_met = false;
    return setenv("PIXFUSE_CACHE", "", 1);
}

static int close_gpu(void **state) {
    pxf_device *device = *state;
    device->backend->close(device);
    return 0;
}

static const pxf_launch launches[] = {
    {.text.chars = "a"}, {.text.chars = "b"}, {.text.chars = "a"}, {.text.chars = "c"}, {.text.chars = "b"}};

static void get_all(pxf_gpu *gpu) {
    for (int i = 0; i < COUNT(launches); i++) {
        void *kernel = NULL;
        ASSERT_OK(pxf_gpu_get_first_kernel(gpu, &launches[i], COUNT(launches) - i, &kernel, &error));
        assert_string_equal(kernel, launches[i].text.chars);
        assert_int_equal(compilations, 3);
    }
}

static void equal_sources_are_compiled_once(void **state) {
    void *kernel;
    ASSERT_OK(pxf_gpu_get_kernel(*state, "b", &kernel, &error));
    get_all(*state);
}

static void kernels_are_compiled_in_parallel(void **state) {
    if (pxf_gpu_host_threads(*state) < 2) {
        print_message("there is only one processor\n");
        skip();
    }
    patience_ms = 10000;
    get_all(*state);
    assert_true(have_met);
}

static void a_cap_of_one_thread_holds(void **state) {
    ((pxf_gpu *)*state)->threads = 1;
    patience_ms = 20;
    get_all(*state);
    assert_false(have_met);
}

static void a_failure_is_reported_and_spoils_no_other_kernel(void **state) {
    const pxf_launch mixed[] = {{.text.chars = "a"}, {.text.chars = "wrong"}, {.text.chars = "b"}};
    void *kernel = NULL;
    pxf_error failure;
    assert_int_equal(pxf_gpu_get_first_kernel(*state, mixed, COUNT(mixed), &kernel, &failure), PXF_ERROR_DEVICE);
    assert_string_equal(failure.message, "it does not compile");
    assert_int_equal(pxf_gpu_get_kernel(*state, "wrong", &kernel, NULL), PXF_ERROR_DEVICE);
    for (int i = 0; i < COUNT(mixed); i += 2) {
        ASSERT_OK(pxf_gpu_get_kernel(*state, mixed[i].text.chars, &kernel, &error));
        assert_string_equal(kernel, mixed[i].text.chars);
    }
}

#define ON_GPU(test) cmocka_unit_test_setup_teardown(test, open_gpu, close_gpu)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_GPU(equal_sources_are_compiled_once),
        ON_GPU(kernels_are_compiled_in_parallel),
        ON_GPU(a_cap_of_one_thread_holds),
        ON_GPU(a_failure_is_reported_and_spoils_no_other_kernel),
    };
    return cmocka_run_group_tests_name("kernel store", tests, NULL, NULL);
}

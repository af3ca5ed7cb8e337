/* OpenCL's compiler runs in the caller's process, and would abort it if memory ran out. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gpu/invert.h"

static rlim_t address_space_in_use(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

static void too_little_memory_to_compile_is_an_error(void **state) {
    (void)state;
    setenv("PIXFUSE_CACHE", "", 1);
    pxf_device *device = open_opencl_or_skip();
    /* A driver's threads reserve their stacks and heaps as they start, so let them. */
    pxf_image probe, host;
    const pxf_shape shape = pxf_shape_of(1, 1, 1, PXF_U8);
    host = pxf_image_wrap(&shape, &(uint8_t){0});
    ASSERT_OK(pxf_image_alloc(device, &shape, &probe, &error));
    ASSERT_OK(pxf_image_copy(device, &host, &probe, &error));
    pxf_image_free(device, &probe);

    struct rlimit usual;
    pxf_error failure;
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){address_space_in_use() + (32 << 20), usual.rlim_max}), 0);
    const pxf_status status = invert_three_samples(device, &failure);
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    assert_int_equal(status, PXF_ERROR_MEMORY);
    assert_non_null(strstr(failure.message, "compiler"));
    ASSERT_OK(invert_three_samples(device, &error));
    pxf_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(too_little_memory_to_compile_is_an_error)};
    return cmocka_run_group_tests_name("compiler memory", tests, NULL, NULL);
}

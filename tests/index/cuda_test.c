#include "checks.h"
#include "support/unit.h"

static void require_device(void) {
    const char *absence = cuda_absence();
    if (absence)
        skip_absent("cuda", absence);
}

static void from_cuda_host_code(void **state) {
    (void)state;
    check_answers(answer_on_cuda_host);
}

static void from_cuda_device_code(void **state) {
    (void)state;
    require_device();
    check_answers(answer_on_cuda_device);
}

static void example_kernel_on_cuda(void **state) {
    (void)state;
    require_device();
    check_zoom(zoom_on_cuda_device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_cuda_host_code),
        cmocka_unit_test(from_cuda_device_code),
        cmocka_unit_test(example_kernel_on_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

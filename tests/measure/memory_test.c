/* Running out of host memory at any point of measuring is an error that leaks nothing. */
#include "api/allocator.h"
#include "support/unit.h"

enum {
    SIDE = 24
};

static pxf_status measure_twice_over(pxf_device *device, pxf_error *error) {
    static uint16_t samples[SIDE * SIDE];
    for (int i = 0; i < COUNT(samples); i++)
        samples[i] = (uint16_t)i;
    const pxf_shape shape = pxf_shape_of(SIDE, SIDE, 1, PXF_U16);
    const pxf_image image = pxf_image_wrap(&shape, samples);
    pxf_measurer *first = NULL, *second = NULL;
    pxf_measurements *table = NULL;
    void *bytes = NULL;
    size_t size;
    pxf_status status = pxf_measurer_create(device, &shape, NULL, &shape, NULL, &first, error);
    if (status == PXF_OK)
        status = pxf_measurer_create(device, &shape, NULL, &shape, NULL, &second, error);
    if (status == PXF_OK)
        status = pxf_measurer_add(first, &image, &image, 0, 0, 0, NULL, error);
    if (status == PXF_OK)
        status = pxf_measurer_save(first, &bytes, &size, error);
    if (status == PXF_OK)
        status = pxf_measurer_merge(second, bytes, size, error);
    if (status == PXF_OK)
        status = pxf_measurer_finish(second, &(pxf_pixel_size){1, 1, 1, 1, "m"}, &table, error);
    if (status == PXF_OK)
        assert_int_equal(table->rows, COUNT(samples) - 1);
    free(bytes);
    pxf_measurements_destroy(table);
    pxf_measurer_destroy(first);
    pxf_measurer_destroy(second);
    return status;
}

static void fail_each_allocation(pxf_status (*work)(pxf_device *, pxf_error *)) {
    pxf_device *device;
    ASSERT_OK(pxf_device_open("cpu", 1, &device, &error));
    allocator_watch(NO_FAILURE);
    ASSERT_OK(work(device, &error));
    const allocations all = allocator_stop();
    assert_int_equal(all.unreleased, 0);
    int refusals = 0;
    for (int failing = 0; failing < all.attempted; failing++) {
        pxf_error error = {0};
        allocator_watch(failing);
        const pxf_status status = work(device, &error);
        if (allocator_stop().unreleased || (status != PXF_OK && status != PXF_ERROR_MEMORY))
            STOP("a leak or a wrong status when allocation %d fails: %s", failing, error.message);
        refusals += status != PXF_OK;
    }
    assert_true(refusals > 0);
    pxf_device_close(device);
}

static void each_allocation_of_a_measurer_may_fail(void **state) {
    (void)state;
    fail_each_allocation(measure_twice_over);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_a_measurer_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

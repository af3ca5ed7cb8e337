/* Running out of host memory at any point of measuring is an error that leaks nothing. */
#include <unistd.h>

#include "api/allocator.h"
#include "run/plan.h"
#include "run/strips/strips.h"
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

static pxf_status plan_labels(pxf_device *device, pxf_plan **plan, pxf_error *error) {
    const pxf_shape shape = pxf_shape_of(SIDE, SIDE, 1, PXF_U8);
    pxf_pipeline *pipeline = NULL;
    pxf_status status = pxf_pipeline_parse("label", &pipeline, error);
    if (status == PXF_OK)
        status = pxf_plan_create(device, pipeline, &shape, plan, error);
    pxf_pipeline_destroy(pipeline);
    return status;
}

static pxf_status draw_stripes(void *context, const pxf_image *rows, pxf_error *error) {
    (void)context;
    (void)error;
    for (size_t i = 0; i < pxf_shape_bytes(&rows->shape); i++)
        pxf_image_row(rows, 0, 0)[i] = (char)(i % 2);
    return PXF_OK;
}

static pxf_status label_in_halves(pxf_device *device, pxf_error *error) {
    static uint8_t samples[SIDE * SIDE / 2];
    static uint32_t labels[SIDE * SIDE / 2];
    const pxf_shape from = pxf_shape_of(SIDE, SIDE / 2, 1, PXF_U8), to = pxf_shape_of(SIDE, SIDE / 2, 1, PXF_U32);
    const pxf_image half = pxf_image_wrap(&from, samples), result = pxf_image_wrap(&to, labels);
    pxf_plan *plan = NULL;
    pxf_steps *steps = NULL;
    pxf_blob seams[2] = {0}, outcomes[2] = {0};
    draw_stripes(NULL, &half, NULL);
    pxf_status status = plan_labels(device, &plan, error);
    if (status == PXF_OK)
        status = pxf_steps_create(plan, &steps, error);
    for (int i = 0; status == PXF_OK && i < 2; i++)
        status = pxf_step_find_seams(steps, 0, &half, 0, i * SIDE / 2, 0, &seams[i], error);
    if (status == PXF_OK)
        status = pxf_step_join_seams(steps, 0, seams, 2, outcomes, error);
    if (status == PXF_OK)
        status = pxf_step_map_objects(steps, 0, &outcomes[1], &half, &result, error);
    if (status == PXF_OK)
        assert_int_equal(labels[SIDE - 1], SIDE / 2);
    for (int i = 0; i < 2; i++) {
        free(seams[i].bytes);
        free(outcomes[i].bytes);
    }
    pxf_steps_destroy(steps);
    pxf_plan_destroy(plan);
    return status;
}

static pxf_status restart(void *context, pxf_error *error) {
    (void)context;
    (void)error;
    return PXF_OK;
}

static pxf_status check_stripes(void *context, const pxf_image *rows, pxf_error *error) {
    assert_int_equal(((const uint32_t *)pxf_image_row(rows, 0, 0))[SIDE - 1], SIDE / 2);
    return restart(context, error);
}

static pxf_status label_in_strips(pxf_device *device, pxf_error *error) {
    pxf_plan *plan = NULL;
    pxf_strips *strips = NULL;
    pxf_status status = plan_labels(device, &plan, error);
    if (status == PXF_OK)
        status = pxf_strips_create(device, plan->schedule, 1 << 20, &strips, error);
    if (status == PXF_OK)
        status = pxf_strips_run(strips, &(pxf_strips_ends){NULL, draw_stripes, restart, check_stripes},
                                (double[PXF_PHASE_COUNT]){0}, error);
    pxf_strips_destroy(strips);
    pxf_plan_destroy(plan);
    return status;
}

static char input_path[] = "/tmp/pixfuse-measure-XXXXXX";

typedef struct listener {
    pxf_csv *csv;
    pxf_error failure;
} listener;

static void add_table(void *context, size_t file, const pxf_runner_report *report, const pxf_error *failure) {
    (void)file;
    listener *l = context;
    if (failure)
        l->failure = *failure;
    else if (pxf_csv_add(l->csv, "a", 0, report->measured_pages->table, &l->failure) == PXF_OK)
        assert_int_equal(report->measured_pages->table->rows, 2);
}

static pxf_status measure_a_file(pxf_device *device, pxf_error *error) {
    (void)device;
    pxf_pipeline *pipeline = NULL;
    pxf_runner *runner = NULL;
    listener l = {0};
    pxf_status status = pxf_pipeline_parse("flip x | threshold 60", &pipeline, error);
    if (status == PXF_OK)
        status = pxf_runner_create(pipeline, "cpu", 1, &runner, error);
    if (status == PXF_OK)
        status = pxf_csv_open("/dev/null", &l.csv, error);
    if (status == PXF_OK)
        status = pxf_runner_measure_all(runner, 1, (const char *[]){input_path}, NULL, false, NULL, add_table, NULL, &l,
                                        error);
    if (status == PXF_OK)
        status = l.failure.status ? (*error = l.failure).status : pxf_csv_commit(l.csv, error);
    pxf_csv_close(l.csv);
    pxf_runner_destroy(runner);
    pxf_pipeline_destroy(pipeline);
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

static void each_allocation_of_seams_may_fail(void **state) {
    (void)state;
    fail_each_allocation(label_in_halves);
    fail_each_allocation(label_in_strips);
}

static void each_allocation_of_a_table_may_fail(void **state) {
    (void)state;
    static const char picture[] = "P5 3 1 255\nz0z";
    const int descriptor = mkstemp(input_path);
    assert_int_equal(write(descriptor, picture, sizeof picture - 1), sizeof picture - 1);
    close(descriptor);
    fail_each_allocation(measure_a_file);
    unlink(input_path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_a_measurer_may_fail),
        cmocka_unit_test(each_allocation_of_seams_may_fail),
        cmocka_unit_test(each_allocation_of_a_table_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

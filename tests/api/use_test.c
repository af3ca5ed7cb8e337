/* What the public headers promise of calls that succeed. Threads are in tests/engine, which has every back end. */
#include "job.h"

static void replan(job *j, const char *text, const pxf_shape *shape) {
    pxf_workspace_destroy(j->workspace);
    pxf_plan_destroy(j->plan);
    if (text) {
        pxf_pipeline_destroy(j->pipeline);
        ASSERT_OK(pxf_pipeline_parse(text, &j->pipeline, &error));
    }
    ASSERT_OK(pxf_plan_create(j->device, j->pipeline, shape, &j->plan, &error));
    ASSERT_OK(pxf_workspace_create(j->plan, &j->workspace, &error));
}

static void a_plan_outlives_its_pipeline_and_takes_new_images(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    pxf_pipeline_destroy(j->pipeline);
    j->pipeline = NULL;
    job_run(j);
    for (int i = 0; i < JOB_BYTES; i++)
        j->input_samples[i] ^= (uint8_t)(i / 3);
    job_run(j);
    job_destroy(j);
}

static void success_leaves_the_error_alone(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    pxf_error error = {PXF_ERROR_FILE, 1, 2, "earlier"};
    const pxf_error before = error;
    pxf_device *device;
    pxf_device_list *list;
    assert_int_equal(pxf_run(j->workspace, &j->input, &j->output, NULL, &error), PXF_OK);
    /* These two succeed past drivers that are missing. */
    assert_int_equal(pxf_device_open("auto", 0, &device, &error), PXF_OK);
    assert_int_equal(pxf_device_list_create(&list, &error), PXF_OK);
    assert_memory_equal(&error, &before, sizeof error);
    pxf_device_list_destroy(list);
    pxf_device_close(device);
    job_destroy(j);
}

static void calls_build_the_same_pipeline_as_text(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    replan(j, "invert", &j->shape);
    ASSERT_OK(pxf_pipeline_add(j->pipeline, "correlate", &error));
    ASSERT_OK(pxf_pipeline_set_matrix(j->pipeline, "row", (double[]){4, 0, 0}, 1, 3, &error));
    ASSERT_OK(pxf_pipeline_set_text(j->pipeline, "column", "[1 0 0]", &error));
    ASSERT_FAILS(pxf_pipeline_add(j->pipeline, "gausian", &error), PXF_ERROR_PIPELINE, "gaussian");
    ASSERT_FAILS(pxf_pipeline_set_text(j->pipeline, "border", "round", &error), PXF_ERROR_PIPELINE, "round");
    ASSERT_OK(pxf_pipeline_set_text(j->pipeline, "border", "wrap", &error));
    ASSERT_OK(pxf_pipeline_set_number(j->pipeline, "divide", 4, &error));
    replan(j, NULL, &j->shape);
    job_run(j);
    job_destroy(j);
}

static void the_chain_is_one_pass_unless_fusing_is_off(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    const pxf_shape rgb = pxf_shape_of(64, 48, 3, PXF_U8);
    replan(j, "gray | gamma 0.4 | gaussian 2 | threshold 190", &rgb);
    const pxf_shape output = pxf_plan_output_shape(j->plan);
    assert_true(output.width == 64 && output.height == 48 && output.channels == 1 && output.type == PXF_U8);
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_PASSES), 1);
    assert_non_null(pxf_plan_describe_pass(j->plan, 0));
    assert_null(pxf_plan_describe_pass(j->plan, 1));
    setenv("PIXFUSE_FUSE", "0", 1);
    replan(j, NULL, &rgb);
    unsetenv("PIXFUSE_FUSE");
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_PASSES), 4);
    job_destroy(j);
}

static void halos_add_up_on_each_side(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    replan(j, "gaussian 1x0.5 | correlate row=[1 2 3 4] | convolve column=[1 2 3 4]", &j->shape);
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_HALO_LEFT), 3 + 2);
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_HALO_RIGHT), 3 + 1);
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_HALO_TOP), 2 + 1);
    assert_int_equal(pxf_plan_get(j->plan, PXF_PLAN_HALO_BOTTOM), 2 + 2);
    assert_int_equal(pxf_plan_get(j->plan, (pxf_plan_property)99), -1);
    assert_true(pxf_workspace_phase_ms(j->workspace, (pxf_phase)99) == -1);
    job_destroy(j);
}

static void a_stage_that_does_not_suit_the_image_is_pointed_at(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    replan(j, "invert | gray", &j->shape);
    const pxf_shape five = pxf_shape_of(4, 4, 5, PXF_U8);
    pxf_plan *plan;
    pxf_error error;
    assert_int_equal(pxf_plan_create(j->device, j->pipeline, &five, &plan, &error), PXF_ERROR_PIPELINE);
    assert_int_equal(error.length, 4);
    assert_memory_equal(pxf_pipeline_text(j->pipeline) + error.offset, "gray", 4);
    job_destroy(j);
}

static void copying_changes_the_layout(void **state) {
    (void)state;
    uint16_t interleaved[] = {1, 2, 3, 4, 5, 6, 7, 8}, flipped_planes[8] = {0};
    const uint16_t expected[] = {5, 7, 1, 3, 6, 8, 2, 4};
    const pxf_shape shape = pxf_shape_of(2, 2, 2, PXF_U16);
    const pxf_image from = pxf_image_wrap(&shape, interleaved);
    const pxf_image to = {shape,         PXF_MEMORY_HOST, flipped_planes,     4,
                          .stride_x = 2, .stride_y = -4,  .stride_channel = 8};
    ASSERT_OK(pxf_image_copy(NULL, &from, &to, &error));
    assert_memory_equal(flipped_planes, expected, sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_outlives_its_pipeline_and_takes_new_images),
        cmocka_unit_test(success_leaves_the_error_alone),
        cmocka_unit_test(calls_build_the_same_pipeline_as_text),
        cmocka_unit_test(the_chain_is_one_pass_unless_fusing_is_off),
        cmocka_unit_test(halos_add_up_on_each_side),
        cmocka_unit_test(a_stage_that_does_not_suit_the_image_is_pointed_at),
        cmocka_unit_test(copying_changes_the_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

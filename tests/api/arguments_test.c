/* Wrong arguments are refused with a message, and harm nothing. */
#include "job.h"

#define ASSERT_REFUSED(call, words) ASSERT_FAILS(call, PXF_ERROR_ARGUMENT, words)

static int set_up(void **state) {
    *state = job_create_on("cpu");
    return 0;
}

/* After any refusal the output is untouched and the workspace still works. */
static int tear_down(void **state) {
    static const uint8_t untouched[JOB_BYTES];
    job *j = *state;
    assert_memory_equal(j->output_samples, untouched, JOB_BYTES);
    job_run(j);
    job_destroy(j);
    return 0;
}

static void device_calls_refuse_null(void **state) {
    job *j = *state;
    pxf_device *device;
    pxf_image image;
    ASSERT_REFUSED(pxf_device_list_create(NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_device_open(NULL, 0, &device, &error), "NULL");
    ASSERT_REFUSED(pxf_device_open("cpu", 0, NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_device_open_opencl(NULL, &device, &error), "NULL");
    ASSERT_REFUSED(pxf_device_synchronize(NULL, NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_image_alloc(j->device, NULL, &image, &error), "NULL");
    ASSERT_REFUSED(pxf_image_alloc(j->device, &j->shape, NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_image_copy(j->device, NULL, &j->output, &error), "NULL");
    ASSERT_REFUSED(pxf_image_copy(j->device, &j->input, NULL, &error), "NULL");
}

static void pipeline_calls_refuse_null(void **state) {
    job *j = *state;
    pxf_pipeline *pipeline;
    const pxf_op_info *op;
    ASSERT_REFUSED(pxf_pipeline_parse(NULL, &pipeline, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_parse("invert", NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_load(NULL, NULL, &pipeline, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_add(NULL, "invert", &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_add(j->pipeline, NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_set_number(NULL, "divide", 1, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_set_number(j->pipeline, NULL, 1, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_set_text(j->pipeline, "divide", NULL, &error), "NULL");
    ASSERT_REFUSED(pxf_pipeline_set_matrix(j->pipeline, "row", NULL, 1, 3, &error), "NULL");
    ASSERT_REFUSED(pxf_op_find(NULL, &op, &error), "NULL");
    ASSERT_REFUSED(pxf_op_find("gamma", NULL, &error), "NULL");
}

static void plan_calls_refuse_null(void **state) {
    job *j = *state;
    pxf_plan *plan;
    pxf_workspace *workspace;
    double ms;
    ASSERT_REFUSED(pxf_plan_create(NULL, j->pipeline, &j->shape, &plan, &error), "device");
    ASSERT_REFUSED(pxf_plan_create(j->device, NULL, &j->shape, &plan, &error), "pipeline");
    ASSERT_REFUSED(pxf_plan_create(j->device, j->pipeline, NULL, &plan, &error), "input");
    ASSERT_REFUSED(pxf_plan_create(j->device, j->pipeline, &j->shape, NULL, &error), "plan");
    ASSERT_REFUSED(pxf_workspace_create(NULL, &workspace, &error), "plan");
    ASSERT_REFUSED(pxf_workspace_create(j->plan, NULL, &error), "workspace");
    ASSERT_REFUSED(pxf_run(NULL, &j->input, &j->output, NULL, &error), "workspace");
    ASSERT_REFUSED(pxf_run(j->workspace, NULL, &j->output, NULL, &error), "input");
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, NULL, NULL, &error), "output");
    ASSERT_REFUSED(pxf_plan_benchmark(NULL, &j->input, 1, &ms, &ms, &error), "NULL");
    ASSERT_REFUSED(pxf_plan_benchmark(j->plan, NULL, 1, &ms, &ms, &error), "NULL");
    ASSERT_REFUSED(pxf_plan_benchmark(j->plan, &j->input, 0, &ms, &ms, &error), "runs");
    j->input.data = NULL;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &j->output, NULL, &error), "input");
    j->input.data = j->input_samples;
}

static void values_need_a_run_that_succeeded(void **state) {
    job *j = *state;
    const pxf_reported_value *values;
    ASSERT_REFUSED(pxf_workspace_get_values(NULL, &values, &error), "workspace");
    ASSERT_REFUSED(pxf_workspace_get_values(j->workspace, NULL, &error), "values");
    ASSERT_REFUSED(pxf_workspace_get_values(j->workspace, &values, &error), "has not run");
    job_run(j);
    ASSERT_OK(pxf_workspace_get_values(j->workspace, &values, &error));
    assert_null(values);
    ASSERT_REFUSED(pxf_run(j->workspace, NULL, &j->output, NULL, &error), "input");
    ASSERT_REFUSED(pxf_workspace_get_values(j->workspace, &values, &error), "last run failed");
    memset(j->output_samples, 0, JOB_BYTES);
}

static void the_error_is_optional_and_so_is_what_gets_destroyed(void **state) {
    job *j = *state;
    pxf_pipeline *pipeline;
    pxf_device *device;
    assert_int_equal(pxf_run(j->workspace, NULL, NULL, NULL, NULL), PXF_ERROR_ARGUMENT);
    assert_int_equal(pxf_pipeline_parse("gama 2", &pipeline, NULL), PXF_ERROR_PIPELINE);
    assert_int_equal(pxf_pipeline_load("no/such/file", NULL, &pipeline, NULL), PXF_ERROR_FILE);
    assert_int_equal(pxf_device_open("cuda:4096", 0, &device, NULL), PXF_ERROR_DEVICE);
    pxf_workspace_destroy(NULL);
    pxf_plan_destroy(NULL);
    pxf_pipeline_destroy(NULL);
    pxf_image_free(NULL, NULL);
    pxf_device_list_destroy(NULL);
    pxf_device_close(NULL);
}

static void impossible_shapes_are_refused(void **state) {
    job *j = *state;
    static const struct {
        pxf_shape shape;
        const char *words;
    } rows[] = {
        {{0, 5, 1, 1, .type = PXF_U8}, "0x5"},
        {{5, -1, 1, 1, .type = PXF_U8}, "5x-1"},
        {{INT64_MAX, INT64_MAX, 1, 1, .type = PXF_U8}, "width"},
        {{1 << 29, 1, 1, 3, .type = PXF_U8}, "width"},
        {{5, 5, 0, 1, .type = PXF_U8}, "batch"},
        {{1 << 20, 1 << 20, INT64_MAX, 1, .type = PXF_U8}, "pixels"},
        {{5, 5, 1, 0, .type = PXF_U8}, "channels"},
        {{5, 5, 1, 65, .type = PXF_U8}, "channels"},
        {{5, 5, 1, 1, .type = (pxf_type)99}, "type"},
        {{5, 5, 1, 4, PXF_U8, true, 4}, "alpha"},
        {{5, 5, 1, 4, PXF_U8, true, -1}, "alpha"},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        pxf_plan *plan;
        pxf_image image = pxf_image_wrap(&rows[i].shape, j->input_samples);
        assert_int_equal(pxf_shape_bytes(&rows[i].shape), 0);
        ASSERT_REFUSED(pxf_run(j->workspace, &image, &j->output, NULL, &error), rows[i].words);
        ASSERT_REFUSED(pxf_plan_create(j->device, j->pipeline, &rows[i].shape, &plan, &error), rows[i].words);
        ASSERT_REFUSED(pxf_image_alloc(NULL, &rows[i].shape, &image, &error), rows[i].words);
    }
}

static void images_must_have_the_plans_shapes(void **state) {
    job *j = *state;
    const pxf_shape others[] = {
        pxf_shape_of(JOB_WIDTH - 1, JOB_HEIGHT, 1, PXF_U8), pxf_shape_of(JOB_HEIGHT, JOB_WIDTH, 1, PXF_U8),
        pxf_shape_of(JOB_WIDTH, JOB_HEIGHT, 2, PXF_U8),     pxf_shape_of(JOB_WIDTH, JOB_HEIGHT, 1, PXF_U16),
        {JOB_WIDTH, JOB_HEIGHT, 2, 1, .type = PXF_U8},      {JOB_WIDTH, JOB_HEIGHT, 1, 1, PXF_U8, true, 0},
    };
    for (int i = 0; i < COUNT(others); i++) {
        const pxf_image other = pxf_image_wrap(&others[i], allocate(pxf_shape_bytes(&others[i])));
        ASSERT_REFUSED(pxf_run(j->workspace, &other, &j->output, NULL, &error), "input");
        ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &other, NULL, &error), "output");
        ASSERT_REFUSED(pxf_image_copy(NULL, &other, &j->output, &error), "301x200");
        free(other.data);
    }
}

static void overlap_is_refused_down_to_one_byte(void **state) {
    job *j = *state;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->output, &j->output, NULL, &error), "overlap");
    pxf_image output = j->input;
    output.offset = JOB_BYTES - 1;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &output, NULL, &error), "overlap");
    ASSERT_REFUSED(pxf_run(j->workspace, &output, &j->input, NULL, &error), "overlap");
    output = j->output;
    output.stride_y = -JOB_WIDTH;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &output, NULL, &error), "overlap");
    output.stride_y = JOB_WIDTH - 1;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &output, NULL, &error), "stride_y");
    output.stride_y = JOB_WIDTH;
    output.stride_x = 0;
    ASSERT_REFUSED(pxf_run(j->workspace, &j->input, &output, NULL, &error), "stride_x");
}

static void samples_must_be_aligned_and_within_reach(void **state) {
    job *j = *state;
    float from[8] = {0}, to[8];
    const pxf_shape shape = pxf_shape_of(2, 2, 1, PXF_F32);
    const pxf_image output = pxf_image_wrap(&shape, to);
    pxf_image input = pxf_image_wrap(&shape, (char *)from + 2);
    pxf_plan *plan;
    pxf_workspace *workspace;
    ASSERT_OK(pxf_plan_create(j->device, j->pipeline, &shape, &plan, &error));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_REFUSED(pxf_run(workspace, &input, &output, NULL, &error), "4-byte");
    input.offset = 2;
    ASSERT_OK(pxf_run(workspace, &input, &output, NULL, &error));
    input.stride_y = 9;
    ASSERT_REFUSED(pxf_run(workspace, &input, &output, NULL, &error), "stride_y");
    input.stride_y = INT64_MIN;
    ASSERT_REFUSED(pxf_run(workspace, &input, &output, NULL, &error), "stride_y");
    input.stride_y = 8;
    input.offset = INT64_MAX - 1;
    ASSERT_REFUSED(pxf_run(workspace, &input, &output, NULL, &error), "offset");
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
}

static void wrong_device_names_are_refused(void **state) {
    (void)state;
    static const char *const names[] = {"gpu", "cuda:", "cuda:-1", "cuda:0x", "opencl:one", "cpux"};
    pxf_device *device;
    for (int i = 0; i < COUNT(names); i++)
        ASSERT_REFUSED(pxf_device_open(names[i], 0, &device, &error), names[i]);
    ASSERT_REFUSED(pxf_device_open("cpu", -1, &device, &error), "threads");
    ASSERT_FAILS(pxf_device_open("cuda:4096", 0, &device, &error), PXF_ERROR_DEVICE, "cuda:4096");
    ASSERT_FAILS(pxf_device_open("opencl:4096", 0, &device, &error), PXF_ERROR_DEVICE, "opencl:4096");
}

#define WITH_JOB(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void messages_are_printable(void **state) {
    (void)state;
    pxf_reader *reader;
    ASSERT_FAILS(pxf_reader_open("\x1b[2J\n\xff\xc3\xa9.png", NULL, &reader, &error), PXF_ERROR_FILE,
                 "\\x1b[2J\\n\\xff\xc3\xa9.png: ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_JOB(device_calls_refuse_null),
        WITH_JOB(pipeline_calls_refuse_null),
        WITH_JOB(plan_calls_refuse_null),
        WITH_JOB(values_need_a_run_that_succeeded),
        WITH_JOB(the_error_is_optional_and_so_is_what_gets_destroyed),
        WITH_JOB(impossible_shapes_are_refused),
        WITH_JOB(images_must_have_the_plans_shapes),
        WITH_JOB(overlap_is_refused_down_to_one_byte),
        WITH_JOB(samples_must_be_aligned_and_within_reach),
        cmocka_unit_test(messages_are_printable),
        cmocka_unit_test(wrong_device_names_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Pipelines that are built by calls. */
#include <math.h>

#include "planning.h"

static void calls_add_to_parsed_stages(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("gamma 2");
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "g", 0.5, &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "gaussian", &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "sigma", "2x0.5", &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "border", "wrap", &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "correlate", &error));
    ASSERT_OK(pxf_pipeline_set_matrix(pipeline, "row", (const double[]){1, -2, 3}, 3, 1, &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "column", "[1 2]", &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "channel", &error));
    ASSERT_OK(pxf_pipeline_set_text(pipeline, "i", "2 1 0", &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "channel", &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "i", 2, &error));
    ASSERT_OK(pxf_pipeline_set_matrix(pipeline, "i", (const double[]){1, 0}, 1, 2, &error));
    assert_string_equal(pxf_pipeline_text(pipeline), "gamma 2");
    assert_stages(pipeline, "gamma 0.5.gaussian 2x0.5 border=wrap.correlate row=[1; -2; 3] column=[1 2]."
                            "channel 2 1 0.channel 1 0.");
}

static void a_failed_call_changes_nothing(void **state) {
    (void)state;
    const pxf_status wrong = PXF_ERROR_PIPELINE;
    const double square[] = {1, 2, 3, INFINITY};
    pxf_pipeline *pipeline = parse("correlate row=[1 2] offset=3");
    ASSERT_FAILS(pxf_pipeline_add(pipeline, "invrt", &error), wrong, "did you mean 'invert'?");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "ofset", 1, &error), wrong, "did you mean 'offset'?");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "offset", NAN, &error), wrong, "correlate: offset must be a number");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "border", 1, &error), wrong, "not a number");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "offset", "1 2", &error), wrong, "not '1 2'");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "offset", "1 | gray", &error), wrong, "not '1 | gray'");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "row", "", &error), wrong, "not ''");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "row", "[1 x]", &error), wrong, "'x' is not a number");
    ASSERT_FAILS(pxf_pipeline_set_matrix(pipeline, "row", square, 1, 4, &error), wrong, "cannot hold inf");
    ASSERT_FAILS(pxf_pipeline_set_matrix(pipeline, "row", square, 0, 4, &error), wrong, "empty");
    ASSERT_FAILS(pxf_pipeline_set_matrix(pipeline, "row", square, SIZE_MAX, 2, &error), wrong, "too large");
    ASSERT_FAILS(pxf_pipeline_set_matrix(pipeline, "offset", square, 1, 2, &error), wrong, "not a matrix");
    ASSERT_FAILS(pxf_pipeline_set_matrix(pipeline, "row", NULL, 1, 2, &error), PXF_ERROR_ARGUMENT, "NULL");
    assert_stages(pipeline, "correlate row=[1 2] offset=3.");
}

static void planning_reports_what_is_missing(void **state) {
    (void)state;
    const pxf_shape shape = shape_of(PXF_U8, 1, NO_ALPHA);
    pxf_schedule *schedule;
    pxf_pipeline *pipeline = parse("");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "lo", 9, &error), PXF_ERROR_ARGUMENT, "pxf_pipeline_add first");
    ASSERT_OK(pxf_pipeline_add(pipeline, "levels", &error));
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "lo", 9, &error));
    ASSERT_FAILS(pxf_schedule_create(pipeline, &shape, NULL, true, &schedule, &error), PXF_ERROR_PIPELINE,
                 "hi is missing");
    ASSERT_OK(pxf_pipeline_set_number(pipeline, "hi", 2, &error));
    ASSERT_FAILS(pxf_schedule_create(pipeline, &shape, NULL, true, &schedule, &error), PXF_ERROR_PIPELINE, "above lo");
    pxf_pipeline_destroy(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_add_to_parsed_stages),
        cmocka_unit_test(a_failed_call_changes_nothing),
        cmocka_unit_test(planning_reports_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

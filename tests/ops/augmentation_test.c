/* Margins, shares of a size, numbers for each channel and colour adjustments: their text, errors and bindings. */
#include "backends/gpu/recipe.h"
#include "planning.h"
#include "run/plan.h"

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"<pad>", "give one amount"},
        {"<pad> 1 2", "all of left, top, right and bottom"},
        {"<pad> 1 to=50", "give one amount"},
        {"pad <to=39x50>", "the image is 40x30 already; put 'fit 39x50' before"},
        {"pad 1 2 3 4 <fill=1>", "without border=constant"},
        {"pad to=50 border=wrap <fill=1>", "without border=constant"},
        {"pad to=50 <fill=[1 2]>", "fill has 2 values, but it is for an image of 4 channels"},
        {"pad to=50 <fill=[1 2 256]>", "from 0 to 255"},
        {"adaptive 3 border=constant <fill=[1 2 3]>", "an image of 1 channel"},
        {"flatten <[1 2 3 4]>", "v has 4 values, but the image has 3 colour channels"},
        {"flatten <[1 -2 3]>", "from 0 to 255"},
        {"mul <[1 2]>", "the operands have 3 and 2 colour channels"},
        {"mul <[1 2; 3 4]>", "one row or one column"},
        {"mul <[1 1e39 1]>", "up to 3.4e38"},
        {"mul [1 2 3] <2>", "both operands are numbers"},
        {"resize <0%>", "above 0%"},
        {"resize <50%x20>", "or shares of the image's"},
        {"resize <1e300%>", "only filter=nearest"},
        {"fit <50%>", "whole numbers"},
        {"contrast <-1>", "from 0 to 16"},
        {"channel 0 1 | <hue> 0.1", "2 colour channels, not 1 or 3"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], shape_of(PXF_U8, 4, 3), cases[i][1]);
}

static void stages_are_described_as_written(void **state) {
    (void)state;
    assert_stages(parse("mul [1.1 1 0.9] | pad 1 2 3 4 | pad to=64 fill=[1 2 3] | resize 50x25% | resize 200%"),
                  "mul [1.1 1 0.9].pad 1 2 3 4.pad to=64 fill=[1 2 3].resize 50%x25%.resize 200%.");
}

static void shares_and_channels_take_parameters(void **state) {
    (void)state;
    pxf_pipeline *pipeline = parse("resize $max% | resize ${max}%x100% | pad 0 0 $n 0 border=constant fill=[1 $n 3]");
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "max", 12.5, &error));
    ASSERT_OK(pxf_pipeline_set_parameter(pipeline, "n", 7, &error));
    pxf_schedule *schedule = schedule_once(pipeline, shape_of(PXF_U8, 3, NO_ALPHA), true);
    assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.width, 1 + 7);
    assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.height, 4);
    assert_true(schedule->passes[schedule->pass_count - 1].window.fill[1] == 7);
    pxf_schedule_destroy(schedule);
}

/* Free it. */
static char *kernel_text_of(const pxf_schedule *schedule) {
    const pxf_gpu_traits traits = {.exact_floats = true, .local_bytes = 48 << 10, .compute_units = 1};
    pxf_recipe recipe;
    text all = {0};
    ASSERT_OK(pxf_recipe_make(&recipe, &traits, schedule, &error));
    for (int32_t i = 0; i < recipe.launch_count; i++)
        text_append(&all, "%s", recipe.launches[i].text.chars);
    pxf_recipe_free(&recipe);
    return all.chars;
}

static void a_new_factor_is_no_new_variant_or_kernel(void **state) {
    (void)state;
    static const double values[] = {0.3, 0, 1, 0.5, 0.587, 1.0 / 3};
    const pxf_shape shape = shape_of(PXF_U8, 3, NO_ALPHA);
    pxf_pipeline *pipeline = parse("contrast $f | saturation $f | hue $f | normalize 0.5 0.25 | cast f16");
    pxf_device *cpu;
    pxf_program *program;
    ASSERT_OK(pxf_device_open("cpu", 1, &cpu, &error));
    ASSERT_OK(pxf_program_create(cpu, pipeline, &program, &error));
    const pxf_schedule *first = NULL;
    char *first_text = NULL;
    for (int i = 0; i < COUNT(values); i++) {
        const pxf_plan *plan;
        ASSERT_OK(pxf_program_set_number(program, "f", values[i], &error));
        ASSERT_OK(pxf_program_bind(program, &shape, NULL, &plan, &error));
        first = first ? first : plan->schedule;
        first_text = first_text ? first_text : kernel_text_of(first);
        assert_ptr_equal(plan->schedule, first);
        assert_int_equal(first->pass_count, 1);
        char *own_text = kernel_text_of(first);
        assert_string_equal(own_text, first_text);
        free(own_text);
    }
    free(first_text);
    pxf_program_destroy(program);
    pxf_device_close(cpu);
    pxf_pipeline_destroy(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(stages_are_described_as_written),
        cmocka_unit_test(shares_and_channels_take_parameters),
        cmocka_unit_test(a_new_factor_is_no_new_variant_or_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* How a result marks missing samples, and what is refused. tests/twins has the values that each stage gives. */
#include <math.h>

#include "running.h"

enum {
    MOST_SAMPLES = 12
};

#define NODATA(value) \
    { .has_nodata = true, .nodata = (value) }
#define MASKS(count) \
    { .mask_channels = (count) }

/* One row of pixels. */
typedef struct line {
    pxf_type type;
    int width, channels;
    pxf_meaning marks;
    double samples[MOST_SAMPLES];
} line;

static bool same_value(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* Free its data. */
static pxf_image image_of(const line *from) {
    const pxf_shape shape = pxf_shape_of(from->width, 1, from->channels, from->type);
    const pxf_image image = pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape)));
    for (int i = 0; i < from->width * from->channels; i++)
        pxf_sample_put(from->type, (char *)image.data + i * pxf_type_size(from->type), from->samples[i]);
    return image;
}

static void assert_gives(const char *source, line from, line to) {
    pxf_device *device = open_device("cpu");
    pxf_pipeline *pipeline = parse(source);
    const pxf_image input = image_of(&from), output = image_of(&to);
    pxf_plan *plan;
    pxf_workspace *workspace;
    ASSERT_OK(pxf_plan_create_with(device, pipeline, &input.shape, &from.marks, &plan, &error));
    const pxf_shape shape = pxf_plan_output_shape(plan);
    const pxf_meaning *marks = pxf_plan_output_meaning(plan);
    if (!pxf_shape_equal(&shape, &output.shape) || marks->mask_channels != to.marks.mask_channels ||
        marks->has_nodata != to.marks.has_nodata || !same_value(marks->nodata, to.marks.nodata))
        STOP("%s gives %s, with %d masks and %s %g", source, pxf_shape_describe(&shape).chars, marks->mask_channels,
             marks->has_nodata ? "the nodata value" : "no nodata value", marks->nodata);
    memset(output.data, 0xA5, pxf_shape_bytes(&shape));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_OK(pxf_run(workspace, &input, &output, NULL, &error));
    for (int i = 0; i < to.width * to.channels; i++) {
        const double found = pxf_sample_get(to.type, (char *)output.data + i * pxf_type_size(to.type));
        if (!same_value(found, to.samples[i]))
            STOP("%s: sample %d is %.17g, not %.17g", source, i, found, to.samples[i]);
    }
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    pxf_device_close(device);
    free(input.data);
    free(output.data);
}

static void the_nodata_value_stays_with_its_type_and_with_f32(void **state) {
    (void)state;
    const line terrain = {PXF_I16, 3, 1, NODATA(-32768), {500, -32768, 500}};
    assert_gives("mul 3.28", terrain, (line){PXF_F32, 3, 1, NODATA(-32768), {1640, -32768, 1640}});
    assert_gives("box 3 | cast i16", terrain, terrain);
    assert_gives("resize 1x1 filter=area", terrain, (line){PXF_F32, 1, 1, NODATA(-32768), {500}});
    assert_gives("add 1", (line){PXF_I32, 2, 1, NODATA(INT32_MAX), {INT32_MAX, INT32_MAX - 1}},
                 (line){PXF_F32, 2, 1, NODATA(NAN), {NAN, 0x1p31}});
    assert_gives("add 1", (line){PXF_F64, 2, 1, NODATA(-1e300), {-1e300, 2}},
                 (line){PXF_F32, 2, 1, NODATA(NAN), {NAN, 3}});
}

static void a_valid_result_moves_off_the_nodata_value_at_the_end(void **state) {
    (void)state;
    const line dark = {PXF_U8, 3, 1, NODATA(0), {0, 5, 30}};
    assert_gives("sub 10", dark, (line){PXF_U8, 3, 1, NODATA(0), {0, 1, 20}});
    assert_gives("sub 10 | mul 3 | add 2", dark, (line){PXF_U8, 3, 1, NODATA(0), {0, 2, 62}});
    assert_gives("pad 1 0 0 0 border=constant fill=0", dark, (line){PXF_U8, 4, 1, NODATA(0), {1, 0, 5, 30}});
    assert_gives("mul 2", (line){PXF_U8, 2, 1, NODATA(255), {255, 200}}, (line){PXF_U8, 2, 1, NODATA(255), {255, 254}});
    assert_gives("sub 1", (line){PXF_F32, 2, 1, NODATA(-2), {-2, -1}},
                 (line){PXF_F32, 2, 1, NODATA(-2), {-2, -2 + 0x1p-23}});
    assert_gives("mul 1e30 | cast i32", (line){PXF_I32, 2, 1, NODATA(INT32_MIN), {INT32_MIN, -1}},
                 (line){PXF_I32, 2, 1, NODATA(INT32_MIN), {INT32_MIN, INT32_MIN + 1}});
}

static void other_results_get_masks_with_0_beneath(void **state) {
    (void)state;
    const line bytes = {PXF_U8, 2, 1, NODATA(200), {200, 150}};
    assert_gives("cast u16", bytes, (line){PXF_U16, 2, 2, MASKS(1), {0, 0, 150, 255}});
    assert_gives("threshold 100", bytes, (line){PXF_U8, 2, 2, MASKS(1), {0, 0, 255, 255}});
    assert_gives("label", bytes, (line){PXF_U32, 2, 2, MASKS(1), {0, 0, 1, 255}});
    assert_gives("rgb | cast u16", bytes,
                 (line){PXF_U16, 2, 6, MASKS(3), {0, 0, 0, 0, 0, 0, 150, 150, 150, 255, 255, 255}});
    assert_gives("invert", (line){PXF_U8, 2, 3, MASKS(1), {1, 2, 0, 3, 4, 9}},
                 (line){PXF_U8, 2, 3, MASKS(1), {0, 0, 0, 252, 251, 255}});
    assert_gives("invert", (line){PXF_U8, 1, 4, MASKS(2), {1, 2, 0, 9}},
                 (line){PXF_U8, 1, 4, MASKS(2), {0, 253, 0, 255}});
    assert_gives("thumbnail 1", (line){PXF_U16, 3, 1, NODATA(1), {1, 257, 1}},
                 (line){PXF_U8, 1, 2, MASKS(1), {1, 255}});
}

static void wide_types_move_bit_for_bit(void **state) {
    (void)state;
    const double top = UINT32_MAX;
    const line counts = {PXF_U32, 3, 1, NODATA(top), {top, top - 1, 16777217}};
    assert_gives("flip x | pad 1 0 0 0 border=constant", counts,
                 (line){PXF_U32, 4, 1, NODATA(top), {top, 16777217, top - 1, top}});
    assert_gives("resize 3x1 filter=nearest | nodata 16777217", counts,
                 (line){PXF_U32, 3, 1, NODATA(16777217), {16777217, top - 1, 16777217}});
    assert_gives("unmask 16777219", counts, (line){PXF_U32, 3, 1, {0}, {16777219, top - 1, 16777217}});
    assert_gives("cast f64", counts, (line){PXF_F64, 3, 2, MASKS(1), {0, 0, top - 1, 255, 16777217, 255}});
    assert_gives("stack () (flip x)", counts,
                 (line){PXF_U32, 3, 2, NODATA(top), {top, 16777217, top - 1, top - 1, 16777217, top}});
    assert_gives("stack () (flip x) 7", (line){PXF_I32, 2, 2, MASKS(1), {5, 0, 16777217, 1}},
                 (line){PXF_I32, 2, 6, MASKS(3), {0, 16777217, 7, 0, 255, 255, 16777217, 0, 7, 255, 0, 255}});
    assert_gives("channel 1 0 | pad 0 0 1 0 border=constant", (line){PXF_F64, 1, 4, MASKS(2), {1e300, 0.1, 1, 0}},
                 (line){PXF_F64, 2, 4, MASKS(2), {0.1, 1e300, 0, 1, 0, 0, 0, 0}});
    assert_gives("flip x", (line){PXF_F32, 2, 1, NODATA(-1), {NAN, -1}}, (line){PXF_F32, 2, 1, NODATA(-1), {-1, NAN}});
}

static void nodata_and_unmask(void **state) {
    (void)state;
    const line floats = {PXF_F32, 3, 1, {0}, {NAN, -9999.9f, 2}};
    assert_gives("nodata NaN | unmask 7", floats, (line){PXF_F32, 3, 1, {0}, {7, -9999.9f, 2}});
    assert_gives("nodata -9999.9 | unmask 7", floats, (line){PXF_F32, 3, 1, {0}, {NAN, 7, 2}});
    assert_gives("unmask 7", floats, floats);
    assert_gives("nodata 2 when=0", floats, floats);
    assert_gives("nodata 5", (line){PXF_U8, 2, 2, MASKS(1), {1, 0, 2, 9}}, (line){PXF_U8, 2, 1, NODATA(5), {5, 2}});
    const line masked = {PXF_U8, 2, 2, MASKS(1), {1, 0, 2, 9}};
    assert_gives("box 3 when=0", masked, masked);
}

static void operands_bring_their_own_missing_samples(void **state) {
    (void)state;
    assert_gives("add (nodata 2)", (line){PXF_U8, 3, 1, {0}, {1, 2, 3}}, (line){PXF_U8, 3, 1, NODATA(2), {1, 2, 6}});
    const line holed = {PXF_U8, 3, 1, NODATA(9), {9, 2, 3}};
    assert_gives("add (nodata 2) ()", holed, (line){PXF_U8, 3, 1, NODATA(9), {9, 9, 6}});
    assert_gives("add (unmask 0) (unmask 9)", holed, (line){PXF_U8, 3, 1, {0}, {9, 4, 6}});
}

static void a_nodata_value_leaves_alpha_alone(void **state) {
    (void)state;
    pxf_device *device = open_device("cpu");
    pxf_image input = image_of(&(line){PXF_U8, 2, 2, {0}, {255, 255, 40, 255}});
    input.shape.has_alpha = true;
    input.shape.alpha = 1;
    const pxf_image result = run(device, "nodata 255 | box 3", &input, false);
    assert_memory_equal(result.data, input.data, 4);
    free(result.data);
    free(input.data);
    pxf_device_close(device);
}

static void errors_name_the_cause(void **state) {
    (void)state;
    const pxf_shape bytes = gray_of(40, 30);
    assert_refused("nodata <-9999>", bytes, "the image is u8, which cannot hold -9999");
    assert_refused("nodata <nan>", bytes, "cannot hold nan");
    assert_refused("nodata 0 | unmask <0.5>", bytes, "cannot hold 0.5");
    assert_refused("cast f32 | nodata <1e39>", bytes, "the image is f32, which cannot hold 1e+39");
    assert_refused("nodata 0 | <lowpass> 0.1", bytes, "'unmask 0'");
    assert_refused("nodata 0 | <box> 3", shape_of(PXF_U8, 33, NO_ALPHA), "33 channels are too many");
    assert_refused("nodata 0 | box 3 border=constant <fill=300>", bytes, "from 0 to 255");
    const pxf_shape three = shape_of(PXF_U8, 3, NO_ALPHA);
    ASSERT_FAILS(pxf_meaning_check(&(pxf_meaning)NODATA(-1), &bytes, &error), PXF_ERROR_ARGUMENT, "u8 cannot hold");
    ASSERT_FAILS(pxf_meaning_check(&(pxf_meaning)MASKS(2), &three, &error), PXF_ERROR_ARGUMENT, "2 mask channels");
    ASSERT_FAILS(pxf_meaning_check(&(pxf_meaning)MASKS(1), &bytes, &error), PXF_ERROR_ARGUMENT, "1 mask channels");
}

static void a_stage_is_no_more_passes_than_it_must_be(void **state) {
    (void)state;
    const pxf_shape terrain = pxf_shape_of(40, 30, 1, PXF_I16);
    assert_passes("nodata 0 | flip x", terrain, "*{read} > *{read};");
    assert_passes("nodata 0 | median 3", terrain, "*{read flip} > *{read flip};");
    pxf_schedule *schedule = fused("nodata 0 | mul 2 | gaussian 2 | threshold 5", terrain);
    assert_int_equal(schedule->pass_count, 1);
    pxf_schedule_destroy(schedule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nodata_value_stays_with_its_type_and_with_f32),
        cmocka_unit_test(a_valid_result_moves_off_the_nodata_value_at_the_end),
        cmocka_unit_test(other_results_get_masks_with_0_beneath),
        cmocka_unit_test(wide_types_move_bit_for_bit),
        cmocka_unit_test(nodata_and_unmask),
        cmocka_unit_test(operands_bring_their_own_missing_samples),
        cmocka_unit_test(a_nodata_value_leaves_alpha_alone),
        cmocka_unit_test(errors_name_the_cause),
        cmocka_unit_test(a_stage_is_no_more_passes_than_it_must_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

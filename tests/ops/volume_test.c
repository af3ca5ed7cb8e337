/* Sizes of three parts, and what planning makes of volumes. */
#include <pixfuse/pixfuse.h>

#include "lang/pipeline.h"
#include "planning.h"

enum {
    DEPTH = 6
};

static pxf_status plan_volumes(const char *source, pxf_shape shape, int64_t volumes, pxf_schedule **schedule,
                               pxf_error *error) {
    pxf_pipeline *pipeline = parse(source);
    shape.batch = volumes * DEPTH;
    const pxf_status status =
        pxf_schedule_create(pipeline, &shape, &(pxf_meaning){.depth = DEPTH}, true, schedule, error);
    pxf_pipeline_destroy(pipeline);
    return status;
}

static void three_numbers_are_described_as_they_were_given(void **state) {
    (void)state;
    static const char *const texts[] = {"gaussian 2x2x2", "box 3x5x1", "median ${a}x3x${b}", "resize 50%x25%x${z}%"};
    for (int i = 0; i < COUNT(texts); i++) {
        pxf_pipeline *pipeline = parse(texts[i]);
        pxf_text described = {0};
        pxf_stage_describe(pipeline->stages, &pipeline->parameters, &described);
        assert_string_equal(described.chars, texts[i]);
        pxf_text_free(&described);
        pxf_pipeline_destroy(pipeline);
    }
}

static void what_needs_a_volume_is_refused_on_a_flat_image(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"gaussian <2x2x0>", "three numbers are for a volume, but the image is flat"},
        {"box <3x3x1>", "--axes"},
        {"unsharp <1x1x1>", "is flat"},
        {"median <3x3x3>", "is flat"},
        {"tophat <3x3x3>", "is flat"},
        {"resize <9x9x9>", "is flat"},
        {"<project> max", "this works along Z, but the image is flat"},
        {"median <3x3x4>", "must be odd"},
        {"gaussian <1x1x1x1>", "three as SXxSYxSZ"},
        {"median <3x$hx$d>", "needs braces"},
        {"fit <9x9x9>", "N or WxH"},
        {"sauvola <3x3x3>", "two as WxH"},
        {"project max <min>", "is a stage"},
    };
    for (int r = 0; r < COUNT(rows); r++)
        assert_refused(rows[r][0], gray_of(9, 9), rows[r][1]);
}

static void depths_that_do_not_fit_are_refused(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"project max | median 3x3x3", "an earlier 'project' has left a flat image"},
        {"sub (project min)", "the operands have 6 and 1 slices"},
        {"sub (project max) (project min)", "another depth than the input"},
        {"resize 9x9x20000000", "up to 16777216 slices"},
        {"project max when=0", "keeps shape and type"},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule;
        pxf_error error = {0};
        plan_volumes(rows[r][0], shape_of(PXF_U8, 2, 1), 1, &schedule, &error);
        assert_says(&error, PXF_ERROR_PIPELINE, rows[r][1]);
    }
}

static void a_schedule_knows_its_depth_and_its_halo(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int64_t depth, halo, passes;
    } rows[] = {
        {"gaussian 2", DEPTH, 0, 1},
        {"gaussian 2x2x0 | median 3x3x1 | dilate 3x3x1 shape=disk", DEPTH, 0, 3},
        {"gamma 2 | gaussian 1x1x1 | invert", DEPTH, 3, 2},
        {"median 3x3x3 | flip x | open 1x1x3", DEPTH, 3, 4},
        {"otsu", DEPTH, DEPTH - 1, 1},
        {"resize 50%x50%x50%", DEPTH / 2, DEPTH - 1, 2},
        {"resize 50%", DEPTH, 0, 1},
        {"invert | project mean | threshold 9", 0, DEPTH - 1, 1},
        {"sub (project max) (project min)", 0, DEPTH - 1, 2},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule;
        ASSERT_OK(plan_volumes(rows[r].source, gray_of(8, 8), 2, &schedule, &error));
        assert_int_equal(schedule->meaning->depth, rows[r].depth);
        assert_int_equal(schedule->buffers[PXF_OUTPUT_BUFFER].shape.batch, 2 * (rows[r].depth ? rows[r].depth : 1));
        assert_int_equal(schedule->halo.front, rows[r].halo);
        assert_int_equal(schedule->halo.back, rows[r].halo);
        assert_int_equal(schedule->pass_count, rows[r].passes);
        pxf_schedule_destroy(schedule);
    }
}

typedef uint8_t slice[3][4];

/* Makes one slab of the only step's target, from a source that repeats beyond its ends. */
static void assert_slab(const pxf_steps *steps, pxf_slab wanted, slice *input, slice *expected) {
    const pxf_region all = {0, 0, 4, 3};
    pxf_slab read, written;
    ASSERT_OK(pxf_step_slabs(steps, 0, &wanted, &read, &written, &error));
    assert_memory_equal(&written, &wanted, sizeof wanted);
    slice part[3 * DEPTH], result[2 * DEPTH];
    for (int64_t z = 0; z < read.depth; z++)
        memcpy(part[z], input[(read.z + z + DEPTH) % DEPTH], sizeof(slice));
    const pxf_image source = pxf_image_wrap(&(pxf_shape){4, 3, read.depth, 1, .type = PXF_U8}, part);
    const pxf_image target = pxf_image_wrap(&(pxf_shape){4, 3, written.depth, 1, .type = PXF_U8}, result);
    ASSERT_OK(pxf_step_run_slab(steps, 0, &all, &wanted, &source, NULL, NULL, &target, &error));
    assert_memory_equal(result, expected[wanted.z], (size_t)wanted.depth * sizeof(slice));
}

static void every_slab_has_the_bytes_of_the_whole(void **state) {
    (void)state;
    static const char *const texts[] = {
        "gaussian 0x0x1", "erode 1x1x3 border=wrap", "median 3x3x5 border=reflect", "resize 4x3x11", "project max",
        "flip x"};
    slice input[DEPTH], whole[2 * DEPTH];
    for (size_t i = 0; i < sizeof input; i++)
        ((uint8_t *)input)[i] = (uint8_t)(i * i * 37);
    const pxf_image from = pxf_image_wrap(&(pxf_shape){4, 3, DEPTH, 1, .type = PXF_U8}, input);
    pxf_device *cpu;
    ASSERT_OK(pxf_device_open("cpu", 1, &cpu, &error));
    for (int i = 0; i < COUNT(texts); i++) {
        pxf_pipeline *pipeline = parse(texts[i]);
        pxf_plan *plan;
        pxf_workspace *workspace;
        pxf_steps *steps;
        ASSERT_OK(pxf_plan_create_with(cpu, pipeline, &from.shape, &(pxf_meaning){.depth = DEPTH}, &plan, &error));
        const pxf_shape shape = pxf_plan_output_shape(plan);
        const pxf_image to = pxf_image_wrap(&shape, whole);
        ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
        ASSERT_OK(pxf_run(workspace, &from, &to, NULL, &error));
        ASSERT_OK(pxf_steps_create(plan, &steps, &error));
        for (int64_t z = 0; z < shape.batch; z++)
            for (int64_t depth = 1; z + depth <= shape.batch; depth++)
                assert_slab(steps, (pxf_slab){z, depth}, input, whole);
        pxf_slab beyond = {shape.batch, 1};
        ASSERT_FAILS(pxf_step_slabs(steps, 0, &beyond, &beyond, &beyond, &error), PXF_ERROR_ARGUMENT, "not among");
        pxf_steps_destroy(steps);
        pxf_workspace_destroy(workspace);
        pxf_plan_destroy(plan);
        pxf_pipeline_destroy(pipeline);
    }
    pxf_device_close(cpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_numbers_are_described_as_they_were_given),
        cmocka_unit_test(what_needs_a_volume_is_refused_on_a_flat_image),
        cmocka_unit_test(depths_that_do_not_fit_are_refused),
        cmocka_unit_test(a_schedule_knows_its_depth_and_its_halo),
        cmocka_unit_test(every_slab_has_the_bytes_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

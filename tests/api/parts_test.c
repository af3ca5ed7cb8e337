/* Images that stand for files in a pipeline's text, and histograms of an image in parts. */
#include "support/unit.h"

enum {
    TALLY_LENGTH = PXF_TALLY_RANGE_LENGTH + 65536
};

static pxf_image row_of(int64_t width, int32_t channels, pxf_type type, void *samples) {
    const pxf_shape shape = pxf_shape_of(width, 1, channels, type);
    return pxf_image_wrap(&shape, samples);
}

static void named_images_stand_for_files(void **state) {
    (void)state;
    uint8_t input[] = {10, 200}, first[] = {50, 50}, second[] = {1, 2}, output[2] = {0};
    const char *const names[] = {"ab", "a"};
    const pxf_image images[] = {row_of(2, 1, PXF_U8, second), row_of(2, 1, PXF_U8, first)};
    const pxf_image from = row_of(2, 1, PXF_U8, input), to = row_of(2, 1, PXF_U8, output);
    pxf_pipeline *pipeline;
    pxf_device *device;
    pxf_plan *plan;
    pxf_workspace *workspace;
    assert_int_equal(pxf_pipeline_parse_with("max (load abc)", NULL, names, images, 2, &pipeline, NULL),
                     PXF_ERROR_FILE);
    assert_int_equal(pxf_pipeline_parse_with("", NULL, NULL, images, 2, &pipeline, NULL), PXF_ERROR_ARGUMENT);
    ASSERT_OK(pxf_pipeline_parse_with("max (load a) | add (load ab)", NULL, names, images, 2, &pipeline, &error));
    first[0] = 0;
    ASSERT_OK(pxf_device_open("cpu", 1, &device, &error));
    ASSERT_OK(pxf_plan_create(device, pipeline, &from.shape, &plan, &error));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_OK(pxf_run(workspace, &from, &to, NULL, &error));
    assert_memory_equal(output, ((uint8_t[]){51, 202}), sizeof output);
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_device_close(device);
    pxf_pipeline_destroy(pipeline);
}

static void parts_are_equalized_by_the_whole(void **state) {
    (void)state;
    float samples[] = {3, -1, 8, 5}, results[4] = {0};
    int64_t *tally = allocate(TALLY_LENGTH * sizeof *tally);
    pxf_pipeline *stage;
    ASSERT_OK(pxf_pipeline_parse("equalize", &stage, &error));
    for (pxf_part_step step = PXF_PART_RANGE; step <= PXF_PART_MAP; step++)
        for (int first = 0; first < 4; first += 2) {
            const pxf_image part = row_of(2, 1, PXF_F32, samples + first), to = row_of(2, 1, PXF_F32, results + first);
            ASSERT_OK(pxf_histogram_part(stage, step, &part, tally, TALLY_LENGTH, &to, &error));
        }
    const float shares[] = {0.5f, 0.25f, 1, 0.75f};
    assert_memory_equal(results, shares, sizeof results);
    pxf_pipeline_destroy(stage);
    free(tally);
}

static void wrong_parts_and_tallies_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int32_t channels;
        size_t length;
        int64_t count, result_width;
        const char *message;
    } cases[] = {{"invert", 1, TALLY_LENGTH, 1, 1, "must be one of"},
                 {"invert | otsu", 1, TALLY_LENGTH, 1, 1, "must be one of"},
                 {"max (otsu)", 1, TALLY_LENGTH, 1, 1, "must be one of"},
                 {"otsu", 3, TALLY_LENGTH, 1, 1, "but for RGB"},
                 {"otsu", 1, PXF_TALLY_RANGE_LENGTH + 255, 1, 1, "needs 384"},
                 {"otsu", 1, TALLY_LENGTH, 1, 2, "the shape of the result"},
                 {"equalize", 1, TALLY_LENGTH, 0, 1, "count every part first"},
                 {"equalize", 1, TALLY_LENGTH, -1, 1, "negative count"},
                 {"equalize", 1, TALLY_LENGTH, INT64_MAX, 1, "2^46"}};
    int64_t *tally = allocate(TALLY_LENGTH * sizeof *tally);
    for (int i = 0; i < COUNT(cases); i++) {
        uint8_t samples[3] = {0}, results[3];
        const pxf_image part = row_of(1, cases[i].channels, PXF_U8, samples);
        const pxf_image to = row_of(cases[i].result_width, 1, PXF_U8, results);
        pxf_pipeline *stage;
        pxf_error refusal = {0};
        ASSERT_OK(pxf_pipeline_parse(cases[i].text, &stage, &error));
        tally[PXF_TALLY_RANGE_LENGTH] = cases[i].count;
        assert_int_equal(pxf_histogram_part(stage, PXF_PART_MAP, &part, tally, cases[i].length, &to, &refusal),
                         PXF_ERROR_ARGUMENT);
        assert_non_null(strstr(refusal.message, cases[i].message));
        pxf_pipeline_destroy(stage);
    }
    free(tally);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_images_stand_for_files),
        cmocka_unit_test(parts_are_equalized_by_the_whole),
        cmocka_unit_test(wrong_parts_and_tallies_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

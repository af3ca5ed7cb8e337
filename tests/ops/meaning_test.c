/* What stages do to the meaning of samples, and what that meaning does to them. */
#include "ops/op.h"
#include "ops/planning.h"

static const uint16_t two_colours[] = {0, 0xFFFF, 0, 0xFFFF, 0xFFFF, 0, 0, 0xFFFF};
static const pxf_meaning classes = {.classes = true, .palette = two_colours, .palette_size = 2};
static const pxf_meaning display_table = {.palette = two_colours, .palette_size = 2};

static pxf_status try_on(const char *source, pxf_shape shape, const pxf_meaning *meaning, pxf_changes *changes,
                         pxf_error *error) {
    pxf_pipeline *pipeline = parse(source);
    pxf_schedule *schedule;
    const pxf_status status = pxf_schedule_create(pipeline, &shape, meaning, true, &schedule, error);
    *changes = schedule ? schedule->changes : (pxf_changes){0};
    pxf_schedule_destroy(schedule);
    pxf_pipeline_destroy(pipeline);
    return status;
}

/* The palette is gone by then, but not its size. */
static pxf_changes changes_of(const char *source, pxf_shape shape, const pxf_meaning *meaning) {
    pxf_changes changes;
    ASSERT_OK(try_on(source, shape, meaning, &changes, &error));
    return changes;
}

static void classes_are_never_averaged(void **state) {
    (void)state;
    static const char *const refused[] = {"gaussian 1",
                                          "box 3",
                                          "unsharp 1",
                                          "resize 20x20",
                                          "fit 9",
                                          "cover 80",
                                          "sobel",
                                          "adaptive 3",
                                          "sauvola 3",
                                          "correlate [1 1]",
                                          "convolve [1 1]",
                                          "lowpass 0.1",
                                          "highpass 0.1",
                                          "fft",
                                          "spectrum",
                                          "contrast 2",
                                          "hue 0.1",
                                          "add (box 3)",
                                          "cast f32|box 3",
                                          "flip x|box 3",
                                          "resize 20 filter=area"};
    for (int i = 0; i < COUNT(refused); i++) {
        pxf_changes changes;
        pxf_error error = {0};
        try_on(refused[i], gray_of(40, 30), &classes, &changes, &error);
        assert_says(&error, PXF_ERROR_PIPELINE, "filter=nearest");
        assert_says(&error, PXF_ERROR_PIPELINE, "'rgb'");
        changes_of(refused[i], gray_of(40, 30), &display_table);
    }
    changes_of("rgb | gaussian 1", gray_of(40, 30), &classes);
    changes_of("threshold 0 | gaussian 1", gray_of(40, 30), &classes);
}

static void a_palette_stays_while_it_holds(void **state) {
    (void)state;
    static const struct {
        const char *pipeline;
        bool for_classes, for_display;
    } rows[] = {{"", true, true},
                {"crop 9 | flip x | rotate 90 | pad 2 | transpose", true, true},
                {"resize 9 filter=nearest | median 3 | close 3 | channel 0", true, true},
                {"fit 400", true, true},
                {"gray", false, true},
                {"rgb", false, false},
                {"add 1", false, false},
                {"tophat 3", false, false},
                {"invert", false, false},
                {"cast u16", false, false},
                {"threshold 0", false, false}};
    for (int i = 0; i < COUNT(rows); i++)
        if ((changes_of(rows[i].pipeline, gray_of(40, 30), &classes).meaning.palette_size > 0) != rows[i].for_classes ||
            (changes_of(rows[i].pipeline, gray_of(40, 30), &display_table).meaning.palette_size > 0) !=
                rows[i].for_display)
            STOP("'%s' does the wrong thing to a palette", rows[i].pipeline);
    assert_int_equal(changes_of("gaussian 1", gray_of(40, 30), &display_table).meaning.palette_size, 2);
}

static void channels_lead_back_to_the_input(void **state) {
    (void)state;
    const pxf_shape bands = shape_of(PXF_U16, 5, NO_ALPHA), argb = shape_of(PXF_U8, 4, 0);
    assert_memory_equal(changes_of("channel 4 2 3 | median 3 | channel 2 0", bands, NULL).channels, "\3\4", 2);
    assert_memory_equal(changes_of("channel 1 | rgb", bands, NULL).channels, "\1\1\1", 3);
    assert_memory_equal(changes_of("flatten", argb, NULL).channels, "\1\2\3", 3);
    assert_memory_equal(changes_of("gray", argb, NULL).channels, "\xFF\0", 2);
}

static void only_the_right_stages_keep_levels(void **state) {
    (void)state;
    const pxf_shape shape = shape_of(PXF_U16, 1, NO_ALPHA);
    static const char *const keep[] = {"gaussian 1 | resize 9 | open 3", "cast f32 | box 3 | cast u16", "convert u16"};
    static const char *const lose[] = {"cast u8", "convert f32", "mul 2", "stretch", "sobel", "blackhat 3", "otsu"};
    for (int i = 0; i < COUNT(keep); i++)
        assert_true(changes_of(keep[i], shape, NULL).keeps & PXF_KEEPS_LEVELS);
    for (int i = 0; i < COUNT(lose); i++)
        assert_false(changes_of(lose[i], shape, NULL).keeps & PXF_KEEPS_LEVELS);
    assert_true(changes_of("linear | box 3 | srgb", shape, NULL).keeps & PXF_KEEPS_COLOURS);
    assert_false(changes_of("linear", shape, NULL).keeps & PXF_KEEPS_COLOURS);
}

static void signed_and_wide_samples_have_no_white(void **state) {
    (void)state;
    const pxf_meaning wide = {.white = PXF_NO_WHITE};
    const pxf_shape shape = shape_of(PXF_F32, 1, NO_ALPHA);
    pxf_changes changes;
    pxf_error error = {0};
    try_on("box 3 | threshold 50%", shape, &wide, &changes, &error);
    assert_says(&error, PXF_ERROR_PIPELINE, "signed and wide");
    assert_int_equal(error.offset, 18);
    changes_of("stretch | threshold 50%", shape, &wide);
    changes_of("cast u16 | threshold 50%", shape, &wide);
}

static void only_levels_take_a_share_of_white(void **state) {
    (void)state;
    const pxf_shape shape = gray_of(40, 30);
    assert_stages(parse("levels 10% 200 | threshold 50%"), "levels 10% 200.threshold 50%.");
    assert_refused("gaussian <50%>", shape, "not '50%'");
    assert_refused("threshold <%>", shape, "not '%'");
    assert_refused("levels 60% <40%>", shape, "must be above");
    assert_refused("levels 60% <100>", shape, "lo (153)");
    assert_refused("pad 1 border=constant <fill=101%>", shape, "from 0 to 255");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(classes_are_never_averaged),
                                       cmocka_unit_test(a_palette_stays_while_it_holds),
                                       cmocka_unit_test(channels_lead_back_to_the_input),
                                       cmocka_unit_test(only_the_right_stages_keep_levels),
                                       cmocka_unit_test(signed_and_wide_samples_have_no_white),
                                       cmocka_unit_test(only_levels_take_a_share_of_white)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

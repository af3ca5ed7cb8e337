/* What the stages with a centred window are lowered to, and what they refuse. */
#include "planning.h"

/* Each pass as its kind and window, then the halo. */
static void assert_windows(const char *source, pxf_shape shape, const char *expected) {
    static const char *const kinds[] = {[PXF_KIND_SEPARABLE] = "separable",
                                        [PXF_KIND_MATRIX] = "matrix",
                                        [PXF_KIND_SUMS] = "sums",
                                        [PXF_KIND_MEDIAN] = "median"};
    pxf_schedule *schedule = fused(source, shape);
    text sketch = {0};
    for (int i = 0; i < schedule->pass_count; i++) {
        const pxf_pass *pass = &schedule->passes[i];
        if (pass->kind == PXF_KIND_POINT)
            text_append(&sketch, "point, ");
        else if (pass->kind == PXF_KIND_EXTREME)
            text_append(&sketch, "%s", pass->extreme.greatest ? "max" : "min");
        else
            text_append(&sketch, "%s", kinds[pass->kind]);
        if (pass->kind != PXF_KIND_POINT)
            text_append(&sketch, " %dx%d, ", pass->window.width, pass->window.height);
    }
    assert_true(schedule->halo.left == schedule->halo.right && schedule->halo.top == schedule->halo.bottom);
    text_append(&sketch, "halo %dx%d", (int)schedule->halo.left, (int)schedule->halo.top);
    assert_string_equal(sketch.chars, expected);
    free(sketch.chars);
    pxf_schedule_destroy(schedule);
}

static void a_bad_window_is_pointed_at(void **state) {
    (void)state;
    static const char *const stages[] = {"box",   "median", "erode",    "dilate",   "open",
                                         "close", "tophat", "blackhat", "adaptive", "sauvola"};
    static const char *const rows[][2] = {
        {"<4>", "must be odd, so that the window has a centre, not 4; try 3 or 5"},
        {"<5x510>", "not 510; try 509 or 511"},
        {"size=<1.5>", "not 1.5; try 1 or 3"},
        {"<513>", "from 1 to 511"},
        {"<0>", "from 1 to 511"},
        {"<3x>", "two as WxH"},
        {"3 <fill=1>", "without border=constant"},
        {"1 border=constant <fill=256>", "from 0 to 255"},
    };
    const pxf_shape gray = shape_of(PXF_U8, 1, NO_ALPHA);
    for (int i = 0; i < COUNT(stages) * COUNT(rows); i++) {
        text source = {0};
        text_append(&source, "%s %s", stages[i / COUNT(rows)], rows[i % COUNT(rows)][0]);
        assert_refused(source.chars, gray, rows[i % COUNT(rows)][1]);
        free(source.chars);
    }
    assert_refused("open 3 iterations=<0>", gray, "from 1 to 100");
    assert_refused("open 3 shape=<disc>", gray, "disk");
    assert_refused("sauvola 3 k=<11>", gray, "from -10 to 10");
    assert_refused("sauvola 3 r=<0>", gray, "from 1e-30");
    assert_refused("sobel axis=x border=constant <fill=0.5>", gray, "whole number");
}

static void iterations_have_a_limit_in_all(void **state) {
    (void)state;
    text source = {0};
    for (int i = 0; i < 20; i++)
        text_append(&source, "open 3 shape=cross iterations=100 | ");
    text_append(&source, "<median> 3");
    assert_refused(source.chars, shape_of(PXF_U8, 1, NO_ALPHA), "at most 4000 filters");
    free(source.chars);
}

static void a_window_of_one_pixel_is_no_filter(void **state) {
    (void)state;
    for (pxf_type type = PXF_U8; type <= PXF_F32; type++) {
        assert_passes("box 1 | median 1 | open 1 shape=disk iterations=9", shape_of(type, 3, NO_ALPHA), "*{read};");
        assert_windows("box 1 | tophat 1 | adaptive 1 | sauvola 1", shape_of(type, 4, 3), "point, halo 0x0");
    }
}

static void rectangles_merge_and_stop_at_the_image(void **state) {
    (void)state;
    const pxf_shape large = gray_of(5000, 5000);
    assert_windows("open 3x5 iterations=10", large, "min 21x41, max 21x41, halo 20x40");
    assert_windows("dilate 103x3 iterations=5", large, "max 511x11, halo 255x5");
    assert_windows("dilate 129x3 iterations=4", large, "max 257x5, max 257x5, halo 256x4");
    assert_windows("erode 5x1 shape=disk iterations=3", large, "min 13x1, halo 6x0");
    assert_windows("blackhat 5 shape=disk iterations=2", large, "max 5x5, max 5x5, min 5x5, min 5x5, halo 8x8");
    assert_windows("erode 511 iterations=100", gray_of(40, 3), "min 79x5, halo 39x2");
    assert_windows("erode 511 shape=disk border=constant", gray_of(40, 1), "min 81x3, halo 40x1");
}

static void shapes_have_their_rows(void **state) {
    (void)state;
    static const struct {
        const char *source;
        int16_t reaches[6];
    } rows[] = {
        {"dilate 11 shape=disk", {5, 4, 4, 4, 3, 0}},
        {"dilate 21x11 shape=disk", {10, 9, 9, 8, 6, 0}},
        {"dilate 7x11 shape=cross", {3, 0, 0, 0, 0, 0}},
        {"dilate 7x11", {3, 3, 3, 3, 3, 3}},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, gray_of(40, 30));
        assert_memory_equal(schedule->passes[0].extreme.reaches, rows[r].reaches, sizeof rows[r].reaches);
        pxf_schedule_destroy(schedule);
    }
}

static void a_margin_is_floored_as_it_was_written(void **state) {
    (void)state;
    static const struct {
        const char *source;
        pxf_type type;
        int64_t limit;
    } rows[] = {
        {"adaptive 5", PXF_U8, -125},        {"adaptive 5", PXF_U16, -32125},
        {"adaptive 5 0.1", PXF_U8, -3},      {"adaptive 5 -0.1", PXF_U8, 2},
        {"adaptive 5 0.2", PXF_U8, -5},      {"adaptive 5 0.28", PXF_U8, -7},
        {"adaptive 5 -1.16", PXF_U8, 29},    {"adaptive 5 0.20000000000000004", PXF_U8, -6},
        {"adaptive 5 1e-300", PXF_U8, -1},   {"adaptive 5 -1e-300", PXF_U8, 0},
        {"adaptive 5 1e300", PXF_U8, -6375}, {"adaptive 511 -1e300", PXF_U16, INT64_C(511) * 511 * 65535},
    };
    for (int r = 0; r < COUNT(rows); r++) {
        pxf_schedule *schedule = fused(rows[r].source, shape_of(rows[r].type, 1, NO_ALPHA));
        assert_int_equal(schedule->passes[0].sums.limit, rows[r].limit);
        pxf_schedule_destroy(schedule);
    }
}

static void sums_run_on_integers_with_alpha_too(void **state) {
    (void)state;
    assert_windows("box 9x3", shape_of(PXF_U8, 64, 0), "sums 9x3, halo 4x1");
    assert_windows("box 9x3", shape_of(PXF_U16, 4, 3), "separable 9x3, halo 4x1");
    assert_windows("box 41x3", shape_of(PXF_U16, 32, 5), "sums 41x3, halo 20x1");
    assert_windows("box 41x3", shape_of(PXF_U16, 33, 5), "separable 41x3, halo 20x1");
    assert_windows("box 3 | adaptive 5", shape_of(PXF_F32, 4, 3), "separable 3x3, separable 5x5, halo 3x3");
}

static void jobs_take_a_pass_for_each_filter(void **state) {
    (void)state;
    const pxf_shape rgb = shape_of(PXF_U8, 3, NO_ALPHA), rgba = shape_of(PXF_U16, 4, 3);
    assert_windows("gray | div (close 31) scale=255 | sauvola 31", rgb, "max 31x31, min 31x31, sums 31x31, halo 45x45");
    assert_windows("cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2)) | box 9",
                   shape_of(PXF_U16, 5, NO_ALPHA), "separable 9x9, halo 4x4");
    assert_windows("gamma 2 | median 5 | tophat 21 shape=disk | convert u8", rgba,
                   "median 5x5, min 21x21, max 21x21, halo 22x22");
    assert_windows("sub (median 3 | dilate 3) (median 3 | erode 5)", rgb, "median 3x3, max 3x3, min 5x5, halo 3x3");
    assert_windows("gray | sobel | invert | sobel axis=y", rgba, "matrix 3x3, separable 3x3, halo 2x2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_window_is_pointed_at),
        cmocka_unit_test(iterations_have_a_limit_in_all),
        cmocka_unit_test(a_window_of_one_pixel_is_no_filter),
        cmocka_unit_test(rectangles_merge_and_stop_at_the_image),
        cmocka_unit_test(shapes_have_their_rows),
        cmocka_unit_test(a_margin_is_floored_as_it_was_written),
        cmocka_unit_test(sums_run_on_integers_with_alpha_too),
        cmocka_unit_test(jobs_take_a_pass_for_each_filter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The frequency filters against their formulas. On small images shapes, cut-offs and borders compile nothing, so a case
 * tries many. */
#include <inttypes.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/transform_trial.h"
#include "support/text.h"

#define NONE REF_NO_ALPHA

static const ref_format real = {REF_F32, 1, NONE}, rgb8 = {REF_U8, 3, NONE};

/* Filters that take the mean away get an offset, lest half of an integer result be clipped to 0. */
static char *with_arguments(const char *filter, int border, ref_type type, rng *random) {
    static const char *const borders[] = {"", " border=reflect", " border=constant", " border=nearest", " border=wrap"};
    text stage = {0};
    text_append(&stage, "%s%s", filter, borders[border % COUNT(borders)]);
    if (strstr(stage.chars, "constant") && !rng_one_in(random, 4))
        text_append(&stage, " fill=%g", type == REF_F32 ? -0.75 : rng_between(random, 1, (int)ref_max(type)));
    if ((strstr(filter, "highpass") || strstr(filter, "bandpass")) && !rng_one_in(random, 4))
        text_append(&stage, " offset=%g", ref_max(type) / 2);
    return stage.chars;
}

static void check_filter(const test_case *test, const char *filter, int border, extent size, rng *random) {
    char *stage = with_arguments(filter, border, test->format.type, random);
    check_noise(test, stage, size, random);
    free(stage);
}

static void in_every_shape_and_border(const test_case *test) {
    static const char *const shapes[] = {"",
                                         " shape=ideal",
                                         " shape=butterworth",
                                         " shape=butterworth order=0.5",
                                         " shape=butterworth order=7",
                                         " shape=butterworth order=50"};
    rng random = case_random(test);
    for (int i = 0; i < 5 * COUNT(shapes); i++) {
        text filter = {0};
        text_append(&filter, "%s%s", test->pipeline, shapes[i / 5]);
        check_filter(test, filter.chars, i, extent_draw(test, i, &random), &random);
        free(filter.chars);
    }
}

/* The case's data lists filters, up to a NULL. */
static void each_with_every_border(const test_case *test) {
    rng random = case_random(test);
    int trial = 0;
    for (const char *const *filter = test->data; *filter; filter++)
        for (int border = 0; border < 5; border++)
            check_filter(test, *filter, border, extent_draw(test, trial++, &random), &random);
}

static void each_kind_in_turn(const test_case *test) {
    static const char *const filters[] = {
        "lowpass 0.2",        "highpass 0.08 shape=butterworth", "bandpass 0.1 0.3 shape=ideal", "bandstop 0.15 0.25",
        "notch 0.2 -0.1 0.1", "lowpass 0.3 shape=ideal"};
    rng random = case_random(test);
    const int first = rng_between(&random, 0, 29);
    for (int trial = 0; trial < settings.shapes; trial++)
        check_filter(test, filters[(first + trial) % COUNT(filters)], first + trial, extent_draw(test, trial, &random),
                     &random);
}

/* Bins lie exactly on each cut-off: along the axes, and at (3, 4) or (5, 12) times some number. */
static void ideal_passes_its_ties(const test_case *test) {
    static const struct {
        const char *stage;
        extent size;
    } rows[] = {
        {"lowpass 0.25 shape=ideal border=wrap", {16, 16, 1}},
        {"lowpass 0.25 shape=ideal border=wrap", {20, 20, 1}},
        {"lowpass 0.25 shape=ideal border=wrap", {52, 52, 1}},
        {"lowpass 0.5 shape=ideal border=wrap", {10, 30, 1}},
        {"lowpass 0.1 shape=ideal border=wrap", {50, 100, 1}},
        {"lowpass 0.3 shape=ideal border=wrap", {50, 50, 1}},
        {"lowpass 0.35 shape=ideal border=wrap", {100, 100, 1}},
        {"lowpass 0.2499999 shape=ideal border=wrap", {20, 20, 1}},
        {"highpass 0.2 shape=ideal", {15, 40, 1}},
        {"bandpass 0.1 0.3 shape=ideal", {30, 30, 1}},
        {"bandstop 0.125 0.25 shape=ideal border=wrap", {40, 40, 1}},
    };
    rng random = case_random(test);
    for (int i = 0; i < COUNT(rows); i++)
        check_noise(test, rows[i].stage, rows[i].size, &random);
}

static void expect_small_scratch(const test_case *test, const backend *on, const char *stage, extent size) {
    const pxf_shape shape = shape_of_format(test->format, size.width, size.height, size.batch);
    pxf_pipeline *pipeline;
    pxf_plan *plan;
    ASSERT_OK(pxf_pipeline_parse(stage, &pipeline, &error));
    ASSERT_OK(pxf_plan_create(on->device, pipeline, &shape, &plan, &error));
    const int64_t bytes = pxf_plan_get(plan, PXF_PLAN_SCRATCH_BYTES);
    const int64_t samples =
        ref_padded_length(stage, size.width) * ref_padded_length(stage, size.height) * size.batch * shape.channels;
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
    if (bytes <= 0 || bytes > 16 * samples)
        STOP("'%s' on %" PRId64 "x%" PRId64 " takes %.2f bytes a padded sample on %s", stage, size.width, size.height,
             (double)bytes / (double)samples, on->name);
}

static void scratch_is_16_bytes_a_sample_at_most(const test_case *test) {
    static const extent sizes[] = {{256, 256, 1},   {256, 256, 5},   {375, 405, 1},  {1920, 1080, 1},
                                   {4096, 4096, 1}, {16384, 256, 1}, {256, 16384, 1}};
    for (const backend *on = backends; on < backends + backend_count; on++) {
        for (int i = 0; i < COUNT(sizes) && case_runs_on(test, on); i++) {
            expect_small_scratch(test, on, test->pipeline, sizes[i]);
            expect_small_scratch(test, on, "bandpass 0.05 0.2 border=wrap", sizes[i]);
        }
    }
}

static void list_formulas(void) {
    static const char *const filters[] = {"lowpass 0.15", "highpass 0.07", "bandpass 0.09 0.3", "bandstop 0.2 0.45"};
    /* The first ones are below 1/N, where the padding stops growing. */
    static const char *const extremes[] = {"lowpass 0.004",
                                           "highpass 0.000001 shape=butterworth order=50",
                                           "bandpass 0.001 0.02 shape=butterworth",
                                           "lowpass 1e-30",
                                           "lowpass 0.0001 shape=ideal",
                                           "lowpass 0.7072",
                                           "bandstop 0.5 0.7072 shape=ideal offset=-0.25",
                                           NULL};
    static const char *const notches[] = {"notch 0.2 0.1 0.05", "notch -0.2 0.1 0.05", "notch 0.48 -0.47 0.06",
                                          "notch 0.5 0.1 0.1",  "notch -0.5 0.5 0.08", "notch 0 0 0.1",
                                          "notch 0.25 0 0.002", "notch 0.1 0.3 0.6",   NULL};
    for (int i = 0; i < COUNT(filters); i++)
        case_add((test_case){in_every_shape_and_border, real, .on_slow = true}, "%s", filters[i]);
    case_add((test_case){each_with_every_border, real, .on_slow = true, .data = extremes}, "%s", extremes[0]);
    case_add((test_case){each_with_every_border, real, .on_slow = true, .data = notches}, "%s", notches[0]);
    case_add((test_case){ideal_passes_its_ties, real, .on_slow = true}, "lowpass 0.25 shape=ideal");
}

static void list_long_lines(void) {
    case_add((test_case){run_long_lines, real, 16384, 5, 1, .on_slow = true}, "lowpass 0.1 border=wrap");
    case_add((test_case){run_long_lines, real, 4099, 7, 2, .on_slow = true}, "notch 0.3 0.2 0.1 border=wrap");
    case_add((test_case){run_long_lines, real, 65537, 2, 1, .on_slow = true}, "bandstop 0.1 0.3 border=wrap");
    case_add((test_case){run_long_lines, real, 30000, 1, 1, .on_slow = true},
             "highpass 0.001 shape=butterworth border=constant fill=0.25");
    case_add((test_case){run_long_lines, rgb8, 17000, 1, 1, .on_slow = true}, "lowpass 0.3 shape=ideal");
    case_add((test_case){run_long_lines, rgb8, 400, 300, 1, .on_slow = true}, "lowpass 0.05");
}

/* Between them these have every radix, one to four stages, every kind of block, and lines beyond local memory. */
static void list_large_images(void) {
    static const case_row rows[] = {
        {"lowpass 0.2 border=constant fill=0.25", {REF_F32, 1, NONE}, 344, 246, 1, true},
        {"notch 0.3 0.2 0.1 border=wrap", {REF_F32, 1, NONE}, 2, 8192, 32, true},
        {"bandpass 0.05 0.2 shape=butterworth border=wrap", {REF_F32, 3, NONE}, 375, 405, 1, false},
        {"highpass 0.004 offset=30000", {REF_U16, 8, NONE}, 93, 71, 2, false},
        {"gamma 2 | lowpass 0.3 shape=ideal border=reflect | invert", {REF_U8, 3, NONE}, 641, 479, 1, false},
        {"lowpass 0.2 border=nearest", {REF_U8, 4, 3}, 310, 230, 1, false},
        {"lowpass 0.2 border=wrap", {REF_F32, 1, NONE}, 18, 20, 401, false},
        {"lowpass 0.2 border=wrap", {REF_F32, 5, NONE}, 48, 54, 7, false},
        {"lowpass 0.3", {REF_F32, 16, NONE}, 90, 51, 1, false},
        {"lowpass 0.3 border=wrap", {REF_F32, 1, NONE}, 4096, 131, 1, false},
        {"lowpass 0.3", {REF_F32, 1, NONE}, 127, 4300, 1, false},
        {"lowpass 0.3 border=wrap", {REF_F32, 1, NONE}, 6075, 128, 1, false},
        {"lowpass 0.3 border=wrap", {REF_F32, 1, NONE}, 2, 30000, 32, false},
    };
    add_sized_transforms(rows, COUNT(rows));
}

static void list_neighbours(void) {
    static const struct {
        ref_format format;
        const char *pipeline;
    } rows[] = {
        {{REF_U8, 3, NONE}, "gray | gamma 0.5 | lowpass 0.2 | threshold 165"},
        /* The result is rounded and saturated before the next stage sees it. */
        {{REF_U8, 1, NONE}, "highpass 0.1 | levels 0 32 | convert f32"},
        /* The fill is the filter's own input, and does not go through the stages before it. */
        {{REF_U8, 1, NONE}, "invert | rgb | lowpass 0.1 border=constant fill=30 | channel 2 0"},
        {{REF_U8, 4, 3}, "convert f32 | gamma 2.2 | bandstop 0.1 0.2 | flatten | convert u16"},
        {{REF_U16, 4, 0}, "flatten 9 | notch 0.25 0.25 0.1 border=reflect | gray | convert u8"},
        {{REF_F32, 5, 2}, "channel 4 2 | lowpass 0.3 border=nearest | rgb"},
        {{REF_U8, 1, NONE}, "gaussian 1 | highpass 0.05 offset=128 | gaussian 1"},
        {{REF_U8, 1, NONE}, "fftshift | lowpass 0.2 | ifftshift"},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){run_transform_trials, rows[i].format, .any_layout = i % 3 == 2, .on_slow = i == 0}, "%s",
                 rows[i].pipeline);
}

void list_filters(void) {
    static const ref_format formats[] = {{REF_U8, 3, NONE},  {REF_U8, 1, NONE},  {REF_U8, 4, 3},  {REF_U8, 64, NONE},
                                         {REF_U16, 1, NONE}, {REF_U16, 3, NONE}, {REF_U16, 2, 0}, {REF_U16, 5, NONE},
                                         {REF_F32, 3, NONE}, {REF_F32, 4, 3},    {REF_F32, 16, 7}};
    list_formulas();
    for (int i = 0; i < COUNT(formats); i++)
        case_add((test_case){each_kind_in_turn, formats[i], .any_layout = i % 3 == 2, .on_slow = i == 0},
                 "lowpass 0.2");
    list_long_lines();
    list_large_images();
    list_neighbours();
    case_add((test_case){scratch_is_16_bytes_a_sample_at_most, real, .on_slow = true}, "lowpass 0.05");
    case_add((test_case){scratch_is_16_bytes_a_sample_at_most, rgb8, .on_slow = true}, "lowpass 0.05");
    case_add((test_case){scratch_is_16_bytes_a_sample_at_most, .format = {REF_F32, 4, 3}}, "lowpass 0.05");
}

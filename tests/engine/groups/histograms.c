/* `otsu`, `stretch` and `equalize`, and the levels that are reported. */
#include <inttypes.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

static const ref_format gray8 = {REF_U8, 1, NONE}, gray16 = {REF_U16, 1, NONE}, grayf = {REF_F32, 1, NONE};

/* The run is only enqueued where the device has memory of its own. */
static void check_levels(backend *on, const runner *r, const pxf_image *image, const double *expected) {
    const pxf_shape result = pxf_plan_output_shape(r->plan);
    pxf_image input, output;
    const pxf_reported_value *value;
    ASSERT_OK(pxf_image_alloc(on->device, &image->shape, &input, &error));
    ASSERT_OK(pxf_image_alloc(on->device, &result, &output, &error));
    ASSERT_OK(pxf_image_copy(on->device, image, &input, &error));
    ASSERT_OK(pxf_run(r->workspace, &input, &output, NULL, &error));
    ASSERT_OK(pxf_device_synchronize(on->device, NULL, &error));
    ASSERT_OK(pxf_workspace_get_values(r->workspace, &value, &error));
    pxf_image_free(on->device, &input);
    pxf_image_free(on->device, &output);
    on->runs++;
    assert_string_equal(value->name, "otsu");
    assert_true(value->images == result.batch && value->channels == result.channels && !value->next);
    for (int64_t i = 0; i < result.batch * result.channels; i++)
        if (value->numbers[i] != expected[i])
            STOP("%s reports %.9g as level %" PRId64 ", not %.9g", on->name, value->numbers[i], i, expected[i]);
}

/* One workspace takes all the contents, so that what a run leaves behind would show. */
static void reports_levels(const test_case *test) {
    const pxf_shape shape = shape_of_format(test->format, test->width, test->height, test->batch);
    require_samples(sample_count(&shape));
    const pxf_image image = image_create(&shape);
    for (backend *on = backends; on < backends + backend_count; on++) {
        if (!case_runs_on(test, on))
            continue;
        rng random = case_random(test);
        runner r;
        ASSERT_OK(runner_create(on->device, test->pipeline, &shape, &r, &error));
        for (int kind = 0; kind < (test->shapes ? test->shapes : CONTENT_STRUCTURED_COUNT); kind++) {
            image_fill(&image, (content)kind, &random);
            const ref_image twin = image_to_reference(&image);
            double *expected = ref_otsu_levels(&twin);
            check_levels(on, &r, &image, expected);
            free(expected);
            free(twin.samples);
        }
        runner_destroy(&r);
    }
    free(image.data);
}

/* Each level once, and the middle one twice: the splits on its two sides tie, and their neighbours nearly do. */
static void breaks_a_tie_downwards(const test_case *test) {
    const int middle = (int)ref_max(test->format.type) / 2;
    const pxf_shape shape = shape_of_format(test->format, 2 * middle + 2, 1, 1);
    require_samples(shape.width);
    const pxf_image image = image_create(&shape);
    for (int i = 0; i < shape.width; i++)
        sample_set(image.data, shape.type, i, i <= 2 * middle ? i : middle);
    for (backend *on = backends; on < backends + backend_count; on++) {
        runner r;
        ASSERT_OK(runner_create(on->device, test->pipeline, &shape, &r, &error));
        check_levels(on, &r, &image, &(double){middle - 1});
        runner_destroy(&r);
    }
    free(image.data);
}

static void list_formats(void) {
    static const char *const pipelines[] = {"otsu", "stretch", "equalize"};
    static const struct { int channels, alpha; } formats[] = {{1, NONE}, {3, NONE}, {2, NONE}, {4, 3}, {6, 1}};
    for (int p = 0; p < COUNT(pipelines); p++)
        for (ref_type type = REF_U8; type <= REF_F32; type++)
            for (int f = 0; f < COUNT(formats); f++)
                case_add((test_case){run_trials,
                                     {type, formats[f].channels, formats[f].alpha},
                                     .any_layout = true,
                                     .on_slow = f == 0,
                                     .structured = f % 2,
                                     .shapes = f < 2 ? 0 : 4},
                         "%s", pipelines[p]);
}

static void list_pipelines(void) {
    static const case_row rows[] = {
        {"stretch 0 100", {REF_F32, 1, NONE}, .on_slow = true},
        {"stretch 7 50.5", {REF_U8, 1, NONE}, .on_slow = true},
        {"stretch 49.9 50.1", {REF_U16, 1, NONE}, .on_slow = true},
        {"stretch", {REF_U8, 1, 0}, .on_slow = false},
        {"otsu", {REF_U8, 64, NONE}, 37, 11, 2, false},
        {"equalize", {REF_F32, 64, 63}, 9, 7, 2, false},
        /* Programs that change the channels on the way in and out, and a second source. */
        {"gray | gamma 0.4 | otsu | invert | rgb", {REF_U8, 3, NONE}, .on_slow = false},
        {"rgb | stretch | convert u8", {REF_U16, 1, NONE}, .on_slow = false},
        {"convert f32 | equalize | gray", {REF_U8, 3, NONE}, .on_slow = false},
        {"absdiff (equalize) (stretch)", {REF_U8, 3, NONE}, .on_slow = false},
        {"gaussian 1 | otsu | gaussian 1 | otsu", {REF_U16, 1, NONE}, .on_slow = false},
        /* Launch limits; images that threads share; a batch that a GPU takes in turns. */
        {"otsu", {REF_U8, 1, NONE}, 3, 524281, 1, true},
        {"equalize", {REF_U8, 1, NONE}, 524281, 3, 1, true},
        {"otsu", {REF_U8, 1, NONE}, 3, 2, 20001, true},
        {"stretch", {REF_U16, 1, NONE}, 1001, 600, 2, true},
        {"otsu", {REF_F32, 2, NONE}, 601, 500, 1, false},
        {"equalize", {REF_F32, 1, NONE}, 5, 3, 170, true},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], true, rows[i].width > 1000 || rows[i].height > 100);
}

void list_histograms(void) {
    list_formats();
    list_pipelines();
    case_add((test_case){reports_levels, gray8, 61, 47, 3, .on_slow = true}, "otsu");
    case_add((test_case){reports_levels, grayf, 61, 47, 3, .on_slow = true}, "otsu");
    case_add((test_case){reports_levels, {REF_U16, 2, NONE}, 61, 47, 3, .on_slow = true}, "otsu");
    case_add((test_case){reports_levels, gray16, 7, 5, 170, .on_slow = true, .shapes = 1}, "otsu");
    case_add((test_case){breaks_a_tie_downwards, gray8, .on_slow = true}, "otsu");
    case_add((test_case){breaks_a_tie_downwards, gray16, .on_slow = true}, "otsu");
}

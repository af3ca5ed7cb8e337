/* The stages on connected components, flat and on volumes, and the counts that are reported. */
#include <inttypes.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

typedef enum pattern {
    /* Noise with so many in 100 set. Objects are most tangled just before they join across the image, which is near 10
     * with 26 neighbours, 31 with 6, 41 with 8 and 59 with 4. */
    NOISE_12,
    NOISE_33,
    NOISE_42,
    NOISE_60,
    SPIRAL,   /* one object, whose first pixel is as far as can be from its last */
    CHECKERS, /* the most runs and objects, or one that holds by its corners alone */
    DOTS,     /* the most objects with diagonals */
    COMB,     /* columns that join only in the last row */
    WHITE,
    BLACK,
    PATTERNS
} pattern;

static bool is_on_spiral(int64_t x, int64_t y, const pxf_shape *shape) {
    const int64_t across = x < shape->width - 1 - x ? x : shape->width - 1 - x;
    const int64_t down = y < shape->height - 1 - y ? y : shape->height - 1 - y, ring = across < down ? across : down;
    return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

static bool is_set(pattern kind, const pxf_shape *shape, int64_t pixel, rng *random) {
    static const int percents[] = {12, 33, 42, 60};
    const int64_t x = pixel % shape->width, y = pixel / shape->width % shape->height;
    const int64_t z = pixel / shape->width / shape->height;
    switch (kind) {
    case SPIRAL:
        return is_on_spiral(x, y, shape);
    case CHECKERS:
        return (x + y + z) % 2 == 0;
    case DOTS:
        return (x | y | z) % 2 == 0;
    case COMB:
        return x % 2 || y == shape->height - 1;
    case WHITE:
    case BLACK:
        return kind == WHITE;
    default:
        return rng_between(random, 0, 99) < percents[kind];
    }
}

static void check_counts(const test_case *test, const pxf_image *image, const pxf_image *labels, const double *counts) {
    const int64_t volumes = volume_count ? volume_count : image->shape.batch;
    for (backend *on = backends; on < backends + backend_count; on++) {
        if (!case_runs_on(test, on))
            continue;
        runner r;
        const pxf_reported_value *value;
        ASSERT_OK(runner_create(on->device, test->pipeline, &image->shape, &r, &error));
        ASSERT_OK(pxf_run(r.workspace, image, labels, NULL, &error));
        ASSERT_OK(pxf_workspace_get_values(r.workspace, &value, &error));
        assert_string_equal(value->name, "objects");
        assert_true(value->images == volumes && value->channels == image->shape.channels && !value->next);
        for (int64_t i = 0; i < volumes * value->channels; i++)
            if (value->numbers[i] != counts[i])
                STOP("%s reports %.0f objects as count %" PRId64 ", not %.0f", on->name, value->numbers[i], i,
                     counts[i]);
        runner_destroy(&r);
    }
}

static void check_pattern(const test_case *test, const pxf_image *image, rng *random) {
    const bool numbers = strncmp(test->pipeline, "label", 5) == 0;
    double *counts = allocate((size_t)(image->shape.batch * image->shape.channels) * sizeof *counts);
    const ref_image twin = image_to_reference(image), exact = ref_objects(test->pipeline, &twin, counts);
    pxf_shape shape = image->shape;
    shape.type = numbers ? PXF_U32 : PXF_U8;
    const pxf_image result = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++) {
        if (numbers)
            ((uint32_t *)result.data)[i] = (uint32_t)exact.samples[i];
        else
            ((uint8_t *)result.data)[i] = (uint8_t)exact.samples[i];
    }
    const buffer input = buffer_create(image, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    const buffer expected = buffer_create(&result, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    compare_backends(test, test->pipeline, &input, &expected, random);
    if (numbers)
        check_counts(test, image, &result, counts);
    free(input.view.data);
    free(expected.view.data);
    free(result.data);
    free(exact.samples);
    free(twin.samples);
    free(counts);
}

typedef struct pattern_row {
    const char *pipeline;
    int channels;
    int64_t width, height, batch, volumes;
    int patterns; /* only so many, from the third on; or 0 */
} pattern_row;

static void run_patterns(const test_case *test) {
    const pattern_row *row = test->data;
    volume_count = row->volumes;
    const pxf_shape shape = shape_of_format(test->format, test->width, test->height, test->batch);
    require_samples(sample_count(&shape));
    rng random = case_random(test);
    const pxf_image image = image_create(&shape);
    for (int turn = 0; turn < (row->patterns ? row->patterns : PATTERNS); turn++) {
        const pattern kind = (pattern)((NOISE_42 + turn) % PATTERNS);
        for (int64_t i = 0; i < sample_count(&shape); i++)
            sample_set(image.data, shape.type, i,
                       is_set(kind, &shape, i / shape.channels, &random) ? rng_between(&random, 1, 255) : 0);
        check_pattern(test, &image, &random);
    }
    free(image.data);
}

static void list_patterns(void) {
    static const pattern_row rows[] = {
        /* Several GPU tiles each way, with whole words and without. */
        {"label", 1, 320, 67, 1, 0, 0},
        {"label connectivity=4", 1, 289, 70, 1, 0, 0},
        {"label", 1, 135, 11, 10, 1, 0},
        {"label connectivity=6", 1, 131, 10, 18, 2, 0},
        {"label", 2, 67, 9, 6, 2, 0},
        {"label", 1, 1, 300, 2, 0, 0},
        {"label connectivity=26", 1, 65, 1, 9, 1, 0},
        {"despeckle 9", 1, 304, 37, 1, 0, 0},
        {"despeckle 300 of=black connectivity=4", 2, 259, 35, 2, 0, 0},
        {"despeckle 4", 1, 130, 10, 9, 1, 0},
        {"fillholes", 1, 288, 41, 1, 0, 0},
        {"fillholes", 1, 129, 10, 20, 2, 0},
        {"fillholes", 1, 33, 12, 2, 2, 3},
        /* Large enough for threads to have bands, and for a GPU thread to add up several blocks' counts. */
        {"label", 1, 33, 33001, 1, 0, 1},
        {"despeckle 2000 connectivity=4", 1, 1001, 600, 1, 0, 3},
        {"label connectivity=6", 1, 130, 70, 60, 1, 1},
        {"despeckle 3 of=black", 1, 400, 340, 5, 1, 2},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){run_patterns,
                             {REF_U8, rows[i].channels, NONE},
                             rows[i].width,
                             rows[i].height,
                             rows[i].batch,
                             .on_slow = true,
                             .data = &rows[i]},
                 "%s", rows[i].pipeline);
}

void list_objects(void) {
    static const case_row rows[] = {
        {"despeckle 3 of=black", {REF_F32, 1, NONE}, .on_slow = false},
        {"fillholes", {REF_U16, 4, 3}, .on_slow = true},
        {"threshold 140 | despeckle 6 | invert | rgb", {REF_U8, 3, NONE}, .on_slow = true},
        {"min (threshold 90 | fillholes) ()", {REF_U8, 1, NONE}, .on_slow = false},
        {"canny 30 200.5", {REF_U8, 1, NONE}, .on_slow = true},
        {"gaussian 1 | canny 0 20", {REF_U8, 4, 3}, .on_slow = false},
        {"canny 2000 90000", {REF_U16, 2, NONE}, .on_slow = true},
        {"canny 0.1 1.5", {REF_F32, 1, NONE}, .on_slow = true},
    };
    list_patterns();
    for (int i = 0; i < COUNT(rows); i++)
        case_add(
            (test_case){run_trials, rows[i].format, .any_layout = true, .on_slow = rows[i].on_slow, .structured = true},
            "%s", rows[i].pipeline);
}

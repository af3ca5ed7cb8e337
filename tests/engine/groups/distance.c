/* The distance transform, flat and on volumes. */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

typedef enum pattern {
    SPECKS, /* a few zeros, so that most lines have none */
    CORNER, /* one, as far as can be from the first sample */
    WHITE,
    DIAGONAL,
    BALL, /* whose centre is as near to many zeros as to any */
    DUST,
    NOISE,
    BLACK,
    PATTERNS
} pattern;

typedef struct pattern_row {
    int channels;
    int64_t width, height, batch, volumes;
    int patterns;
} pattern_row;

static bool is_zero(pattern kind, const pxf_shape *shape, int64_t pixel, rng *random) {
    const int64_t x = pixel % shape->width, y = pixel / shape->width % shape->height;
    const int64_t z = pixel / shape->width / shape->height, pixels = shape->width * shape->height * shape->batch;
    const int64_t across = x - shape->width / 2, down = y - shape->height / 2, back = z - shape->batch / 2;
    switch (kind) {
    case SPECKS:
        return rng_between(random, 0, (int)pixels) < 6;
    case CORNER:
        return pixel == pixels - 1;
    case DIAGONAL:
        return x == y + z;
    case BALL:
        return 9 * (across * across + down * down + back * back) >= shape->width * shape->width;
    case DUST:
    case NOISE:
        return rng_one_in(random, kind == DUST ? 150 : 2);
    default:
        return kind == BLACK;
    }
}

static void check_pattern(const test_case *test, const pxf_image *image, rng *random) {
    const ref_image twin = image_to_reference(image), exact = ref_distances(&twin);
    pxf_shape shape = image->shape;
    shape.type = PXF_F32;
    const pxf_image result = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++)
        ((float *)result.data)[i] = (float)exact.samples[i];
    const buffer input = buffer_create(image, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    const buffer expected = buffer_create(&result, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    compare_backends(test, test->pipeline, &input, &expected, random);
    void *const blocks[] = {input.view.data, expected.view.data, result.data, exact.samples, twin.samples};
    for (int i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
}

static void run_patterns(const test_case *test) {
    const pattern_row *row = test->data;
    volume_count = row->volumes;
    const pxf_shape shape = shape_of_format(test->format, row->width, row->height, row->batch);
    require_samples(sample_count(&shape));
    rng random = case_random(test);
    const pxf_image image = image_create(&shape);
    for (pattern kind = 0; (int)kind < row->patterns; kind++) {
        for (int64_t i = 0; i < sample_count(&shape); i++)
            ((uint8_t *)image.data)[i] =
                is_zero(kind, &shape, i / shape.channels, &random) ? 0 : (uint8_t)rng_between(&random, 1, 255);
        check_pattern(test, &image, &random);
    }
    free(image.data);
}

void list_distance(void) {
    static const pattern_row patterns[] = {
        /* Whole bands and segments, one more, and one less. */
        {1, 96, 72, 1, 0, PATTERNS},
        {1, 97, 49, 2, 0, PATTERNS},
        {2, 63, 47, 1, 0, PATTERNS},
        {1, 1, 100, 1, 0, PATTERNS},
        /* Two and three levels of anchors on a GPU, and lines enough for a warp each. */
        {1, 545, 26, 1, 0, PATTERNS},
        {1, 8225, 2, 1, 0, DIAGONAL},
        {1, 35, 4100, 1, 0, DIAGONAL},
        /* The longest line whose squares have 32 bits, and ones that need 64. */
        {1, 46324, 1, 1, 0, DIAGONAL},
        {1, 70001, 2, 1, 0, DIAGONAL},
        {1, 2, 66000, 1, 0, WHITE},
        /* Volumes. */
        {1, 35, 33, 26, 1, PATTERNS},
        {2, 18, 7, 10, 2, PATTERNS},
        {1, 5, 530, 3, 1, PATTERNS},
        {1, 40, 1, 50, 1, PATTERNS},
        {1, 9, 8, 3, 3, PATTERNS},
        {1, 1, 47000, 2, 1, WHITE},
    };
    static const case_row rows[] = {
        {"distance", {REF_F32, 1, NONE}, .on_slow = false},
        {"distance", {REF_U16, 4, 3}, .on_slow = false},
        {"threshold 40 | distance | cast u8 | rgb", {REF_U8, 3, NONE}, .on_slow = true},
        {"sub (threshold 128 | distance) (threshold 128 | invert | distance)", {REF_U8, 2, NONE}, .on_slow = false},
    };
    for (const pattern_row *row = patterns; row < patterns + COUNT(patterns); row++)
        case_add((test_case){run_patterns,
                             {REF_U8, row->channels, NONE},
                             row->width,
                             row->height,
                             row->batch,
                             .on_slow = true,
                             .data = row},
                 "distance");
    for (const case_row *row = rows; row < rows + COUNT(rows); row++)
        case_add((test_case){run_trials, row->format, .any_layout = true, .on_slow = row->on_slow, .structured = true},
                 "%s", row->pipeline);
}

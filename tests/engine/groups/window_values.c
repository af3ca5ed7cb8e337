#include "window_values.h"

#include <math.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/text.h"

enum {
    WIDTH = 300,
    HEIGHT = 20
};

static const ref_format gray8 = {REF_U8, 1, REF_NO_ALPHA}, gray16 = {REF_U16, 1, REF_NO_ALPHA};

static pxf_image constant_create(ref_format format, double level) {
    const pxf_shape shape = shape_of_format(format, WIDTH, HEIGHT, 1);
    require_samples(sample_count(&shape));
    const pxf_image image = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++)
        sample_set(image.data, shape.type, i, level);
    return image;
}

static void expect_constant(const test_case *test, double level, ref_format format, double result) {
    const pxf_image input = constant_create(test->format, level), expected = constant_create(format, result);
    compare_images(test, test->pipeline, &input, &expected);
    free(input.data);
    free(expected.data);
}

static void constants_are_unchanged(const test_case *test) {
    const double max = ref_max(test->format.type), levels[] = {max, max - 1, 200, 1};
    for (int i = 0; i < COUNT(levels); i++)
        expect_constant(test, levels[i], test->format, levels[i]);
}

/* A round blur of uneven whole weights, which no row and column multiply to. */
static void add_round_blur(ref_format format, int side) {
    text stage = {0};
    int sum = 0;
    for (int k = 0; k < side * side; k++) {
        const int x = k % side - side / 2, y = k / side - side / 2, weight = 1 + 97 / (1 + x * x + y * y);
        text_append(&stage, "%s%d", k == 0 ? "" : (k % side ? " " : "; "), weight);
        sum += weight;
    }
    case_add((test_case){constants_are_unchanged, format, .on_slow = side == 3 && format.type == REF_U8},
             "correlate [%s] divide=%d", stage.chars, sum);
    free(stage.chars);
}

void add_matrix_values(void) {
    static const int sides[] = {3, 4, 5, 7, 15, 31};
    for (int i = 0; i < 2 * COUNT(sides); i++)
        add_round_blur(i % 2 ? gray16 : gray8, sides[i / 2]);
}

/* The deviation is 0, and not a NaN or what is left of two large sums. */
static void a_blank_page_is_white(const test_case *test) {
    expect_constant(test, ref_max(test->format.type), gray8, 255);
    expect_constant(test, test->format.type == REF_U8 ? 201 : 60001, gray8, 255);
}

static void white_is_not_above_its_mean(const test_case *test) {
    expect_constant(test, ref_max(test->format.type), gray8, 0);
}

static void one_nan_spoils_only_its_windows(const test_case *test) {
    const pxf_image input = constant_create(test->format, 0), expected = constant_create(test->format, 0);
    const int middle = HEIGHT / 2 * WIDTH + WIDTH / 2;
    sample_set(input.data, PXF_F32, middle, NAN);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            sample_set(expected.data, PXF_F32, middle + y * WIDTH + x, NAN);
    compare_images(test, test->pipeline, &input, &expected);
    free(input.data);
    free(expected.data);
}

/* The sums of white outgrow 16 bits after 16 x 16 or 257 x 1 samples of u8, and 32 bits after 256 x 256 of u16. */
void add_sums_values(void) {
    static const int sides[] = {3, 15, 17, 181, 183, 255, 257, 259, 511};
    for (int i = 0; i < 2 * COUNT(sides); i++) {
        const ref_format format = i % 2 ? gray16 : gray8;
        const int side = sides[i / 2];
        const bool is_largest = side == 511 && format.type == REF_U16;
        case_add((test_case){constants_are_unchanged, format, .on_slow = is_largest}, "box %d", side);
        case_add((test_case){constants_are_unchanged, .format = format}, "box %dx1", side);
        case_add((test_case){constants_are_unchanged, .format = format}, "box 1x%d", side);
        case_add((test_case){white_is_not_above_its_mean, .format = format}, "adaptive %d 0", side);
        case_add((test_case){a_blank_page_is_white, .format = format}, "adaptive %d 0.0009765625", side);
        case_add((test_case){a_blank_page_is_white, .format = format}, "sauvola %d k=0.0001", side);
    }
    case_add((test_case){constants_are_unchanged, .format = {REF_U8, 4, 3}}, "box 259");
    case_add((test_case){constants_are_unchanged, .format = {REF_U16, 2, 1}}, "box 5");
    case_add((test_case){a_blank_page_is_white, gray16, .on_slow = true}, "sauvola 15");
    case_add((test_case){one_nan_spoils_only_its_windows, {REF_F32, 1, REF_NO_ALPHA}, .on_slow = true}, "box 5");
}

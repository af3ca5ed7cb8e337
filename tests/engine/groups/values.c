/* Results known to the last bit, worked out from the manual ("values") or got wrong elsewhere ("weights"). */
#include <math.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/trial.h"
#include "support/text.h"

#define NONE REF_NO_ALPHA

/* One row of pixels, before and after. */
typedef struct known_row {
    const char *pipeline;
    ref_format from, to;
    const char *input, *expected;
} known_row;

static const known_row known_rows[] = {
    /* Halves go up, the float just below a half does not, NaN is 0, and the rest saturates. */
    {"cast u8",
     {REF_F32, 1, NONE},
     {REF_U8, 1, NONE},
     "0.5 1.5 2.5 0.49999997 254.5 nan inf -inf -3 300",
     "1 2 3 0 255 0 255 0 0 255"},
    {"cast u16",
     {REF_F32, 1, NONE},
     {REF_U16, 1, NONE},
     "65534.5 65533.496 32768.5 1e30 nan",
     "65535 65533 32769 65535 0"},
    {"correlate row=[1 1] divide=2 border=nearest", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 1 2 5 255", "0 1 2 4 130"},
    {"convolve row=[1 1] divide=2 border=nearest",
     {REF_U16, 1, NONE},
     {REF_U16, 1, NONE},
     "0 1 2 5 65535",
     "1 2 4 32770 65535"},
    {"convert u8", {REF_U16, 1, NONE}, {REF_U8, 1, NONE}, "0 128 129 32767 32768 65535", "0 0 1 127 128 255"},
    {"convert u16", {REF_U8, 1, NONE}, {REF_U16, 1, NONE}, "0 1 128 255", "0 257 32896 65535"},
    {"cast u16", {REF_U8, 2, 1}, {REF_U16, 2, 1}, "200 255 7 1", "200 65535 7 257"},
    {"convert f32", {REF_U8, 1, NONE}, {REF_F32, 1, NONE}, "0 255", "0 1"},
    /* Rounding and saturation come after each stage, and never between the two passes of a filter. */
    {"levels 0 510 | levels 0 127.5", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "1 2 3 255", "2 2 4 255"},
    {"correlate row=[-4] column=[-0.25]", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 1 100 255", "0 1 100 255"},
    /* The border rule applies to each stage's own input. */
    {"invert | correlate row=[1 0 0] border=constant fill=9", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "5 6", "9 250"},
    /* The float nearest to 0.1 is above it. */
    {"threshold 0.1", {REF_F32, 1, NONE}, {REF_U8, 1, NONE}, "0.1 0.099999994 nan inf -inf", "255 0 0 255 0"},
    {"threshold 0", {REF_F32, 1, NONE}, {REF_U8, 1, NONE}, "0 -0 1e-45 -1e-45", "0 0 255 0"},
    {"threshold -0.5", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 255", "255 255"},
    {"threshold 65535", {REF_U16, 1, NONE}, {REF_U8, 1, NONE}, "0 65535", "0 0"},
    {"threshold 254", {REF_U8, 4, 3}, {REF_U8, 1, NONE}, "0 0 0 0  0 0 0 255  255 255 255 9", "255 0 255"},
    {"gamma 2", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "0 -0 1 -1 inf -inf -nan", "0 -0 1 -1 inf -inf nan"},
    {"clamp 0 1", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "-nan inf -inf 1e-45", "nan 1 0 1e-45"},
    {"", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "-nan -0 1e-45 3e38", "nan -0 1e-45 3e38"},
    {"gray", {REF_U8, 3, NONE}, {REF_U8, 1, NONE}, "255 0 0  0 255 0  0 0 255  255 255 255", "76 150 29 255"},
    {"flatten 100", {REF_U8, 2, 0}, {REF_U8, 1, NONE}, "0 7  255 7  51 200", "100 7 120"},
    /* A blank page stays white, and a page that is black and white already stays as it is. */
    {"otsu", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "255 255 255", "255 255 255"},
    {"otsu", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 255 255 0 255", "0 255 255 0 255"},
    {"otsu", {REF_U16, 1, NONE}, {REF_U8, 1, NONE}, "0 0", "0 0"},
    {"otsu", {REF_F32, 1, NONE}, {REF_U8, 1, NONE}, "-3 -3 nan inf -inf", "255 255 0 255 0"},
    {"otsu", {REF_F32, 1, NONE}, {REF_U8, 1, NONE}, "-3e38 3e38 -2.999e38 2e38", "0 255 0 255"},
    {"stretch 25 75", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "200 10 11 12", "255 0 128 255"},
    {"stretch 25 75", {REF_U16, 1, NONE}, {REF_U16, 1, NONE}, "7 7 9 7", "7 7 9 7"},
    {"stretch 0 100", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "-3e38 0 3e38 -nan -inf", "0 0.5 1 nan -inf"},
    {"stretch", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "-0 0 inf", "-0 0 inf"},
    {"equalize", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "9 3 200 3", "191 128 255 128"},
    {"equalize", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "1e-45 0 -nan inf -inf", "1 0.5 nan 1 0"},
    {"equalize", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "nan inf", "nan 1"},
    /* Pixels have their centres at a half, and a crop's origin is rounded down. */
    {"resize 4x1 filter=linear", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 100", "0 25 75 100"},
    {"resize 2x1 filter=area", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "0 90 30", "30 50"},
    {"resize 2x1 filter=nearest", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "1 2 3 4", "2 4"},
    {"crop 2x1", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "1 2 3 4 5", "2 3"},
    {"pad 3x0", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "1 2 3", "2 3 2 1 2 3 2 1 2"},
    {"rotate 90 | transpose", {REF_U8, 1, NONE}, {REF_U8, 1, NONE}, "1 2 3", "1 2 3"},
    {"flip x", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "-nan -0 1e-45", "1e-45 -0 nan"},
    /* What is transparent lends no colour. */
    {"resize 1x1 filter=area", {REF_U8, 4, 3}, {REF_U8, 4, 3}, "255 255 255 255  0 0 0 0", "255 255 255 128"},
    {"gaussian 1000 radius=1 border=wrap",
     {REF_U8, 2, 1},
     {REF_U8, 2, 1},
     "200 255  0 0  9 0",
     "200 85  200 85  200 85"},
    {"gaussian 1", {REF_F32, 2, 1}, {REF_F32, 2, 1}, "0.7 0  0.2 0", "0 0  0 0"},
    /* 255 / 6 is a half, which goes up; an integer divided by 0 gives the offset. */
    {"div (channel 0) (channel 1) scale=255 offset=7",
     {REF_U8, 2, NONE},
     {REF_U8, 1, NONE},
     "1 6  5 6  9 0  0 0  255 1",
     "50 220 7 7 255"},
    {"min (channel 0) (channel 1)",
     {REF_F32, 2, NONE},
     {REF_F32, 1, NONE},
     "0 -0  -0 0  nan 1  -inf nan",
     "-0 -0 nan nan"},
    /* (1 + 2^-12)^2 is not a float, and the offset leaves only the part that is lost. */
    {"mul () scale=16777216 offset=-16785408",
     {REF_F32, 1, NONE},
     {REF_F32, 1, NONE},
     "1.000244140625 -inf nan",
     "1 inf nan"},
    {"linear | srgb", {REF_F32, 1, NONE}, {REF_F32, 1, NONE}, "0 -0 1 -1 inf -inf nan", "0 -0 1 -1 inf -inf nan"},
};

static pxf_image read_row(ref_format format, const char *numbers) {
    double values[16];
    int count = 0;
    for (char *end; *numbers; numbers = end)
        values[count++] = strtod(numbers, &end);
    const pxf_shape shape = shape_of_format(format, count / format.channels, 1, 1);
    const pxf_image image = image_create(&shape);
    for (int i = 0; i < count; i++)
        sample_set(image.data, shape.type, i, values[i]);
    return image;
}

static void run_known_row(const test_case *test) {
    const known_row *row = test->data;
    const pxf_image input = read_row(row->from, row->input), expected = read_row(row->to, row->expected);
    compare_images(test, row->pipeline, &input, &expected);
    free(input.data);
    free(expected.data);
}

void list_values(void) {
    for (const known_row *row = known_rows; row < known_rows + COUNT(known_rows); row++)
        case_add((test_case){run_known_row, row->from, .on_slow = case_next_is_every(3), .data = row}, "%s",
                 row->pipeline);
}

static void expect_unchanged(const test_case *test, const char *pipeline, double level) {
    const pxf_shape shape = shape_of_format(test->format, test->width, test->height, 1);
    require_samples(sample_count(&shape));
    const pxf_image image = image_create(&shape);
    for (int64_t i = 0; i < sample_count(&shape); i++)
        sample_set(image.data, shape.type, i, level);
    compare_images(test, pipeline, &image, &image);
    free(image.data);
}

/* The case's own sigma is the largest of those with its radius, which share a kernel. The others are tried too. */
static void white_stays_white(const test_case *test) {
    const double largest = strtod(strchr(test->pipeline, ' '), NULL);
    for (int step = 0; step < 8 && largest - step / 30.0 > 0.099; step++) {
        text pipeline = {0};
        text_append(&pipeline, "gaussian %.4g", largest - step / 30.0);
        expect_unchanged(test, pipeline.chars, ref_max(test->format.type));
        free(pipeline.chars);
    }
}

static void gray_stays_gray(const test_case *test) {
    expect_unchanged(test, test->pipeline, 200);
}

static void ramp_keeps_its_levels(const test_case *test) {
    uint8_t levels[256];
    for (int i = 0; i < COUNT(levels); i++)
        levels[i] = (uint8_t)i;
    const pxf_shape shape = pxf_shape_of(COUNT(levels), 1, 1, PXF_U8);
    const pxf_image ramp = pxf_image_wrap(&shape, levels), result = checked_result(test, test->pipeline, &ramp);
    int distinct = 0;
    for (int level = 0; level < COUNT(levels); level++)
        distinct += memchr(result.data, level, sizeof levels) != NULL;
    assert_int_equal(distinct, *(const int *)test->data);
    compare_images(test, test->pipeline, &ramp, &result);
    free(result.data);
}

void list_weights(void) {
    static const int radii[] = {1, 2, 3, 4, 5, 6, 8, 12, 18, 24, 40, 56, 88, 150};
    static const int rounded_levels = 184, all_levels = 256;
    const ref_format u8 = {REF_U8, 1, NONE}, u16 = {REF_U16, 1, NONE};
    for (int i = 0; i < 2 * COUNT(radii); i++) {
        const test_case model = {white_stays_white, i % 2 ? u16 : u8, 300, 20, .on_slow = case_next_is_every(9)};
        const int radius = radii[i / 2];
        case_add(model, "gaussian %.4g", floor(radius * 1000 / 3.0) / 1000);
    }
    case_add((test_case){gray_stays_gray, u8, 64, 64, .on_slow = true}, "gaussian 250");
    case_add((test_case){ramp_keeps_its_levels, u8, .on_slow = true, .data = &rounded_levels},
             "gamma 2.2 | gamma 0.4545");
    case_add((test_case){ramp_keeps_its_levels, u8, .on_slow = true, .data = &all_levels},
             "convert f32 | gamma 2.2 | gamma 0.4545 | convert u8");
}

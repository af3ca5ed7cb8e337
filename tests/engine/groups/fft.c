/* fft and ifft: at every short length, at long ones, in every format, and there and back. */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/transform_trial.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

enum {
    LONGEST_SHORT = 130
};

static const ref_format real = {REF_F32, 1, NONE}, pair = {REF_F32, 2, NONE}, gray8 = {REF_U8, 1, NONE};

static void at_every_short_length(const test_case *test) {
    rng random = case_random(test);
    for (int length = 1; length <= LONGEST_SHORT; length++) {
        check_noise(test, test->pipeline, (extent){length, rng_between(&random, 1, 20), 1}, &random);
        check_noise(test, test->pipeline, (extent){rng_between(&random, 1, 36), length, 1}, &random);
    }
}

/* A few lines of each length, and then enough of them to fill a vector or a block. */
static void at_long_lengths(const test_case *test) {
    rng random = case_random(test);
    for (const int *length = test->data; *length; length++) {
        const int most = *length < 7000 ? 19 : (*length < 30000 ? 5 : (*length < 200000 ? 3 : 2));
        check_noise(test, test->pipeline, (extent){*length, rng_between(&random, (most + 1) / 2, most), 1}, &random);
        check_noise(test, test->pipeline, (extent){rng_between(&random, (most + 1) / 2, most), *length, 1}, &random);
    }
}

static void expect_round_trip(const test_case *test, extent size, content kind, rng *random) {
    require_samples(size.width * size.height * size.batch * test->format.channels);
    const pxf_shape shape = shape_of_format(test->format, size.width, size.height, size.batch);
    const pxf_image image = image_create(&shape);
    image_fill(&image, kind, random);
    compare_images(test, test->pipeline, &image, &image);
    free(image.data);
}

static void returns_the_image(const test_case *test) {
    rng random = case_random(test);
    for (int trial = 0; trial < settings.shapes; trial++)
        expect_round_trip(test, extent_draw(test, trial, &random), trial % 3 == 2 ? CONTENT_EXTREMES : CONTENT_NOISE,
                          &random);
}

static void returns_large_images(const test_case *test) {
    static const extent sizes[] = {{1024, 768, 1}, {509, 521, 2}, {65537, 3, 1}, {3, 65537, 1}, {3, 2, 70000}};
    rng random = case_random(test);
    for (int i = 0; i < COUNT(sizes); i++)
        expect_round_trip(test, sizes[i], i % 2 ? CONTENT_EXTREMES : CONTENT_NOISE, &random);
}

static void two_samples_give_sum_and_difference(const test_case *test) {
    const pxf_shape from = pxf_shape_of(2, 1, 1, PXF_U8), to = pxf_shape_of(2, 1, 2, PXF_F32);
    const pxf_image input = pxf_image_wrap(&from, (uint8_t[]){3, 1});
    const pxf_image bins = pxf_image_wrap(&to, (float[]){4, 0, 2, 0});
    rng random = case_random(test);
    /* A range of one value, because a zero may have either sign. */
    compare_within(test, test->pipeline, &(buffer){input, pxf_shape_bytes(&from)},
                   &(buffer){bins, pxf_shape_bytes(&to)}, &(allowance){bins, bins}, &random);
}

static void list_lengths(void) {
    static const int lengths[][12] = {
        {243, 256, 257, 512, 625, 1000, 1001, 1024, 2048, 2049},
        {4096, 4099, 5000, 6000, 6075},
        {8192, 8198, 15625, 16384, 19683},
        {32768, 65537, 100000},
    };
    for (int is_inverse = 0; is_inverse < 2; is_inverse++) {
        const ref_format format = is_inverse ? pair : real;
        const char *stage = is_inverse ? "ifft" : "fft";
        case_add((test_case){at_every_short_length, format, .on_slow = true}, "%s", stage);
        for (int i = 0; i < COUNT(lengths); i++)
            case_add((test_case){at_long_lengths, format, .on_slow = true, .data = lengths[i]}, "%s", stage);
    }
    case_add((test_case){run_long_lines, real, 1 << 20, 2, 1, .on_slow = true}, "fft");
    case_add((test_case){run_long_lines, real, 480, 331, 1, .on_slow = true}, "fft");
    case_add((test_case){run_long_lines, {REF_U8, 3, NONE}, 16384, 3, 2, .on_slow = false}, "fft");
}

static void list_large_images(void) {
    static const case_row rows[] = {
        {"ifft", {REF_F32, 2, NONE}, 324, 250, 1, true},   {"ifft", {REF_F32, 6, NONE}, 135, 96, 2, false},
        {"fft", {REF_F32, 3, NONE}, 270, 225, 1, false},   {"fft", {REF_F32, 1, NONE}, 30000, 1, 64, false},
        {"ifft", {REF_F32, 2, NONE}, 30000, 1, 64, false},
    };
    add_sized_transforms(rows, COUNT(rows));
}

void list_fft(void) {
    /* Noise, taken as a spectrum, is not Hermitian. */
    static const struct {
        ref_format format;
        const char *pipeline;
    } rows[] = {
        {{REF_U8, 4, 3}, "fft"},
        {{REF_U16, 2, 0}, "fft"},
        {{REF_F32, 5, NONE}, "fft"},
        {{REF_U8, 32, NONE}, "fft"},
        {{REF_U8, 3, NONE}, "gray | gamma 0.5 | fft | channel 1"},
        {{REF_U16, 1, NONE}, "fftshift | rgb | fft | fftshift | levels -1000 1000"},
        {{REF_U8, 3, 1}, "ifft"},
        {{REF_U16, 6, NONE}, "ifft"},
        {{REF_F32, 5, 0}, "ifft"},
        {{REF_F32, 64, NONE}, "ifft"},
        {{REF_F32, 3, NONE}, "ifftshift | channel 2 0 | ifft | levels -0.02 0.02 | convert u8 | rgb"},
    };
    case_add((test_case){two_samples_give_sum_and_difference, gray8, .on_slow = true}, "fft");
    list_lengths();
    list_large_images();
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){run_transform_trials, rows[i].format, .any_layout = i % 2 == 0}, "%s", rows[i].pipeline);
    case_add((test_case){returns_the_image, gray8, .on_slow = true}, "fft | ifft | cast u8");
    case_add((test_case){returns_large_images, gray8, .on_slow = true}, "fft | ifft | cast u8");
    case_add((test_case){returns_the_image, .format = {REF_U8, 3, NONE}},
             "fft | fftshift | ifftshift | ifft | cast u8");
    /* Transforms of different sizes in one plan. A cut-off beyond the spectrum's corner passes everything. */
    case_add((test_case){returns_the_image, .format = gray8},
             "lowpass 0.7072 shape=ideal | invert | fft | ifft | cast u8 | lowpass 0.7072 shape=ideal border=wrap | "
             "invert");
}

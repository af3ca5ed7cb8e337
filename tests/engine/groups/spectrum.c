/* The stages that centre a spectrum: fftshift and ifftshift ("shifts"), and spectrum. */
#include "engine/compare.h"
#include "engine/content.h"
#include "engine/transform_trial.h"
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

static const ref_format gray8 = {REF_U8, 1, NONE};

static void at_odd_and_even_sizes(const test_case *test) {
    static const int lengths[] = {1, 2, 3, 6, 7, 64, 65};
    rng random = case_random(test);
    for (int i = 0; i < COUNT(lengths) * COUNT(lengths); i++) {
        const extent size = {lengths[i % COUNT(lengths)], lengths[i / COUNT(lengths)], 1 + i % 2};
        const pxf_image image = noise_create(test->format, size, &random);
        const pxf_image result = checked_result(test, test->pipeline, &image);
        compare_images(test, test->pipeline, &image, &result);
        free(image.data);
        free(result.data);
    }
}

void list_shifts(void) {
    static const struct {
        ref_format format;
        const char *pipeline;
    } rows[] = {
        {{REF_U8, 3, NONE}, "fftshift"},
        {{REF_U8, 4, 3}, "ifftshift"},
        {{REF_U16, 2, 0}, "fftshift"},
        {{REF_F32, 2, NONE}, "ifftshift"},
        {{REF_F32, 17, 4}, "fftshift"},
        {{REF_U8, 4, 3}, "gray | gamma 0.5 | fftshift | flatten | convert u16"},
        {{REF_U16, 1, NONE}, "invert | ifftshift | rgb | convert f32"},
        {{REF_U8, 1, NONE}, "fftshift | invert | fftshift"},
        {{REF_U8, 1, NONE}, "fftshift | ifftshift"},
        {{REF_U8, 1, NONE}, "gaussian 1 | fftshift | gaussian 1 | ifftshift"},
    };
    case_add((test_case){at_odd_and_even_sizes, gray8, .on_slow = true}, "fftshift");
    case_add((test_case){at_odd_and_even_sizes, gray8, .on_slow = true}, "ifftshift");
    for (int i = 0; i < COUNT(rows); i++)
        case_add((test_case){run_trials, rows[i].format, .any_layout = i % 3 == 0}, "%s", rows[i].pipeline);
}

static void constant_gives_one_bright_pixel(const test_case *test) {
    uint8_t samples[15], picture[15] = {0};
    const pxf_shape shape = pxf_shape_of(5, 3, 1, PXF_U8);
    const pxf_image input = pxf_image_wrap(&shape, samples), expected = pxf_image_wrap(&shape, picture);
    for (int level = 0; level <= 255; level += 51) {
        memset(samples, level, sizeof samples);
        picture[1 * 5 + 2] = level ? 255 : 0;
        compare_images(test, test->pipeline, &input, &expected);
    }
}

/* Bright, dim and black planes side by side, so that a maximum taken from another channel or image shows. */
static void each_plane_has_its_own_maximum(const test_case *test) {
    static const double gains[] = {1, 0.02, 0, 0.3};
    static const extent sizes[] = {{40, 30, 4}, {37, 23, 3}, {300, 7, 5}};
    rng random = case_random(test);
    for (const extent *size = sizes; size < sizes + COUNT(sizes); size++) {
        const pxf_image image = noise_create(test->format, *size, &random);
        const int64_t count = sample_count(&image.shape);
        for (int64_t i = 0; i < count; i++) {
            const double gain = gains[(i / (count / size->batch) + i % image.shape.channels) % COUNT(gains)];
            sample_set(image.data, image.shape.type, i, gain * sample_get(image.data, image.shape.type, i));
        }
        check_image(test, test->pipeline, &image, NULL, &random);
        free(image.data);
    }
}

/* A bright image and then a dim one, through one workspace, must give what the dim one gives alone. */
static void forgets_the_last_maximum(const test_case *test) {
    rng random = case_random(test);
    const pxf_image bright = noise_create(test->format, (extent){40, 30, 2}, &random);
    const pxf_image dim = image_create(&bright.shape), output = image_create(&bright.shape);
    image_fill(&dim, CONTENT_TINY, &random);
    const allowance allowed = allowance_create(test, test->pipeline, &dim, NULL);
    for (const backend *on = backends; on < backends + backend_count; on++) {
        runner r;
        ASSERT_OK(runner_create(on->device, test->pipeline, &bright.shape, &r, &error));
        ASSERT_OK(pxf_run(r.workspace, &bright, &output, NULL, &error));
        ASSERT_OK(pxf_run(r.workspace, &dim, &output, NULL, &error));
        runner_destroy(&r);
        if (!allowance_settle(&allowed, &(buffer){output, pxf_shape_bytes(&output.shape)}, output.data))
            STOP("the second run is wrong on %s", on->name);
    }
    allowance_destroy(&allowed);
    free(bright.data);
    free(dim.data);
    free(output.data);
}

void list_spectrum(void) {
    case_add((test_case){constant_gives_one_bright_pixel, gray8, .on_slow = true}, "spectrum");
    case_add((test_case){run_transform_trials, gray8, .on_slow = true}, "spectrum");
    case_add((test_case){each_plane_has_its_own_maximum, gray8, .on_slow = true}, "spectrum");
    case_add((test_case){forgets_the_last_maximum, gray8, .on_slow = true}, "spectrum");
    case_add((test_case){run_long_lines, gray8, 16385, 4, 2, .on_slow = true}, "spectrum");
    case_add((test_case){run_long_lines, {REF_U16, 3, NONE}, 160, 150, 2, .on_slow = false}, "spectrum");
    case_add((test_case){each_plane_has_its_own_maximum, .format = {REF_F32, 3, NONE}}, "spectrum");
    case_add((test_case){run_transform_trials, {REF_U8, 4, 3}, .any_layout = true}, "spectrum");
    case_add((test_case){run_transform_trials, .format = {REF_U16, 7, NONE}}, "spectrum");
    case_add((test_case){run_transform_trials, .format = {REF_U16, 3, NONE}},
             "gray | convert f32 | spectrum | gamma 2 | rgb");
}

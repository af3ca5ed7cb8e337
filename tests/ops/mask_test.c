/* The picture of fftmask, from memory and from files. */
#include <math.h>

#include "planning.h"

static pxf_pipeline *masking(const pxf_image *mask) {
    pxf_pipeline *pipeline = parse("");
    ASSERT_OK(pxf_pipeline_add(pipeline, "fftmask", &error));
    ASSERT_OK(pxf_pipeline_set_image(pipeline, "file", mask, &error));
    return pipeline;
}

/* Destroys the pipeline. */
static void assert_mask(pxf_pipeline *pipeline, int width, int height, const double *expected) {
    pxf_schedule *schedule = schedule_once(pipeline, gray_of(width, height), true);
    const pxf_fourier *fourier = &schedule->passes[0].fourier;
    assert_true(fourier->width == width && fourier->height == height && fourier->border == PXF_BORDER_WRAP);
    for (int i = 0; i < (width / 2 + 1) * height; i++)
        if (!(fabs(fourier->response.mask[i] - expected[i]) <= 2e-7 * fabs(expected[i])))
            STOP("gain %d of %dx%d is %g, not %g", i, width, height, fourier->response.mask[i], expected[i]);
    pxf_schedule_destroy(schedule);
}

static void a_mask_is_centred_and_averaged_with_its_mirror_image(void **state) {
    (void)state;
    float samples[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};
    pxf_shape shape = pxf_shape_of(4, 3, 1, PXF_F32);
    pxf_image mask = pxf_image_wrap(&shape, samples);
    assert_mask(masking(&mask), 4, 3, (double[]){64, 514, 514, 80, 1025, 260, 16, 128.5, 128.5});
    shape = pxf_shape_of(3, 4, 1, PXF_F32);
    mask = pxf_image_wrap(&shape, samples);
    assert_mask(masking(&mask), 3, 4, (double[]){128, 520, 2, 520, 160, 1028, 2.5, 272});
}

static void any_type_and_layout_is_copied_as_gray_on_white(void **state) {
    (void)state;
    /* Planes of alpha, red, green and blue, with the two pixels from right to left. */
    uint16_t planes[] = {65535, 13107, 65535, 0, 0, 65535, 13107, 0};
    pxf_image mask = {
        .shape = pxf_shape_of(2, 1, 4, PXF_U16), .data = planes, .offset = 2, .stride_x = -2, .stride_channel = 4};
    mask.shape.has_alpha = true;
    pxf_pipeline *pipeline = masking(&mask);
    memset(planes, 0, sizeof planes);
    assert_mask(pipeline, 2, 1, (double[]){0.299 + 0.114 * 0.2, 0.587 * 0.2 + 0.8});

    float tiny = 1e-40f;
    mask = (pxf_image){.shape = pxf_shape_of(2, 1, 1, PXF_F32), .data = &tiny};
    assert_mask(masking(&mask), 2, 1, (double[]){0, 0});
}

static void a_wrong_image_changes_nothing(void **state) {
    (void)state;
    float samples[] = {0.5f, NAN};
    const pxf_image good = {.shape = pxf_shape_of(1, 1, 1, PXF_F32), .data = samples, .stride_x = 4};
    pxf_image wide = good, pairs = good, batch = good, remote = good, empty = good;
    wide.shape.width = pairs.shape.channels = 2;
    batch.shape.batch = 2;
    remote.memory = PXF_MEMORY_CUDA;
    empty.data = NULL;
    pxf_pipeline *pipeline = masking(&good);
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", &wide, &error), PXF_ERROR_PIPELINE, "not finite at (1, 0)");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", &pairs, &error), PXF_ERROR_PIPELINE, "a gray or an RGB one");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", &batch, &error), PXF_ERROR_ARGUMENT, "a single image");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", &remote, &error), PXF_ERROR_ARGUMENT, "in host memory");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", &empty, &error), PXF_ERROR_ARGUMENT, "the picture");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "file", NULL, &error), PXF_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(pxf_pipeline_set_number(pipeline, "file", 1, &error), PXF_ERROR_PIPELINE, "not a number");
    ASSERT_FAILS(pxf_pipeline_set_text(pipeline, "file", "absent.png", &error), PXF_ERROR_FILE, "absent.png");
    assert_mask(pipeline, 1, 1, (double[]){0.5});

    pipeline = parse("gamma 2");
    ASSERT_FAILS(pxf_pipeline_set_image(pipeline, "g", &good, &error), PXF_ERROR_PIPELINE, "not an image");
    pxf_pipeline_destroy(pipeline);
}

static void a_file_is_read_at_once_from_beside_the_pipeline(void **state) {
    (void)state;
    scratch_file mask, steps;
    scratch_write(&mask, "P2 3 1 255 51 255 0\n", 20);
    text source = {0};
    text_append(&source, "fftmask \"%s\"\n", mask.name);
    scratch_write(&steps, source.chars, strlen(source.chars));
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_load(steps.path, NULL, &pipeline, &error));
    unlink(mask.path);
    assert_mask(pipeline, 3, 1, (double[]){1, 0.1});

    pxf_error error = {0};
    assert_int_equal(pxf_pipeline_load(steps.path, NULL, &pipeline, &error), PXF_ERROR_FILE);
    assert_says(&error, PXF_ERROR_FILE, mask.path);
    unlink(steps.path);
    free(source.chars);
}

static void a_mask_of_another_size_is_pointed_at(void **state) {
    (void)state;
    scratch_file mask;
    scratch_white_picture(&mask);
    text marked = {0};
    text_append(&marked, "invert | fftmask <@'%s'>", mask.path);
    assert_refused(marked.chars, gray_of(41, 30), "the mask is 40x30, but must have the image's size, 41x30");
    assert_refused(marked.chars, gray_of(40, 29), "40x29");
    unlink(mask.path);
    free(marked.chars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_is_centred_and_averaged_with_its_mirror_image),
        cmocka_unit_test(any_type_and_layout_is_copied_as_gray_on_white),
        cmocka_unit_test(a_wrong_image_changes_nothing),
        cmocka_unit_test(a_file_is_read_at_once_from_beside_the_pipeline),
        cmocka_unit_test(a_mask_of_another_size_is_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

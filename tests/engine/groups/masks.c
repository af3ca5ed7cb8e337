/* fftmask, with noise for a mask: it has no symmetry, so a wrong centre or a missing mirror image shows. */
#include <inttypes.h>
#include <unistd.h>

#include "engine/compare.h"
#include "engine/content.h"
#include "engine/options.h"
#include "engine/transform_trial.h"
#include "support/text.h"

#define NONE REF_NO_ALPHA

static pxf_image mask_create(ref_format format, const pxf_shape *image, rng *random) {
    const pxf_shape shape = shape_of_format(format, image->width, image->height, 1);
    const pxf_image mask = image_create(&shape);
    image_fill(&mask, CONTENT_NOISE, random);
    return mask;
}

/* Returns the path of a new temporary file. */
static char *write_pgm(const pxf_image *mask) {
    text path = {0};
    const char *folder = getenv("TMPDIR");
    text_append(&path, "%s/pixfuse-mask-XXXXXX.pgm", folder ? folder : "/tmp");
    FILE *file = fdopen(mkstemps(path.chars, 4), "wb");
    if (!file)
        STOP("%s cannot be created", path.chars);
    const bool is_wide = mask->shape.type == PXF_U16;
    fprintf(file, "P5\n%" PRId64 " %" PRId64 "\n%d\n", mask->shape.width, mask->shape.height, is_wide ? 65535 : 255);
    for (int64_t i = 0; i < sample_count(&mask->shape); i++) {
        const int level = (int)sample_get(mask->data, mask->shape.type, i);
        if (is_wide)
            fputc(level >> 8, file);
        fputc(level & 255, file);
    }
    assert_int_equal(fclose(file), 0);
    return path.chars;
}

/* The case's pipeline starts with fftmask, and the path is put in after that word. */
static void check_file(const test_case *test, extent size, ref_type mask_type, rng *random) {
    const pxf_image image = noise_create(test->format, size, random);
    const pxf_image mask = mask_create((ref_format){mask_type, 1, NONE}, &image.shape, random);
    char *path = write_pgm(&mask);
    text pipeline = {0};
    text_append(&pipeline, "fftmask %s%s", path, test->pipeline + strlen("fftmask"));
    check_image(test, pipeline.chars, &image, &mask, random);
    unlink(path);
    free(path);
    free(pipeline.chars);
    free(mask.data);
    free(image.data);
}

static void from_files(const test_case *test) {
    rng random = case_random(test);
    for (int trial = 0; trial < settings.shapes; trial++)
        check_file(test, extent_draw(test, trial, &random), trial % 2 ? REF_U16 : REF_U8, &random);
}

static void on_long_lines(const test_case *test) {
    rng random = case_random(test);
    check_file(test, (extent){16384, 3, 1}, REF_U8, &random);
    check_file(test, (extent){4, 16411, 1}, REF_U8, &random);
}

static void on_a_large_image(const test_case *test) {
    rng random = case_random(test);
    check_file(test, (extent){300, 225, 2}, REF_U8, &random);
}

/* The pipeline keeps a copy, so the picture that it was given is overwritten before any plan is made. */
static pxf_pipeline *pipeline_with_mask(const pxf_image *mask, rng *random) {
    const buffer given = buffer_create(mask, (layout)rng_between(random, 0, LAYOUT_COUNT - 1), random);
    pxf_pipeline *pipeline;
    ASSERT_OK(pxf_pipeline_parse("", &pipeline, &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "fftmask", &error));
    ASSERT_OK(pxf_pipeline_set_image(pipeline, "file", &given.view, &error));
    explicit_bzero(given.view.data, given.size);
    free(given.view.data);
    return pipeline;
}

static void check_in_memory(const test_case *test, const pxf_image *image, const pxf_image *mask, rng *random) {
    const allowance allowed = allowance_create(test, test->pipeline, image, mask);
    pxf_pipeline *pipeline = pipeline_with_mask(mask, random);
    for (const backend *on = backends; on < backends + backend_count; on++) {
        if (!case_runs_on(test, on))
            continue;
        const pxf_image output = image_create(&image->shape);
        runner r;
        ASSERT_OK(pxf_plan_create(on->device, pipeline, &image->shape, &r.plan, &error));
        ASSERT_OK(pxf_workspace_create(r.plan, &r.workspace, &error));
        ASSERT_OK(pxf_run(r.workspace, image, &output, NULL, &error));
        runner_destroy(&r);
        if (!allowance_settle(&allowed, &(buffer){output, pxf_shape_bytes(&output.shape)}, output.data))
            STOP("a %" PRId64 "x%" PRId64 " mask, %s x%d, gives a wrong result on %s", mask->shape.width,
                 mask->shape.height, pxf_type_name(mask->shape.type), mask->shape.channels, on->name);
        free(output.data);
    }
    pxf_pipeline_destroy(pipeline);
    allowance_destroy(&allowed);
}

/* Masks with colour or alpha are f32, where it does not matter whether their gray is rounded. */
static void from_memory(const test_case *test) {
    static const ref_format formats[] = {
        {REF_U8, 1, NONE}, {REF_F32, 4, 3}, {REF_U16, 1, NONE}, {REF_F32, 3, NONE}, {REF_F32, 2, 0}};
    rng random = case_random(test);
    for (int trial = 0; trial < 2 * settings.shapes; trial++) {
        const pxf_image image = noise_create(test->format, extent_draw(test, trial, &random), &random);
        const pxf_image mask = mask_create(formats[trial % COUNT(formats)], &image.shape, &random);
        check_in_memory(test, &image, &mask, &random);
        free(mask.data);
        free(image.data);
    }
}

void list_masks(void) {
    const ref_format real = {REF_F32, 1, NONE};
    case_add((test_case){from_files, real, .on_slow = true}, "fftmask");
    case_add((test_case){on_long_lines, real, .on_slow = true}, "fftmask");
    case_add((test_case){on_a_large_image, .format = real}, "fftmask");
    case_add((test_case){from_files, .format = {REF_U16, 4, 3}}, "fftmask | gray | convert u8");
    case_add((test_case){from_memory, real, .on_slow = true}, "fftmask");
    case_add((test_case){from_memory, {REF_U8, 3, NONE}, .on_slow = true}, "fftmask");
}

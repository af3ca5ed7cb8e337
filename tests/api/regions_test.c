/* Steps give the bytes of a plain run: on whole images, and each of them on any region. */
#include "job.h"
#include "support/random.h"
#include "support/text.h"

enum {
    MOST_IMAGES = 64
};

static const char *const borders[] = {"mirror", "reflect", "nearest", "wrap", "constant fill=1"};
static const char *const bordered[] = {
    "gaussian 1.5x0.7",   "box 5x9",     "median 3", "median 9",
    "erode 7 shape=disk", "dilate 41x1", "tophat 5", "sobel",
    "unsharp 1",          "pad 7",       "pad 40",   "correlate [1 0 2 3; 4 1 1 2] divide=14"};
static const char *const others[] = {"flip x",
                                     "flip y",
                                     "rotate 90",
                                     "rotate 180",
                                     "rotate 25",
                                     "rotate -110 size=same filter=cubic border=mirror",
                                     "affine [3 0.5 -40; 0 2 9] filter=nearest border=reflect",
                                     "perspective [1 0.1 0; 0 1 2; 0.002 0.001 1] border=wrap",
                                     "deskew",
                                     "transpose",
                                     "resize 31x17",
                                     "resize 70x90 filter=nearest",
                                     "resize 9x80 filter=area",
                                     "cover 20x33",
                                     "fit 50x50 filter=cubic",
                                     "pad 9 | crop 3 5 12 11",
                                     "max (flip x)",
                                     "gamma 0.6",
                                     "convert f32",
                                     "stretch 5 90",
                                     "equalize",
                                     "otsu",
                                     "fftshift"};

static pxf_image new_image(pxf_shape shape, pxf_region size) {
    shape.width = size.width;
    shape.height = size.height;
    return pxf_image_wrap(&shape, allocate(pxf_shape_bytes(&shape)));
}

static pxf_region all_of(const pxf_shape *shape) {
    return (pxf_region){0, 0, shape->width, shape->height};
}

static int64_t wrapped(int64_t position, int64_t length) {
    if (length < 1)
        STOP("a step reads an image that no step has made");
    return (position % length + length) % length;
}

static pxf_image copy_of(const pxf_image *whole, pxf_region region) {
    const pxf_image part = new_image(whole->shape, region);
    for (int64_t y = 0; y < region.height; y++)
        for (int64_t x = 0; x < region.width; x++)
            memcpy((char *)part.data + y * part.stride_y + x * part.stride_x,
                   (char *)whole->data + wrapped(region.y + y, whole->shape.height) * whole->stride_y +
                       wrapped(region.x + x, whole->shape.width) * whole->stride_x,
                   (size_t)part.stride_x);
    return part;
}

/* Gathers every few columns into a tally of its own. */
static int64_t *tally_of(const pxf_steps *steps, size_t step, const pxf_image *source) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    const size_t bytes = info->tally_length * sizeof(int64_t);
    int64_t *whole = allocate(bytes + 1), *before = allocate(bytes + 1), *own = allocate(bytes + 1);
    for (int32_t sweep = 0; sweep < info->sweeps; sweep++) {
        memcpy(before, whole, bytes);
        for (int64_t x = 0; x < source->shape.width; x += 16) {
            const int64_t left = source->shape.width - x;
            const pxf_image part = copy_of(source, (pxf_region){x, 0, left < 16 ? left : 16, source->shape.height});
            ASSERT_OK(pxf_step_gather(steps, step, sweep, &part, memcpy(own, before, bytes), &error));
            ASSERT_OK(pxf_step_merge(steps, step, whole, own, &error));
            free(part.data);
        }
    }
    free(before);
    free(own);
    return whole;
}

static pxf_image make_region(const pxf_steps *steps, size_t step, const pxf_image images[], const int64_t *tally,
                             pxf_region wanted) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    pxf_region read, written;
    ASSERT_OK(pxf_step_regions(steps, step, &wanted, &read, &written, &error));
    const pxf_image source = copy_of(&images[info->source.number], read),
                    target = new_image(info->target.shape, written);
    const pxf_image side = info->side.number < 0 ? (pxf_image){0} : copy_of(&images[info->side.number], written);
    ASSERT_OK(pxf_step_run(steps, step, &wanted, &source, &side, tally, &target, &error));
    const pxf_image made =
        copy_of(&target, (pxf_region){wanted.x - written.x, wanted.y - written.y, wanted.width, wanted.height});
    free(source.data);
    free(side.data);
    free(target.data);
    return made;
}

static void check_step(const pxf_steps *steps, size_t step, pxf_image images[], int regions, rng *random) {
    const pxf_step_info *info = pxf_step_at(steps, step);
    const int width = (int)info->target.shape.width, height = (int)info->target.shape.height;
    int64_t *tally = tally_of(steps, step, &images[info->source.number]);
    assert_in_range(info->target.number, 1, MOST_IMAGES - 1);
    images[info->target.number] = make_region(steps, step, images, tally, all_of(&info->target.shape));
    for (int i = 0; i < regions; i++) {
        const int x = rng_one_in(random, 4) ? 0 : rng_between(random, 0, width - 1);
        const int y = rng_one_in(random, 4) ? 0 : rng_between(random, 0, height - 1);
        const pxf_region wanted = {x, y, rng_between(random, 1, width - x), rng_between(random, 1, height - y)};
        const pxf_image made = make_region(steps, step, images, tally, wanted);
        const pxf_image expected = copy_of(&images[info->target.number], wanted);
        if (memcmp(made.data, expected.data, pxf_shape_bytes(&made.shape)) != 0)
            STOP("%s: %dx%d at %d,%d of %dx%d differs", info->stages, (int)wanted.width, (int)wanted.height, x, y,
                 width, height);
        free(made.data);
        free(expected.data);
    }
    free(tally);
}

static void check_pipeline(pxf_device *device, const char *stages, int regions, rng *random) {
    const int width = rng_between(random, 1, 90), height = rng_between(random, 1, 60);
    const int32_t channels = rng_one_in(random, 2) ? 1 : 3;
    const pxf_shape shape = pxf_shape_of(width, height, channels, rng_one_in(random, 3) ? PXF_U16 : PXF_U8);
    uint8_t *samples = allocate(pxf_shape_bytes(&shape));
    pxf_image images[MOST_IMAGES] = {0};
    images[0] = pxf_image_wrap(&shape, samples);
    for (size_t i = 0; i < pxf_shape_bytes(&shape); i++)
        samples[i] = (uint8_t)rng_next(random);
    pxf_pipeline *pipeline;
    pxf_plan *plan;
    pxf_workspace *workspace;
    pxf_steps *steps;
    ASSERT_OK(pxf_pipeline_parse(stages, &pipeline, &error));
    ASSERT_OK(pxf_plan_create(device, pipeline, &shape, &plan, &error));
    ASSERT_OK(pxf_workspace_create(plan, &workspace, &error));
    ASSERT_OK(pxf_steps_create(plan, &steps, &error));
    const pxf_shape result = pxf_plan_output_shape(plan);
    const pxf_image expected = new_image(result, all_of(&result));
    ASSERT_OK(pxf_run(workspace, &images[0], &expected, NULL, &error));
    for (size_t i = 0; pxf_step_at(steps, i); i++)
        check_step(steps, i, images, regions, random);
    if (!images[1].data || memcmp(images[1].data, expected.data, pxf_shape_bytes(&result)) != 0)
        STOP("%s: the steps differ from a run", stages);
    for (int i = 0; i < MOST_IMAGES; i++)
        free(images[i].data);
    free(expected.data);
    pxf_steps_destroy(steps);
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    pxf_pipeline_destroy(pipeline);
}

static void random_pipelines(void **state) {
    (void)state;
    pxf_device *device = open_or_skip("cpu");
    for (uint64_t seed = 0; seed < 300; seed++) {
        rng random = rng_stream(seed, 0);
        text stages = {0};
        for (int i = 0; i < 3; i++) {
            text_append(&stages, "%s", i ? " | " : "");
            if (rng_one_in(&random, 2)) {
                text_append(&stages, "%s", RNG_PICK(&random, others));
            } else {
                text_append(&stages, "%s", RNG_PICK(&random, bordered));
                text_append(&stages, " border=%s", RNG_PICK(&random, borders));
            }
        }
        check_pipeline(device, stages.chars, 8, &random);
        free(stages.chars);
    }
    pxf_device_close(device);
}

static void on_opencl(void **state) {
    (void)state;
    static const char *const cases[] = {"pad 9 border=wrap | resize 41x23", "rotate 90 | unsharp 1 border=wrap",
                                        "pad 9 border=constant | max (flip x) | invert | equalize"};
    pxf_device *device = open_or_skip("opencl");
    rng random = rng_stream(1, 0);
    for (int i = 0; i < COUNT(cases); i++)
        check_pipeline(device, cases[i], 3, &random);
    pxf_device_close(device);
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    job *j = job_create_on("cpu");
    pxf_steps *steps;
    pxf_region read, written;
    const pxf_region all = all_of(&j->shape), corner = {0, 0, 5, 5}, outside = {1, 0, JOB_WIDTH, 1};
    int64_t tally = 0;
    ASSERT_FAILS(pxf_steps_create(NULL, &steps, &error), PXF_ERROR_ARGUMENT, "NULL");
    ASSERT_OK(pxf_steps_create(j->plan, &steps, &error));
    ASSERT_FAILS(pxf_step_regions(steps, 9, &all, &read, &written, &error), PXF_ERROR_ARGUMENT, "no step 9");
    ASSERT_FAILS(pxf_step_regions(steps, 0, &outside, &read, &written, &error), PXF_ERROR_ARGUMENT, "not inside");
    ASSERT_FAILS(pxf_step_run(steps, 0, &corner, &j->input, NULL, NULL, &j->output, &error), PXF_ERROR_ARGUMENT,
                 "the shape of the source");
    ASSERT_FAILS(pxf_step_gather(steps, 0, 0, &j->input, &tally, &error), PXF_ERROR_ARGUMENT, "no sweep");
    ASSERT_FAILS(pxf_step_merge(steps, 0, &tally, &tally, &error), PXF_ERROR_ARGUMENT, "no statistics");
    pxf_steps_destroy(steps);
    job_destroy(j);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pipelines),
        cmocka_unit_test(on_opencl),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

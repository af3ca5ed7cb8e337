/* The vector Fourier kernels on many threads against the plain ones on one, in random layouts between fences. The two
 * differ in their lanes, so they are compared through whole passes, which between them reach every kernel. */
#include <math.h>

#include "backends/cpu/kernels/samples.h"
#include "cpu/harness.h"

typedef struct limits {
    int trials, width, height, channels; /* the most of each */
} limits;

/* Each gives f32, but for `spectrum`, and does so without magnifying an error. */
static const char *const pipelines[] = {
    "fft",
    "gamma 2 | fft",
    "ifft",
    "spectrum",
    "cast f32 | lowpass 0.1",
    "cast f32 | lowpass 0.03 border=wrap",
    "cast f32 | highpass 0.2 shape=butterworth border=reflect",
    "cast f32 | bandstop 0.1 0.3 shape=butterworth order=1.5 border=nearest",
    "cast f32 | bandpass 0.1 0.3 shape=ideal border=wrap",
    "cast f32 | notch 0.2 -0.1 0.05 border=constant fill=1",
    "fftmask",
};

static int64_t sample_count(const pxf_shape *shape) {
    return shape->width * shape->height * shape->batch * shape->channels;
}

static float largest_magnitude(const pxf_image *image) {
    float largest = 0;
    for (int64_t i = 0; i < sample_count(&image->shape); i++)
        largest = pxf_maximum(largest, fabsf(pxf_get_real(image->shape.type, image->data, i)));
    return largest;
}

static pxf_image packed_copy(const pxf_image *image) {
    const pxf_image copy = gapless(&image->shape);
    pxf_image_copy_host(image, &copy);
    return copy;
}

/* The first sample that differs by more than a fifth of what is promised, or by more than a level, or else -1. */
static int64_t first_difference(const pxf_image *input, const pxf_image results[2], bool is_inverse) {
    const pxf_type type = results[0].shape.type;
    const pxf_image source = packed_copy(input);
    const float largest = fmaxf(largest_magnitude(&results[0]), is_inverse ? 0 : largest_magnitude(&source));
    const float tolerance = type == PXF_F32 ? 2e-6f * largest : 1;
    free(source.data);
    for (int64_t i = 0; i < sample_count(&results[0].shape); i++)
        if (!(fabsf(pxf_get_real(type, results[0].data, i) - pxf_get_real(type, results[1].data, i)) <= tolerance))
            return i;
    return -1;
}

static pxf_pipeline *random_mask_filter(rng *random, const pxf_shape *image) {
    const pxf_image mask =
        gapless(&(pxf_shape){image->width, image->height, .batch = 1, .channels = 1, .type = PXF_U8});
    fill_samples(random, PXF_U8, false, mask.data, sample_count(&mask.shape));
    pxf_pipeline *pipeline = NULL;
    ASSERT_OK(pxf_pipeline_parse("cast f32", &pipeline, &error));
    ASSERT_OK(pxf_pipeline_add(pipeline, "fftmask", &error));
    ASSERT_OK(pxf_pipeline_set_image(pipeline, "file", &mask, &error));
    free(mask.data);
    return pipeline;
}

static void run_trial(const limits *most, pxf_device *const devices[2], int trial) {
    rng random = rng_stream((uint64_t)most->trials, (uint64_t)trial);
    const char *text = pipelines[trial % COUNT(pipelines)];
    const bool is_inverse = strcmp(text, "ifft") == 0;
    pxf_shape shape = {.width = rng_between(&random, 1, most->width), .has_alpha = false};
    shape.height = rng_between(&random, 1, most->height);
    shape.batch = rng_one_in(&random, 5) ? 3 : 1;
    shape.channels = rng_between(&random, 1, most->channels) * (is_inverse ? 2 : 1);
    shape.type = rng_between(&random, PXF_U8, PXF_F32);

    pxf_pipeline *pipeline = NULL;
    pxf_schedule *schedule = NULL;
    if (strcmp(text, "fftmask") == 0)
        pipeline = random_mask_filter(&random, &shape);
    else
        ASSERT_OK(pxf_pipeline_parse(text, &pipeline, &error));
    ASSERT_OK(pxf_schedule_create(pipeline, &shape, NULL, true, &schedule, &error));

    fenced source, target;
    /* A repeated sample makes zeros of most of a spectrum, and the logarithm shows how each was rounded. */
    const pxf_image input = random_layout(&random, &shape, strcmp(text, "spectrum") != 0, &source);
    fill_samples(&random, shape.type, false, source.data, (int64_t)(source.bytes / pxf_type_size(shape.type)));
    pxf_image results[2];
    for (int d = 0; d < 2; d++) {
        const pxf_image output = random_layout(&random, &schedule->buffers[PXF_OUTPUT_BUFFER].shape, false, &target);
        run_schedule(devices[d], schedule, &input, &output);
        results[d] = packed_copy(&output);
        fenced_destroy(&target);
    }
    const int64_t sample = first_difference(&input, results, is_inverse);
    if (sample >= 0)
        STOP("`%s` on %s differs at sample %lld", text, pxf_shape_describe(&shape).chars, (long long)sample);
    free(results[0].data);
    free(results[1].data);
    fenced_destroy(&source);
    pxf_schedule_destroy(schedule);
    pxf_pipeline_destroy(pipeline);
}

static void vectors_match_plain_c(void **state) {
    const limits *most = *state;
    pxf_device *const devices[2] = {open_cpu("scalar", 1), open_cpu("", 5)};
    const bool has_vectors = ((pxf_cpu_device *)devices[1])->kernels.set != PXF_SCALAR;
    for (int trial = 0; has_vectors && trial < most->trials; trial++)
        run_trial(most, devices, trial);
    for (int d = 0; d < 2; d++)
        devices[d]->backend->close(devices[d]);
    if (!has_vectors)
        skip_absent("a vector instruction set", "this processor or build has none");
}

int main(void) {
    static limits small = {600, 70, 70, 4}, deep = {40, 150, 24, 32}, wide = {41, 3000, 24, 2},
                  tall = {42, 24, 3000, 2};
    const struct CMUnitTest tests[] = {
        {"small images", vectors_match_plain_c, NULL, NULL, &small},
        {"many channels", vectors_match_plain_c, NULL, NULL, &deep},
        {"rows of many chunks", vectors_match_plain_c, NULL, NULL, &wide},
        {"columns beyond the first-level cache", vectors_match_plain_c, NULL, NULL, &tall},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

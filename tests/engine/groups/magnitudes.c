/* Transforms of f32 samples that are tiny, huge or not finite. */
#include <math.h>

#include "engine/content.h"
#include "engine/transform_trial.h"
#include "support/unit.h"

/* One of each kind: a product of 2, 3 and 5, primes, and a single row. */
static const extent sizes[] = {{24, 20, 3}, {23, 19, 3}, {64, 1, 3}};

/* The squares of all but the middle scale are beyond a float. Neighbouring planes differ, so one that leaks shows. */
static void keeps_its_bound_at_any_scale(const test_case *test) {
    static const double scales[] = {1e-30, 1e30, 1, 1e-22, 1e20};
    const int plane_channels = strcmp(test->pipeline, "ifft") == 0 ? 2 : 1;
    rng random = case_random(test);
    for (int trial = 0; trial < 2 * COUNT(sizes); trial++) {
        const pxf_image image = noise_create(test->format, sizes[trial % COUNT(sizes)], &random);
        const int64_t count = sample_count(&image.shape);
        for (int64_t i = 0; i < count; i++) {
            const int64_t plane = i / (count / image.shape.batch) + i % image.shape.channels / plane_channels;
            ((float *)image.data)[i] *= (float)scales[(trial + plane) % COUNT(scales)];
        }
        check_image(test, test->pipeline, &image, NULL, &random);
        free(image.data);
    }
}

/* A filter's result is no larger than its input, though the sum of these samples is beyond a float. */
static void filters_samples_whose_sum_overflows(const test_case *test) {
    rng random = case_random(test);
    const pxf_image image = noise_create(test->format, sizes[0], &random);
    for (int64_t i = 0; i < sample_count(&image.shape); i++)
        ((float *)image.data)[i] = 1e37f * (float)rng_unit(&random);
    check_image(test, test->pipeline, &image, NULL, &random);
    free(image.data);
}

static void spoils_only_its_own_plane(const test_case *test) {
    static const float poisons[] = {NAN, -NAN, INFINITY, -INFINITY};
    rng random = case_random(test);
    for (int trial = 0; trial < COUNT(poisons) * COUNT(sizes); trial++) {
        const pxf_image image = noise_create(test->format, sizes[trial % COUNT(sizes)], &random);
        const int at = rng_between(&random, 0, (int)sample_count(&image.shape) - 1);
        ((float *)image.data)[at] = poisons[trial % COUNT(poisons)];
        check_image(test, test->pipeline, &image, NULL, &random);
        free(image.data);
    }
}

static void survives_odd_samples(const test_case *test) {
    keeps_its_bound_at_any_scale(test);
    spoils_only_its_own_plane(test);
    if (strstr(test->pipeline, "pass"))
        filters_samples_whose_sum_overflows(test);
}

void list_magnitudes(void) {
    static const char *const stages[] = {"fft", "ifft", "spectrum", "lowpass 0.2", "highpass 0.1 border=wrap"};
    for (int i = 0; i < COUNT(stages); i++) {
        const int plane_channels = strcmp(stages[i], "ifft") == 0 ? 2 : 1;
        const ref_format one = {REF_F32, plane_channels, REF_NO_ALPHA};
        const ref_format three = {REF_F32, 3 * plane_channels, REF_NO_ALPHA};
        case_add((test_case){survives_odd_samples, one, .on_slow = true}, "%s", stages[i]);
        case_add((test_case){survives_odd_samples, .format = three}, "%s", stages[i]);
    }
}

/* The test body for pipelines with a transform in them. */
#ifndef TESTS_ENGINE_TRANSFORM_TRIAL_H
#define TESTS_ENGINE_TRANSFORM_TRIAL_H

#include <pixfuse/image.h>

#include "cases.h"

typedef struct extent {
    int64_t width, height, batch;
} extent;

/* On f32 the noise has no mean, whose bin would dwarf the others and loosen the bound. */
pxf_image noise_create(ref_format format, extent size, rng *random);
/* The `trial`th of a spread of small sizes: 1, odd, even, prime, oblong, in batches. */
extent extent_draw(const test_case *test, int trial, rng *random);

/* Holds every back end to the reference's bounds for a gapless image, in random layouts. `mask` may be NULL.
 * The image may be changed. */
void check_image(const test_case *test, const char *pipeline, const pxf_image *image, const pxf_image *mask,
                 rng *random);
/* The same for noise. */
void check_noise(const test_case *test, const char *pipeline, extent size, rng *random);

/* Runs the case's pipeline on the spread of sizes and contents. */
void run_transform_trials(const test_case *test);
/* Adds a case for each row, at its own size alone: a GPU compiles kernels for each length of a large image. */
void add_sized_transforms(const case_row *rows, int count);
/* Runs the pipeline with the case's width as the width, and then as the height; the case's height is the other side. */
void run_long_lines(const test_case *test);

#endif

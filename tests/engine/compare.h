/* Running a pipeline on every back end, and comparing the bytes. */
#ifndef TESTS_ENGINE_COMPARE_H
#define TESTS_ENGINE_COMPARE_H

#include "allowance.h"
#include "buffer.h"
#include "cases.h"

/* A plan with a workspace. */
typedef struct runner {
    pxf_plan *plan;
    pxf_workspace *workspace;
} runner;

/* These two may be called from any thread. Destroy a runner even if creating it failed. */
pxf_status runner_create(pxf_device *device, const char *pipeline, const pxf_shape *shape, runner *r, pxf_error *error);
void runner_destroy(runner *r);

/* The result of plain C for a gapless image. */
pxf_image run_plain(const char *pipeline, const pxf_image *input);

/* Says how to run the case again, and what it was running. */
void print_case(const test_case *test, const char *pipeline);

/* Fails the test unless each back end, fused and not, from host memory and from its own, turns the input into exactly
 * the expected block, guard bytes included, and leaves the input alone. */
void compare_backends(const test_case *test, const char *pipeline, const buffer *input, const buffer *expected,
                      rng *random);
/* The same, but a sample may be anything in `allowed`, whose first image is the one in `expected`. */
void compare_within(const test_case *test, const char *pipeline, const buffer *input, const buffer *expected,
                    const allowance *allowed, rng *random);
/* compare_backends for gapless images. */
void compare_images(const test_case *test, const char *pipeline, const pxf_image *input, const pxf_image *expected);

#endif

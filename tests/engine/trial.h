/* The one test body: plain C is held to the reference stage by stage, and every back end to plain C's bytes. */
#ifndef TESTS_ENGINE_TRIAL_H
#define TESTS_ENGINE_TRIAL_H

#include "cases.h"

/* Runs the case's pipeline on many shapes, layouts, contents and borders. */
void run_trials(const test_case *test);

/* What `pipeline` makes of a gapless image, each stage having been checked against the reference. */
pxf_image checked_result(const test_case *test, const char *pipeline, const pxf_image *input);

/* Skips the test if --max-samples rules out an image that it needs. */
void require_samples(int64_t count);

#endif

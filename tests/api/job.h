/* A small job of two passes whose result is easy to state: the negative, moved one pixel right and down. */
#ifndef TESTS_API_JOB_H
#define TESTS_API_JOB_H

#include "support/unit.h"

#define JOB_PIPELINE "invert | correlate row=[1 0 0] border=wrap | correlate column=[1 0 0] border=wrap"

/* `call` fills a pxf_error named `error`, whose message must hold `words`. */
#define ASSERT_FAILS(call, expected, words)                        \
    do {                                                           \
        pxf_error error = {0};                                     \
        const pxf_status returned = (call);                        \
        check_failure(#call, returned, &error, (expected), words); \
    } while (0)

enum {
    JOB_WIDTH = 301,
    JOB_HEIGHT = 200,
    JOB_BYTES = JOB_WIDTH * JOB_HEIGHT
};

typedef struct job {
    pxf_device *device;
    pxf_pipeline *pipeline;
    pxf_plan *plan;
    pxf_workspace *workspace;
    pxf_shape shape;
    pxf_image input, output; /* the two arrays below */
    uint8_t input_samples[JOB_BYTES], output_samples[JOB_BYTES];
} job;

/* The job takes over the device. */
job *job_create(pxf_device *device);
job *job_create_on(const char *device_name);
void job_destroy(job *j);

/* Fails the test unless the output is right, and then clears it for the next run. */
void job_check(job *j);
/* Runs from host memory and checks. */
void job_run(job *j);

/* Skips the test if the device is missing. */
pxf_device *open_or_skip(const char *name);

void check_failure(const char *call, pxf_status returned, const pxf_error *error, pxf_status expected,
                   const char *words);

#endif

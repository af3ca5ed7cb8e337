/* What run, explain and bench have in common: a pipeline, a device's name, file options and perhaps one image. */
#ifndef PIXFUSE_CLI_SETUP_H
#define PIXFUSE_CLI_SETUP_H

#include "arguments.h"

enum {
    PIPELINE_OPTIONS = TAKES(DEVICE) | TAKES(THREADS) | TAKES(MAX_PIXELS) | TAKES(JSON),
    SHAPE_OPTIONS = TAKES(SIZE) | TAKES(TYPE) | TAKES(CHANNELS)
};

typedef struct setup {
    const arguments *given;
    pxf_pipeline *pipeline;
    int64_t memory; /* 0 if it was not given */
    pxf_file_options *file_options;
    const char *device;
    int32_t threads;
} setup;

/* Makes the setup from the first operand and the options, calls `work`, and releases the setup. */
exit_status with_setup(const arguments *given, exit_status (*work)(const setup *ready));

/* The shape of the file that is the second operand, which is left open in `reader`, or else the shape that --size,
 * --type and --channels give, and `reader` is NULL. */
exit_status open_subject(const setup *ready, pxf_reader **reader, pxf_shape *shape);

/* These report the library's error as report_error does, with what the setup adds to it. */
exit_status report_device_error(const setup *ready, const pxf_error *error);
exit_status report_plan_error(const setup *ready, const pxf_error *error);

/* "512x512, 4 channels with alpha, u8", to standard output. */
void print_shape(const pxf_shape *shape);

#endif

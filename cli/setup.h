/* What a command starts from: its arguments, file options, a device's name, and a pipeline if it takes one. */
#ifndef PIXFUSE_CLI_SETUP_H
#define PIXFUSE_CLI_SETUP_H

#include "../src/run/jobs/paths.h"
#include "arguments.h"

typedef struct setup {
    const arguments *given;
    pxf_pipeline *pipeline;
    pxf_pipeline *intensity; /* NULL if it was not given */
    int64_t memory;          /* 0 if it was not given */
    pxf_file_options *file_options;
    const char *device;
    int32_t threads;
} setup;

/* What each command does. */
typedef exit_status command_function(const setup *ready);
command_function run_command, measure_command, view_command, explain_command, bench_command, devices_command,
    ops_command, info_command;

/* Makes the setup from the arguments, calls `work`, and releases the setup. */
exit_status with_setup(const arguments *given, command_function *work);

/* Lists the operands after the first, and names their outputs if -o is given. Destroy `*jobs` also if this fails. */
exit_status list_jobs(const setup *ready, pxf_jobs **jobs);
/* The same without outputs. */
exit_status list_inputs(const setup *ready, pxf_jobs **jobs);
/* One for the setup's pipeline, device, threads and memory. */
pxf_status create_runner(const setup *ready, pxf_runner **runner, pxf_error *error);
/* Says how many of the jobs failed, of which `unfit` did not suit the pipeline, and gives the status for that. */
exit_status conclude_batch(const pxf_jobs *list, size_t failed, size_t unfit);

/* What `explain` and `bench` plan for. Start from {0}. */
typedef struct subject {
    pxf_shape shape;
    const pxf_meaning *meaning; /* or NULL */
    pxf_meaning *own_meaning;   /* that one, where it is not the file's */
    pxf_reader *reader;         /* these two are NULL without a file */
    pxf_volumes *volumes;
} subject;

/* The first page or volume that is taken of the file that is the second operand, which is left ready to be read, or
 * else what --size, --type and --channels give. `may_reduce` is as for pxf_reader_prepare. Close it also if this fails.
 */
exit_status open_subject(const setup *ready, bool may_reduce, subject *opened);
void close_subject(subject *opened);

/* NULL, that of a plain picture, for a `reader` of NULL. */
const pxf_meaning *meaning_of(const pxf_reader *reader);

/* The pages that the options take of the file at `path`. Release `*numbers` with free(). */
pxf_status pick_pages(const char *path, const pxf_reader *reader, const pxf_file_options *options, int64_t **numbers,
                      int64_t *count, pxf_error *error);

/* These report the library's error as report_error does, with what the setup adds to it. */
exit_status report_device_error(const setup *ready, const pxf_error *error);
exit_status report_plan_error(const setup *ready, const pxf_error *error);

/* "512x512, 4 channels with alpha, u8", to standard output. A volume's size has three parts. */
void print_shape(const pxf_shape *shape);

#endif

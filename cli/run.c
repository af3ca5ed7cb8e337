/* pixfuse run: files through a pipeline. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "jobs.h"
#include "json.h"
#include "paths.h"

static const pxf_runner_report nothing_done;

/* A file is one image. */
static void write_value(json *out, const pxf_reported_value *value) {
    if (value->channels == 1) {
        json_sample(out, value->name, value->numbers[0]);
        return;
    }
    json_open(out, value->name, '[');
    for (int32_t c = 0; c < value->channels; c++)
        json_sample(out, NULL, value->numbers[c]);
    json_close(out, ']');
}

/* `failure` is NULL if all went well. */
static void print_json(const job *file, const pxf_runner_report *report, const pxf_error *failure) {
    json out = {0};
    json_open(&out, NULL, '{');
    json_string(&out, "input", file->input);
    json_string(&out, "output", file->output);
    json_bool(&out, "ok", !failure);
    json_string(&out, "error", failure ? failure->message : NULL);
    json_string(&out, "device", report->device ? report->device->name : NULL);
    if (report->device) {
        json_integer(&out, "width", report->output.width);
        json_integer(&out, "height", report->output.height);
    } else {
        json_null(&out, "width");
        json_null(&out, "height");
    }
    json_open(&out, "ms", '{');
    json_number(&out, "startup", report->startup_ms);
    json_number(&out, "decode", report->decode_ms);
    json_number(&out, "upload", report->upload_ms);
    json_number(&out, "compute", report->compute_ms);
    json_number(&out, "download", report->download_ms);
    json_number(&out, "encode", report->encode_ms);
    json_close(&out, '}');
    json_open(&out, "values", '{');
    for (const pxf_reported_value *value = report->values; value; value = value->next)
        write_value(&out, value);
    json_close(&out, '}');
    json_close(&out, '}');
}

static void print_times(const job *file, const pxf_runner_report *report) {
    const double kilopixels = (double)report->output.width * (double)report->output.height / 1e3;
    const double total_ms = report->startup_ms + report->decode_ms + report->upload_ms + report->compute_ms +
                            report->download_ms + report->encode_ms;
    fprintf(stderr,
            "%s: %" PRId64 "x%" PRId64 " on %s (%s)\n"
            "  start-up %.2f ms, decode %.2f ms, upload %.2f ms, compute %.2f ms, download %.2f ms, encode %.2f ms\n"
            "  %.1f megapixels a second in compute, %.1f from file to file\n",
            file->input, report->output.width, report->output.height, report->device->name, report->device->model,
            report->startup_ms, report->decode_ms, report->upload_ms, report->compute_ms, report->download_ms,
            report->encode_ms, kilopixels / report->compute_ms, kilopixels / total_ms);
    for (const pxf_reported_value *value = report->values; value; value = value->next) {
        fprintf(stderr, "  %s:", value->name);
        for (int32_t c = 0; c < value->channels; c++)
            fprintf(stderr, " %.17g", value->numbers[c]);
        fputc('\n', stderr);
    }
}

/* `report` is left alone if the runner was not reached. */
static pxf_status process(const setup *ready, pxf_runner *runner, const job *file, bool make_folders,
                          const pxf_runner_report **report, pxf_error *error) {
    int folders_made = 0;
    pxf_status status = PXF_ERROR_FILE;
    if (make_folders && !make_parent_folders(file->output, &folders_made)) {
        const char *cause = strerror(errno);
        *error = (pxf_error){.status = status};
        snprintf(error->message, sizeof error->message, "%.800s: cannot make its folder: %s", file->output, cause);
    } else {
        status = pxf_runner_process(runner, file->input, file->output, ready->file_options, error);
        *report = pxf_runner_get_report(runner);
    }
    if (status != PXF_OK)
        remove_parent_folders(file->output, folders_made);
    return status;
}

static exit_status process_all(const setup *ready, pxf_runner *runner, const job_list *list) {
    size_t failed = 0, unfit = 0;
    for (const job *file = list->jobs; file < list->jobs + list->count; file++) {
        const pxf_runner_report *report = &nothing_done;
        pxf_error error;
        const pxf_status status = process(ready, runner, file, list->names_by_input, &report, &error);
        failed += status != PXF_OK;
        unfit += status == PXF_ERROR_PIPELINE;
        if (status != PXF_OK)
            print_error(&error, pxf_pipeline_text(ready->pipeline));
        else if (ready->given->values[OPTION_TIME])
            print_times(file, report);
        if (ready->given->values[OPTION_JSON])
            print_json(file, report, status == PXF_OK ? NULL : &error);
    }
    if (failed && list->count > 1)
        complain("%zu of %zu files failed", failed, list->count);
    /* A pipeline that suits some of the files is not wrong; the others have failed. */
    if (unfit && unfit == list->count)
        return EXIT_USAGE;
    return failed || list->folder_failed ? EXIT_FAILED : EXIT_DONE;
}

static exit_status run_jobs(const setup *ready, const job_list *list) {
    pxf_runner *runner;
    pxf_error error;
    if (pxf_runner_create(ready->pipeline, ready->device, ready->threads, &runner, &error) != PXF_OK) {
        const exit_status status = report_device_error(ready, &error);
        for (size_t i = 0; status == EXIT_FAILED && ready->given->values[OPTION_JSON] && i < list->count; i++)
            print_json(&list->jobs[i], &nothing_done, &error);
        return status;
    }
    const exit_status status = process_all(ready, runner, list);
    pxf_runner_destroy(runner);
    return status;
}

static exit_status run(const setup *ready) {
    job_list list = {0};
    exit_status status = plan_jobs(ready, &list);
    if (status == EXIT_DONE)
        status = run_jobs(ready, &list);
    free_jobs(&list);
    return status;
}

static exit_status start_run(const arguments *given) {
    return with_setup(given, run);
}

const command run_command = {
    .name = "run",
    .operands = " PIPELINE INPUT... -o OUT",
    .summary = "take image files through a pipeline",
    .details = "Takes each INPUT through PIPELINE and writes the result in the format of OUT's extension.\n"
               "PIPELINE is stages such as 'gray | gaussian 2' (see 'pixfuse ops'), @FILE, or '' to convert formats.\n"
               "INPUT is a PNG, JPEG, TIFF, WebP, BMP, PNM or PFM file, a folder of them, or - for standard input.",
    .options = PIPELINE_OPTIONS | TAKES(OUTPUT) | TAKES(FORMAT) | TAKES(QUALITY) | TAKES(COMPRESSION) | TAKES(STRIP) |
               TAKES(RAW) | TAKES(TIME),
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = start_run};

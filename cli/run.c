/* pixfuse run: files through a pipeline. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "json.h"
#include "paths.h"
#include "progress.h"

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
    json_bool(&out, "skipped", file->is_skipped);
    json_string(&out, "error", failure ? failure->message : NULL);
    json_string(&out, "warning", report->warning);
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
            "  start-up %.2f ms, decode %.2f ms, upload %.2f ms, compute %.2f ms, download %.2f ms, encode %.2f ms\n",
            file->input, report->output.width, report->output.height, report->device->name, report->device->model,
            report->startup_ms, report->decode_ms, report->upload_ms, report->compute_ms, report->download_ms,
            report->encode_ms);
    fprintf(stderr, "  %.1f megapixels a second from file to file", kilopixels / total_ms);
    if (report->compute_ms > 0)
        fprintf(stderr, ", %.1f in compute", kilopixels / report->compute_ms);
    fputc('\n', stderr);
    for (const pxf_reported_value *value = report->values; value; value = value->next) {
        fprintf(stderr, "  %s:", value->name);
        for (int32_t c = 0; c < value->channels; c++)
            fprintf(stderr, " %.17g", value->numbers[c]);
        fputc('\n', stderr);
    }
}

typedef struct tally {
    const setup *ready;
    job *next, *end; /* that have not been told of */
    size_t failed, unfit;
    progress line;
} tally;

static void tell_skipped(tally *t) {
    for (; t->next < t->end && t->next->is_skipped; t->next++)
        if (t->ready->given->values[OPTION_JSON])
            print_json(t->next, &nothing_done, NULL);
}

static void tell_file(void *context, size_t number, const pxf_runner_report *report, const pxf_error *failure) {
    (void)number;
    tally *t = context;
    const char *const *values = t->ready->given->values;
    job *file = t->next++;
    pxf_error no_folder = {.status = PXF_ERROR_FILE};
    if (failure && file->folder_failure) {
        snprintf(no_folder.message, sizeof no_folder.message, "%.800s: cannot make its folder: %s", file->output,
                 strerror(file->folder_failure));
        failure = &no_folder;
    }
    t->failed += failure != NULL;
    t->unfit += failure && failure->status == PXF_ERROR_PIPELINE;
    if (failure || report->warning || values[OPTION_TIME] || values[OPTION_JSON])
        hide_progress(&t->line);
    if (!failure && report->warning)
        complain("warning: %s", report->warning);
    if (failure)
        print_error(failure, pxf_pipeline_text(t->ready->pipeline));
    else if (values[OPTION_TIME])
        print_times(file, report);
    if (values[OPTION_JSON])
        print_json(file, report, failure);
    tell_skipped(t);
}

static void tell_progress(void *context, double files_done) {
    show_progress(&((tally *)context)->line, files_done);
}

/* Folders are made beforehand and the empty ones removed afterwards, when no other file can be about to use them. */
static exit_status process_all(const setup *ready, pxf_runner *runner, const job_list *list, const char **paths) {
    size_t count = 0;
    for (job *file = list->jobs; file < list->jobs + list->count; file++) {
        if (file->is_skipped)
            continue;
        if (list->names_by_input && !make_parent_folders(file->output, &file->folders_made))
            file->folder_failure = errno;
        paths[count] = file->input;
        paths[list->count + count++] = file->output;
    }
    tally t = {ready, list->jobs, list->jobs + list->count, .line = start_progress(count)};
    tell_skipped(&t);
    pxf_error error;
    const pxf_status status = pxf_runner_process_all(runner, count, paths, paths + list->count, ready->file_options,
                                                     tell_file, tell_progress, &t, &error);
    hide_progress(&t.line);
    for (size_t i = list->count; (t.failed || status != PXF_OK) && i-- > 0;)
        remove_parent_folders(list->jobs[i].output, list->jobs[i].folders_made);
    if (status != PXF_OK)
        return report_error(&error, NULL);
    if (count < list->count)
        complain("skipped %zu of %zu files, whose outputs exist", list->count - count, list->count);
    if (t.failed && list->count > 1)
        complain("%zu of %zu files failed", t.failed, list->count);
    /* A pipeline that suits some of the files is not wrong; the others have failed. */
    if (t.unfit && t.unfit == list->count)
        return EXIT_USAGE;
    return t.failed || list->folder_failed ? EXIT_FAILED : EXIT_DONE;
}

/* glibc otherwise learns to keep freed blocks of up to 32 MB, which the limit would not know of. */
static void return_freed_memory(void) {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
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
    if (ready->memory)
        return_freed_memory();
    pxf_runner_set_memory(runner, ready->memory, NULL);
    const char **paths = (const char **)calloc(2 * list->count + 1, sizeof *paths);
    const exit_status status = paths ? process_all(ready, runner, list, paths) : out_of_memory();
    free((void *)paths);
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
               TAKES(PREDICTOR) | TAKES(KEEP) | TAKES(PAGES) | TAKES(RAW) | TAKES(SRGB) | TAKES(TOLERANT) |
               TAKES(RECURSIVE) | TAKES(SKIP_EXISTING) | TAKES(MEMORY) | TAKES(TIME),
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = start_run};

/* pixfuse run: files through a pipeline. */
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "progress.h"
#include "results.h"

typedef struct tally {
    const setup *ready;
    bool splits;
    job *next, *end; /* that have not been told of */
    size_t failed, unfit;
    size_t outputs, skipped;
    progress line;
} tally;

static void tell(tally *t, const result *file) {
    const char *const *values = t->ready->given->values;
    t->outputs++;
    t->skipped += !file->report;
    if (file->failure || (file->report && file->report->warning) || values[OPTION_TIME] || values[OPTION_JSON])
        hide_progress(&t->line);
    print_result(t->ready, file);
}

static void tell_skipped(tally *t) {
    for (; t->next < t->end && t->next->is_skipped; t->next++)
        tell(t, &(result){t->next->input, t->next->output, .page = -1});
}

static void tell_file(void *context, size_t number, const pxf_runner_report *report, const pxf_error *failure) {
    (void)number;
    tally *t = context;
    const job *file = t->next++;
    pxf_error no_folder = {.status = PXF_ERROR_FILE};
    if (failure && file->without_folder) {
        snprintf(no_folder.message, sizeof no_folder.message, "%.800s: cannot make its folder: %s",
                 file->without_folder->path, strerror(file->folder_failure));
        failure = &no_folder;
    }
    t->failed += failure != NULL;
    t->unfit += failure && failure->status == PXF_ERROR_PIPELINE;
    for (const pxf_split_page *part = report->split_pages; part; part = part->next)
        tell(t, &(result){file->input, part->path, part->page, part->report, NULL});
    if (failure || !t->splits)
        tell(t, &(result){file->input, file->output, -1, report, failure});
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
        if (list->names_by_input)
            make_folders(file);
        paths[count] = file->input;
        paths[list->count + count++] = file->output;
    }
    tally t = {ready, list->splits, list->jobs, list->jobs + list->count, .line = start_progress(count)};
    tell_skipped(&t);
    pxf_error error;
    const pxf_status status = pxf_runner_process_all(runner, count, paths, paths + list->count, ready->file_options,
                                                     tell_file, tell_progress, &t, &error);
    hide_progress(&t.line);
    for (size_t i = list->count; (t.failed || status != PXF_OK) && i-- > 0;)
        remove_folders(&list->jobs[i]);
    if (status != PXF_OK)
        return report_error(&error, NULL);
    if (t.skipped)
        complain("skipped %zu of %zu %s, whose outputs exist", t.skipped, t.outputs, list->splits ? "pages" : "files");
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
            print_result_as_json(&(result){list->jobs[i].input, list->jobs[i].output, -1, NULL, &error});
        return status;
    }
    if (ready->memory)
        return_freed_memory();
    pxf_runner_set_memory(runner, ready->memory, NULL);
    pxf_runner_set_skip_existing_pages(runner, ready->given->values[OPTION_SKIP_EXISTING], NULL);
    pxf_file_options_set_split_pages(ready->file_options, list->splits, NULL);
    const char **paths = (const char **)calloc(2 * list->count + 1, sizeof *paths);
    const exit_status status = paths ? process_all(ready, runner, list, paths) : out_of_memory();
    free((void *)paths);
    pxf_runner_destroy(runner);
    return status;
}

static exit_status run(const setup *ready) {
    job_list list = {0};
    exit_status status = plan_jobs(ready, &list);
    if (status == EXIT_DONE && (ready->given->values[OPTION_SKIP_EXISTING] || ready->given->values[OPTION_IN_PLACE]))
        status = remove_leftovers(&list);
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
               "INPUT is a file ('pixfuse --version' lists the formats), a folder of them, or - for standard input.",
    .options = PIPELINE_OPTIONS | TAKES(OUTPUT) | TAKES(FORMAT) | TAKES(QUALITY) | TAKES(COMPRESSION) | TAKES(STRIP) |
               TAKES(PREDICTOR) | TAKES(KEEP) | TAKES(PAGES) | TAKES(RAW) | TAKES(SRGB) | TAKES(TOLERANT) |
               TAKES(RECURSIVE) | TAKES(SKIP_EXISTING) | TAKES(IN_PLACE) | TAKES(MEMORY) | TAKES(TIME),
    .least_operands = 2,
    .most_operands = INT_MAX,
    .run = start_run};

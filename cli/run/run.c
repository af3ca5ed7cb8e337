/* pixfuse run: files through a pipeline. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../src/core/clock.h"
#include "results.h"

enum {
    PROGRESS_PAUSE_MS = 200
};

typedef struct tally {
    const setup *ready;
    pxf_jobs *list;
    size_t next;                 /* the first job that has not been reported */
    size_t files, failed, unfit; /* without the skipped ones */
    size_t outputs, skipped;
    bool on_terminal, shows_progress;
    double start_ms, shown_ms;
} tally;

/* A line that says how far the run is. It is shown only on a terminal, and only once the run has taken a while. */
static void show_progress(void *context, double files_done) {
    tally *t = context;
    const double now = pxf_now_ms(), share = files_done / (double)t->files;
    if (!t->on_terminal || share <= 0 || now - t->shown_ms < PROGRESS_PAUSE_MS)
        return;
    const long left = (long)((now - t->start_ms) / 1e3 * (1 - share) / share + 0.5);
    fprintf(stderr, "\r%3.0f%%, %zu of %zu file%s, %ld:%02ld:%02ld left\033[K", 100 * share, (size_t)files_done,
            t->files, t->files == 1 ? "" : "s", left / 3600, left / 60 % 60, left % 60);
    t->shows_progress = true;
    t->shown_ms = now;
}

/* Before anything else is printed. */
static void hide_progress(tally *t) {
    if (t->shows_progress)
        fputs("\r\033[K", stderr);
    t->shows_progress = false;
}

static void tell(tally *t, const result *file) {
    const char *const *values = t->ready->given->values;
    t->outputs++;
    t->skipped += !file->report;
    if (file->failure || (file->report && file->report->warning) || values[OPTION_TIME] || values[OPTION_JSON])
        hide_progress(t);
    print_result(t->ready, file);
}

static void tell_skipped(tally *t) {
    for (const pxf_job *file; (file = pxf_jobs_at(t->list, t->next)) && file->is_skipped; t->next++)
        tell(t, &(result){file->input, file->output, .page = -1});
}

static void tell_file(void *context, size_t number, const pxf_runner_report *report, const pxf_error *failure) {
    (void)number;
    tally *t = context;
    const pxf_job *file = pxf_jobs_at(t->list, t->next);
    /* If the folder could not be made, trying again gives the cause, which says more than the failed write. */
    pxf_error no_folder;
    if (failure && pxf_jobs_make_folders(t->list, t->next, &no_folder) != PXF_OK)
        failure = &no_folder;
    t->next++;
    t->failed += failure != NULL;
    t->unfit += failure && failure->status == PXF_ERROR_PIPELINE;
    for (const pxf_split_page *part = report->split_pages; part; part = part->next)
        tell(t, &(result){file->input, part->path, part->page, part->report, NULL});
    if (failure || !t->list->splits_pages)
        tell(t, &(result){file->input, file->output, -1, report, failure});
    tell_skipped(t);
}

/* Folders are made beforehand and the empty ones removed afterwards, when no other file can be about to use them. */
static exit_status process_all(const setup *ready, pxf_runner *runner, pxf_jobs *list, const char **paths) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const pxf_job *file = pxf_jobs_at(list, i);
        if (file->is_skipped)
            continue;
        pxf_jobs_make_folders(list, i, NULL);
        paths[count] = file->input;
        paths[list->count + count++] = file->output;
    }
    const double now = pxf_now_ms();
    tally t = {ready, list, .files = count, .on_terminal = isatty(STDERR_FILENO), .start_ms = now, .shown_ms = now};
    tell_skipped(&t);
    pxf_error error;
    const pxf_status status = pxf_runner_process_all(runner, count, paths, paths + list->count, ready->file_options,
                                                     tell_file, show_progress, &t, &error);
    hide_progress(&t);
    for (size_t i = list->count; (t.failed || status != PXF_OK) && i-- > 0;)
        pxf_jobs_remove_folders(list, i);
    if (status != PXF_OK)
        return report_error(&error, NULL);
    if (t.skipped)
        complain("skipped %zu of %zu %s, whose outputs exist", t.skipped, t.outputs,
                 list->splits_pages ? "pages" : "files");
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

static exit_status run_jobs(const setup *ready, pxf_jobs *list) {
    pxf_runner *runner;
    pxf_error error;
    if (pxf_runner_create(ready->pipeline, ready->device, ready->threads, &runner, &error) != PXF_OK) {
        const exit_status status = report_device_error(ready, &error);
        for (size_t i = 0; status == EXIT_FAILED && ready->given->values[OPTION_JSON] && i < list->count; i++)
            print_result_as_json(
                &(result){pxf_jobs_at(list, i)->input, pxf_jobs_at(list, i)->output, -1, NULL, &error});
        return status;
    }
    if (ready->memory)
        return_freed_memory();
    pxf_runner_set_memory(runner, ready->memory, NULL);
    pxf_runner_set_skip_existing_pages(runner, ready->given->values[OPTION_SKIP_EXISTING], NULL);
    pxf_file_options_set_split_pages(ready->file_options, list->splits_pages, NULL);
    const char **paths = (const char **)calloc(2 * list->count + 1, sizeof *paths);
    const exit_status status = paths ? process_all(ready, runner, list, paths) : out_of_memory();
    free((void *)paths);
    pxf_runner_destroy(runner);
    return status;
}

exit_status run_command(const setup *ready) {
    const char *const *values = ready->given->values;
    if (!values[OPTION_OUTPUT])
        return usage_error("run needs -o to say where the result goes");
    pxf_jobs *list;
    pxf_error error;
    exit_status status = list_jobs(ready, &list);
    if (status == EXIT_DONE && (values[OPTION_SKIP_EXISTING] || values[OPTION_IN_PLACE]) &&
        pxf_jobs_remove_leftovers(list, &error) != PXF_OK)
        status = report_error(&error, NULL);
    if (status == EXIT_DONE)
        status = run_jobs(ready, list);
    pxf_jobs_destroy(list);
    return status;
}

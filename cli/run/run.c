/* pixfuse run: files through a pipeline. */
#include <stdlib.h>

#include "../progress.h"
#include "results.h"

typedef struct tally {
    const setup *ready;
    pxf_jobs *list;
    size_t next; /* the first job that has not been reported */
    size_t failed, unfit;
    size_t outputs, skipped;
    progress shown;
} tally;

static void tell_progress(void *context, double files_done) {
    show_progress(&((tally *)context)->shown, files_done);
}

static void tell(tally *t, const result *file) {
    const char *const *values = t->ready->given->values;
    t->outputs++;
    t->skipped += !file->report;
    if (file->failure || (file->report && file->report->warning) || values[OPTION_TIME] || values[OPTION_JSON])
        hide_progress(&t->shown);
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
    tally t = {ready, list, .shown = start_progress(count)};
    tell_skipped(&t);
    pxf_error error;
    const pxf_status status = pxf_runner_process_all(runner, count, paths, paths + list->count, ready->file_options,
                                                     tell_file, tell_progress, &t, &error);
    hide_progress(&t.shown);
    for (size_t i = list->count; (t.failed || status != PXF_OK) && i-- > 0;)
        pxf_jobs_remove_folders(list, i);
    if (status != PXF_OK)
        return report_error(&error, NULL);
    if (t.skipped)
        complain("skipped %zu of %zu %s, whose outputs exist", t.skipped, t.outputs,
                 list->splits_pages ? "pages" : "files");
    return conclude_batch(list, t.failed, t.unfit);
}

static exit_status run_jobs(const setup *ready, pxf_jobs *list) {
    pxf_runner *runner;
    pxf_error error;
    if (create_runner(ready, &runner, &error) != PXF_OK) {
        const exit_status status = report_device_error(ready, &error);
        for (size_t i = 0; status == EXIT_FAILED && ready->given->values[OPTION_JSON] && i < list->count; i++)
            print_result_as_json(
                &(result){pxf_jobs_at(list, i)->input, pxf_jobs_at(list, i)->output, -1, NULL, &error});
        return status;
    }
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

#include "run/jobs/jobs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/printable.h"

void pxf_jobs_notify(const job_list *list, const char *format, ...) {
    char message[2 * PATH_MAX], escaped[sizeof message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    pxf_copy_printable(escaped, sizeof escaped, message);
    if (list->notice)
        list->notice(list->context, escaped);
}

static pxf_status fill(job_list *list, const char *const *inputs, size_t count, pxf_error *error) {
    const bool resumes = list->flags & PXF_JOBS_SKIP_EXISTING, in_place = list->flags & PXF_JOBS_IN_PLACE;
    if (in_place && resumes)
        return pxf_jobs_refuse(
            error, "--in-place excludes --skip-existing: a file that was replaced looks like one that was not");
    if (list->output && !*list->output)
        return pxf_jobs_refuse(error, "the output's name is empty");
    PXF_TRY(pxf_jobs_list_inputs(list, inputs, count, error));
    if (!list->output)
        return PXF_OK;
    PXF_TRY(pxf_jobs_name_outputs(list, error));
    if (!list->info.count)
        return PXF_OK;
    PXF_TRY(pxf_jobs_list_targets(list, error));
    if (resumes)
        PXF_TRY(pxf_jobs_drop_earlier_results(list, error));
    PXF_TRY(pxf_jobs_refuse_clashes(list, error));
    for (size_t i = 0; resumes && !list->info.splits_pages && i < list->info.count; i++)
        list->jobs[i].info.is_skipped = is_file(list->jobs[i].info.output);
    return in_place && !(list->flags & PXF_JOBS_NEVER_IN_PLACE) ? PXF_OK : pxf_jobs_protect_originals(list, error);
}

pxf_status pxf_jobs_create(const char *const *inputs, size_t count, const char *output, const char *extension,
                           unsigned flags, const pxf_pipeline *pipeline, const pxf_file_options *options,
                           pxf_notice_listener notice, void *context, pxf_jobs **jobs, pxf_error *error) {
    if (jobs)
        *jobs = NULL;
    if (!jobs || (count && !inputs))
        return pxf_jobs_refuse(error, "pxf_jobs_create: `inputs` or `jobs` is NULL");
    job_list *list = malloc(sizeof *list);
    if (!list)
        return pxf_jobs_fail_memory(error);
    *list = (job_list){.notice = notice, context, output, extension, flags, pipeline, options};
    const pxf_status status = fill(list, inputs, count, error);
    if (status == PXF_OK)
        *jobs = &list->info;
    else
        pxf_jobs_destroy(&list->info);
    return status;
}

const pxf_job *pxf_jobs_at(const pxf_jobs *jobs, size_t index) {
    return jobs && index < jobs->count ? &((const job_list *)jobs)->jobs[index].info : NULL;
}

void pxf_job_release(job *file) {
    for (size_t i = 0; i < file->target_count; i++)
        free(file->targets[i].path);
    free(file->targets);
    free((void *)file->info.input);
    free((void *)file->info.output);
}

void pxf_jobs_destroy(pxf_jobs *jobs) {
    job_list *list = (job_list *)jobs;
    if (!list)
        return;
    for (size_t i = 0; i < jobs->count; i++)
        pxf_job_release(&list->jobs[i]);
    free(list->jobs);
    free(list);
}

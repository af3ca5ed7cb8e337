/* The files of a batch: which inputs there are, and which output each one gets. */
#ifndef PXF_RUN_JOBS_JOBS_H
#define PXF_RUN_JOBS_JOBS_H

#include <pixfuse/file.h>
#include <pixfuse/jobs.h>

#include "core/error.h"
#include "run/jobs/paths.h"

/* A file that a job writes. */
typedef struct job_target {
    char *path;
    int folders_made;
} job_target;

typedef struct job {
    pxf_job info;
    size_t inner_at; /* where in the input's path the part below the folder that was given starts */
    job_target *targets;
    size_t target_count;
    bool is_earlier_result;
} job;

typedef struct job_list {
    pxf_jobs info; /* first, since callers hold a pointer to it */
    job *jobs;
    size_t capacity;
    bool from_folder; /* some input was a folder */
    pxf_notice_listener notice;
    void *context;
    /* The other arguments of pxf_jobs_create, valid during that call. */
    const char *output, *extension;
    unsigned flags;
    const pxf_pipeline *pipeline;
    const pxf_file_options *options;
} job_list;

#define pxf_jobs_refuse(error, ...) pxf_fail((error), PXF_ERROR_ARGUMENT, __VA_ARGS__)
#define pxf_jobs_fail_memory(error) pxf_fail_memory((error), "the list of files")

void pxf_jobs_notify(const job_list *list, const char *format, ...) PXF_PRINTF(2, 3);
void pxf_job_release(job *file);

/* The folder that all of -o lies in, or NULL if there is no memory. Released with free(). */
char *pxf_jobs_output_folder(const char *out);

/* The steps of pxf_jobs_create. */
pxf_status pxf_jobs_list_inputs(job_list *list, const char *const *inputs, size_t count, pxf_error *error);
pxf_status pxf_jobs_name_outputs(job_list *list, pxf_error *error);
pxf_status pxf_jobs_list_targets(job_list *list, pxf_error *error);
pxf_status pxf_jobs_drop_earlier_results(job_list *list, pxf_error *error);
pxf_status pxf_jobs_refuse_clashes(const job_list *list, pxf_error *error);
/* Refuses what needs --in-place. */
pxf_status pxf_jobs_protect_originals(const job_list *list, pxf_error *error);

/* How many pages the input has, and which of them are taken; release `*numbers` with free(). They are none for a pipe,
 * which can be read only once, and for a file that is going to fail. */
pxf_status pxf_jobs_find_pages(const job_list *list, const char *input, int64_t *pages, int64_t **numbers,
                               int64_t *count, pxf_error *error);

#endif

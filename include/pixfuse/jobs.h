/* From a command line's inputs, -o and --set to the files of a batch, by the rules of `pixfuse run`. These calls are
 * for programs with the same options, and their messages name those options. */
#ifndef PIXFUSE_JOBS_H
#define PIXFUSE_JOBS_H

#include <pixfuse/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library owns these two and may add fields at the end: use them through the pointer only. */
typedef struct pxf_job {
    const char *input;
    const char *output; /* where pages are split, a pattern for pxf_file_page_path */
    bool is_skipped;    /* its output exists, and PXF_JOBS_SKIP_EXISTING was given */
} pxf_job;

typedef struct pxf_jobs {
    size_t count;
    bool names_by_input; /* the output is a folder or a pattern, not one file */
    bool splits_pages;   /* it has {page}: run the jobs with pxf_file_options_set_split_pages */
    bool folder_failed;  /* an input folder could not be listed or held no image, as a notice has said */
} pxf_jobs;

enum {
    PXF_JOBS_RECURSIVE = 1,     /* take the folders within folders too */
    PXF_JOBS_SKIP_EXISTING = 2, /* resume a batch */
    PXF_JOBS_IN_PLACE = 4,      /* outputs may replace their inputs, and the files that the pipeline reads */
    PXF_JOBS_NEVER_IN_PLACE = 8 /* not even one file that is named as its own output */
};

/* Told of what is passed over, such as files in a folder that are not images. */
typedef void (*pxf_notice_listener)(void *context, const char *message);

/* Lists the files and folders in `inputs`, and names an output for each file. `output` is a file, a folder, a pattern
 * with {name} {ext} {dir} {page}, or NULL to list the inputs only. In a folder, `extension` replaces each input's own
 * unless it is NULL. Outputs that would overwrite each other, an input or a file that `pipeline` reads are a
 * PXF_ERROR_ARGUMENT. Nothing is written. `pipeline`, `options` and `notice` may be NULL. */
PXF_API pxf_status pxf_jobs_create(const char *const *inputs, size_t count, const char *output, const char *extension,
                                   unsigned flags, const pxf_pipeline *pipeline, const pxf_file_options *options,
                                   pxf_notice_listener notice, void *context, pxf_jobs **jobs, pxf_error *error);
PXF_API void pxf_jobs_destroy(pxf_jobs *jobs);
/* NULL past the last. */
PXF_API const pxf_job *pxf_jobs_at(const pxf_jobs *jobs, size_t index);

/* Makes the folders that a job's outputs need, unless the output was given as one file. */
PXF_API pxf_status pxf_jobs_make_folders(pxf_jobs *jobs, size_t index, pxf_error *error);
/* Removes those that were made for the job and are still empty. */
PXF_API void pxf_jobs_remove_folders(pxf_jobs *jobs, size_t index);
/* Calls pxf_file_remove_leftovers for each folder that has outputs. A notice says how many files that removed. */
PXF_API pxf_status pxf_jobs_remove_leftovers(const pxf_jobs *jobs, pxf_error *error);

/* Gives each parameter of `pipeline` the value in the last of the "name=number" `settings` that has its name, and fails
 * if there is none. A setting that names no parameter is an error too, unless `allow_unused`. */
PXF_API pxf_status pxf_jobs_set_parameters(pxf_pipeline *pipeline, const char *const *settings, size_t count,
                                           bool allow_unused, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif

/* The files of a run: which inputs there are, and which output each one gets. */
#ifndef PIXFUSE_CLI_JOBS_H
#define PIXFUSE_CLI_JOBS_H

#include "setup.h"

/* A file that a job writes. */
typedef struct job_target {
    char *path;
    int folders_made;
} job_target;

typedef struct job {
    char *input, *output; /* where pages are split, the output is the library's pattern for them */
    size_t inner_at;      /* where in `input` the part below the folder that was given starts */
    job_target *targets;
    size_t target_count;
    bool is_skipped, is_earlier_result;
    const job_target *without_folder; /* the first whose folder could not be made, or NULL */
    int folder_failure;               /* the errno for that */
} job;

/* Start from {0}. */
typedef struct job_list {
    job *jobs;
    size_t count, capacity;
    bool from_folder;    /* some input was a folder */
    bool folder_failed;  /* one could not be listed or held no image, which has been reported */
    bool names_by_input; /* -o is a folder or a pattern, whose folders are made as needed */
    bool splits;         /* it has {page} */
} job_list;

/* Lists the inputs, names their outputs, and refuses a list in which one file would destroy another. */
exit_status plan_jobs(const setup *ready, job_list *list);
void free_job(job *file);
void free_jobs(job_list *list);

/* The folder that all of -o lies in, or NULL if there is no memory. Released with free(). */
char *output_folder(const char *out);

/* The steps of plan_jobs. */
exit_status list_inputs(const arguments *given, job_list *list);
exit_status name_outputs(const setup *ready, job_list *list);
exit_status list_targets(const setup *ready, job_list *list);
exit_status drop_earlier_results(job_list *list);
exit_status refuse_clashes(const job_list *list);
/* Refuses what needs --in-place. */
exit_status protect_originals(const setup *ready, const job_list *list);

/* How many pages the input has, and which of them are taken; release `*numbers` with free(). They are none for a pipe,
 * which can be read only once, and for a file that is going to fail. */
exit_status find_pages(const setup *ready, const char *input, int64_t *pages, int64_t **numbers, int64_t *count);

/* A folder that cannot be made is noted in the job. */
void make_folders(job *file);
/* Those that were made for the job and are still empty. */
void remove_folders(const job *file);
/* What killed runs have left in the folders of the outputs. */
exit_status remove_leftovers(const job_list *list);

#endif

/* The files of a run: which inputs there are, and which output each one gets. */
#ifndef PIXFUSE_CLI_JOBS_H
#define PIXFUSE_CLI_JOBS_H

#include "setup.h"

typedef struct job {
    char *input, *output;
    size_t inner_at; /* where in `input` the part below the folder that was given starts */
    bool is_skipped, is_earlier_result;
    int folders_made, folder_failure; /* for the output; the second is an errno */
} job;

/* Start from {0}. */
typedef struct job_list {
    job *jobs;
    size_t count, capacity;
    bool from_folder;    /* some input was a folder */
    bool folder_failed;  /* one could not be listed or held no image, which has been reported */
    bool names_by_input; /* -o is a folder or a pattern, whose folders are made as needed */
} job_list;

/* Lists the inputs, names their outputs, and refuses a list in which one file would destroy another. */
exit_status plan_jobs(const setup *ready, job_list *list);
void free_jobs(job_list *list);

/* The folder that all of -o lies in, or NULL if there is no memory. Released with free(). */
char *output_folder(const char *out);

/* The first two steps of plan_jobs. */
exit_status list_inputs(const arguments *given, job_list *list);
exit_status name_outputs(const setup *ready, job_list *list);

#endif

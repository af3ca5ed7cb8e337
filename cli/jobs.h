/* The files of a run: which inputs there are, and which output each one gets. */
#ifndef PIXFUSE_CLI_JOBS_H
#define PIXFUSE_CLI_JOBS_H

#include "setup.h"

typedef struct job {
    char *input, *output;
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

/* The first two steps of plan_jobs. */
exit_status list_inputs(char *const *operands, int count, job_list *list);
exit_status name_outputs(const setup *ready, job_list *list);

#endif

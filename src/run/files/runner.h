#ifndef PXF_RUN_FILES_RUNNER_H
#define PXF_RUN_FILES_RUNNER_H

#include "run/files/worker.h"

struct pxf_runner {
    pxf_worker worker; /* has all the threads and memory */
    int64_t memory;    /* as it was set */
};

/* Sets the worker's, from the limit and what the process holds. */
void pxf_runner_measure_budget(pxf_runner *runner);

#endif

/* Rough times for a schedule, good enough to tell whether a GPU is worth starting. No driver is touched. */
#ifndef PXF_RUN_FILES_ESTIMATE_H
#define PXF_RUN_FILES_ESTIMATE_H

#include "plan/schedule.h"

typedef struct pxf_estimate {
    double cpu_ms, gpu_ms;         /* for each image, from host memory to host memory */
    double startup_ms, compile_ms; /* once, for a GPU */
    double reshape_ms;             /* the part of `compile_ms` that each new size costs again */
} pxf_estimate;

/* For one of so many workers, which each have `threads` and all share the GPU. */
pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, int32_t threads, int32_t workers);

#endif

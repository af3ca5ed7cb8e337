/* Rough times for a schedule, good enough to tell whether a GPU is worth starting. No driver is touched. */
#ifndef PXF_RUN_FILES_ESTIMATE_H
#define PXF_RUN_FILES_ESTIMATE_H

#include "plan/schedule.h"

typedef struct pxf_estimate {
    double cpu_ms;
    double gpu_ms;         /* from host memory to host memory */
    double gpu_startup_ms; /* once a process: the driver and the compiler */
} pxf_estimate;

pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, int32_t cpu_threads);

#endif

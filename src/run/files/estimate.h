/* Rough times for a schedule, good enough to tell whether a GPU is worth starting. No driver is touched. */
#ifndef PXF_RUN_FILES_ESTIMATE_H
#define PXF_RUN_FILES_ESTIMATE_H

#include "plan/schedule.h"

/* Which ends of a file's way a GPU would take, so that the pixels there need not be on the host. */
typedef struct pxf_gpu_ends {
    bool decodes, encodes;
} pxf_gpu_ends;

typedef struct pxf_estimate {
    double cpu_ms, gpu_ms;         /* for each image, from and to host memory, or the file at a GPU's end */
    double startup_ms, compile_ms; /* once, for a GPU */
    double reshape_ms;             /* the part of `compile_ms` that each new size costs again */
    double decoder_ms, encoder_ms; /* to compile, besides */
} pxf_estimate;

/* For one of so many workers, which each have `threads` and all share the GPU. */
pxf_estimate pxf_estimate_schedule(const pxf_schedule *schedule, pxf_gpu_ends ends, int32_t threads, int32_t workers);

#endif

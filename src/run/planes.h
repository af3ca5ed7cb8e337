/* Running planar images on a GPU as a batch of gray ones, which needs kernels and scratch memory of its own. */
#ifndef PXF_RUN_PLANES_H
#define PXF_RUN_PLANES_H

#include "run/plan.h"

/* A plan's schedule for one channel at a time. It borrows that schedule's programs and weights. Start from {0}. */
typedef struct pxf_planes {
    pxf_schedule schedule;
    void *executable, *state;
} pxf_planes;

/* Whether both images are evenly spaced planes, and the schedule treats each channel alone and alike. */
bool pxf_planes_suit(const pxf_schedule *schedule, const pxf_image *input, const pxf_image *output);

/* As the back end's `run`, for images that suit. */
pxf_status pxf_planes_run(pxf_planes *planes, const pxf_plan *plan, const pxf_image *input, const pxf_image *output,
                          void *stream, double phase_ms[PXF_PHASE_COUNT], pxf_error *error);
void pxf_planes_release(pxf_planes *planes, const pxf_backend *backend);

#endif

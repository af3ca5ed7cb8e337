/* Where a pipeline runs: on the device that was named, or by the rule behind "auto". */
#ifndef PXF_RUN_FILES_PLACEMENT_H
#define PXF_RUN_FILES_PLACEMENT_H

#include <pixfuse/plan.h>

#include "plan/backend.h"

/* A device with its plan for the present shape. Each part is made when it is first needed. */
typedef struct pxf_site {
    pxf_device *device;
    pxf_plan *plan;
    pxf_workspace *workspace;
} pxf_site;

typedef struct pxf_placement {
    const pxf_pipeline *pipeline;
    bool automatic;
    pxf_site home; /* the named device, or for "auto" the CPU */
    pxf_site gpu;  /* for "auto" only */
    /* Finds the GPU, or else gives the CPU. Tests put their own here. */
    pxf_status (*open_fastest)(const char *name, int32_t threads, pxf_device **device, pxf_error *error);

    pxf_shape shape;
    pxf_site *chosen;
    char reason[600];
    char gpu_problem[512];     /* why no GPU is tried, or empty */
    bool gpu_lacked_memory;    /* the problem holds for this shape only */
    double savings_forgone_ms; /* what a GPU would have saved on the images so far */
} pxf_placement;

/* Close the placement even if this fails. */
pxf_status pxf_placement_open(pxf_placement *placement, const pxf_pipeline *pipeline, const char *device,
                              int32_t threads, pxf_error *error);
void pxf_placement_close(pxf_placement *placement);

/* Sets `chosen`, which then has a plan, and `reason`. */
pxf_status pxf_placement_plan(pxf_placement *placement, const pxf_shape *input, pxf_error *error);
/* Runs that plan on host images, and adds its times to `phase_ms`. `chosen` changes if a GPU had to be given up. */
pxf_status pxf_placement_run(pxf_placement *placement, const pxf_image *input, const pxf_image *output,
                             double phase_ms[PXF_PHASE_COUNT], pxf_error *error);

#endif

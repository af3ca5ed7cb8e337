/* Where a pipeline runs: on the device that was named, or by the rule behind "auto". */
#ifndef PXF_RUN_FILES_PLACEMENT_H
#define PXF_RUN_FILES_PLACEMENT_H

#include <pixfuse/plan.h>
#include <pthread.h>

#include "backends/backend.h"

/* A device with its plan for the present shape. Each part is made when it is first needed. */
typedef struct pxf_site {
    pxf_device *device;
    pxf_plan *plan;
    pxf_workspace *workspace;
    bool is_noted; /* in the kernel cache, as having run on a GPU */
    bool borrowed; /* the device is another placement's, so this one runs on a stream of its own */
    void *stream;
} pxf_site;

typedef struct pxf_placement {
    const pxf_pipeline *pipeline;
    bool automatic;
    int32_t workers; /* that take files at once, this one included */
    pxf_site home;   /* the named device, or for "auto" the CPU */
    pxf_site gpu;    /* for "auto" only */
    /* Finds the GPU, or else gives the CPU. Tests put their own here. */
    pxf_status (*open_fastest)(const char *name, int32_t threads, pxf_device **device, pxf_error *error);

    pxf_shape shape;
    pxf_meaning *meaning; /* a copy of the one that the plans are for, or NULL */
    pxf_site *chosen;
    char reason[600];
    char gpu_problem[512];     /* why no GPU is tried, or empty */
    bool gpu_lacked_memory;    /* the problem holds for this shape only */
    double savings_forgone_ms; /* what a GPU would have saved on the images so far, less the start-ups that this paid
                                  for */
    int64_t images_ahead;      /* that are known to follow this one */
    bool sizes_vary;           /* among those so far */

    struct pxf_placement *lender; /* or NULL */
    pthread_mutex_t lending;      /* guards a lender's `gpu.device` */
} pxf_placement;

/* Close the placement even if this fails. */
pxf_status pxf_placement_open(pxf_placement *placement, const pxf_pipeline *pipeline, const char *device,
                              int32_t threads, pxf_error *error);
/* For another thread, with a CPU of its own and the lender's GPU. The lender outlives it, and is idle while it works.
 */
pxf_status pxf_placement_open_beside(pxf_placement *placement, pxf_placement *lender, int32_t threads, int32_t workers,
                                     pxf_error *error);
void pxf_placement_close(pxf_placement *placement);
/* Frees the scratch memory. The plans stay. */
void pxf_placement_rest(pxf_placement *placement);
void pxf_placement_drop_plans(pxf_placement *placement);
/* If the GPU was chosen and not asked for, chooses the CPU in its place and returns true. */
bool pxf_placement_give_up_gpu(pxf_placement *placement, const pxf_error *failure);

/* Sets `chosen`, which then has a plan, and `reason`. */
pxf_status pxf_placement_plan(pxf_placement *placement, const pxf_shape *input, const pxf_meaning *meaning,
                              pxf_error *error);
/* Runs that plan on host images, and adds its times to `phase_ms`. `chosen` changes if a GPU had to be given up. */
pxf_status pxf_placement_run(pxf_placement *placement, const pxf_image *input, const pxf_image *output,
                             double phase_ms[PXF_PHASE_COUNT], pxf_error *error);
/* After an image has gone through the chosen plan, whole or in strips. Later choices learn from it. */
void pxf_placement_note_done(pxf_placement *placement);

#endif

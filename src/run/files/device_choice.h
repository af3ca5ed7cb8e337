/* Where a pipeline runs: on the device that was named, or by the rule behind "auto". */
#ifndef PXF_RUN_FILES_DEVICE_CHOICE_H
#define PXF_RUN_FILES_DEVICE_CHOICE_H

#include <pixfuse/plan.h>
#include <pthread.h>

#include "backends/backend.h"
#include "run/files/estimate.h"

/* A device with its plan for the present shape. Each part is made when it is first needed. */
typedef struct pxf_candidate {
    pxf_device *device;
    pxf_plan *plan;
    pxf_workspace *workspace;
    bool is_noted; /* in the kernel cache, as having run on a GPU */
    bool borrowed; /* the device is the parent's, so this worker runs on a stream of its own */
    void *stream;
} pxf_candidate;

typedef struct pxf_device_choice {
    const pxf_pipeline *pipeline;
    bool automatic;
    int32_t workers;        /* that take files at once, this one included */
    pxf_candidate fallback; /* the named device, or for "auto" the CPU */
    pxf_candidate gpu;      /* for "auto" only */
    /* Finds the GPU, or else gives the CPU. Tests put their own here. */
    pxf_status (*open_fastest)(const char *name, int32_t threads, pxf_device **device, pxf_error *error);

    pxf_shape shape;
    pxf_meaning *meaning;    /* a copy of the one that the plans are for, or NULL */
    pxf_gpu_ends ends;       /* of the present file; set before planning */
    pxf_gpu_ends noted_ends; /* that have run on a GPU */
    pxf_candidate *chosen;
    char reason[600];
    char gpu_problem[512];     /* why no GPU is tried, or empty */
    bool gpu_lacked_memory;    /* the problem holds for this shape only */
    double savings_forgone_ms; /* what a GPU would have saved on the images so far, less the start-ups that this paid
                                  for */
    int64_t images_ahead;      /* that are known to follow this one */
    bool sizes_vary;           /* among those so far */

    struct pxf_device_choice *parent; /* the runner's own choice, whose GPU a worker shares; or NULL */
    pthread_mutex_t gpu_lock;         /* guards a parent's `gpu.device` */
} pxf_device_choice;

/* Close it even if this fails. */
pxf_status pxf_device_choice_open(pxf_device_choice *choice, const pxf_pipeline *pipeline, const char *device,
                                  int32_t threads, pxf_error *error);
/* For another thread, with a CPU of its own and the parent's GPU. The parent outlives it, and is idle while it works.
 */
pxf_status pxf_device_choice_open_for_worker(pxf_device_choice *choice, pxf_device_choice *parent, int32_t threads,
                                             int32_t workers, pxf_error *error);
void pxf_device_choice_close(pxf_device_choice *choice);
/* Frees the scratch memory. The plans stay. */
void pxf_device_choice_free_scratch(pxf_device_choice *choice);
void pxf_device_choice_drop_plans(pxf_device_choice *choice);
/* If the GPU was chosen and not asked for, chooses the CPU in its place and returns true. */
bool pxf_device_choice_give_up_gpu(pxf_device_choice *choice, const pxf_error *failure);

/* Sets `chosen`, which then has a plan, and `reason`. */
pxf_status pxf_device_choice_plan(pxf_device_choice *choice, const pxf_shape *input, const pxf_meaning *meaning,
                                  pxf_error *error);
/* Runs that plan to its end, and adds its times to `phase_ms`. If both images are on the host and a GPU has to be given
 * up, `chosen` changes. */
pxf_status pxf_device_choice_run(pxf_device_choice *choice, const pxf_image *input, const pxf_image *output,
                                 double phase_ms[PXF_PHASE_COUNT], pxf_error *error);
/* After an image has gone through the chosen plan, whole or in strips. Later choices learn from it. */
void pxf_device_choice_note_done(pxf_device_choice *choice);

#endif

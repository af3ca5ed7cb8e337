/* Plans and workspaces, as programs also use them. */
#ifndef PXF_RUN_PLAN_H
#define PXF_RUN_PLAN_H

#include "backends/backend.h"
#include "core/text.h"
#include "run/planes.h"

struct pxf_plan {
    pxf_device *device;
    pxf_schedule *schedule;
    void *executable;
    pxf_text *descriptions; /* one for each pass; a program's plan makes them when they are first asked for */
};

struct pxf_workspace {
    const pxf_plan *plan;
    pxf_device *device;
    void *state;
    pxf_planes planes;
    bool has_result; /* its last run succeeded */
    pxf_reported_value *values;
    double phase_ms[PXF_PHASE_COUNT];
};

/* Unless PIXFUSE_FUSE says otherwise. */
bool pxf_fusion_wanted(void);
/* Releases what the plan has made of its schedule, and forgets that. */
void pxf_plan_unbind(pxf_plan *plan);

/* Makes a workspace, which starts from {0}, serve a plan, or another one of the same device with the memory that it
 * has. Clear it whether or not this succeeds. */
pxf_status pxf_workspace_attach(pxf_workspace *workspace, const pxf_plan *plan, pxf_error *error);
void pxf_workspace_clear(pxf_workspace *workspace);
/* As pxf_run, with the schedule's given images: the input, the output and the operands, which have been checked. */
pxf_status pxf_workspace_run(pxf_workspace *workspace, const pxf_image images[], void *stream, pxf_error *error);
/* Whether the image has that buffer's shape, and memory of a kind that the device takes. */
pxf_status pxf_check_given_image(const pxf_device *device, const pxf_schedule *schedule, int32_t buffer,
                                 const pxf_image *image, const char *role, pxf_error *error);
/* Starts a run, and checks these two for it. */
pxf_status pxf_workspace_check(pxf_workspace *workspace, const pxf_image *input, const pxf_image *output,
                               pxf_error *error);

#endif

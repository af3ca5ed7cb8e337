#ifndef PXF_RUN_PLAN_H
#define PXF_RUN_PLAN_H

#include "core/text.h"
#include "plan/backend.h"

struct pxf_plan {
    pxf_device *device;
    pxf_schedule *schedule;
    void *executable;
    pxf_text *descriptions; /* one for each pass */
};

#endif

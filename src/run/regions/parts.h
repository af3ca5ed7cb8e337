/* What the public calls on steps work with. */
#ifndef PXF_RUN_REGIONS_PARTS_H
#define PXF_RUN_REGIONS_PARTS_H

#include <pixfuse/parts.h>

#include "backends/backend.h"
#include "run/regions/steps.h"

struct pxf_steps {
    pxf_device *device;
    pxf_step_list list;
    pxf_step_info *infos;
};

#endif

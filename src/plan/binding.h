/* The part of a schedule that depends on sizes and numbers, as against its passes' point programs, which fusion makes.
 */
#ifndef PXF_PLAN_BINDING_H
#define PXF_PLAN_BINDING_H

#include "plan/schedule.h"

/* Makes each pass's filter anew from its node. */
pxf_status pxf_bind_filters(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error);
/* After that: the buffers' shapes, and the changes from the input to the result. */
pxf_status pxf_bind_buffers(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error);
/* Accepts a pass whose filter was never made, and leaves such a one. */
void pxf_release_filter(pxf_pass *pass);

#endif

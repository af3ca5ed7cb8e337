/* A schedule as steps that can each make a region of their target from regions of their sources. */
#ifndef PXF_RUN_REGIONS_STEPS_H
#define PXF_RUN_REGIONS_STEPS_H

#include "core/memory.h"
#include "plan/schedule.h"

static inline pxf_shape pxf_shape_of_area(pxf_shape whole, pxf_area area) {
    whole.width = pxf_extent_length(area.x);
    whole.height = pxf_extent_length(area.y);
    return whole;
}

static inline pxf_shape pxf_shape_of_part(pxf_shape whole, pxf_area area, pxf_extent slices) {
    whole.batch = pxf_extent_length(slices);
    return pxf_shape_of_area(whole, area);
}

enum {
    PXF_NO_BUFFER = -1
};

/* A pass and its buffers. Statistics are gathered and applied on the host, without point programs, and so are slices
 * accumulated and objects joined. The load and store programs of such a pass become steps of their own. */
typedef struct pxf_step {
    pxf_pass pass;                /* owns nothing */
    int32_t source, side, target; /* `side` is the store program's other source, or PXF_NO_BUFFER */
} pxf_step;

typedef struct pxf_step_list {
    pxf_step *steps;
    pxf_buffer *buffers; /* the schedule's, then those between the steps of one pass */
    int32_t step_count, buffer_count;
} pxf_step_list;

/* The schedule is for one image or one volume, and outlives the steps. Release them even if this fails. */
pxf_status pxf_step_list_create(const pxf_schedule *schedule, pxf_step_list *steps, pxf_error *error);
void pxf_step_list_release(pxf_step_list *steps);

#endif

/* A schedule as steps that can each make some rows of their target from some rows of their sources. */
#ifndef PXF_RUN_STRIPS_STEPS_H
#define PXF_RUN_STRIPS_STEPS_H

#include "core/memory.h"
#include "plan/schedule.h"

/* Some rows of a gapless image whose own first row is number `top`. */
static inline pxf_image pxf_image_rows(pxf_image image, int64_t top, pxf_extent rows) {
    image.offset += (rows.first - top) * image.stride_y;
    image.shape.height = pxf_extent_length(rows);
    image.stride_batch = image.shape.height * image.stride_y;
    return image;
}

enum {
    PXF_NO_BUFFER = -1
};

/* A pass. The programs of one that depends on statistics become steps of their own, so that what remains of it has
 * none. */
typedef struct pxf_step {
    pxf_pass pass; /* owns nothing */
    int32_t source, side, target;
} pxf_step;

typedef struct pxf_steps {
    pxf_step *steps;
    pxf_buffer *buffers; /* the schedule's, then those around such passes */
    int32_t step_count, buffer_count;
} pxf_steps;

/* The schedule is for one image, and outlives the steps. Release them even if this fails. */
pxf_status pxf_steps_create(const pxf_schedule *schedule, pxf_steps *steps, pxf_error *error);
void pxf_steps_release(pxf_steps *steps);

/* Whether the step can run only on whole images. A file would have to be read again for every strip of one that takes
 * its rows in any order. */
static inline bool pxf_step_is_whole(const pxf_step *step) {
    const pxf_needs needs = pxf_pass_needs(&step->pass);
    return needs.dependence == PXF_ON_WHOLE_IMAGE || needs.row_order == PXF_ROWS_IN_ANY_ORDER;
}

/* How many rows from each end of its source a step needs at the other end. */
int64_t pxf_step_wrapped_rows(const pxf_step *step);

/* The rows of a step's pxf_regions, where all columns are taken. */
typedef struct pxf_step_rows {
    pxf_extent written, read;
} pxf_step_rows;

pxf_step_rows pxf_step_rows_for(const pxf_step *step, pxf_extent wanted);

#endif

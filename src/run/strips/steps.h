/* A schedule as steps that can each make some rows of their target from some rows of their sources. */
#ifndef PXF_RUN_STRIPS_STEPS_H
#define PXF_RUN_STRIPS_STEPS_H

#include "core/memory.h"
#include "plan/schedule.h"

typedef struct pxf_rows {
    int64_t first, end;
} pxf_rows;

static inline int64_t pxf_row_count(pxf_rows rows) {
    return rows.end - rows.first;
}

/* Some rows of a gapless image whose own first row is number `top`. */
static inline pxf_image pxf_image_rows(pxf_image image, int64_t top, pxf_rows rows) {
    image.offset += (rows.first - top) * image.stride_y;
    image.shape.height = pxf_row_count(rows);
    image.stride_batch = image.shape.height * image.stride_y;
    return image;
}

enum {
    PXF_NO_BUFFER = -1
};

/* A pass. A histogram's programs become steps of their own, so that what remains of it has none. */
typedef struct pxf_step {
    pxf_pass pass; /* owns nothing */
    int32_t source, side, target;
} pxf_step;

typedef struct pxf_steps {
    pxf_step *steps;
    pxf_buffer *buffers; /* the schedule's, then those around histograms */
    int32_t step_count, buffer_count;
} pxf_steps;

/* The schedule is for one image, and outlives the steps. Release them even if this fails. */
pxf_status pxf_steps_create(const pxf_schedule *schedule, pxf_steps *steps, pxf_error *error);
void pxf_steps_release(pxf_steps *steps);

/* Whether the step can run only on whole images. */
bool pxf_step_is_whole(const pxf_step *step);
/* Whether a later strip may need earlier rows, as under a border that pads the image. */
bool pxf_step_goes_back(const pxf_step *step);
/* How many rows from each end of its source a step needs at the other end. */
int64_t pxf_step_wrapped_rows(const pxf_step *step);

/* A step runs as if on a smaller image. A window's border then spoils some rows at each end, unless that is the image's
 * own end. Under border=wrap both ranges may reach beyond the image. */
typedef struct pxf_step_rows {
    pxf_rows written; /* of the target, and read of the side */
    pxf_rows read;    /* of the source */
} pxf_step_rows;

pxf_step_rows pxf_step_rows_for(const pxf_step *step, pxf_rows wanted);

#endif

/* A schedule for just the part of its input that it reads, so that no more is decoded or uploaded. */
#ifndef PXF_RUN_BATCH_NARROWED_H
#define PXF_RUN_BATCH_NARROWED_H

#include "plan/schedule.h"

typedef struct pxf_narrowed {
    pxf_schedule schedule;
    pxf_area area;                   /* of the original input */
    void *passes, *buffers, *of_cut; /* what it owns; the rest is the original's */
} pxf_narrowed;

/* The area is the whole input, unless one pass alone reads that, and moves or scales it. Release the result whether or
 * not this succeeds. */
pxf_status pxf_narrow(const pxf_schedule *whole, pxf_narrowed *narrowed, pxf_error *error);
void pxf_narrowed_release(pxf_narrowed *narrowed);

#endif

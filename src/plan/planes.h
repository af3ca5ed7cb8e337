/* A schedule for images whose channels lie apart and are each taken as a gray image, which spares interleaving them. */
#ifndef PXF_PLAN_PLANES_H
#define PXF_PLAN_PLANES_H

#include "plan/schedule.h"

/* Whether the pass, but for its store program, treats each channel alone and alike. */
bool pxf_filters_channels_alike(const pxf_pass *pass);

/* With one channel. `as_batch` makes the others further images of the batch. */
pxf_shape pxf_shape_as_planes(pxf_shape shape, bool as_batch);

/* Copies `whole` with such shapes. The copy refers to its programs and weights. Free it even if this fails. */
pxf_status pxf_schedule_as_planes(pxf_schedule *planes, const pxf_schedule *whole, bool as_batch, pxf_error *error);
void pxf_schedule_of_planes_free(pxf_schedule *planes);

#endif

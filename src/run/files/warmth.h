/* Whether a schedule's kernels are likely to be in the cache. Their own entries cannot be found without the driver, so
 * a run on a GPU leaves a note beside them. */
#ifndef PXF_RUN_FILES_WARMTH_H
#define PXF_RUN_FILES_WARMTH_H

#include "plan/schedule.h"

bool pxf_schedule_is_warm(const pxf_schedule *schedule);
void pxf_schedule_note_warm(const pxf_schedule *schedule);

#endif

/* Whether a schedule's kernels are likely to be in the cache. Their own entries cannot be found without the driver, so
 * a run on a GPU leaves a note beside them. */
#ifndef PXF_RUN_FILES_CACHE_STATE_H
#define PXF_RUN_FILES_CACHE_STATE_H

#include "plan/schedule.h"

bool pxf_kernels_are_cached(const pxf_schedule *schedule);
void pxf_note_kernels_cached(const pxf_schedule *schedule);
/* The same for kernels that serve all pipelines, by a name such as "the JPEG decoder". */
bool pxf_codec_is_cached(const char *name);
void pxf_note_codec_cached(const char *name);

#endif

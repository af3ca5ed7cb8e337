/* The memory that a plan itself holds: copies of pictures, and tables that grow with the image. */
#ifndef PXF_RUN_FILES_TABLES_H
#define PXF_RUN_FILES_TABLES_H

#include "plan/schedule.h"

int64_t pxf_held_bytes(const pxf_schedule *schedule);
/* About what the pipeline's pictures add to any plan, which is known before one is made. */
int64_t pxf_picture_bytes(const pxf_pipeline *pipeline);

#endif

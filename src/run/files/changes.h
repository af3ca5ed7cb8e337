/* What a pipeline does to the things that a file says about its picture. */
#ifndef PXF_RUN_FILES_CHANGES_H
#define PXF_RUN_FILES_CHANGES_H

#include <pixfuse/plan.h>

#include "io/reader.h"

/* `plan` is the pipeline's, for the reader's present page. It follows from the stages alone, and no pixel is seen. */
pxf_changes pxf_changes_of(const pxf_pipeline *pipeline, const pxf_plan *plan, const pxf_reader *reader);

#endif

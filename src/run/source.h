/* What a pipeline asks of the file that it reads: colours, a scale and a region. A page is prepared, planned for, then
 * narrowed and read. */
#ifndef PXF_RUN_SOURCE_H
#define PXF_RUN_SOURCE_H

#include "io/reader.h"
#include "plan/schedule.h"

/* Whether preparing can change what a reader gives, so that no other decoder may stand in for it. */
bool pxf_prepares_source(const pxf_pipeline *pipeline);
/* As pxf_reader_prepare where it may reduce, with these values for the pipeline's parameters. */
pxf_status pxf_prepare_source(pxf_reader *reader, const pxf_pipeline *pipeline, const pxf_parameters *parameters,
                              pxf_error *error);
/* Lets the reader leave out the pixels that the schedule's result does not depend on. */
pxf_status pxf_narrow_source(pxf_reader *reader, const pxf_schedule *schedule, pxf_error *error);

#endif

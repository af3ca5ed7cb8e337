/* The values that a workspace's runs report, as its caller sees them. */
#ifndef PXF_RUN_VALUES_H
#define PXF_RUN_VALUES_H

#include "backends/backend.h"

/* As a back end's read_report. */
typedef pxf_status pxf_report_reader(void *state, int32_t buffer, float *numbers, pxf_error *error);

/* Fetches the values of the state's last run. `*values` is NULL at first, is kept for the next call, and is released
 * with free(). It stays NULL if the schedule reports nothing. */
pxf_status pxf_values_fetch(const pxf_schedule *schedule, pxf_report_reader *read_report, void *state,
                            pxf_reported_value **values, pxf_error *error);

/* One block, released with free(), that needs no plan. NULL for NULL. */
pxf_status pxf_values_copy(const pxf_reported_value *values, pxf_reported_value **copy, pxf_error *error);
/* Replaces such a copy by one that also has the images of `more`, which the same pipeline has reported. */
pxf_status pxf_values_append(pxf_reported_value **all, const pxf_reported_value *more, pxf_error *error);

#endif

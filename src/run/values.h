/* The values that a workspace's runs report, as its caller sees them. */
#ifndef PXF_RUN_VALUES_H
#define PXF_RUN_VALUES_H

#include "plan/backend.h"

/* Fetches the values of the state's last run. `*values` is NULL at first, is kept for the next call, and is released
 * with free(). It stays NULL if the schedule reports nothing. */
pxf_status pxf_values_fetch(const pxf_schedule *schedule, const pxf_backend *backend, void *state,
                            pxf_reported_value **values, pxf_error *error);

#endif

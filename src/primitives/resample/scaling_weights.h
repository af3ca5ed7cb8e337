/* The exact weights of a change of size. */
#ifndef PXF_PRIMITIVES_RESAMPLE_SCALING_WEIGHTS_H
#define PXF_PRIMITIVES_RESAMPLE_SCALING_WEIGHTS_H

#include "primitives/resample/resample.h"

/* Tabulates all `to` positions in DOUBLE, with inputs counted from 0. Each position's weights sum to 1. Release the
 * table whether or not this succeeds. */
pxf_status pxf_scaling_weights(pxf_scaling_filter filter, const pxf_scaling_axis *axis, pxf_resample_axis *table,
                               pxf_error *error);

void pxf_resample_axis_release(pxf_resample_axis *table);

/* Runs `statement` with `name` as the pitch, which is a constant if it is small. A batch makes two tables for each
 * item, and their loops over a few taps take much longer unless they are unrolled. */
#define PXF_WITH_PITCH(name, pitch, statement) \
    if ((pitch) == 2) {                        \
        const int32_t name = 2;                \
        statement;                             \
    } else if ((pitch) == 4) {                 \
        const int32_t name = 4;                \
        statement;                             \
    } else if ((pitch) == 6) {                 \
        const int32_t name = 6;                \
        statement;                             \
    } else {                                   \
        const int32_t name = (pitch);          \
        statement;                             \
    }

#endif

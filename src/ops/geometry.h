/* What the stages that move pixels share. */
#ifndef PXF_OPS_GEOMETRY_H
#define PXF_OPS_GEOMETRY_H

#include "ops/lowering.h"

/* As pxf_lower_node, for a result of this size. They fail if that is beyond the limits, and add no node that would
 * change nothing. */
pxf_status pxf_lower_remap(pxf_lowering *stage, const pxf_remap *remap, int64_t width, int64_t height,
                           pxf_error *error);
pxf_status pxf_lower_scaling(pxf_lowering *stage, pxf_scaling_filter filter, double tolerance, int64_t width,
                             int64_t height, pxf_error *error);

/* As `fit` with its default filter, for a box of this size. */
pxf_status pxf_lower_fit(pxf_lowering *stage, int64_t box_width, int64_t box_height, pxf_error *error);
/* The shape that `fit` gives, or that `cover` does. */
pxf_shape pxf_keep_aspect(pxf_shape shape, int64_t box_width, int64_t box_height, bool covers);

#endif

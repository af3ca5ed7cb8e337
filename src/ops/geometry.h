/* What the stages that move pixels share. */
#ifndef PXF_OPS_GEOMETRY_H
#define PXF_OPS_GEOMETRY_H

#include "ops/lowering.h"

/* As pxf_lower_node, for a result of this size, and fails if that is beyond the limits. */
pxf_status pxf_lower_sized(pxf_lowering *stage, pxf_node *node, int64_t width, int64_t height, pxf_error *error);
/* The same, but they add no node that would change nothing. */
pxf_status pxf_lower_remap(pxf_lowering *stage, const pxf_remap *remap, int64_t width, int64_t height,
                           pxf_error *error);
pxf_status pxf_lower_scaling(pxf_lowering *stage, pxf_scaling_filter filter, double tolerance, int64_t width,
                             int64_t height, pxf_error *error);

/* Flips and quarter turns. The last two say whether the result's x and its y run backwards through the input. */
pxf_status pxf_lower_turn(pxf_lowering *stage, bool transposes, bool back_x, bool back_y, pxf_error *error);

/* Negative lobes can take alpha beyond opaque. This brings the products back down with it, or colour would brighten
 * there. */
void pxf_saturate_alpha(pxf_lowering *stage, pxf_type type);

/* As `fit` with its default filter, for a box of this size. */
pxf_status pxf_lower_fit(pxf_lowering *stage, int64_t box_width, int64_t box_height, pxf_error *error);
/* The shape that `fit` gives, or that `cover` does. */
pxf_shape pxf_keep_aspect(pxf_shape shape, int64_t box_width, int64_t box_height, bool covers);

#endif

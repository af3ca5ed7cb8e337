/* Images that lie on the ground must lie on each other where a pass joins them. */
#ifndef PXF_PLAN_GROUND_H
#define PXF_PLAN_GROUND_H

#include "plan/schedule.h"

static inline pxf_affine pxf_affine_then(pxf_affine a, pxf_affine b) {
    return (pxf_affine){b.xx * a.xx + b.xy * a.yx, b.xx * a.xy + b.xy * a.yy, b.x0 + (b.xx * a.x0 + b.xy * a.y0),
                        b.yx * a.xx + b.yy * a.yx, b.yx * a.xy + b.yy * a.yy, b.y0 + (b.yx * a.x0 + b.yy * a.y0)};
}

/* Places are those in the full picture, where the input is a reduced one. */
static inline pxf_affine pxf_map_to_full(const pxf_meaning *meaning) {
    const pxf_reduction *r = meaning ? &meaning->reduction : NULL;
    return r && r->factor ? (pxf_affine){.xx = r->factor, .x0 = -r->left, .yy = r->factor, .y0 = -r->top}
                          : PXF_IDENTITY;
}

/* Once the schedule has its changes. Fails if operands are on different grids or in different reference systems. A
 * result that is made of operands alone gets its place from theirs. */
pxf_status pxf_bind_ground(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error);

#endif

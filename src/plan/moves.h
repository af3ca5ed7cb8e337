/* What the planner does with a graph's resamples and remaps as a whole. */
#ifndef PXF_PLAN_MOVES_H
#define PXF_PLAN_MOVES_H

#include "ops/graph.h"
#include "plan/schedule.h"

/* Where two of them have only point nodes between them, and one can do the work of both with the same bytes, the other
 * becomes a point node that copies. */
pxf_status pxf_merge_moves(pxf_graph *graph, pxf_error *error);

/* How the result comes from the input, and where in it it lies. */
pxf_status pxf_find_changes(const pxf_graph *graph, pxf_changes *changes, pxf_error *error);

#endif

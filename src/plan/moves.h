/* Merging a graph's neighbouring resamples and remaps, such as a crop and a resize. */
#ifndef PXF_PLAN_MOVES_H
#define PXF_PLAN_MOVES_H

#include "ops/graph.h"

/* Where two of them have only point nodes between them, and one can do the work of both with the same bytes, the other
 * becomes a point node that copies. */
pxf_status pxf_merge_moves(pxf_graph *graph, pxf_error *error);

#endif

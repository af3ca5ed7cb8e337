/* Fusion: which images of a graph are written to memory, and the point programs that lead from one to the next. */
#ifndef PXF_PLAN_FUSE_H
#define PXF_PLAN_FUSE_H

#include "ops/graph.h"

/* Sets `stored` for the input, the constants, the result and each node between two passes. From any stored node back to
 * the stored ones before it there is then at most one filter, which no other pass has, and no roll beside a filter. A
 * filter's input comes from one source, and no program has more than PXF_MAX_SOURCES. */
pxf_status pxf_choose_stored(const pxf_graph *graph, bool fuse, bool *stored, pxf_error *error);

/* One simplified program for the point node `last`. Its sources are nodes: a filter first, if it reads one, and stored
 * nodes. Sets `merged` for each node that it takes in; the rolls among them are left to the caller. Release the program
 * whether or not this succeeds. */
pxf_status pxf_merge_points(const pxf_graph *graph, const bool *stored, int32_t last, bool *merged,
                            pxf_point_program *program, pxf_error *error);

#endif

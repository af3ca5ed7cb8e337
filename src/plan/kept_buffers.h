/* The buffers that are no pass's target, and last as long as a workspace: constants and reports. */
#ifndef PXF_PLAN_KEPT_BUFFERS_H
#define PXF_PLAN_KEPT_BUFFERS_H

#include "ops/graph.h"
#include "plan/schedule.h"

/* Whether the node's buffer, if it has one, is such. */
static inline bool pxf_keeps_buffer(const pxf_node *node) {
    return node->kind == PXF_NODE_CONSTANT || pxf_node_filters(node);
}

/* Gives each a new slot, copies the constants and lists the reports. `buffers` has each node's, or -1. */
pxf_status pxf_keep_buffers(const pxf_graph *graph, const int32_t *buffers, pxf_schedule *schedule, pxf_error *error);

#endif

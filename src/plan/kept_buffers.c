#include "plan/kept_buffers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

/* A plan does not refer to its pipeline. */
static pxf_status copy_constant(const pxf_node *node, pxf_buffer *buffer, pxf_error *error) {
    const size_t bytes = pxf_shape_bytes(&node->shape) / (size_t)node->shape.batch;
    PXF_TRY(pxf_alloc_pixels(bytes, "a loaded image", &buffer->contents, error));
    memcpy(buffer->contents, node->contents, bytes);
    return PXF_OK;
}

/* Stages whose result is never used count too, so that fusion cannot change a name. */
static void name_report(const pxf_graph *graph, int32_t node, pxf_report *report) {
    const pxf_op *op = graph->nodes[node].stage->op;
    int32_t ordinal = 0;
    for (int32_t i = 1; i <= node; i++)
        ordinal += pxf_node_filters(&graph->nodes[i]) && graph->nodes[i].stage->op == op;
    if (ordinal == 1)
        (void)snprintf(report->name, sizeof report->name, "%s", op->info.name);
    else
        (void)snprintf(report->name, sizeof report->name, "%s_%d", op->info.name, ordinal);
}

pxf_status pxf_keep_buffers(const pxf_graph *graph, const int32_t *buffers, pxf_schedule *schedule, pxf_error *error) {
    schedule->reports = calloc((size_t)schedule->pass_count, sizeof *schedule->reports);
    if (!schedule->reports)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 1; i < graph->node_count; i++) {
        if (buffers[i] < 0 || !pxf_keeps_buffer(&graph->nodes[i]))
            continue;
        schedule->buffers[buffers[i]].slot = schedule->slot_count++;
        if (graph->nodes[i].kind == PXF_NODE_CONSTANT) {
            PXF_TRY(copy_constant(&graph->nodes[i], &schedule->buffers[buffers[i]], error));
            continue;
        }
        pxf_report *report = &schedule->reports[schedule->report_count++];
        report->buffer = buffers[i];
        name_report(graph, i, report);
    }
    return PXF_OK;
}

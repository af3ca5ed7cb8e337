#include "plan/moves.h"

#include <stdlib.h>

#include "core/error.h"
#include "primitives/point/emit.h"

static bool moves(const pxf_node *node) {
    return node->kind == PXF_KIND_RESAMPLE || node->kind == PXF_KIND_REMAP;
}

/* The move that leads to node `later` and nowhere else, through point nodes of one input, or 0. */
static int32_t move_before(const pxf_graph *graph, const int32_t *readers, int32_t later) {
    int32_t i = graph->nodes[later].inputs[0];
    while (readers[i] == 1 && graph->nodes[i].kind == PXF_KIND_POINT && !graph->nodes[i].rolls &&
           graph->nodes[i].input_count == 1)
        i = graph->nodes[i].inputs[0];
    return readers[i] == 1 && moves(&graph->nodes[i]) ? i : 0;
}

/* `axis`, narrowed to the positions that `run` takes. */
static pxf_remap_axis followed_by_run(pxf_remap_axis axis, const pxf_remap_axis *run) {
    axis.start += axis.step * (run->origin + run->start);
    axis.step *= run->step;
    return axis;
}

/* `axis`, reading what `run` would have given it. Every border rule is the same from both ends. */
static pxf_remap_axis following_run(pxf_remap_axis axis, const pxf_remap_axis *run) {
    const int64_t first = run->origin + run->start;
    if (run->step > 0) {
        axis.origin += first;
        return axis;
    }
    axis.origin = first - (axis.origin + axis.length - 1);
    axis.start = axis.length * axis.divisor - 1 - axis.start;
    axis.step = -axis.step;
    return axis;
}

/* Whether the first node now does the work of the second too. */
static bool take_later(pxf_node *first, const pxf_node *second) {
    const pxf_remap *then = &second->spec.remap, before = first->spec.remap;
    if (second->kind != PXF_KIND_REMAP || !pxf_remap_is_rigid(then, &second->shape))
        return false;
    if (first->kind == PXF_KIND_REMAP) {
        first->spec.remap.x = followed_by_run(then->transposes ? before.y : before.x, &then->x);
        first->spec.remap.y = followed_by_run(then->transposes ? before.x : before.y, &then->y);
        first->spec.remap.transposes ^= then->transposes;
        return true;
    }
    if (!pxf_remap_is_crop(then, &second->shape))
        return false;
    first->spec.resample.x.skipped += then->x.origin + then->x.start;
    first->spec.resample.y.skipped += then->y.origin + then->y.start;
    return true;
}

/* The same the other way round. */
static bool take_earlier(const pxf_node *first, pxf_node *second) {
    const pxf_remap *before = &first->spec.remap;
    pxf_remap *then = &second->spec.remap;
    if (first->kind != PXF_KIND_REMAP || !pxf_remap_is_rigid(before, &first->shape))
        return false;
    if (second->kind == PXF_KIND_REMAP) {
        then->x = following_run(then->x, then->transposes ? &before->y : &before->x);
        then->y = following_run(then->y, then->transposes ? &before->x : &before->y);
        then->transposes ^= before->transposes;
        return true;
    }
    if (!pxf_remap_is_crop(before, &first->shape))
        return false;
    second->spec.resample.x.origin += before->x.origin + before->x.start;
    second->spec.resample.y.origin += before->y.origin + before->y.start;
    return true;
}

static pxf_status make_copy(pxf_node *node, pxf_error *error) {
    pxf_emitter code = {0};
    for (int32_t c = 0; c < node->shape.channels; c++)
        code.program.outputs[c] = pxf_emit_read(&code, node->inputs[0], c, node->shape.type);
    code.program.output_count = node->shape.channels;
    node->kind = PXF_KIND_POINT;
    return pxf_emit_finish(&code, &node->program, error);
}

static pxf_status merge_pair(pxf_node *nodes, int32_t first, int32_t second, pxf_error *error) {
    const bool first_stays = take_later(&nodes[first], &nodes[second]);
    if (!first_stays && !take_earlier(&nodes[first], &nodes[second]))
        return PXF_OK;
    const pxf_shape size = nodes[first_stays ? second : nodes[first].inputs[0]].shape;
    for (int32_t i = second; i != first;) {
        i = nodes[i].inputs[0];
        nodes[i].shape.width = size.width;
        nodes[i].shape.height = size.height;
    }
    return make_copy(&nodes[first_stays ? second : first], error);
}

pxf_status pxf_merge_moves(pxf_graph *graph, pxf_error *error) {
    int32_t *readers = calloc((size_t)graph->node_count, sizeof *readers);
    if (!readers)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < graph->node_count; i++)
        for (int32_t k = 0; k < graph->nodes[i].input_count; k++)
            readers[graph->nodes[i].inputs[k]]++;
    pxf_status status = PXF_OK;
    for (int32_t i = 0; i < graph->node_count && status == PXF_OK; i++) {
        const int32_t first = moves(&graph->nodes[i]) ? move_before(graph, readers, i) : 0;
        if (first > 0)
            status = merge_pair(graph->nodes, first, i, error);
    }
    free(readers);
    return status;
}

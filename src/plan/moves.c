#include "plan/moves.h"

#include <stdlib.h>

#include "core/error.h"
#include "ops/emit.h"

static bool moves(const pxf_node *node) {
    return node->kind == PXF_NODE_RESAMPLE || node->kind == PXF_NODE_REMAP;
}

/* The move that leads to node `later` and nowhere else, through point nodes of one input, or 0. */
static int32_t move_before(const pxf_graph *graph, const int32_t *readers, int32_t later) {
    int32_t i = graph->nodes[later].inputs[0];
    while (readers[i] == 1 && graph->nodes[i].kind == PXF_NODE_POINT && graph->nodes[i].input_count == 1)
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
    const pxf_remap *then = &second->remap, before = first->remap;
    if (second->kind != PXF_NODE_REMAP || !pxf_remap_is_rigid(then, &second->shape))
        return false;
    if (first->kind == PXF_NODE_REMAP) {
        first->remap.x = followed_by_run(then->transposes ? before.y : before.x, &then->x);
        first->remap.y = followed_by_run(then->transposes ? before.x : before.y, &then->y);
        first->remap.transposes ^= then->transposes;
        return true;
    }
    if (!pxf_remap_is_crop(then, &second->shape))
        return false;
    first->scaling.x.skipped += then->x.origin + then->x.start;
    first->scaling.y.skipped += then->y.origin + then->y.start;
    return true;
}

/* The same the other way round. */
static bool take_earlier(const pxf_node *first, pxf_node *second) {
    const pxf_remap *before = &first->remap;
    pxf_remap *then = &second->remap;
    if (first->kind != PXF_NODE_REMAP || !pxf_remap_is_rigid(before, &first->shape))
        return false;
    if (second->kind == PXF_NODE_REMAP) {
        then->x = following_run(then->x, then->transposes ? &before->y : &before->x);
        then->y = following_run(then->y, then->transposes ? &before->x : &before->y);
        then->transposes ^= before->transposes;
        return true;
    }
    if (!pxf_remap_is_crop(before, &first->shape))
        return false;
    second->scaling.x.origin += before->x.origin + before->x.start;
    second->scaling.y.origin += before->y.origin + before->y.start;
    return true;
}

static pxf_status make_copy(pxf_node *node, pxf_error *error) {
    pxf_emitter code = {0};
    for (int32_t c = 0; c < node->shape.channels; c++)
        code.program.outputs[c] = pxf_emit_read(&code, node->inputs[0], c, node->shape.type);
    code.program.output_count = node->shape.channels;
    node->kind = PXF_NODE_POINT;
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

/* An input's coordinate is scale * the result's + shift. */
typedef struct line {
    double scale, shift;
} line;

static line remap_line(const pxf_remap_axis *axis) {
    const double scale = (double)axis->step / (double)axis->divisor;
    /* A pixel's centre goes to start / divisor, or without a divisor to the centre of that pixel. */
    const double centre = axis->divisor == 1 ? (double)axis->start + 0.5 : (double)axis->start / (double)axis->divisor;
    return (line){scale, (double)axis->origin + centre - scale / 2};
}

static line scaling_line(const pxf_scaling_axis *axis) {
    const double scale = (double)axis->from / (double)axis->to;
    return (line){scale, (double)axis->origin + scale * (double)axis->skipped};
}

/* Where an image lies in the input. A pixel covers x to x + 1, and its point (x, y) shows the input's
 *     (matrix[0][0] * x + matrix[0][1] * y + matrix[0][2], matrix[1][0] * x + matrix[1][1] * y + matrix[1][2]) */
typedef struct pxf_placing {
    bool known; /* not after a transform or a shift, nor where branches that moved differently are joined */
    double matrix[2][3];
} pxf_placing;

static pxf_placing moved(pxf_placing before, const pxf_node *node) {
    const bool remaps = node->kind == PXF_NODE_REMAP, turns = remaps && node->remap.transposes;
    const line x = remaps ? remap_line(&node->remap.x) : scaling_line(&node->scaling.x);
    const line y = remaps ? remap_line(&node->remap.y) : scaling_line(&node->scaling.y);
    for (int i = 0; i < 2; i++) {
        double *row = before.matrix[i];
        const double along_x = row[turns], along_y = row[!turns];
        row[0] = along_x * x.scale;
        row[1] = along_y * y.scale;
        row[2] += along_x * x.shift + along_y * y.shift;
    }
    return before;
}

static bool same_placing(const pxf_placing *a, const pxf_placing *b) {
    bool same = a->known == b->known;
    for (int i = 0; i < 6; i++)
        same &= a->matrix[i / 3][i % 3] == b->matrix[i / 3][i % 3];
    return same;
}

/* What comes from a constant alone has a matrix of zeros, and takes the place of whatever it is joined to. */
static pxf_placing joined(pxf_placing a, pxf_placing b) {
    static const pxf_placing nowhere = {0};
    if (same_placing(&a, &nowhere))
        return b;
    a.known &= same_placing(&b, &nowhere) || same_placing(&a, &b);
    return a;
}

static pxf_placing placing_of(const pxf_node *node, const pxf_placing *earlier) {
    if (node->kind == PXF_NODE_INPUT)
        return (pxf_placing){true, {{1, 0, 0}, {0, 1, 0}}};
    pxf_placing placing = {0};
    for (int32_t k = 0; k < node->input_count; k++)
        placing = joined(placing, earlier[node->inputs[k]]);
    if (node->kind == PXF_NODE_ROLL || (node->kind == PXF_NODE_FOURIER && node->transform.mode != PXF_FOURIER_FILTER))
        placing.known = false;
    return moves(node) ? moved(placing, node) : placing;
}

pxf_status pxf_find_changes(const pxf_graph *graph, pxf_changes *changes, pxf_error *error) {
    pxf_placing *placings = calloc((size_t)graph->node_count, sizeof *placings);
    if (!placings)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < graph->node_count; i++)
        placings[i] = placing_of(&graph->nodes[i], placings);
    const pxf_placing *last = &placings[graph->node_count - 1];
    const pxf_lineage *lineage = &graph->nodes[graph->node_count - 1].lineage;
    const double(*m)[3] = last->matrix;
    *changes = lineage->changes;
    changes->map = (pxf_picture_map){m[0][0], m[0][1], m[0][2], m[1][0], m[1][1], m[1][2]};
    changes->keeps &= ~(last->known ? 0U : PXF_KEEPS_PLACES) & ~(lineage->linearised ? PXF_KEEPS_COLOURS : 0U);
    free(placings);
    return PXF_OK;
}

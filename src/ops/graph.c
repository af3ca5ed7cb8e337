#include "ops/graph.h"

#include <stdlib.h>
#include <string.h>

#include "ops/lowering.h"
#include "ops/pipeline.h"

void pxf_filter_release(pxf_filter *filter) {
    free(filter->row.weights);
    free(filter->column.weights);
    free(filter->matrix);
    filter->row.weights = filter->column.weights = filter->matrix = NULL;
}

static void release_node(pxf_node *node) {
    pxf_program_release(&node->program);
    pxf_filter_release(&node->filter);
}

void pxf_graph_release(pxf_graph *graph) {
    for (int32_t i = 0; i < graph->node_count; i++)
        release_node(&graph->nodes[i]);
    free(graph->nodes);
    *graph = (pxf_graph){0};
}

/* Takes what the node owns, even if it fails. */
static pxf_status add_node(pxf_graph *graph, pxf_node *node, pxf_error *error) {
    if (graph->node_count == graph->capacity) {
        const int32_t capacity = 2 * graph->capacity + 4;
        pxf_node *grown = realloc(graph->nodes, (size_t)capacity * sizeof *grown);
        if (!grown) {
            release_node(node);
            return pxf_fail_memory(error, "a plan");
        }
        graph->nodes = grown;
        graph->capacity = capacity;
    }
    graph->nodes[graph->node_count++] = *node;
    return PXF_OK;
}

static void read_node(pxf_lowering *stage, int32_t node) {
    stage->shape = stage->graph->nodes[node].shape;
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_read(&stage->code, node, c, stage->shape.type);
}

static void read_last_node(pxf_lowering *stage) {
    read_node(stage, stage->graph->node_count - 1);
}

/* In the stage, and with the last node as its input. */
static void place_node(const pxf_lowering *stage, pxf_node *node) {
    node->stage = stage->stage;
    node->stage_input = stage->input;
    node->stage_start = stage->start;
    node->inputs[0] = stage->graph->node_count - 1;
    node->input_count = 1;
}

static pxf_status end_program(pxf_lowering *stage, bool ends_stage, pxf_error *error) {
    pxf_node node = {
        .kind = PXF_NODE_POINT, .shape = stage->shape, .ends_stage = ends_stage, .lineage = stage->lineage};
    place_node(stage, &node);
    PXF_TRY(pxf_emit_finish(&stage->code, &node.program, error));
    node.program.output_count = stage->shape.channels;
    memcpy(node.program.outputs, stage->pixel, sizeof stage->pixel);
    node.input_count = node.program.source_count;
    memcpy(node.inputs, node.program.sources, sizeof node.inputs);
    return add_node(stage->graph, &node, error);
}

static pxf_status fail_filter_count(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_PIPELINE, "a pipeline may run at most %d filters, each iteration counted",
                    PXF_MAX_FILTERS);
}

pxf_status pxf_lower_node(pxf_lowering *stage, pxf_node *node, pxf_error *error) {
    const bool has_room = stage->graph->filter_count++ < PXF_MAX_FILTERS;
    const pxf_status status = has_room ? end_program(stage, false, error) : fail_filter_count(error);
    if (status != PXF_OK) {
        release_node(node);
        return status;
    }
    place_node(stage, node);
    PXF_TRY(add_node(stage->graph, node, error));
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_lower_filter(pxf_lowering *stage, pxf_filter *filter, pxf_error *error) {
    const pxf_node_kind kind = filter->matrix ? PXF_NODE_MATRIX : PXF_NODE_SEPARABLE;
    return pxf_lower_node(stage, &(pxf_node){.kind = kind, .shape = stage->shape, .filter = *filter}, error);
}

pxf_status pxf_lower_transform(pxf_lowering *stage, const pxf_transform *transform, pxf_error *error) {
    pxf_node node = {.kind = PXF_NODE_FOURIER, .shape = stage->shape, .transform = *transform};
    node.shape.type = PXF_F32;
    if (transform->mode == PXF_FOURIER_FORWARD)
        node.shape.channels *= 2;
    if (transform->mode == PXF_FOURIER_INVERSE)
        node.shape.channels /= 2;
    return pxf_lower_node(stage, &node, error);
}

pxf_status pxf_lower_roll(pxf_lowering *stage, int64_t right, int64_t down, pxf_error *error) {
    PXF_TRY(end_program(stage, false, error));
    pxf_node *node = &stage->graph->nodes[stage->graph->node_count - 1];
    node->kind = PXF_NODE_ROLL;
    node->roll_x = (int32_t)right;
    node->roll_y = (int32_t)down;
    read_last_node(stage);
    return PXF_OK;
}

static pxf_status drop_program(pxf_lowering *stage, pxf_error *error) {
    pxf_program unused;
    PXF_TRY(pxf_emit_finish(&stage->code, &unused, error));
    pxf_program_release(&unused);
    return PXF_OK;
}

pxf_status pxf_lower_constant(pxf_lowering *stage, const pxf_image *image, pxf_error *error) {
    PXF_TRY(drop_program(stage, error));
    pxf_node node = {.kind = PXF_NODE_CONSTANT, .shape = image->shape, .contents = image->data};
    node.shape.batch = stage->shape.batch;
    PXF_TRY(add_node(stage->graph, &node, error));
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_lower_make_room(pxf_lowering *stage, int32_t node, pxf_error *error) {
    const pxf_program *program = &stage->code.program;
    bool has_room = program->source_count < PXF_MAX_SOURCES;
    for (int32_t k = 0; k < program->source_count; k++)
        has_room |= program->sources[k] == node;
    if (has_room)
        return PXF_OK;
    PXF_TRY(end_program(stage, false, error));
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_check_result(const pxf_shape *shape, pxf_error *error) {
    if (pxf_shape_check(shape, "the result", error) == PXF_OK)
        return PXF_OK;
    if (error)
        error->status = PXF_ERROR_PIPELINE;
    return PXF_ERROR_PIPELINE;
}

static pxf_status apply_stage(pxf_lowering *lowering, const pxf_stage *stage, pxf_error *error) {
    pxf_stage resolved = {.op = stage->op};
    PXF_TRY(pxf_resolve_levels(lowering, resolved.args, error));
    PXF_TRY(pxf_stage_check(&resolved, error));
    lowering->effects = stage->op->effects;
    PXF_TRY(stage->op->lower(lowering, resolved.args, error));
    if (!lowering->shape.has_alpha)
        lowering->shape.alpha = 0;
    PXF_TRY(pxf_check_result(&lowering->shape, error));
    return pxf_apply_effects(lowering, resolved.args, error);
}

/* Moves `node` on to the stage's result. A `stage` of NULL adds the copy that an empty pipeline is. */
static pxf_status add_stage(pxf_graph *graph, const pxf_stage *stage, int32_t *node, pxf_error *error) {
    for (int32_t i = *node + 1; stage && i < graph->node_count; i++) {
        const pxf_node *known = &graph->nodes[i];
        if (known->ends_stage && known->stage_input == *node && pxf_stage_equal(known->stage, stage)) {
            *node = i;
            return PXF_OK;
        }
    }
    pxf_lowering lowering = {.graph = graph,
                             .input = *node,
                             .start = graph->node_count,
                             .lineage = graph->nodes[*node].lineage,
                             .stage = stage};
    read_node(&lowering, *node);
    pxf_status status = stage ? apply_stage(&lowering, stage, error) : PXF_OK;
    if (status == PXF_OK)
        status = end_program(&lowering, true, error);
    pxf_program_release(&lowering.code.program);
    if (status != PXF_OK && !graph->failed)
        graph->failed = stage;
    *node = graph->node_count - 1;
    return status;
}

static pxf_status add_stages(pxf_graph *graph, const pxf_pipeline *pipeline, int32_t *node, pxf_error *error) {
    for (int32_t i = 0; i < pipeline->stage_count; i++)
        PXF_TRY(add_stage(graph, &pipeline->stages[i], node, error));
    return PXF_OK;
}

pxf_status pxf_lower_branch(pxf_lowering *stage, const pxf_pipeline *pipeline, int32_t *node, pxf_error *error) {
    PXF_TRY(drop_program(stage, error));
    stage->shape.channels = 0;
    stage->shape.has_alpha = false;
    *node = stage->input;
    return add_stages(stage->graph, pipeline, node, error);
}

pxf_status pxf_graph_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                            pxf_graph *graph, pxf_error *error) {
    *graph = (pxf_graph){.input_meaning = meaning};
    pxf_node first = {.kind = PXF_NODE_INPUT, .shape = *input, .lineage.changes = pxf_no_changes(meaning)};
    PXF_TRY(add_node(graph, &first, error));
    int32_t node = 0;
    const pxf_status status =
        pipeline->stage_count > 0 ? add_stages(graph, pipeline, &node, error) : add_stage(graph, NULL, &node, error);
    return pxf_pipeline_blame(pipeline, graph->failed, status, error);
}

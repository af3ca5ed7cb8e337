#include "ops/graph.h"

#include <stdlib.h>
#include <string.h>

#include "lang/pipeline.h"
#include "ops/missing.h"

static void release_node(pxf_node *node) {
    free((void *)node->slices);
    if (!node->borrows_program)
        pxf_point_release(&node->program);
    if (pxf_node_filters(node) && pxf_primitive_of(node->kind)->release_spec)
        pxf_primitive_of(node->kind)->release_spec(&node->spec);
}

static void truncate_graph(pxf_graph *graph, int32_t count) {
    while (graph->node_count > count)
        release_node(&graph->nodes[--graph->node_count]);
}

void pxf_graph_release(pxf_graph *graph) {
    truncate_graph(graph, 0);
    free(graph->nodes);
    *graph = (pxf_graph){0};
}

static bool same_pixels(const pxf_shape *a, const pxf_shape *b) {
    return a->type == b->type && a->channels == b->channels && a->has_alpha == b->has_alpha && a->alpha == b->alpha;
}

static bool same_node(const pxf_node *a, const pxf_node *b) {
    return a->kind == b->kind && a->stage == b->stage && a->stage_input == b->stage_input &&
           a->stage_start == b->stage_start && a->input_count == b->input_count &&
           memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0 && same_pixels(&a->shape, &b->shape) &&
           a->contents == b->contents && !a->slices && !b->slices && a->given_image == b->given_image &&
           a->rolls == b->rolls &&
           (!a->rolls || (a->shape.width == b->shape.width && a->shape.height == b->shape.height)) &&
           pxf_point_equal_but_for_data(&a->program, &b->program);
}

bool pxf_graph_same_structure(const pxf_graph *a, const pxf_graph *b) {
    bool same = a->node_count == b->node_count;
    for (int32_t i = 0; same && i < a->node_count; i++)
        same = same_node(&a->nodes[i], &b->nodes[i]);
    return same;
}

/* Takes what the node owns, even if it fails. */
static pxf_status add_node(pxf_graph *graph, pxf_node *node, pxf_error *error) {
    if (graph->node_count == graph->capacity) {
        const int32_t capacity = 2 * graph->capacity + 16;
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
    if (!pxf_type_has_white(stage->shape.type))
        stage->lineage.changes.meaning.white = PXF_NO_WHITE;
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
    (ends_stage && !stage->sets_marks ? pxf_trace_missing : pxf_resolve_reads)(stage);
    /* No value is left to stand for missing in black and white. */
    stage->lineage.missing.has_nodata &= !(ends_stage && stage->effects & PXF_MAKES_BILEVEL);
    pxf_node node = {
        .kind = PXF_KIND_POINT, .shape = stage->shape, .ends_stage = ends_stage, .lineage = stage->lineage};
    if (!ends_stage)
        node.lineage.missing = (pxf_missing){0};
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

pxf_status pxf_lower_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    filter->tolerance *= stage->tolerance_share;
    const pxf_kind kind = filter->matrix ? PXF_KIND_MATRIX : PXF_KIND_SEPARABLE;
    return pxf_lower_node(stage, &(pxf_node){.kind = kind, .shape = stage->shape, .spec.linear = *filter}, error);
}

pxf_status pxf_lower_transform(pxf_lowering *stage, const pxf_fourier_spec *transform, pxf_error *error) {
    pxf_node node = {.kind = PXF_KIND_FOURIER, .shape = stage->shape, .spec.fourier = *transform};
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
    node->rolls = true;
    node->spec.point = (pxf_point){(int32_t)right, (int32_t)down};
    read_last_node(stage);
    return PXF_OK;
}

static pxf_status drop_program(pxf_lowering *stage, pxf_error *error) {
    pxf_point_program unused;
    PXF_TRY(pxf_emit_finish(&stage->code, &unused, error));
    pxf_point_release(&unused);
    return PXF_OK;
}

pxf_status pxf_lower_image(pxf_lowering *stage, pxf_node node, pxf_error *error) {
    PXF_TRY(drop_program(stage, error));
    node.kind = PXF_KIND_IMAGE;
    node.shape.batch = stage->shape.batch;
    PXF_TRY(add_node(stage->graph, &node, error));
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_lower_make_room(pxf_lowering *stage, int32_t node, pxf_error *error) {
    const pxf_point_program *program = &stage->code.program;
    bool has_room = program->source_count < PXF_MAX_SOURCES;
    for (int32_t k = 0; k < program->source_count; k++)
        has_room |= program->sources[k] == node;
    if (has_room)
        return PXF_OK;
    if (pxf_reads_decoded(stage))
        return pxf_lower_decoded(stage, pxf_expose_missing(stage), error);
    return pxf_lower_keep(stage, &node, error);
}

pxf_status pxf_lower_keep(pxf_lowering *stage, int32_t *node, pxf_error *error) {
    PXF_TRY(end_program(stage, false, error));
    *node = stage->graph->node_count - 1;
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_lower_decoded(pxf_lowering *stage, pxf_type type, pxf_error *error) {
    stage->shape.type = type;
    PXF_TRY(end_program(stage, false, error));
    stage->graph->nodes[stage->graph->node_count - 1].lineage.missing = stage->lineage.missing;
    read_last_node(stage);
    return PXF_OK;
}

pxf_status pxf_lower_from(pxf_lowering *stage, int32_t node, pxf_error *error) {
    PXF_TRY(drop_program(stage, error));
    read_node(stage, node);
    return PXF_OK;
}

pxf_status pxf_lower_again(pxf_lowering *stage, pxf_error *error) {
    truncate_graph(stage->graph, stage->start);
    stage->graph->filter_count = stage->filters_before;
    stage->lineage = stage->graph->nodes[stage->input].lineage;
    stage->has_operand_size = stage->has_channel_origins = stage->sets_marks = false;
    return pxf_lower_from(stage, stage->input, error);
}

/* Of a stage, or with a `stage` of NULL of a step that the graph adds by itself. */
static void start_lowering(pxf_lowering *lowering, pxf_graph *graph, const pxf_stage *stage, int32_t input) {
    *lowering = (pxf_lowering){.graph = graph,
                               .input = input,
                               .start = graph->node_count,
                               .lineage = graph->nodes[input].lineage,
                               .tolerance_share = 1,
                               .filters_before = graph->filter_count,
                               .stage = stage};
    read_node(lowering, input);
}

pxf_status pxf_add_decoding(pxf_graph *graph, int32_t *node, pxf_error *error) {
    if (!pxf_has_marks(&graph->nodes[*node].lineage))
        return PXF_OK;
    pxf_lowering lowering;
    start_lowering(&lowering, graph, NULL, *node);
    pxf_decode_pixel(&lowering);
    *node = graph->node_count;
    return end_program(&lowering, true, error);
}

pxf_status pxf_lower_decode(pxf_lowering *stage, pxf_error *error) {
    if (!pxf_has_marks(&stage->lineage))
        return PXF_OK;
    PXF_TRY(pxf_add_decoding(stage->graph, &stage->input, error));
    stage->start = stage->graph->node_count;
    return pxf_lower_again(stage, error);
}

int32_t pxf_lower_number(pxf_lowering *stage, double number) {
    const int32_t datum = pxf_stage_has_parameters(stage->stage) ? ++stage->graph->datum_count : 0;
    return pxf_emit(&stage->code,
                    (pxf_instruction){PXF_OP_CONSTANT, PXF_F32, {-1, -1, -1}, .number = (float)number, .datum = datum});
}

pxf_status pxf_check_result(const pxf_shape *shape, pxf_error *error) {
    if (pxf_shape_check(shape, "the result", error) == PXF_OK)
        return PXF_OK;
    if (error)
        error->status = PXF_ERROR_PIPELINE;
    return PXF_ERROR_PIPELINE;
}

static pxf_status lower_resolved(pxf_lowering *lowering, pxf_stage *resolved, pxf_error *error) {
    for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
        if (resolved->args[i].has_parameters)
            PXF_TRY(pxf_value_resolve(pxf_op_arg(resolved->op, i), lowering->graph->request->parameters,
                                      &resolved->args[i], error));
        resolved->args[i].has_parameters &= pxf_parameter_in(resolved->args[i].number) != PXF_NO_PARAMETER;
    }
    PXF_TRY(pxf_resolve_levels(lowering, resolved->args, error));
    PXF_TRY(pxf_stage_check(resolved, error));
    lowering->effects = resolved->op->effects;
    PXF_TRY((pxf_has_missing(&lowering->lineage) ? pxf_lower_by_rule : resolved->op->lower)(lowering, resolved->args,
                                                                                            error));
    if (!lowering->shape.has_alpha)
        lowering->shape.alpha = 0;
    PXF_TRY(pxf_check_result(&lowering->shape, error));
    return pxf_apply_effects(lowering, resolved->args, error);
}

/* Leaves a copy of the stage's input in the place of all that was lowered. */
static pxf_status skip_stage(pxf_lowering *lowering, int32_t input, int32_t start, pxf_error *error) {
    lowering->input = input;
    lowering->start = start;
    lowering->stage = NULL;
    lowering->effects = 0;
    return pxf_lower_again(lowering, error);
}

/* A stage that is skipped is lowered too, so that whether a pipeline is wrong does not depend on when=. */
static pxf_status apply_stage(pxf_lowering *lowering, pxf_error *error) {
    const pxf_stage *stage = lowering->stage;
    const pxf_shape input = pxf_without_masks(lowering->shape, &lowering->lineage.changes.meaning);
    const int32_t input_node = lowering->input, start = lowering->start;
    pxf_stage resolved = *stage;
    const pxf_status status = lower_resolved(lowering, &resolved, error);
    for (size_t i = 0; i < PXF_MAX_ARGS; i++)
        pxf_value_release_resolved(&stage->args[i], &resolved.args[i]);
    const pxf_value *when = &resolved.args[PXF_WHEN];
    if (status != PXF_OK || !when->given)
        return status;
    const pxf_shape result = pxf_without_masks(lowering->shape, &lowering->lineage.changes.meaning);
    if (!pxf_shape_equal(&input, &result))
        return pxf_fail_at(error, when->span,
                           "when= needs a stage that keeps shape and type, but this turns %s into %s",
                           pxf_shape_describe(&input).chars, pxf_shape_describe(&result).chars);
    return when->number == 0 ? skip_stage(lowering, input_node, start, error) : PXF_OK;
}

static bool is_same_for_any_binding(const pxf_stage *stage) {
    bool is = stage->op->ignores_size;
    for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
        is &= !stage->args[i].has_parameters;
        for (int32_t k = 0; k < stage->args[i].operand_count; k++)
            is &= !stage->args[i].operands[k].pipeline;
    }
    return is;
}

/* An image with missing samples is never like another, since an earlier graph has lost the real types of its own. */
static bool same_lineage(const pxf_lineage *a, const pxf_lineage *b) {
    return a->changes.keeps == b->changes.keeps && a->linearised == b->linearised && a->gray == b->gray &&
           a->changes.warping == b->changes.warping && !pxf_has_missing(a) && !pxf_has_missing(b) &&
           memcmp(a->changes.channels, b->changes.channels, sizeof a->changes.channels) == 0 &&
           pxf_meaning_equal(&a->changes.meaning, &b->changes.meaning);
}

/* The one node that the stage made of such an input in the earlier graph, if it would do so again; or NULL. */
static const pxf_node *find_earlier(const pxf_graph *graph, const pxf_stage *stage, const pxf_node *input) {
    const pxf_graph *earlier = graph->request->earlier;
    for (int32_t i = 0; earlier && i < earlier->node_count; i++) {
        const pxf_node *node = &earlier->nodes[i], *was = &earlier->nodes[node->stage_input];
        if (node->stage == stage && node->ends_stage && node->stage_start == i)
            return is_same_for_any_binding(stage) && same_pixels(&was->shape, &input->shape) &&
                           same_lineage(&was->lineage, &input->lineage)
                       ? node
                       : NULL;
    }
    return NULL;
}

static pxf_status borrow_node(pxf_graph *graph, pxf_node node, int32_t input, pxf_error *error) {
    const pxf_shape *size = &graph->nodes[input].shape;
    node.shape.width = size->width;
    node.shape.height = size->height;
    node.shape.batch = size->batch;
    node.stage_input = node.inputs[0] = node.program.sources[0] = input;
    node.stage_start = graph->node_count;
    node.borrows_program = true;
    return add_node(graph, &node, error);
}

static pxf_status lower_stage(pxf_graph *graph, const pxf_stage *stage, int32_t input, pxf_error *error) {
    const pxf_node *earlier = stage ? find_earlier(graph, stage, &graph->nodes[input]) : NULL;
    if (earlier)
        return borrow_node(graph, *earlier, input, error);
    pxf_lowering lowering;
    start_lowering(&lowering, graph, stage, input);
    pxf_status status = stage ? apply_stage(&lowering, error) : PXF_OK;
    if (status == PXF_OK)
        status = end_program(&lowering, true, error);
    pxf_point_release(&lowering.code.program);
    return status;
}

/* Moves `node` on to the stage's result. A `stage` of NULL adds the copy that an empty pipeline is. */
static pxf_status add_stage(pxf_graph *graph, const pxf_stage *stage, int32_t *node, pxf_error *error) {
    for (int32_t i = *node + 1; stage && i < graph->node_count; i++) {
        const pxf_node *known = &graph->nodes[i];
        if (known->ends_stage && known->stage && known->stage_input == *node && pxf_stage_equal(known->stage, stage)) {
            *node = i;
            return PXF_OK;
        }
    }
    const pxf_status status = lower_stage(graph, stage, *node, error);
    if (status != PXF_OK && !graph->failed)
        graph->failed = stage;
    *node = graph->node_count - 1;
    return status;
}

/* Moves `node` on to its image in another type. */
static pxf_status add_conversion(pxf_graph *graph, pxf_type to, int32_t *node, pxf_error *error) {
    if (graph->nodes[*node].shape.type == to)
        return PXF_OK;
    PXF_TRY(pxf_add_decoding(graph, node, error));
    pxf_lowering lowering;
    start_lowering(&lowering, graph, NULL, *node);
    pxf_lower_storage(&lowering, to);
    *node = graph->node_count;
    return end_program(&lowering, true, error);
}

static pxf_status add_stages(pxf_graph *graph, const pxf_pipeline *pipeline, int32_t *node, pxf_error *error) {
    for (int32_t i = 0; i < pipeline->stage_count; i++) {
        const pxf_type stored = graph->nodes[*node].shape.type;
        PXF_TRY(add_conversion(graph, pxf_type_taken(pipeline->stages[i].op, stored), node, error));
        PXF_TRY(add_stage(graph, &pipeline->stages[i], node, error));
    }
    return PXF_OK;
}

pxf_status pxf_lower_branch(pxf_lowering *stage, const pxf_pipeline *pipeline, int32_t *node, pxf_error *error) {
    PXF_TRY(drop_program(stage, error));
    stage->shape.channels = 0;
    stage->shape.has_alpha = false;
    *node = stage->input;
    PXF_TRY(add_stages(stage->graph, pipeline, node, error));
    const pxf_missing_rule rule = stage->stage->op->missing;
    if (rule == PXF_MISSING_BY_SAMPLE)
        PXF_TRY(pxf_add_decoding(stage->graph, node, error));
    else if (rule != PXF_MISSING_BY_LOWERING && pxf_has_missing(&stage->graph->nodes[*node].lineage))
        return pxf_refuse_missing(error);
    const pxf_type taken = pxf_type_taken(stage->stage->op, stage->graph->nodes[*node].shape.type);
    return add_conversion(stage->graph, taken, node, error);
}

/* Encodes the result, and gives decoded nodes the type that they are held in. */
static pxf_status finish_decoded(pxf_graph *graph, pxf_error *error) {
    if (graph->nodes[graph->node_count - 1].lineage.missing.is_decoded) {
        pxf_lowering lowering;
        start_lowering(&lowering, graph, NULL, graph->node_count - 1);
        pxf_status status = pxf_encode_pixel(&lowering, error);
        if (status == PXF_OK)
            status = end_program(&lowering, true, error);
        pxf_point_release(&lowering.code.program);
        PXF_TRY(status);
    }
    for (int32_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].lineage.missing.is_decoded)
            graph->nodes[i].shape.type = PXF_F32;
    return PXF_OK;
}

pxf_status pxf_graph_create(const pxf_request *request, pxf_graph *graph, pxf_error *error) {
    const pxf_pipeline *pipeline = request->pipeline;
    *graph = (pxf_graph){.request = request};
    pxf_node first = {
        .kind = PXF_KIND_IMAGE, .shape = *request->input, .lineage.changes = pxf_no_changes(request->meaning)};
    PXF_TRY(add_node(graph, &first, error));
    int32_t node = 0;
    const pxf_status status =
        pipeline->stage_count > 0 ? add_stages(graph, pipeline, &node, error) : add_stage(graph, NULL, &node, error);
    return status == PXF_OK ? finish_decoded(graph, error) : pxf_pipeline_blame(pipeline, graph->failed, status, error);
}

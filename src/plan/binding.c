#include "plan/binding.h"
#include "plan/ground.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "primitives/point/emit.h"

void pxf_release_filter(pxf_pass *pass) {
    if (!pxf_primitive_of(pass->kind)->release)
        return;
    pxf_primitive_of(pass->kind)->release(pass);
    memset(&pass->window, 0, offsetof(pxf_pass, filtered) - offsetof(pxf_pass, window));
}

/* No stage changes the number of volumes, and a flat image counts as one of a single slice. */
static void set_shapes(const pxf_graph *graph, const pxf_shape *input, const pxf_shape *result, pxf_pass *pass) {
    const int64_t volumes = graph->nodes[0].shape.batch / pxf_max(graph->nodes[0].lineage.changes.meaning.depth, 1);
    pass->filtered = *result;
    pass->depth = result->batch / volumes;
    pass->source_depth = input->batch / volumes;
}

static pxf_status create_filter(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_error *error) {
    const pxf_shape *input = &graph->nodes[node->inputs[0]].shape;
    set_shapes(graph, input, &node->shape, pass);
    const pxf_status status = pxf_primitive_of(node->kind)->create(&node->spec, input, pass, error);
    return pxf_pipeline_blame(graph->request->pipeline, node->stage, status, error);
}

static bool has_pass(const pxf_schedule *schedule, int32_t node) {
    for (int32_t i = 0; i < schedule->pass_count; i++)
        if (schedule->passes[i].node == node)
            return true;
    return false;
}

pxf_status pxf_bind_filters(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error) {
    for (pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
        const pxf_shape *target = &graph->nodes[schedule->buffers[pass->target].node].shape;
        pxf_release_filter(pass);
        if (pass->node)
            PXF_TRY(create_filter(graph, &graph->nodes[pass->node], pass, error));
        else
            set_shapes(graph, target, target, pass);
    }
    /* A filter that is an error unfused must be one too where fusion finds that its result is never used. */
    for (int32_t i = 0; i < graph->node_count; i++) {
        if (!pxf_node_filters(&graph->nodes[i]) || has_pass(schedule, i))
            continue;
        pxf_pass unused = {.kind = graph->nodes[i].kind};
        const pxf_status status = create_filter(graph, &graph->nodes[i], &unused, error);
        pxf_release_filter(&unused);
        PXF_TRY(status);
    }
    return PXF_OK;
}

/* Where an image lies in the input. One that comes from other images alone has no source, and takes the place of
 * whatever it is joined to. */
typedef struct place {
    bool has_source;
    bool is_known; /* not after a transform or a shift, nor where branches that moved differently are joined */
    pxf_affine to_input;
} place;

static place joined(place a, place b) {
    const pxf_affine *p = &a.to_input, *q = &b.to_input;
    if (!a.has_source || !b.has_source)
        return a.has_source ? a : b;
    a.is_known &= b.is_known && p->xx == q->xx && p->xy == q->xy && p->x0 == q->x0 && p->yx == q->yx &&
                  p->yy == q->yy && p->y0 == q->y0;
    return a;
}

static place place_of_target(const pxf_graph *graph, const pxf_pass *pass, const place *places) {
    const bool filters = pass->kind != PXF_KIND_POINT;
    const place side = pass->store.source_count > 1 ? places[pass->store.sources[1]] : (place){0};
    place result = filters ? places[pxf_pass_source(pass)] : joined(places[pxf_pass_source(pass)], side);
    pxf_affine own = PXF_IDENTITY;
    if (!graph->nodes[pass->node].is_working_copy)
        result.is_known &= pxf_primitive_of(pass->kind)->coordinates(pass, &own);
    result.to_input = pxf_affine_then(own, result.to_input);
    return filters ? joined(result, side) : result;
}

static pxf_status find_changes(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error) {
    const pxf_lineage *lineage = &graph->nodes[graph->node_count - 1].lineage;
    place *places = calloc((size_t)schedule->buffer_count, sizeof *places);
    free(schedule->meaning);
    schedule->meaning = pxf_meaning_copy(&lineage->changes.meaning);
    if (!places || !schedule->meaning) {
        free(places);
        return pxf_fail_memory(error, "a plan");
    }
    places[PXF_INPUT_BUFFER] = (place){true, true, pxf_map_to_full(graph->request->meaning)};
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++)
        places[pass->target] = place_of_target(graph, pass, places);
    schedule->changes = lineage->changes;
    schedule->changes.meaning = *schedule->meaning;
    schedule->changes.map = places[PXF_OUTPUT_BUFFER].to_input;
    schedule->changes.keeps &=
        ~(places[PXF_OUTPUT_BUFFER].is_known ? 0U : PXF_KEEPS_PLACES) & ~(lineage->linearised ? PXF_KEEPS_COLOURS : 0U);
    free(places);
    return PXF_OK;
}

/* Where branches meet again, the one that reaches furthest counts. */
static void widen_halo(pxf_halo *known, pxf_halo after, pxf_halo own) {
    *known =
        (pxf_halo){pxf_max(known->left, after.left + own.left),    pxf_max(known->right, after.right + own.right),
                   pxf_max(known->top, after.top + own.top),       pxf_max(known->bottom, after.bottom + own.bottom),
                   pxf_max(known->front, after.front + own.front), pxf_max(known->back, after.back + own.back)};
}

static pxf_status find_halo(pxf_schedule *schedule, int64_t depth, pxf_error *error) {
    pxf_halo *halos = calloc((size_t)schedule->buffer_count, sizeof *halos);
    if (!halos)
        return pxf_fail_memory(error, "a plan");
    bool has_windows = true, spans_volume = false;
    for (int32_t i = schedule->pass_count - 1; i >= 0; i--) {
        const pxf_pass *pass = &schedule->passes[i];
        const pxf_needs needs = pxf_pass_needs(pass);
        has_windows &= needs.dependence == PXF_ON_WINDOW;
        spans_volume |= needs.spans_slices && needs.dependence != PXF_ON_WINDOW;
        widen_halo(&halos[pxf_pass_source(pass)], halos[pass->target], needs.halo);
        if (pass->store.source_count > 1)
            widen_halo(&halos[pass->store.sources[1]], halos[pass->target], (pxf_halo){0});
    }
    const pxf_shape *input = &schedule->buffers[PXF_INPUT_BUFFER].shape;
    pxf_halo *halo = &schedule->halo;
    *halo = halos[PXF_INPUT_BUFFER];
    if (!has_windows) {
        halo->left = halo->right = input->width - 1;
        halo->top = halo->bottom = input->height - 1;
    }
    if (spans_volume)
        halo->front = halo->back = pxf_max(depth - 1, 0);
    free(halos);
    return PXF_OK;
}

/* An operand of one image stands for each of the batch that it joins. */
static pxf_status bind_operand(pxf_schedule *schedule, const pxf_graph *graph, const pxf_parameter *parameter,
                               pxf_error *error) {
    const int32_t buffer = PXF_FIRST_OPERAND_BUFFER + parameter->image_number;
    const pxf_node *last = NULL;
    for (const pxf_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->kind != PXF_KIND_IMAGE || node->given_image != buffer)
            continue;
        if (last && last->shape.batch != node->shape.batch)
            return pxf_fail(error, PXF_ERROR_PIPELINE,
                            "$%s is loaded both before and after the depth changes; give it under two names",
                            parameter->info.name);
        last = node;
    }
    schedule->buffers[buffer].shape = parameter->image.shape;
    if (last)
        schedule->buffers[buffer].shape.batch = last->shape.batch;
    return PXF_OK;
}

static pxf_shape shape_of_report(const pxf_pass *pass) {
    const pxf_needs needs = pxf_pass_needs(pass);
    pxf_shape shape = pxf_shape_of(needs.reported_numbers, 1, 1, needs.reports_counts ? PXF_U32 : PXF_F32);
    shape.batch = pass->filtered.batch / (needs.spans_slices ? pass->depth : 1);
    return shape;
}

pxf_status pxf_bind_buffers(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error) {
    const pxf_parameters *parameters = graph->request->parameters;
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        schedule->buffers[i].shape = graph->nodes[schedule->buffers[i].node].shape;
    for (int32_t i = 0; i < parameters->count; i++)
        if (parameters->list[i].info.is_image)
            PXF_TRY(bind_operand(schedule, graph, &parameters->list[i], error));
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++)
        if (pass->report)
            schedule->buffers[pass->report].shape = shape_of_report(pass);
    schedule->depends_on_page = graph->depends_on_page;
    PXF_TRY(find_halo(schedule, graph->nodes[0].lineage.changes.meaning.depth, error));
    PXF_TRY(find_changes(schedule, graph, error));
    return pxf_bind_ground(schedule, graph, error);
}

static void bind_data(pxf_schedule *schedule, const pxf_point_program *program) {
    for (int32_t i = 0; i < program->instruction_count; i++) {
        for (int32_t k = 0; program->instructions[i].datum && k < schedule->pass_count; k++) {
            pxf_point_set_datum(&schedule->passes[k].load, &program->instructions[i]);
            pxf_point_set_datum(&schedule->passes[k].store, &program->instructions[i]);
        }
    }
}

pxf_status pxf_schedule_bind(pxf_schedule *schedule, const pxf_graph *graph, pxf_error *error) {
    for (int32_t i = 0; graph->datum_count && i < graph->node_count; i++)
        bind_data(schedule, &graph->nodes[i].program);
    PXF_TRY(pxf_bind_filters(schedule, graph, error));
    return pxf_bind_buffers(schedule, graph, error);
}

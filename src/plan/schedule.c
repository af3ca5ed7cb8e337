/* From a graph to passes over buffers. */
#include "plan/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "plan/binding.h"
#include "plan/fuse.h"
#include "plan/moves.h"
#include "primitives/point/emit.h"

typedef struct planner {
    const pxf_graph *graph;
    pxf_schedule *schedule;
    /* For each node. */
    bool *stored;
    bool *merged;     /* into the pass being made */
    int32_t *buffers; /* or -1 */
} planner;

/* Leaves one merged node for each stage, and none for a stage that is named as part of another's operand. */
static void keep_outermost(planner *work) {
    int32_t start = work->graph->node_count;
    for (int32_t i = start - 1; i > 0; i--) {
        work->merged[i] &= i < start;
        if (work->merged[i])
            start = work->graph->nodes[i].stage_start;
    }
}

static pxf_status name_stages(planner *work, pxf_pass *pass, pxf_error *error) {
    keep_outermost(work);
    pxf_text text = {0};
    for (int32_t i = 0; i < work->graph->node_count; i++) {
        const pxf_node *node = &work->graph->nodes[i];
        if (!work->merged[i] || !node->stage)
            continue;
        pxf_text_append(&text, "%s", text.length > 0 ? " | " : "");
        pxf_stage_describe(node->stage, work->graph->request->parameters, &text);
    }
    pxf_text_append(&text, "%s", text.length > 0 ? "" : "copy");
    pass->stages = text.chars;
    return text.failed ? pxf_fail_memory(error, "a plan") : PXF_OK;
}

static int32_t add_buffer(pxf_schedule *schedule, pxf_buffer buffer) {
    schedule->buffers[schedule->buffer_count] = buffer;
    return schedule->buffer_count++;
}

static void bind_sources(planner *work, pxf_point_program *program) {
    for (int32_t k = 0; k < program->source_count; k++) {
        const int32_t node = program->sources[k];
        if (work->stored[node] && work->buffers[node] < 0)
            work->buffers[node] = add_buffer(
                work->schedule, (pxf_buffer){.slot = -1, .contents = work->graph->nodes[node].contents, .node = node});
        program->sources[k] = work->stored[node] ? work->buffers[node] : PXF_FILTER_RESULT;
    }
}

/* Between two filters of one stage, the node that a filter reads is itself stored. */
static pxf_status create_load(planner *work, int32_t input, pxf_point_program *load, pxf_error *error) {
    if (!work->stored[input])
        return pxf_merge_points(work->graph, work->stored, input, work->merged, load, error);
    pxf_emitter copy = {.program = {.per_sample = true, .output_count = 1}};
    copy.program.outputs[0] = pxf_emit_read(&copy, input, 0, work->graph->nodes[input].shape.type);
    return pxf_emit_finish(&copy, load, error);
}

static void add_rolls(const planner *work, pxf_point *point) {
    for (int32_t i = 0; i < work->graph->node_count; i++) {
        const pxf_node *node = &work->graph->nodes[i];
        if (!node->rolls || !work->merged[i])
            continue;
        point->roll_x = (int32_t)(((int64_t)point->roll_x + node->spec.point.roll_x) % node->shape.width);
        point->roll_y = (int32_t)(((int64_t)point->roll_y + node->spec.point.roll_y) % node->shape.height);
    }
}

static pxf_status add_pass(planner *work, int32_t target, pxf_error *error) {
    pxf_pass *pass = &work->schedule->passes[work->schedule->pass_count++];
    pass->target = work->buffers[target];
    memset(work->merged, 0, (size_t)work->graph->node_count * sizeof *work->merged);
    PXF_TRY(pxf_merge_points(work->graph, work->stored, target, work->merged, &pass->store, error));
    const int32_t first_source = pass->store.sources[0];
    bind_sources(work, &pass->store);
    if (work->stored[first_source]) {
        add_rolls(work, &pass->point);
    } else {
        pass->node = first_source;
        pass->kind = work->graph->nodes[first_source].kind;
        PXF_TRY(create_load(work, work->graph->nodes[first_source].inputs[0], &pass->load, error));
        bind_sources(work, &pass->load);
    }
    return name_stages(work, pass, error);
}

static void reverse_passes(pxf_schedule *schedule) {
    for (int32_t i = 0, mirror = schedule->pass_count - 1; i < mirror; i++, mirror--) {
        const pxf_pass pass = schedule->passes[i];
        schedule->passes[i] = schedule->passes[mirror];
        schedule->passes[mirror] = pass;
    }
}

static bool reads_slot(const pxf_schedule *schedule, const pxf_point_program *program, int32_t slot) {
    bool reads = false;
    for (int32_t k = 0; k < program->source_count; k++)
        reads |= program->sources[k] != PXF_FILTER_RESULT && schedule->buffers[program->sources[k]].slot == slot;
    return reads;
}

/* Buffers of later passes have no slot yet, so only those already written count. */
static bool slot_is_alive(const pxf_schedule *schedule, int32_t slot, int32_t from_pass) {
    for (int32_t i = from_pass; i < schedule->pass_count; i++)
        if (reads_slot(schedule, &schedule->passes[i].load, slot) ||
            reads_slot(schedule, &schedule->passes[i].store, slot))
            return true;
    return false;
}

/* A constant lasts as long as a workspace, so it has a slot to itself. */
static void assign_slots(pxf_schedule *schedule) {
    for (int32_t i = 0; i < schedule->pass_count - 1; i++) {
        int32_t slot = 0;
        while (slot_is_alive(schedule, slot, i))
            slot++;
        schedule->buffers[schedule->passes[i].target].slot = slot;
        schedule->slot_count = (int32_t)pxf_max(schedule->slot_count, slot + 1);
    }
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        if (schedule->buffers[i].contents)
            schedule->buffers[i].slot = schedule->slot_count++;
}

/* Stages whose result is never used count too, so that fusion cannot change a name. */
static void name_report(const pxf_graph *graph, int32_t node, pxf_report *report) {
    const pxf_op *op = graph->nodes[node].stage->op;
    const char *name = op->reports ? op->reports : op->info.name;
    int32_t ordinal = 0;
    for (int32_t i = 1; i <= node; i++)
        ordinal += pxf_node_filters(&graph->nodes[i]) && graph->nodes[i].stage->op == op;
    if (ordinal == 1)
        (void)snprintf(report->name, sizeof report->name, "%s", name);
    else
        (void)snprintf(report->name, sizeof report->name, "%s_%d", name, ordinal);
}

/* The filters have been made. */
static void add_reports(const pxf_graph *graph, pxf_schedule *schedule) {
    for (int32_t node = 1; node < graph->node_count; node++) {
        for (pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
            if (pass->node != node || !pxf_pass_needs(pass).reported_numbers)
                continue;
            pxf_report *report = &schedule->reports[schedule->report_count++];
            report->buffer = pass->report = add_buffer(schedule, (pxf_buffer){.slot = schedule->slot_count++});
            name_report(graph, node, report);
        }
    }
}

static void add_given_images(planner *work) {
    const int32_t last = work->graph->node_count - 1;
    for (int32_t i = 0; i < pxf_given_images(work->schedule); i++)
        add_buffer(work->schedule, (pxf_buffer){.slot = -1});
    for (int32_t i = 0; i < last; i++) {
        const pxf_node *node = &work->graph->nodes[i];
        work->buffers[i] = node->kind == PXF_KIND_IMAGE && !node->contents ? node->given_image : -1;
    }
    work->buffers[last] = PXF_OUTPUT_BUFFER;
    work->schedule->buffers[PXF_OUTPUT_BUFFER].node = last;
}

/* Passes are made from the result backwards, so that there is none for an image that nothing reads. */
static pxf_status add_passes(planner *work, bool fuse, pxf_error *error) {
    const pxf_graph *graph = work->graph;
    pxf_schedule *schedule = work->schedule;
    PXF_TRY(pxf_choose_stored(graph, fuse, work->stored, error));
    size_t most = 1;
    for (int32_t i = 0; i < graph->node_count - 1; i++)
        most += work->stored[i] || pxf_node_filters(&graph->nodes[i]);
    schedule->operand_count = graph->request->parameters->image_count;
    schedule->buffers = calloc(most + (size_t)schedule->operand_count, sizeof(pxf_buffer));
    schedule->passes = calloc(most, sizeof(pxf_pass));
    schedule->reports = calloc(most, sizeof(pxf_report));
    if (!schedule->buffers || !schedule->passes || !schedule->reports)
        return pxf_fail_memory(error, "a plan");

    add_given_images(work);
    for (int32_t i = graph->node_count - 1; i > 0; i--)
        if (work->buffers[i] >= 0 && graph->nodes[i].kind == PXF_KIND_POINT)
            PXF_TRY(add_pass(work, i, error));
    reverse_passes(schedule);
    assign_slots(schedule);
    PXF_TRY(pxf_bind_filters(schedule, graph, error));
    add_reports(graph, schedule);
    return pxf_bind_buffers(schedule, graph, error);
}

pxf_status pxf_schedule_lower(const pxf_request *request, bool fuse, pxf_graph *graph, pxf_error *error) {
    PXF_TRY(pxf_graph_create(request, graph, error));
    return fuse ? pxf_merge_moves(graph, error) : PXF_OK;
}

pxf_status pxf_schedule_compile(const pxf_graph *graph, bool fuse, pxf_schedule **schedule, pxf_error *error) {
    const size_t count = (size_t)graph->node_count;
    planner work = {graph, calloc(1, sizeof(pxf_schedule)), calloc(count, sizeof(bool)), calloc(count, sizeof(bool)),
                    calloc(count, sizeof(int32_t))};
    const bool allocated = work.schedule && work.stored && work.merged && work.buffers;
    const pxf_status status = allocated ? add_passes(&work, fuse, error) : pxf_fail_memory(error, "a plan");
    free(work.stored);
    free(work.merged);
    free(work.buffers);
    if (status != PXF_OK)
        pxf_schedule_destroy(work.schedule);
    *schedule = status == PXF_OK ? work.schedule : NULL;
    return status;
}

pxf_status pxf_schedule_copy_constants(pxf_schedule *schedule, const pxf_graph *graph, bool all, pxf_error *error) {
    for (pxf_buffer *buffer = schedule->buffers; buffer < schedule->buffers + schedule->buffer_count; buffer++) {
        const void *const *slices = buffer->contents ? graph->nodes[buffer->node].slices : NULL;
        if (!buffer->contents || !(all || slices))
            continue;
        buffer->has_slices = slices != NULL;
        const size_t bytes = pxf_shape_bytes(&buffer->shape) / (size_t)buffer->shape.batch;
        PXF_TRY(pxf_alloc_pixels(pxf_constant_bytes(buffer), "a loaded image", &buffer->copy, error));
        for (int64_t i = 0; i < (slices ? buffer->shape.batch : 1); i++)
            memcpy((char *)buffer->copy + (size_t)i * bytes, slices ? slices[i] : buffer->contents, bytes);
        buffer->contents = buffer->copy;
    }
    return PXF_OK;
}

pxf_status pxf_schedule_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                               bool fuse, pxf_schedule **schedule, pxf_error *error) {
    const pxf_request request = {pipeline, &pipeline->parameters, input, meaning, NULL};
    pxf_graph graph;
    *schedule = NULL;
    pxf_status status = pxf_schedule_lower(&request, fuse, &graph, error);
    if (status == PXF_OK)
        status = pxf_schedule_compile(&graph, fuse, schedule, error);
    if (status == PXF_OK)
        status = pxf_schedule_copy_constants(*schedule, &graph, true, error);
    pxf_graph_release(&graph);
    if (status != PXF_OK) {
        pxf_schedule_destroy(*schedule);
        *schedule = NULL;
    }
    return status;
}

void pxf_schedule_destroy(pxf_schedule *schedule) {
    if (!schedule)
        return;
    for (int32_t i = 0; i < schedule->pass_count; i++) {
        pxf_pass *pass = &schedule->passes[i];
        pxf_point_release(&pass->load);
        pxf_point_release(&pass->store);
        pxf_release_filter(pass);
        free(pass->stages);
    }
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        free(schedule->buffers[i].copy);
    free(schedule->meaning);
    free(schedule->reports);
    free(schedule->passes);
    free(schedule->buffers);
    free(schedule);
}

/* From a graph to passes over buffers. */
#include "plan/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "ops/emit.h"
#include "ops/pipeline.h"
#include "plan/arithmetic.h"
#include "plan/fuse.h"

typedef struct planner {
    const pxf_pipeline *pipeline;
    pxf_graph graph;
    pxf_schedule *schedule;
    /* For each node. */
    bool *stored;
    bool *merged;     /* into the pass being made */
    int32_t *buffers; /* or -1 */
} planner;

static pxf_status describe_pass(const planner *work, pxf_pass *pass, double bound, pxf_error *error) {
    pxf_text text = {0};
    for (int32_t i = 0; i < work->graph.node_count; i++) {
        const pxf_node *node = &work->graph.nodes[i];
        if (!work->merged[i] || !node->ends_stage || node->stage < 0)
            continue;
        pxf_text_append(&text, "%s", text.length > 0 ? " | " : "");
        pxf_stage_describe(&work->pipeline->stages[node->stage], &text);
    }
    pxf_text_append(&text, "%s", text.length > 0 ? "" : "copy");
    if (pass->kind == PXF_PASS_SEPARABLE) {
        pxf_text_append(&text, ": ");
        pxf_separable_describe(&pass->separable, bound, &text);
    }
    pass->description = text.chars;
    return text.failed ? pxf_fail_memory(error, "a plan") : PXF_OK;
}

static int32_t buffer_for(planner *work, int32_t node) {
    pxf_schedule *schedule = work->schedule;
    if (work->buffers[node] < 0) {
        work->buffers[node] = schedule->buffer_count++;
        schedule->buffers[work->buffers[node]] = (pxf_buffer){work->graph.nodes[node].shape, -1};
    }
    return work->buffers[node];
}

static void bind_sources(planner *work, pxf_program *program) {
    for (int32_t k = 0; k < program->source_count; k++) {
        const int32_t node = program->sources[k];
        program->sources[k] = work->stored[node] ? buffer_for(work, node) : PXF_FILTER_RESULT;
    }
}

static pxf_status choose_arithmetic(const planner *work, const pxf_node *node, pxf_separable *separable, double *bound,
                                    pxf_error *error) {
    const pxf_status status = pxf_separable_create(node, separable, bound, error);
    return pxf_pipeline_blame(work->pipeline, &work->pipeline->stages[node->stage], status, error);
}

/* Weights that are an error unfused must be one too where fusion finds that their result is never used. */
static pxf_status check_unused_filters(const planner *work, pxf_error *error) {
    for (int32_t i = 0; i < work->graph.node_count; i++) {
        const pxf_node *node = &work->graph.nodes[i];
        if (node->kind != PXF_NODE_SEPARABLE || !work->merged[i + 1])
            continue;
        pxf_separable unused;
        double bound;
        const pxf_status status = choose_arithmetic(work, node, &unused, &bound, error);
        pxf_separable_release(&unused);
        PXF_TRY(status);
    }
    return PXF_OK;
}

static pxf_status add_filter(planner *work, const pxf_node *node, pxf_pass *pass, double *bound, pxf_error *error) {
    pass->kind = PXF_PASS_SEPARABLE;
    PXF_TRY(choose_arithmetic(work, node, &pass->separable, bound, error));
    PXF_TRY(pxf_merge_points(&work->graph, work->stored, node->inputs[0], work->merged, &pass->load, error));
    bind_sources(work, &pass->load);

    /* Every stage has one input, so the filters lie on one path and their reaches add up. */
    const pxf_kernel *row = &node->filter.row, *column = &node->filter.column;
    work->schedule->halo_left += row->anchor;
    work->schedule->halo_right += row->count - 1 - row->anchor;
    work->schedule->halo_top += column->anchor;
    work->schedule->halo_bottom += column->count - 1 - column->anchor;
    return PXF_OK;
}

static pxf_status add_pass(planner *work, int32_t target, pxf_error *error) {
    pxf_pass *pass = &work->schedule->passes[work->schedule->pass_count++];
    pass->target = work->buffers[target];
    memset(work->merged, 0, (size_t)work->graph.node_count * sizeof *work->merged);
    PXF_TRY(pxf_merge_points(&work->graph, work->stored, target, work->merged, &pass->store, error));
    const int32_t first_source = pass->store.sources[0];
    double bound = 0;
    if (work->stored[first_source])
        PXF_TRY(check_unused_filters(work, error));
    else
        PXF_TRY(add_filter(work, &work->graph.nodes[first_source], pass, &bound, error));
    bind_sources(work, &pass->store);
    return describe_pass(work, pass, bound, error);
}

static void reverse_passes(pxf_schedule *schedule) {
    for (int32_t i = 0, mirror = schedule->pass_count - 1; i < mirror; i++, mirror--) {
        const pxf_pass pass = schedule->passes[i];
        schedule->passes[i] = schedule->passes[mirror];
        schedule->passes[mirror] = pass;
    }
}

static bool reads_slot(const pxf_schedule *schedule, const pxf_program *program, int32_t slot) {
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

static void assign_slots(pxf_schedule *schedule) {
    for (int32_t i = 0; i < schedule->pass_count - 1; i++) {
        int32_t slot = 0;
        while (slot_is_alive(schedule, slot, i))
            slot++;
        schedule->buffers[schedule->passes[i].target].slot = slot;
        schedule->slot_count = (int32_t)pxf_max(schedule->slot_count, slot + 1);
    }
}

/* Passes are made from the result backwards, so that there is none for an image that nothing reads. */
static pxf_status add_passes(planner *work, bool fuse, pxf_error *error) {
    const int32_t last = work->graph.node_count - 1;
    PXF_TRY(pxf_choose_stored(&work->graph, fuse, work->stored, error));
    size_t stored_count = 2;
    for (int32_t i = 1; i < last; i++)
        stored_count += work->stored[i];
    work->schedule->buffers = calloc(stored_count, sizeof(pxf_buffer));
    work->schedule->passes = calloc(stored_count - 1, sizeof(pxf_pass));
    if (!work->schedule->buffers || !work->schedule->passes)
        return pxf_fail_memory(error, "a plan");

    for (int32_t i = 0; i <= last; i++)
        work->buffers[i] = -1;
    buffer_for(work, 0);    /* PXF_INPUT_BUFFER */
    buffer_for(work, last); /* PXF_OUTPUT_BUFFER */
    for (int32_t i = last; i > 0; i--)
        if (work->buffers[i] >= 0)
            PXF_TRY(add_pass(work, i, error));
    reverse_passes(work->schedule);
    assign_slots(work->schedule);
    return PXF_OK;
}

static pxf_status plan(planner *work, const pxf_shape *input, bool fuse, pxf_error *error) {
    PXF_TRY(pxf_graph_create(work->pipeline, input, &work->graph, error));
    const size_t count = (size_t)work->graph.node_count;
    work->schedule = calloc(1, sizeof *work->schedule);
    work->stored = calloc(count, sizeof *work->stored);
    work->merged = calloc(count, sizeof *work->merged);
    work->buffers = calloc(count, sizeof *work->buffers);
    if (!work->schedule || !work->stored || !work->merged || !work->buffers)
        return pxf_fail_memory(error, "a plan");
    return add_passes(work, fuse, error);
}

pxf_status pxf_schedule_create(const pxf_pipeline *pipeline, const pxf_shape *input, bool fuse, pxf_schedule **schedule,
                               pxf_error *error) {
    planner work = {.pipeline = pipeline};
    const pxf_status status = plan(&work, input, fuse, error);
    pxf_graph_release(&work.graph);
    free(work.stored);
    free(work.merged);
    free(work.buffers);
    if (status != PXF_OK)
        pxf_schedule_destroy(work.schedule);
    *schedule = status == PXF_OK ? work.schedule : NULL;
    return status;
}

void pxf_schedule_destroy(pxf_schedule *schedule) {
    if (!schedule)
        return;
    for (int32_t i = 0; i < schedule->pass_count; i++) {
        pxf_pass *pass = &schedule->passes[i];
        pxf_program_release(&pass->load);
        pxf_program_release(&pass->store);
        pxf_separable_release(&pass->separable);
        free(pass->description);
    }
    free(schedule->passes);
    free(schedule->buffers);
    free(schedule);
}

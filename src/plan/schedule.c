/* From a graph to passes over buffers. */
#include "plan/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "ops/emit.h"
#include "ops/pipeline.h"
#include "plan/fuse.h"
#include "plan/kept_buffers.h"
#include "plan/moves.h"
#include "plan/primitive.h"

static const pxf_primitive *const primitives[] = {
    [PXF_NODE_SEPARABLE] = &pxf_separable_primitive, [PXF_NODE_MATRIX] = &pxf_matrix_primitive,
    [PXF_NODE_SUMS] = &pxf_sums_primitive,           [PXF_NODE_MEDIAN] = &pxf_median_primitive,
    [PXF_NODE_EXTREME] = &pxf_extreme_primitive,     [PXF_NODE_FOURIER] = &pxf_fourier_primitive,
    [PXF_NODE_HISTOGRAM] = &pxf_histogram_primitive, [PXF_NODE_RESAMPLE] = &pxf_resample_primitive,
    [PXF_NODE_REMAP] = &pxf_remap_primitive,
};

typedef struct planner {
    const pxf_pipeline *pipeline;
    pxf_graph graph;
    pxf_schedule *schedule;
    bool whole_image; /* can affect each pixel of the result */
    /* For each node. */
    bool *stored;
    bool *merged;     /* into the pass being made */
    bool *has_pass;   /* of a filter */
    int32_t *buffers; /* or -1. A filter's is that of its report */
    pxf_halo *halos;
} planner;

/* Leaves one merged node for each stage, and none for a stage that is named as part of another's operand. */
static void keep_outermost(planner *work) {
    int32_t start = work->graph.node_count;
    for (int32_t i = start - 1; i > 0; i--) {
        work->merged[i] &= i < start;
        if (work->merged[i])
            start = work->graph.nodes[i].stage_start;
    }
}

static pxf_status describe_pass(planner *work, pxf_pass *pass, const pxf_text *filter, pxf_error *error) {
    keep_outermost(work);
    pxf_text text = {0};
    for (int32_t i = 0; i < work->graph.node_count; i++) {
        const pxf_node *node = &work->graph.nodes[i];
        if (!work->merged[i] || !node->stage)
            continue;
        pxf_text_append(&text, "%s", text.length > 0 ? " | " : "");
        pxf_stage_describe(node->stage, &text);
    }
    pxf_text_append(&text, "%s", text.length > 0 ? "" : "copy");
    if (filter->length > 0)
        pxf_text_append(&text, ": %s", filter->chars);
    pass->description = text.chars;
    return text.failed || filter->failed ? pxf_fail_memory(error, "a plan") : PXF_OK;
}

static int32_t buffer_for(planner *work, int32_t node) {
    pxf_schedule *schedule = work->schedule;
    if (work->buffers[node] < 0) {
        work->buffers[node] = schedule->buffer_count++;
        schedule->buffers[work->buffers[node]] = (pxf_buffer){work->graph.nodes[node].shape, .slot = -1};
    }
    return work->buffers[node];
}

/* Where branches meet again, the one that reaches furthest counts. */
static void widen_halo(pxf_halo *known, pxf_halo needed) {
    *known = (pxf_halo){pxf_max(known->left, needed.left), pxf_max(known->right, needed.right),
                        pxf_max(known->top, needed.top), pxf_max(known->bottom, needed.bottom)};
}

static void bind_sources(planner *work, pxf_program *program, pxf_halo needed) {
    for (int32_t k = 0; k < program->source_count; k++) {
        const int32_t node = program->sources[k];
        widen_halo(&work->halos[node], needed);
        program->sources[k] = work->stored[node] ? buffer_for(work, node) : PXF_FILTER_RESULT;
    }
}

/* Release the pass and the description whether or not this succeeds. */
static pxf_status create_filter(const planner *work, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                                pxf_error *error) {
    const pxf_primitive *primitive = primitives[node->kind];
    pass->kind = primitive->kind;
    pass->filtered = node->shape;
    const pxf_status status = primitive->create(&work->graph, node, pass, notes, error);
    return pxf_pipeline_blame(work->pipeline, node->stage, status, error);
}

static void release_pass(pxf_pass *pass) {
    pxf_program_release(&pass->load);
    pxf_program_release(&pass->store);
    for (size_t i = 0; i < PXF_COUNT(primitives); i++)
        if (primitives[i] && primitives[i]->kind == pass->kind && primitives[i]->release)
            primitives[i]->release(pass);
    free(pass->description);
}

/* A filter that is an error unfused must be one too where fusion finds that its result is never used. */
static pxf_status check_unused_filters(const planner *work, pxf_error *error) {
    for (int32_t i = 0; i < work->graph.node_count; i++) {
        const pxf_node *node = &work->graph.nodes[i];
        if (!pxf_node_filters(node) || work->has_pass[i])
            continue;
        pxf_pass unused = {0};
        pxf_primitive_notes notes = {0};
        const pxf_status status = create_filter(work, node, &unused, &notes, error);
        pxf_text_free(&notes.description);
        release_pass(&unused);
        PXF_TRY(status);
    }
    return PXF_OK;
}

static pxf_halo add_halos(pxf_halo a, pxf_halo b) {
    return (pxf_halo){a.left + b.left, a.right + b.right, a.top + b.top, a.bottom + b.bottom};
}

static void set_halo(const planner *work) {
    const int64_t across = work->graph.nodes[0].shape.width - 1, down = work->graph.nodes[0].shape.height - 1;
    const pxf_halo input = work->whole_image ? (pxf_halo){across, across, down, down} : work->halos[0];
    work->schedule->halo_left = input.left;
    work->schedule->halo_right = input.right;
    work->schedule->halo_top = input.top;
    work->schedule->halo_bottom = input.bottom;
}

/* Between two filters of one stage, the node that a filter reads is itself stored. */
static pxf_status create_load(planner *work, int32_t input, pxf_program *load, pxf_error *error) {
    if (!work->stored[input])
        return pxf_merge_points(&work->graph, work->stored, input, work->merged, load, error);
    pxf_emitter copy = {.program = {.per_sample = true, .output_count = 1}};
    copy.program.outputs[0] = pxf_emit_read(&copy, input, 0, work->graph.nodes[input].shape.type);
    return pxf_emit_finish(&copy, load, error);
}

static pxf_status add_filter(planner *work, int32_t index, pxf_pass *pass, pxf_primitive_notes *notes,
                             pxf_error *error) {
    const pxf_node *node = &work->graph.nodes[index];
    work->has_pass[index] = true;
    PXF_TRY(create_filter(work, node, pass, notes, error));
    PXF_TRY(create_load(work, node->inputs[0], &pass->load, error));
    work->whole_image |= notes->whole_image;
    if (notes->reported_numbers > 0) {
        pass->report = buffer_for(work, index);
        pxf_shape *shape = &work->schedule->buffers[pass->report].shape;
        *shape = pxf_shape_of(notes->reported_numbers, 1, 1, PXF_F32);
        shape->batch = node->shape.batch;
    }
    bind_sources(work, &pass->load, add_halos(work->halos[index], notes->halo));
    return PXF_OK;
}

static void add_rolls(planner *work, pxf_pass *pass) {
    for (int32_t i = 0; i < work->graph.node_count; i++) {
        const pxf_node *node = &work->graph.nodes[i];
        if (node->kind != PXF_NODE_ROLL || !work->merged[i])
            continue;
        pass->roll_x = (int32_t)(((int64_t)pass->roll_x + node->roll_x) % node->shape.width);
        pass->roll_y = (int32_t)(((int64_t)pass->roll_y + node->roll_y) % node->shape.height);
        work->whole_image = true;
    }
}

static pxf_status add_pass(planner *work, int32_t target, pxf_error *error) {
    pxf_pass *pass = &work->schedule->passes[work->schedule->pass_count++];
    pass->target = work->buffers[target];
    memset(work->merged, 0, (size_t)work->graph.node_count * sizeof *work->merged);
    PXF_TRY(pxf_merge_points(&work->graph, work->stored, target, work->merged, &pass->store, error));
    const int32_t first_source = pass->store.sources[0];
    bind_sources(work, &pass->store, work->halos[target]);
    pxf_primitive_notes notes = {0};
    pxf_status status = work->stored[first_source] ? PXF_OK : add_filter(work, first_source, pass, &notes, error);
    add_rolls(work, pass);
    if (status == PXF_OK)
        status = describe_pass(work, pass, &notes.description, error);
    pxf_text_free(&notes.description);
    return status;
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
        stored_count += work->stored[i] || pxf_node_filters(&work->graph.nodes[i]);
    work->schedule->buffers = calloc(stored_count, sizeof(pxf_buffer));
    work->schedule->passes = calloc(stored_count - 1, sizeof(pxf_pass));
    if (!work->schedule->buffers || !work->schedule->passes)
        return pxf_fail_memory(error, "a plan");

    for (int32_t i = 0; i <= last; i++)
        work->buffers[i] = -1;
    buffer_for(work, 0);    /* PXF_INPUT_BUFFER */
    buffer_for(work, last); /* PXF_OUTPUT_BUFFER */
    for (int32_t i = last; i > 0; i--)
        if (work->buffers[i] >= 0 && !pxf_keeps_buffer(&work->graph.nodes[i]))
            PXF_TRY(add_pass(work, i, error));
    reverse_passes(work->schedule);
    assign_slots(work->schedule);
    PXF_TRY(pxf_keep_buffers(&work->graph, work->buffers, work->schedule, error));
    set_halo(work);
    return check_unused_filters(work, error);
}

static pxf_status plan(planner *work, const pxf_shape *input, const pxf_meaning *meaning, bool fuse, pxf_error *error) {
    PXF_TRY(pxf_graph_create(work->pipeline, input, meaning, &work->graph, error));
    const size_t count = (size_t)work->graph.node_count;
    work->schedule = calloc(1, sizeof *work->schedule);
    work->stored = calloc(count, sizeof *work->stored);
    work->merged = calloc(count, sizeof *work->merged);
    work->buffers = calloc(count, sizeof *work->buffers);
    work->has_pass = calloc(count, sizeof *work->has_pass);
    work->halos = calloc(count, sizeof *work->halos);
    if (!work->schedule || !work->stored || !work->merged || !work->buffers || !work->has_pass || !work->halos)
        return pxf_fail_memory(error, "a plan");
    pxf_schedule *schedule = work->schedule;
    PXF_TRY(pxf_find_changes(&work->graph, &schedule->changes, error));
    schedule->meaning = pxf_meaning_copy(&schedule->changes.meaning);
    if (!schedule->meaning)
        return pxf_fail_memory(error, "a plan");
    schedule->changes.meaning = *schedule->meaning;
    schedule->depends_on_page = work->graph.depends_on_page;
    if (fuse)
        PXF_TRY(pxf_merge_moves(&work->graph, error));
    return add_passes(work, fuse, error);
}

pxf_status pxf_schedule_create(const pxf_pipeline *pipeline, const pxf_shape *input, const pxf_meaning *meaning,
                               bool fuse, pxf_schedule **schedule, pxf_error *error) {
    planner work = {.pipeline = pipeline};
    const pxf_status status = plan(&work, input, meaning, fuse, error);
    pxf_graph_release(&work.graph);
    free(work.stored);
    free(work.merged);
    free(work.buffers);
    free(work.has_pass);
    free(work.halos);
    if (status != PXF_OK)
        pxf_schedule_destroy(work.schedule);
    *schedule = status == PXF_OK ? work.schedule : NULL;
    return status;
}

void pxf_schedule_destroy(pxf_schedule *schedule) {
    if (!schedule)
        return;
    for (int32_t i = 0; i < schedule->pass_count; i++)
        release_pass(&schedule->passes[i]);
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        free(schedule->buffers[i].contents);
    free(schedule->meaning);
    free(schedule->reports);
    free(schedule->passes);
    free(schedule->buffers);
    free(schedule);
}

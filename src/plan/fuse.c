#include "plan/fuse.h"

#include <stdlib.h>

#include "core/error.h"
#include "plan/simplify.h"

enum {
    /* A pass ends once it has this many instructions, which keeps planning and compiling quick. */
    LONG_PROGRAM = 1024
};

/* What has gathered in the pass that computes a node. */
typedef struct backlog {
    bool filtered, rolled;
    int32_t instructions;
} backlog;

/* A pass holds one filter, or any number of rolls. Every stage has one input, so a roll moves all its pass's sources.
 */
static bool stage_can_join(const pxf_graph *graph, int32_t node, backlog before) {
    bool joins = before.instructions <= LONG_PROGRAM;
    for (int32_t i = node; i < graph->node_count && graph->nodes[i].stage == graph->nodes[node].stage; i++) {
        if (pxf_node_filters(&graph->nodes[i]))
            joins &= !before.filtered && !before.rolled;
        if (graph->nodes[i].kind == PXF_NODE_ROLL)
            joins &= !before.filtered;
    }
    return joins;
}

/* Passes end only where stages do. Point stages between two filters thus join the first, and the wider values within a
 * stage, such as premultiplied colour, never reach memory. */
pxf_status pxf_choose_stored(const pxf_graph *graph, bool fuse, bool *stored, pxf_error *error) {
    backlog *pending = calloc((size_t)graph->node_count, sizeof *pending);
    if (!pending)
        return pxf_fail_memory(error, "a plan");
    stored[0] = stored[graph->node_count - 1] = true;
    for (int32_t i = 1; i < graph->node_count; i++) {
        const pxf_node *node = &graph->nodes[i];
        pending[i] = (backlog){pxf_node_filters(node), node->kind == PXF_NODE_ROLL, node->program.instruction_count};
        for (int32_t k = 0; k < node->input_count; k++) {
            const int32_t input = node->inputs[k];
            const backlog before = pending[input];
            if (graph->nodes[input].ends_stage)
                stored[input] |= !fuse || !stage_can_join(graph, i, before);
            if (!stored[input] && k == 0)
                pending[i].instructions += before.instructions;
            pending[i].filtered |= !stored[input] && before.filtered;
            pending[i].rolled |= !stored[input] && before.rolled;
        }
    }
    free(pending);
    return PXF_OK;
}

typedef struct merger {
    const pxf_graph *graph;
    const bool *stored;
    pxf_emitter code;
    int32_t **renamed; /* for each node that is taken in, what its instructions have become */
} merger;

static bool is_source(const merger *work, int32_t node) {
    return work->stored[node] || pxf_node_filters(&work->graph->nodes[node]);
}

static int32_t merge_read(merger *work, const pxf_program *program, const pxf_instruction *read) {
    const int32_t node = program->sources[read->source];
    if (is_source(work, node))
        return pxf_emit_read(&work->code, node, read->channel, read->type);
    return work->renamed[node][work->graph->nodes[node].program.outputs[read->channel]];
}

static void merge_node(merger *work, int32_t node) {
    const pxf_program *program = &work->graph->nodes[node].program;
    int32_t *renamed = work->renamed[node];
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_instruction *instruction = &program->instructions[i];
        renamed[i] = instruction->opcode == PXF_OP_READ ? merge_read(work, program, instruction)
                                                        : pxf_emit_copy(&work->code, program, i, renamed);
    }
}

static bool take_in(merger *work, int32_t node) {
    if (!work->renamed[node])
        work->renamed[node] = calloc((size_t)work->graph->nodes[node].program.instruction_count, sizeof(int32_t));
    return work->renamed[node] != NULL;
}

/* Walks back from `last` to the sources, and makes a filter among them the first. */
static bool find_nodes(merger *work, int32_t last) {
    bool allocated = take_in(work, last);
    for (int32_t i = last; allocated && i > 0; i--) {
        const pxf_node *node = &work->graph->nodes[i];
        for (int32_t k = 0; work->renamed[i] && k < node->input_count; k++) {
            const int32_t input = node->inputs[k];
            if (!is_source(work, input)) {
                allocated &= take_in(work, input);
            } else if (!work->stored[input]) {
                work->code.program.sources[0] = input;
                work->code.program.source_count = 1;
            }
        }
    }
    return allocated;
}

static pxf_status merge_nodes(merger *work, int32_t last, bool *merged, pxf_program *program, pxf_error *error) {
    if (!find_nodes(work, last))
        return pxf_fail_memory(error, "a point program");
    for (int32_t i = 0; i <= last; i++) {
        if (work->renamed[i]) {
            merge_node(work, i);
            merged[i] = true;
        }
    }
    PXF_TRY(pxf_emit_finish(&work->code, program, error));
    const pxf_program *result = &work->graph->nodes[last].program;
    program->output_count = result->output_count;
    for (int32_t c = 0; c < result->output_count; c++)
        program->outputs[c] = work->renamed[last][result->outputs[c]];
    int32_t channels[PXF_MAX_SOURCES] = {0};
    for (int32_t k = 0; k < program->source_count; k++)
        channels[k] = work->graph->nodes[program->sources[k]].shape.channels;
    return pxf_program_simplify(program, channels, error);
}

pxf_status pxf_merge_points(const pxf_graph *graph, const bool *stored, int32_t last, bool *merged,
                            pxf_program *program, pxf_error *error) {
    merger work = {.graph = graph, .stored = stored, .renamed = calloc((size_t)last + 1, sizeof(int32_t *))};
    if (!work.renamed)
        return pxf_fail_memory(error, "a point program");
    const pxf_status status = merge_nodes(&work, last, merged, program, error);
    for (int32_t i = 0; i <= last; i++)
        free(work.renamed[i]);
    free((void *)work.renamed);
    return status;
}

#include "plan/fuse.h"

#include <stdlib.h>

#include "core/error.h"
#include "primitives/point/simplify.h"

enum {
    /* A pass ends once it has this many instructions, which keeps planning and compiling quick. */
    LONG_PROGRAM = 1024,
    NO_CUT = -1,
    NO_PASS = -1,
    MANY_PASSES = -2
};

/* What has gathered in the program that computes a node. */
typedef struct backlog {
    int32_t sources[PXF_MAX_SOURCES * PXF_MAX_SOURCES]; /* stored nodes and filters */
    int32_t source_count, filter_count, instructions;
    bool rolled;
    int32_t pass; /* the stored node that the program leads to, NO_PASS or MANY_PASSES */
} backlog;

typedef struct cutter {
    const pxf_graph *graph;
    bool *stored;
    backlog *pending;
} cutter;

static void add_source(const cutter *work, backlog *sum, int32_t node) {
    for (int32_t k = 0; k < sum->source_count; k++)
        if (sum->sources[k] == node)
            return;
    sum->sources[sum->source_count++] = node;
    sum->filter_count += pxf_node_filters(&work->graph->nodes[node]);
}

static backlog gather(const cutter *work, int32_t index) {
    const pxf_node *node = &work->graph->nodes[index];
    backlog sum = {.instructions = node->program.instruction_count, .rolled = node->rolls};
    for (int32_t k = 0; k < node->input_count; k++) {
        const int32_t input = node->inputs[k];
        if (work->stored[input] || pxf_node_filters(&work->graph->nodes[input])) {
            add_source(work, &sum, input);
            continue;
        }
        const backlog *before = &work->pending[input];
        for (int32_t s = 0; s < before->source_count; s++)
            add_source(work, &sum, before->sources[s]);
        sum.instructions += before->instructions;
        sum.rolled |= before->rolled;
    }
    return sum;
}

static bool follows_own_filter(const cutter *work, int32_t index) {
    const backlog *sum = &work->pending[index];
    bool follows = false;
    for (int32_t k = 0; k < sum->source_count; k++)
        follows |= sum->sources[k] >= work->graph->nodes[index].stage_start &&
                   pxf_node_filters(&work->graph->nodes[sum->sources[k]]);
    return follows;
}

static bool reads_f64(const cutter *work, const backlog *sum) {
    bool reads = false;
    for (int32_t k = 0; k < sum->source_count; k++)
        reads |= work->graph->nodes[sum->sources[k]].shape.type == PXF_F64;
    return reads;
}

static bool runs_narrower_filter(const cutter *work, const backlog *sum) {
    bool runs = false;
    for (int32_t k = 0; k < sum->source_count; k++) {
        const pxf_node *source = &work->graph->nodes[sum->sources[k]];
        runs |= pxf_node_filters(source) && source->shape.type != PXF_F64;
    }
    return runs;
}

/* The kernel of a filter has samples of at most 32 bits on its way in and out, unless it takes f64 itself. Gives the
 * node to store so that this holds, or NO_CUT. */
static int32_t find_cut_for_f64(const cutter *work, int32_t index) {
    const pxf_node *nodes = work->graph->nodes, *node = &nodes[index];
    if (pxf_node_filters(node))
        return node->shape.type != PXF_F64 && reads_f64(work, &work->pending[index]) ? node->inputs[0] : NO_CUT;
    for (int32_t k = 0; node->shape.type == PXF_F64 && k < node->input_count; k++) {
        const int32_t input = node->inputs[k];
        if (!work->stored[input] && !pxf_node_filters(&nodes[input]) &&
            runs_narrower_filter(work, &work->pending[input]))
            return input;
    }
    return NO_CUT;
}

/* An earlier node that must be stored before this one can be computed, or NO_CUT. A filter is cut off where its stage
 * starts. Point stages between two filters thus join the first, and the wider values within a stage, such as
 * premultiplied colour, never reach memory. Only a stage with several filters is cut within. */
static int32_t find_cut(const cutter *work, int32_t index) {
    const pxf_node *nodes = work->graph->nodes, *node = &nodes[index];
    const backlog *sum = &work->pending[index];
    if (pxf_node_filters(node) && follows_own_filter(work, index))
        return node->inputs[0];
    if (pxf_node_filters(node))
        return sum->source_count > 1 || sum->filter_count > 0 || sum->rolled ? node->stage_input : NO_CUT;
    int32_t fullest = NO_CUT;
    for (int32_t k = 0; k < node->input_count; k++) {
        const int32_t input = node->inputs[k];
        const backlog *before = &work->pending[input];
        if (work->stored[input] || pxf_node_filters(&nodes[input]))
            continue;
        /* A roll moves all its pass's sources, so it cannot be in just one branch. */
        if ((before->rolled && node->input_count > 1) ||
            (nodes[input].ends_stage && before->instructions > LONG_PROGRAM))
            return input;
        if (fullest == NO_CUT || before->source_count > work->pending[fullest].source_count)
            fullest = input;
    }
    const bool fits = sum->source_count <= PXF_MAX_SOURCES && sum->filter_count + sum->rolled <= 1;
    return fits ? NO_CUT : fullest;
}

/* The last node that two passes would each run a filter for, or NO_CUT. Point work is cheaper to repeat than to store.
 */
static int32_t find_shared_filter(const cutter *work) {
    for (int32_t i = 0; i < work->graph->node_count; i++)
        work->pending[i].pass = NO_PASS;
    for (int32_t i = work->graph->node_count - 1; i > 0; i--) {
        const pxf_node *node = &work->graph->nodes[i];
        const int32_t pass = work->stored[i] ? i : work->pending[i].pass;
        if (pass == MANY_PASSES && work->pending[i].filter_count > 0)
            return i;
        for (int32_t k = 0; k < node->input_count; k++) {
            int32_t *known = &work->pending[node->inputs[k]].pass;
            *known = *known == NO_PASS || *known == pass ? pass : MANY_PASSES;
        }
    }
    return NO_CUT;
}

/* Storing a node changes the sources of all that follow it, so each cut takes the walk back to there. */
pxf_status pxf_choose_stored(const pxf_graph *graph, bool fuse, bool *stored, pxf_error *error) {
    const cutter work = {graph, stored, calloc((size_t)graph->node_count, sizeof(backlog))};
    if (!work.pending)
        return pxf_fail_memory(error, "a plan");
    const int32_t last = graph->node_count - 1;
    for (int32_t i = 0; i <= last; i++)
        stored[i] = i == last || graph->nodes[i].kind == PXF_KIND_IMAGE || (!fuse && graph->nodes[i].ends_stage);
    for (int32_t i = 1; i <= last; i++) {
        work.pending[i] = gather(&work, i);
        int32_t cut = find_cut(&work, i);
        if (cut == NO_CUT)
            cut = find_cut_for_f64(&work, i);
        if (cut == NO_CUT && i == last)
            cut = find_shared_filter(&work);
        if (cut != NO_CUT) {
            stored[cut] = true;
            i = cut;
        }
    }
    free(work.pending);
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

static int32_t merge_read(merger *work, const pxf_point_program *program, const pxf_instruction *read) {
    const int32_t node = program->sources[read->source];
    if (is_source(work, node))
        return pxf_emit_read(&work->code, node, read->channel, read->type);
    return work->renamed[node][work->graph->nodes[node].program.outputs[read->channel]];
}

static void merge_node(merger *work, int32_t node) {
    const pxf_point_program *program = &work->graph->nodes[node].program;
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

static pxf_status merge_nodes(merger *work, int32_t last, bool *merged, pxf_point_program *program, pxf_error *error) {
    if (!find_nodes(work, last))
        return pxf_fail_memory(error, "a point program");
    for (int32_t i = 0; i <= last; i++) {
        if (work->renamed[i]) {
            merge_node(work, i);
            merged[i] = true;
        }
    }
    PXF_TRY(pxf_emit_finish(&work->code, program, error));
    const pxf_point_program *result = &work->graph->nodes[last].program;
    program->output_count = result->output_count;
    for (int32_t c = 0; c < result->output_count; c++)
        program->outputs[c] = work->renamed[last][result->outputs[c]];
    int32_t channels[PXF_MAX_SOURCES] = {0};
    for (int32_t k = 0; k < program->source_count; k++)
        channels[k] = work->graph->nodes[program->sources[k]].shape.channels;
    return pxf_point_simplify(program, channels, error);
}

pxf_status pxf_merge_points(const pxf_graph *graph, const bool *stored, int32_t last, bool *merged,
                            pxf_point_program *program, pxf_error *error) {
    merger work = {.graph = graph, .stored = stored, .renamed = calloc((size_t)last + 1, sizeof(int32_t *))};
    if (!work.renamed)
        return pxf_fail_memory(error, "a point program");
    const pxf_status status = merge_nodes(&work, last, merged, program, error);
    for (int32_t i = 0; i <= last; i++)
        free(work.renamed[i]);
    free((void *)work.renamed);
    return status;
}

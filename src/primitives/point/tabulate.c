/* Folding chains of instructions into tables. A chain is all that is computed from one integer value, its root, and
 * from constants. Each value of a chain that is used outside it is a function of the root alone. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "primitives/point/sample_math.h"
#include "primitives/point/simplify.h"

enum {
    NO_ROOT = -1,
    CONSTANT_ROOT = -2,
    /* Up to these many plain instructions are no slower than fetching an f32 from 256 entries, or anything from 65536.
     */
    SHORT_U8_CHAIN = 2,
    SHORT_U16_CHAIN = 12
};

typedef struct folder {
    const pxf_point_program *program;
    pxf_type index_type;
    pxf_emitter folded;
    /* For each instruction. */
    int32_t *roots, *renamed;
    bool *leaves_chain, *needed;
    float *values;
    /* The instructions that lead from a root to the value in hand, in order. */
    int32_t *steps, step_count;
} folder;

static int32_t find_root(const folder *work, int32_t index) {
    const pxf_instruction *instruction = &work->program->instructions[index];
    const bool is_opaque =
        instruction->opcode == PXF_OP_READ || instruction->datum || pxf_is_storage_type(instruction->type);
    int32_t root = is_opaque ? NO_ROOT : CONSTANT_ROOT;
    for (int k = 0; k < 3 && instruction->operands[k] >= 0; k++) {
        const int32_t other = work->roots[instruction->operands[k]];
        if (other != CONSTANT_ROOT)
            root = root == CONSTANT_ROOT || root == other ? other : NO_ROOT;
    }
    return root == NO_ROOT && instruction->type == work->index_type ? index : root;
}

static void find_chains(folder *work) {
    const pxf_point_program *program = work->program;
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const int32_t *operands = program->instructions[i].operands;
        work->roots[i] = find_root(work, i);
        for (int k = 0; k < 3 && operands[k] >= 0; k++)
            work->leaves_chain[operands[k]] |= work->roots[operands[k]] != work->roots[i];
    }
    for (int32_t c = 0; c < program->output_count; c++)
        work->leaves_chain[program->outputs[c]] = true;
}

static void list_steps(folder *work, int32_t last) {
    const int32_t root = work->roots[last];
    memset(work->needed, 0, (size_t)last * sizeof *work->needed);
    work->needed[last] = true;
    for (int32_t i = last; i >= 0; i--) {
        const int32_t *operands = work->program->instructions[i].operands;
        for (int k = 0; work->needed[i] && i != root && k < 3 && operands[k] >= 0; k++)
            work->needed[operands[k]] = true;
    }
    work->step_count = 0;
    for (int32_t i = 0; i <= last; i++)
        if (work->needed[i] && i != root)
            work->steps[work->step_count++] = i;
}

static bool worth_a_table(const folder *work, pxf_type type) {
    int32_t plain = 0;
    bool slow = false, has_table = false;
    for (int32_t i = 0; i < work->step_count; i++) {
        const pxf_instruction *step = &work->program->instructions[work->steps[i]];
        plain += step->opcode != PXF_OP_CONSTANT;
        slow |= step->opcode == PXF_OP_DIVIDE || step->opcode == PXF_OP_COLOUR;
        has_table |=
            step->opcode == PXF_OP_POWER ||
            (step->opcode == PXF_OP_TABLE && work->program->tables[step->table].index_type == work->index_type);
    }
    if (work->index_type == PXF_U8)
        return type != PXF_F32 || has_table || slow || plain > SHORT_U8_CHAIN;
    return has_table || plain > SHORT_U16_CHAIN;
}

static void fill_table(const folder *work, int32_t last, pxf_table *table) {
    for (int32_t index = 0; index < pxf_table_length(table); index++) {
        work->values[work->roots[last]] = (float)index;
        for (int32_t i = 0; i < work->step_count; i++)
            work->values[work->steps[i]] = pxf_evaluate(work->program, work->steps[i], work->values);
        pxf_table_set(table, index, work->values[last]);
    }
}

/* Whether the table is 0 up to some `level` and 255 from there on. */
static bool is_step(const pxf_table *table, int32_t *level) {
    int32_t i = 0;
    while (i < pxf_table_length(table) && pxf_table_get(table, i) == 0)
        i++;
    *level = i - 1;
    while (i < pxf_table_length(table) && pxf_table_get(table, i) == 255)
        i++;
    return table->type == PXF_U8 && i == pxf_table_length(table);
}

static int32_t emit_cheapest(pxf_emitter *code, int32_t index, const pxf_table *table) {
    int32_t level;
    if (table->type == table->index_type && pxf_table_is_ramp(table, 0, 1))
        return index;
    if (table->type == PXF_F32 && pxf_table_is_ramp(table, 0, 1))
        return pxf_emit_widen(code, index, table->index_type);
    if (is_step(table, &level))
        return pxf_emit_unary(code, PXF_OP_ABOVE, PXF_U8, index, (float)level);
    return pxf_emit_lookup(code, index, table);
}

static int32_t fold_value(folder *work, int32_t index) {
    const int32_t root = work->roots[index];
    const pxf_type type = work->program->instructions[index].type;
    const bool ends_chain = root >= 0 && root != index && work->leaves_chain[index];
    if (ends_chain)
        list_steps(work, index);
    if (!ends_chain || !worth_a_table(work, type))
        return pxf_emit_copy(&work->folded, work->program, index, work->renamed);
    pxf_table table;
    if (pxf_table_create(work->index_type, type, &table, NULL) != PXF_OK) {
        work->folded.status = PXF_ERROR_MEMORY;
        return 0;
    }
    fill_table(work, index, &table);
    const int32_t value = emit_cheapest(&work->folded, work->renamed[root], &table);
    free(table.entries);
    return value;
}

static pxf_status fold_program(folder work, pxf_point_program *program, pxf_error *error) {
    if (!work.roots || !work.renamed || !work.leaves_chain || !work.needed || !work.values || !work.steps)
        return pxf_fail_memory(error, "a point program");
    work.folded.program.source_count = program->source_count;
    memcpy(work.folded.program.sources, program->sources, sizeof program->sources);
    find_chains(&work);
    for (int32_t i = 0; i < program->instruction_count; i++)
        work.renamed[i] = fold_value(&work, i);
    return pxf_point_replace(program, &work.folded, work.renamed, error);
}

pxf_status pxf_point_tabulate(pxf_point_program *program, pxf_type index_type, pxf_error *error) {
    const size_t count = (size_t)program->instruction_count;
    folder work = {.program = program,
                   .index_type = index_type,
                   .roots = calloc(count, sizeof(int32_t)),
                   .renamed = calloc(count, sizeof(int32_t)),
                   .leaves_chain = calloc(count, sizeof(bool)),
                   .needed = calloc(count, sizeof(bool)),
                   .values = calloc(count, sizeof(float)),
                   .steps = calloc(count, sizeof(int32_t))};
    const pxf_status status = fold_program(work, program, error);
    free(work.roots);
    free(work.renamed);
    free(work.leaves_chain);
    free(work.needed);
    free(work.values);
    free(work.steps);
    return status;
}

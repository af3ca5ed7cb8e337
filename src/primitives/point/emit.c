#include "primitives/point/emit.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "primitives/point/sample_math.h"

enum {
    GATHER_PADDING = 4
};

static int32_t fail(pxf_emitter *emitter, pxf_status status) {
    emitter->status = status;
    return 0;
}

static bool same_instruction(const pxf_instruction *a, const pxf_instruction *b, bool compares_data) {
    return a->operands[0] == b->operands[0] && a->operands[1] == b->operands[1] && a->operands[2] == b->operands[2] &&
           a->opcode == b->opcode && a->type == b->type && a->source == b->source && a->channel == b->channel &&
           a->table == b->table && a->datum == b->datum && a->from == b->from && a->to == b->to &&
           pxf_instruction_bits(a) == pxf_instruction_bits(b) &&
           (pxf_bits(a->number) == pxf_bits(b->number) || (a->datum && !compares_data));
}

int32_t pxf_emit(pxf_emitter *emitter, pxf_instruction instruction) {
    pxf_point_program *program = &emitter->program;
    if (emitter->status != PXF_OK)
        return 0;
    if (instruction.opcode == PXF_OP_FLIP_SIGN &&
        program->instructions[instruction.operands[0]].opcode == PXF_OP_FLIP_SIGN)
        return program->instructions[instruction.operands[0]].operands[0];
    for (int32_t i = instruction.operands[0] + 1; i < program->instruction_count; i++)
        if (same_instruction(&program->instructions[i], &instruction, true))
            return i;
    if (program->instruction_count == emitter->capacity) {
        const int32_t capacity = 2 * emitter->capacity + 8;
        pxf_instruction *grown = realloc(program->instructions, (size_t)capacity * sizeof *grown);
        if (!grown)
            return fail(emitter, PXF_ERROR_MEMORY);
        program->instructions = grown;
        emitter->capacity = capacity;
    }
    program->instructions[program->instruction_count] = instruction;
    return program->instruction_count++;
}

int32_t pxf_emit_read(pxf_emitter *emitter, int32_t image, int32_t channel, pxf_type type) {
    pxf_point_program *program = &emitter->program;
    int32_t source = 0;
    while (source < program->source_count && program->sources[source] != image)
        source++;
    if (source == PXF_MAX_SOURCES)
        return fail(emitter, PXF_ERROR_PIPELINE);
    if (source == program->source_count)
        program->sources[program->source_count++] = image;
    type = pxf_carrier_type(type);
    return pxf_emit(emitter, (pxf_instruction){PXF_OP_READ, type, {-1, -1, -1}, .source = source, .channel = channel});
}

static bool same_table(const pxf_table *a, const pxf_table *b) {
    return a->index_type == b->index_type && a->type == b->type &&
           memcmp(a->entries, b->entries, pxf_table_bytes(a)) == 0;
}

static bool same_program(const pxf_point_program *a, const pxf_point_program *b, bool compares_data) {
    bool same = a->instruction_count == b->instruction_count && a->table_count == b->table_count &&
                a->output_count == b->output_count && a->per_sample == b->per_sample &&
                memcmp(a->outputs, b->outputs, (size_t)a->output_count * sizeof *a->outputs) == 0;
    if (a->instructions == b->instructions)
        return same;
    for (int32_t i = 0; same && i < a->instruction_count; i++)
        same = same_instruction(&a->instructions[i], &b->instructions[i], compares_data);
    for (int32_t i = 0; same && i < a->table_count; i++)
        same = same_table(&a->tables[i], &b->tables[i]);
    return same;
}

bool pxf_point_equal(const pxf_point_program *a, const pxf_point_program *b) {
    return same_program(a, b, true);
}

bool pxf_point_equal_but_for_data(const pxf_point_program *a, const pxf_point_program *b) {
    return same_program(a, b, false);
}

void pxf_point_set_datum(pxf_point_program *program, const pxf_instruction *constant) {
    for (int32_t i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].datum == constant->datum)
            program->instructions[i].number = constant->number;
}

static int32_t share_table(pxf_emitter *emitter, const pxf_table *table) {
    pxf_point_program *program = &emitter->program;
    for (int32_t i = 0; i < program->table_count; i++)
        if (same_table(&program->tables[i], table))
            return i;
    pxf_table *grown = realloc(program->tables, ((size_t)program->table_count + 1) * sizeof *grown);
    if (!grown)
        return fail(emitter, PXF_ERROR_MEMORY);
    program->tables = grown;
    if (pxf_table_create(table->index_type, table->type, &grown[program->table_count], NULL) != PXF_OK)
        return fail(emitter, PXF_ERROR_MEMORY);
    memcpy(grown[program->table_count].entries, table->entries, pxf_table_bytes(table));
    return program->table_count++;
}

int32_t pxf_emit_lookup(pxf_emitter *emitter, int32_t index, const pxf_table *table) {
    const int32_t shared = share_table(emitter, table);
    return pxf_emit(emitter, (pxf_instruction){PXF_OP_TABLE, table->type, {index, -1, -1}, .table = shared});
}

int32_t pxf_emit_copy(pxf_emitter *emitter, const pxf_point_program *from, int32_t index, const int32_t *renamed) {
    pxf_instruction instruction = from->instructions[index];
    for (int i = 0; i < 3 && instruction.operands[i] >= 0; i++)
        instruction.operands[i] = renamed[instruction.operands[i]];
    if (instruction.opcode == PXF_OP_READ)
        return pxf_emit_read(emitter, from->sources[instruction.source], instruction.channel, instruction.type);
    if (instruction.opcode == PXF_OP_TABLE)
        return pxf_emit_lookup(emitter, instruction.operands[0], &from->tables[instruction.table]);
    return pxf_emit(emitter, instruction);
}

pxf_status pxf_emit_finish(pxf_emitter *emitter, pxf_point_program *program, pxf_error *error) {
    const pxf_status status = emitter->status;
    if (status != PXF_OK)
        pxf_point_release(&emitter->program);
    *program = emitter->program;
    *emitter = (pxf_emitter){0};
    if (status == PXF_ERROR_PIPELINE)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a pass cannot read more than %d images", PXF_MAX_SOURCES);
    return status == PXF_OK ? PXF_OK : pxf_fail_memory(error, "a point program");
}

void pxf_point_release(pxf_point_program *program) {
    for (int32_t i = 0; i < program->table_count; i++)
        free(program->tables[i].entries);
    free(program->tables);
    free(program->instructions);
    *program = (pxf_point_program){0};
}

pxf_status pxf_table_create(pxf_type index_type, pxf_type type, pxf_table *table, pxf_error *error) {
    *table = (pxf_table){.index_type = index_type, .type = type};
    table->entries = calloc(pxf_table_bytes(table) + GATHER_PADDING, 1);
    return table->entries ? PXF_OK : pxf_fail_memory(error, "a table");
}

float pxf_table_get(const pxf_table *table, int32_t index) {
    if (table->type == PXF_U8)
        return ((const uint8_t *)table->entries)[index];
    if (table->type == PXF_U16)
        return ((const uint16_t *)table->entries)[index];
    return ((const float *)table->entries)[index];
}

bool pxf_table_is_ramp(const pxf_table *table, float first, float step) {
    bool is = true;
    for (int32_t i = 0; is && i < pxf_table_length(table); i++)
        is = pxf_bits(pxf_table_get(table, i)) == pxf_bits(first + step * (float)i);
    return is;
}

void pxf_table_set(pxf_table *table, int32_t index, float value) {
    if (table->type == PXF_U8)
        ((uint8_t *)table->entries)[index] = (uint8_t)value;
    else if (table->type == PXF_U16)
        ((uint16_t *)table->entries)[index] = (uint16_t)value;
    else
        ((float *)table->entries)[index] = pxf_canonical(value);
}

#include "cpu/programs.h"

static int32_t append(pxf_point_program *program, pxf_instruction instruction) {
    program->instructions[program->instruction_count] = instruction;
    return program->instruction_count++;
}

/* The latest value of `type` before a random point, or -1. */
static int32_t pick(rng *random, const pxf_point_program *program, pxf_type type) {
    const int count = program->instruction_count, start = rng_one_in(random, 2) ? 0 : rng_between(random, 0, count);
    for (int back = 0; back < count; back++) {
        const int i = count - 1 - (start + back) % count;
        if (program->instructions[i].type == type)
            return i;
    }
    return -1;
}

static void add_table(rng *random, pxf_point_program *program, pxf_type index_type, pxf_instruction *instruction) {
    pxf_table table = {index_type, rng_between(random, PXF_U8, PXF_F32), NULL};
    table.entries = allocate(pxf_table_bytes(&table) + 4);
    fill_samples(random, table.type, false, table.entries, index_type == PXF_U8 ? 256 : 65536);
    instruction->type = table.type;
    instruction->table = program->table_count;
    program->tables[program->table_count++] = table;
}

static void add_integer_instruction(rng *random, pxf_point_program *program, int32_t a) {
    static const pxf_opcode opcodes[] = {PXF_OP_TABLE, PXF_OP_ABOVE, PXF_OP_GRAY, PXF_OP_WIDEN, PXF_OP_WIDEN};
    const pxf_type type = program->instructions[a].type;
    pxf_instruction instruction = {RNG_PICK(random, opcodes), PXF_F32, .operands = {a, -1, -1}};
    if (instruction.opcode == PXF_OP_TABLE) {
        add_table(random, program, type, &instruction);
    } else if (instruction.opcode == PXF_OP_ABOVE) {
        instruction.type = PXF_U8;
        instruction.number = (float)rng_between(random, -1, (int)pxf_type_max(type));
    } else if (instruction.opcode == PXF_OP_GRAY) {
        const bool of_reads = program->instruction_count > 2 && program->instructions[0].type == type &&
                              program->instructions[1].type == type && program->instructions[2].type == type;
        instruction.type = type;
        for (int k = 0; k < 3; k++)
            instruction.operands[k] = of_reads && !rng_one_in(random, 8) ? k : pick(random, program, type);
    }
    append(program, instruction);
}

static void add_real_instruction(rng *random, pxf_point_program *program, int32_t a) {
    pxf_instruction instruction = {rng_between(random, PXF_OP_ROUND, PXF_OP_GATE), PXF_F32, .operands = {a, -1, -1}};
    instruction.number = (float)(2 * rng_unit(random) + 0.1);
    if (rng_one_in(random, 6))
        instruction = (pxf_instruction){PXF_OP_CONSTANT, PXF_F32, {-1, -1, -1}, .number = awkward_float(random)};
    else if (instruction.opcode == PXF_OP_ROUND)
        instruction.type = rng_between(random, PXF_U8, PXF_U16);
    else if (instruction.opcode != PXF_OP_POWER)
        instruction.operands[1] = pick(random, program, PXF_F32);
    if (instruction.opcode == PXF_OP_COLOUR)
        instruction.type = rng_between(random, PXF_U8, PXF_F32);
    if (instruction.opcode == PXF_OP_IF_EQUAL)
        instruction.number = (float)rng_between(random, 0, 1);
    if (instruction.opcode == PXF_OP_FMA || instruction.opcode == PXF_OP_IF_NAN ||
        instruction.opcode == PXF_OP_IF_EQUAL)
        instruction.operands[2] = pick(random, program, PXF_F32);
    append(program, instruction);
}

pxf_point_program random_program(rng *random, const pxf_shape sources[], int source_count, int length,
                                 pxf_shape *result) {
    const size_t room = (size_t)length + PXF_MAX_SOURCES * (size_t)PXF_MAX_CHANNELS;
    pxf_point_program program = {.instructions = allocate(room * sizeof(pxf_instruction)),
                                 .tables = allocate(room * sizeof(pxf_table)),
                                 .source_count = source_count,
                                 .per_sample = source_count == 1 && (length == 0 || rng_one_in(random, 3))};
    for (int s = 0; s < source_count; s++)
        for (int c = 0; c < (program.per_sample ? 1 : sources[s].channels); c++)
            append(&program, (pxf_instruction){PXF_OP_READ, sources[s].type, {-1, -1, -1}, .source = s, .channel = c});
    for (int i = 0; i < length; i++) {
        const int last = program.instruction_count - 1, a = rng_one_in(random, 2) ? last : rng_between(random, 0, last);
        if (program.instructions[a].type == PXF_F32)
            add_real_instruction(random, &program, a);
        else
            add_integer_instruction(random, &program, a);
    }
    program.output_count = program.per_sample ? 1 : rng_between(random, 1, 5);
    program.outputs[0] = program.instruction_count - 1;
    for (int c = 1; c < program.output_count; c++)
        program.outputs[c] = pick(random, &program, pxf_point_type(&program));
    *result = sources[0];
    result->type = pxf_point_type(&program);
    result->channels = program.per_sample ? sources[0].channels : program.output_count;
    return program;
}

void program_free(pxf_point_program *program) {
    for (int t = 0; t < program->table_count; t++)
        free(program->tables[t].entries);
    free(program->tables);
    free(program->instructions);
}

/* Recognising what a shorter kernel does: the programs around a filter of RGBA, and arithmetic that integers
 * can do. */
#include "backends/cpu/kernels/samples.h"
#include "primitives/point/cpu/routine.h"
#include "primitives/point/emit.h"

enum {
    ALPHA = PXF_RGBA - 1,
    NONE = -1
};

/* An operand of `value`, if that is an instruction with this opcode. */
static int32_t operand_of(const pxf_point_program *program, int32_t value, pxf_opcode opcode, int k) {
    return value != NONE && program->instructions[value].opcode == opcode ? program->instructions[value].operands[k]
                                                                          : NONE;
}

pxf_point_kernel pxf_find_table_kernel(const pxf_table *table, const pxf_kernels *kernels) {
    const bool inverts = table->type == table->index_type && pxf_table_is_ramp(table, pxf_integer_max(table->type), -1);
    return inverts ? kernels->invert[table->type] : kernels->table[table->index_type][table->type];
}

/* Whether `value` is the number in that channel, in any type. */
static bool is_channel(const pxf_point_program *program, int32_t value, int32_t channel) {
    if (value == NONE)
        return false;
    const pxf_instruction *instruction = &program->instructions[value];
    if (instruction->opcode == PXF_OP_WIDEN ||
        (instruction->opcode == PXF_OP_TABLE && pxf_table_is_ramp(&program->tables[instruction->table], 0, 1)))
        instruction = &program->instructions[instruction->operands[0]];
    return instruction->opcode == PXF_OP_READ && instruction->channel == channel;
}

static bool joins_with_alpha(const pxf_point_program *program, int32_t value, pxf_opcode opcode, int32_t channel) {
    return is_channel(program, operand_of(program, value, opcode, 0), channel) &&
           is_channel(program, operand_of(program, value, opcode, 1), ALPHA);
}

/* An output as it was in f32. */
static int32_t unrounded(const pxf_point_program *program, int32_t channel) {
    const int32_t output = program->outputs[channel];
    return pxf_point_type(program) == PXF_F32 ? output : operand_of(program, output, PXF_OP_ROUND, 0);
}

/* The sum or difference of two integers of the result's type, or the inverse of one. */
static pxf_point_kernel find_saturation(const pxf_point_program *program, int32_t index, const pxf_kernels *kernels,
                                        int32_t operands[2]) {
    const int32_t exact = operand_of(program, index, PXF_OP_ROUND, 0);
    const pxf_type type = program->instructions[index].type;
    const bool adds = operand_of(program, exact, PXF_OP_ADD, 0) != NONE;
    const int32_t first = operand_of(program, exact, PXF_OP_SUBTRACT, 0);
    const bool inverts = first != NONE && program->instructions[first].opcode == PXF_OP_CONSTANT &&
                         program->instructions[first].number == pxf_integer_max(type);
    int32_t found[2] = {NONE, NONE};
    for (int k = inverts; k < 2; k++) {
        found[k] =
            operand_of(program, operand_of(program, exact, adds ? PXF_OP_ADD : PXF_OP_SUBTRACT, k), PXF_OP_WIDEN, 0);
        if (found[k] == NONE || program->instructions[found[k]].type != type)
            return NULL;
    }
    operands[0] = found[inverts];
    operands[1] = found[1];
    if (inverts)
        return kernels->invert[type];
    return adds ? kernels->add[type] : kernels->subtract[type];
}

/* Whether the tables hold alpha / 255, and what that leaves of a whole background. */
static bool are_covers(const pxf_table *cover, const pxf_table *behind) {
    const float background = pxf_table_get(behind, 0);
    bool are =
        cover->index_type == PXF_U8 && background >= 0 && background <= UINT8_MAX && background == floorf(background);
    for (int32_t i = 0; are && i <= UINT8_MAX; i++) {
        const float share = (float)i / UINT8_MAX;
        are = pxf_table_get(cover, i) == share && pxf_table_get(behind, i) == (1 - share) * background;
    }
    return are;
}

/* `flatten` on bytes. Its exact result is a whole number of 255ths, so float's error never changes the rounding. */
static bool find_flattening(const pxf_point_program *program, int32_t index, pxf_instruction *instruction) {
    const int32_t exact = operand_of(program, index, PXF_OP_ROUND, 0);
    const int32_t colour = operand_of(program, operand_of(program, exact, PXF_OP_FMA, 0), PXF_OP_WIDEN, 0);
    const int32_t cover = operand_of(program, exact, PXF_OP_FMA, 1), behind = operand_of(program, exact, PXF_OP_FMA, 2);
    const int32_t alpha = operand_of(program, cover, PXF_OP_TABLE, 0);
    if (colour == NONE || alpha == NONE || alpha != operand_of(program, behind, PXF_OP_TABLE, 0) ||
        instruction->type != PXF_U8 || program->instructions[colour].type != PXF_U8)
        return false;
    const pxf_table *backgrounds = &program->tables[program->instructions[behind].table];
    if (!are_covers(&program->tables[program->instructions[cover].table], backgrounds))
        return false;
    instruction->operands[0] = colour;
    instruction->operands[1] = alpha;
    instruction->number = pxf_table_get(backgrounds, 0);
    return true;
}

pxf_point_kernel pxf_find_integer_kernel(const pxf_point_program *program, int32_t index, const pxf_kernels *kernels,
                                         pxf_instruction *instruction) {
    if (find_flattening(program, index, instruction))
        return kernels->flatten_bytes;
    return find_saturation(program, index, kernels, instruction->operands);
}

/* Whether the colours are the first source's and any alpha the second's, all as they are. */
static bool only_moves(const pxf_point_program *program) {
    bool moves = true;
    for (int32_t c = 0; c < program->output_count; c++) {
        const pxf_instruction *output = &program->instructions[program->outputs[c]];
        moves = moves && output->opcode == PXF_OP_READ && output->channel == c && output->source == (c == ALPHA);
    }
    return moves;
}

/* Whether `share` is what brings an alpha above `max` down to that. */
static bool is_saturating_share(const pxf_point_program *program, int32_t share, float max) {
    const int32_t top = operand_of(program, share, PXF_OP_DIVIDE, 0),
                  bottom = operand_of(program, share, PXF_OP_DIVIDE, 1);
    return top != NONE && program->instructions[top].opcode == PXF_OP_CONSTANT &&
           program->instructions[top].number == max && operand_of(program, bottom, PXF_OP_MAXIMUM, 1) == top &&
           is_channel(program, operand_of(program, bottom, PXF_OP_MAXIMUM, 0), ALPHA);
}

/* What follows a resize whose negative lobes can take alpha beyond its max. */
static bool saturates_and_divides(const pxf_point_program *program, pxf_type type) {
    const int32_t alpha = unrounded(program, ALPHA), share = operand_of(program, alpha, PXF_OP_MULTIPLY, 1);
    bool does = type != PXF_F32 && is_saturating_share(program, share, pxf_integer_max(type)) &&
                is_channel(program, operand_of(program, alpha, PXF_OP_MULTIPLY, 0), ALPHA);
    for (int32_t c = 0; does && c < ALPHA; c++) {
        const int32_t product = operand_of(program, program->outputs[c], PXF_OP_COLOUR, 0);
        does = operand_of(program, program->outputs[c], PXF_OP_COLOUR, 1) == alpha &&
               operand_of(program, product, PXF_OP_MULTIPLY, 1) == share &&
               is_channel(program, operand_of(program, product, PXF_OP_MULTIPLY, 0), c);
    }
    return does;
}

static pxf_point_kernel find_weighting(const pxf_point_program *program, const pxf_shape *source,
                                       const pxf_kernels *kernels, float *number) {
    const pxf_type type = pxf_point_type(program);
    bool multiplies = is_channel(program, program->outputs[ALPHA], ALPHA);
    bool divides = source->type == PXF_F32 && is_channel(program, unrounded(program, ALPHA), ALPHA);
    for (int32_t c = 0; c < ALPHA; c++) {
        multiplies = multiplies && joins_with_alpha(program, unrounded(program, c), PXF_OP_MULTIPLY, c);
        divides = divides && joins_with_alpha(program, program->outputs[c], PXF_OP_COLOUR, c);
    }
    if (multiplies && type == PXF_F32)
        return kernels->premultiply[source->type];
    if (multiplies && type == PXF_U16 && source->type == PXF_U8)
        return kernels->premultiply_bytes;
    if (source->type == PXF_F32 && saturates_and_divides(program, type)) {
        *number = pxf_integer_max(type);
        divides = true;
    }
    return divides ? kernels->unpremultiply[type] : NULL;
}

pxf_point_kernel pxf_find_idiom(const pxf_point_program *program, const pxf_shape sources[], const pxf_kernels *kernels,
                                float *number) {
    const pxf_type type = pxf_point_type(program);
    if (pxf_is_storage_type(type))
        return NULL;
    if (program->source_count == 2) {
        const bool fits = sources[0].channels == PXF_RGB && sources[1].channels == PXF_RGBA;
        return fits && program->output_count == PXF_RGBA && only_moves(program) ? kernels->restore_alpha[type] : NULL;
    }
    if (sources[0].channels != PXF_RGBA || pxf_is_storage_type(sources[0].type))
        return NULL;
    if (program->output_count == PXF_RGB)
        return only_moves(program) ? kernels->drop_alpha[type] : NULL;
    return program->output_count == PXF_RGBA ? find_weighting(program, &sources[0], kernels, number) : NULL;
}

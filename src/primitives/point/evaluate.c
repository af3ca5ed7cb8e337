/* The point program one value at a time, for filling tables. */
#include "primitives/point/sample_math.h"
#include "primitives/point/simplify.h"

/* Between f32 and a type that a u16 carries. */
static float cast(const pxf_instruction *instruction, float value) {
    if (instruction->from == PXF_F32)
        return (float)pxf_sample_bits(instruction->to, value);
    return (float)pxf_sample_get(instruction->from, &(uint16_t){(uint16_t)value});
}

static float sample_of(const pxf_instruction *instruction, pxf_type type) {
    return type == PXF_F32 ? pxf_from_bits(instruction->bits[0]) : (float)instruction->bits[0];
}

float pxf_evaluate(const pxf_point_program *program, int32_t index, const float *values) {
    const pxf_instruction *instruction = &program->instructions[index];
    const int32_t *operands = instruction->operands;
    const float a = operands[0] < 0 ? 0 : values[operands[0]];
    const float b = operands[1] < 0 ? 0 : values[operands[1]];
    const float c = operands[2] < 0 ? 0 : values[operands[2]];
    switch (instruction->opcode) {
    case PXF_OP_READ:
    case PXF_OP_CONSTANT:
        break;
    case PXF_OP_TABLE:
        return pxf_table_get(&program->tables[instruction->table], (int32_t)a);
    case PXF_OP_ABOVE:
        return a > instruction->number ? 255 : 0;
    case PXF_OP_GRAY:
        return (float)pxf_gray((unsigned)a, (unsigned)b, (unsigned)c);
    case PXF_OP_WIDEN:
        return a;
    case PXF_OP_ROUND:
        return (float)pxf_round(a, (float)pxf_type_max(instruction->type));
    case PXF_OP_CAST:
        return cast(instruction, a);
    case PXF_OP_FLIP_SIGN:
        return (float)((unsigned)a ^ 0x8000U);
    case PXF_OP_DIFFERS:
        return pxf_differ(a, sample_of(instruction, program->instructions[operands[0]].type)) ? 255 : 0;
    case PXF_OP_CHOOSE:
        return b != 0 ? a : sample_of(instruction, instruction->type);
    case PXF_OP_COLOUR:
        if (instruction->type == PXF_F32)
            return b != 0 ? a / b : 0;
        return (float)pxf_colour_of(a, b, (float)pxf_type_max(instruction->type));
    case PXF_OP_ADD:
        return a + b;
    case PXF_OP_SUBTRACT:
        return a - b;
    case PXF_OP_MULTIPLY:
        return pxf_multiply(a, b);
    case PXF_OP_DIVIDE:
        return a / b;
    case PXF_OP_FMA:
        return pxf_fma(a, b, c);
    case PXF_OP_MINIMUM:
        return pxf_minimum(a, b);
    case PXF_OP_MAXIMUM:
        return pxf_maximum(a, b);
    case PXF_OP_POWER:
        return pxf_power(a, instruction->number);
    case PXF_OP_IF_NAN:
        return isnan(a) ? b : c;
    case PXF_OP_IF_EQUAL:
        return a == instruction->number ? b : c;
    case PXF_OP_GATE:
        return b != 0 ? a : 0;
    }
    return instruction->number;
}

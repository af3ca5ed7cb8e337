/* Recognising the instructions that ops/missing.c and ops/marks.c emit. */
#include "primitives/point/cpu/valid_means.h"

#include <math.h>

#include "primitives/point/sample_math.h"

const pxf_valid_kernels pxf_plain_valid_kernels = {0};

static const pxf_instruction *operand(const pxf_point_program *program, const pxf_instruction *of, int k) {
    return &program->instructions[of->operands[k]];
}

static bool is_constant(const pxf_instruction *value) {
    return value->opcode == PXF_OP_CONSTANT;
}

static bool is_number(const pxf_instruction *value, float number) {
    return is_constant(value) && pxf_bits(value->number) == pxf_bits(number);
}

static bool is_read(const pxf_instruction *value, int32_t source, int32_t channel) {
    return value->opcode == PXF_OP_READ && value->source == source && value->channel == channel;
}

/* Whether it is its first operand, but for the second where it passes the test. */
static bool replaces(const pxf_point_program *program, const pxf_instruction *value, pxf_opcode test) {
    return value->opcode == test && value->operands[0] == value->operands[2] && is_constant(operand(program, value, 1));
}

/* Whether it is the only channel of that source, as f32 with NaN for any nodata value. */
static bool is_decoded(const pxf_point_program *program, const pxf_instruction *value, int32_t source,
                       const pxf_shape sources[], pxf_valid_terms *terms) {
    if (replaces(program, value, PXF_OP_IF_EQUAL) && isnan(operand(program, value, 1)->number)) {
        terms->nodata = value->number;
        value = operand(program, value, 0);
    }
    const pxf_type type = sources[source].type;
    if (pxf_is_storage_type(type) ? value->opcode == PXF_OP_CAST && value->from == type : value->opcode == PXF_OP_WIDEN)
        value = operand(program, value, 0);
    return is_read(value, source, 0) && sources[source].channels == 1;
}

pxf_point_kernel pxf_find_weighing(const pxf_point_program *program, const pxf_shape sources[],
                                   const pxf_kernels *kernels, pxf_valid_terms *terms) {
    if (program->output_count != 2)
        return NULL;
    const pxf_instruction *value = &program->instructions[program->outputs[0]];
    const pxf_instruction *weight = &program->instructions[program->outputs[1]];
    *terms = (pxf_valid_terms){NAN, NAN, NAN, NAN};
    const bool weighs = replaces(program, value, PXF_OP_IF_NAN) && is_number(operand(program, value, 1), 0) &&
                        weight->opcode == PXF_OP_IF_NAN && weight->operands[0] == value->operands[0] &&
                        is_number(operand(program, weight, 1), 0) && is_number(operand(program, weight, 2), 1) &&
                        is_decoded(program, operand(program, value, 0), 0, sources, terms);
    return weighs ? pxf_valid_kernels_of(kernels)->weigh[sources[0].type] : NULL;
}

/* What is encoded, or the value itself if it is no encoding. */
static const pxf_instruction *before_encoding(const pxf_point_program *program, const pxf_instruction *value,
                                              pxf_valid_terms *terms) {
    if (!replaces(program, value, PXF_OP_IF_NAN))
        return value;
    const pxf_instruction *step = operand(program, value, 0);
    if (!replaces(program, step, PXF_OP_IF_EQUAL) || !is_number(operand(program, value, 1), step->number) ||
        isnan(operand(program, step, 1)->number))
        return value;
    terms->result_nodata = step->number;
    terms->beside_nodata = operand(program, step, 1)->number;
    return operand(program, step, 0);
}

/* The same for the choice of `sample` where the weight is small. */
static const pxf_instruction *before_steadying(const pxf_point_program *program, const pxf_instruction *value,
                                               const pxf_instruction *sample, pxf_valid_terms *terms) {
    if (value->opcode != PXF_OP_IF_EQUAL || operand(program, value, 1) != sample)
        return value;
    const pxf_instruction *weight = operand(program, value, 0);
    if (weight->opcode != PXF_OP_MAXIMUM || !is_read(operand(program, weight, 0), 0, 1) ||
        !is_number(operand(program, weight, 1), value->number))
        return value;
    terms->least_weight = value->number;
    return operand(program, value, 2);
}

pxf_point_kernel pxf_find_valid_mean(const pxf_point_program *program, int32_t index, const pxf_shape sources[],
                                     const pxf_kernels *kernels, pxf_valid_terms *terms) {
    if (program->source_count != 2 || program->per_sample || sources[0].channels != 2)
        return NULL;
    *terms = (pxf_valid_terms){NAN, NAN, NAN, NAN};
    const pxf_instruction *kept = before_encoding(program, &program->instructions[index], terms);
    if (kept->opcode != PXF_OP_IF_NAN || !is_number(operand(program, kept, 1), NAN))
        return NULL;
    const pxf_instruction *sample = operand(program, kept, 0);
    const pxf_instruction *mean = before_steadying(program, operand(program, kept, 2), sample, terms);
    const bool divides = mean->opcode == PXF_OP_DIVIDE && is_read(operand(program, mean, 0), 0, 0) &&
                         is_read(operand(program, mean, 1), 0, 1) && is_decoded(program, sample, 1, sources, terms);
    return divides ? pxf_valid_kernels_of(kernels)->divide[sources[1].type] : NULL;
}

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

/* Whether it is that channel of that source, as f32 with NaN for any nodata value. */
static bool is_decoded(const pxf_point_program *program, const pxf_instruction *value, int32_t source, int32_t channel,
                       const pxf_shape sources[], pxf_valid_terms *terms) {
    if (replaces(program, value, PXF_OP_IF_EQUAL) && isnan(operand(program, value, 1)->number)) {
        terms->nodata = value->number;
        value = operand(program, value, 0);
    }
    const pxf_type type = sources[source].type;
    if (pxf_is_storage_type(type) ? value->opcode == PXF_OP_CAST && value->from == type : value->opcode == PXF_OP_WIDEN)
        value = operand(program, value, 0);
    return is_read(value, source, channel);
}

static bool weighs(const pxf_point_program *program, int32_t channel, const pxf_shape sources[],
                   pxf_valid_terms *terms) {
    const int32_t first = 2 * channel;
    const pxf_instruction *value = &program->instructions[program->outputs[first]];
    const pxf_instruction *weight = &program->instructions[program->outputs[first + 1]];
    return replaces(program, value, PXF_OP_IF_NAN) && is_number(operand(program, value, 1), 0) &&
           weight->opcode == PXF_OP_IF_NAN && weight->operands[0] == value->operands[0] &&
           is_number(operand(program, weight, 1), 0) && is_number(operand(program, weight, 2), 1) &&
           is_decoded(program, operand(program, value, 0), 0, channel, sources, terms);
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
                                               const pxf_instruction *sample, int32_t channel, pxf_valid_terms *terms) {
    if (value->opcode != PXF_OP_IF_EQUAL || operand(program, value, 1) != sample)
        return value;
    const pxf_instruction *weight = operand(program, value, 0);
    if (weight->opcode != PXF_OP_MAXIMUM || !is_read(operand(program, weight, 0), 0, 2 * channel + 1) ||
        !is_number(operand(program, weight, 1), value->number))
        return value;
    terms->least_weight = value->number;
    return operand(program, value, 2);
}

static bool divides(const pxf_point_program *program, int32_t index, int32_t channel, const pxf_shape sources[],
                    pxf_valid_terms *terms) {
    const pxf_instruction *kept = before_encoding(program, &program->instructions[index], terms);
    if (kept->opcode != PXF_OP_IF_NAN || !is_number(operand(program, kept, 1), NAN))
        return false;
    const pxf_instruction *sample = operand(program, kept, 0);
    const pxf_instruction *mean = before_steadying(program, operand(program, kept, 2), sample, channel, terms);
    return mean->opcode == PXF_OP_DIVIDE && is_read(operand(program, mean, 0), 0, 2 * channel) &&
           is_read(operand(program, mean, 1), 0, 2 * channel + 1) &&
           is_decoded(program, sample, 1, channel, sources, terms);
}

static bool same_terms(const pxf_valid_terms *a, const pxf_valid_terms *b) {
    return pxf_bits(a->nodata) == pxf_bits(b->nodata) && pxf_bits(a->least_weight) == pxf_bits(b->least_weight) &&
           pxf_bits(a->result_nodata) == pxf_bits(b->result_nodata) &&
           pxf_bits(a->beside_nodata) == pxf_bits(b->beside_nodata);
}

pxf_point_kernel pxf_find_valid_idiom(const pxf_point_program *program, const pxf_shape sources[],
                                      const pxf_kernels *kernels, pxf_valid_terms *terms) {
    const bool is_store = program->source_count == 2;
    const int32_t channels = sources[is_store].channels;
    bool matches = !program->per_sample && program->output_count == (is_store ? channels : 2 * channels) &&
                   sources[0].channels == (is_store ? 2 * channels : channels);
    for (int32_t c = 0; matches && c < channels; c++) {
        pxf_valid_terms own = {NAN, NAN, NAN, NAN, channels};
        matches =
            is_store ? divides(program, program->outputs[c], c, sources, &own) : weighs(program, c, sources, &own);
        matches &= c == 0 || same_terms(&own, terms);
        *terms = own;
    }
    const pxf_valid_kernels *table = pxf_valid_kernels_of(kernels);
    return matches ? (is_store ? table->divide : table->weigh)[sources[is_store].type] : NULL;
}

pxf_point_kernel pxf_find_valid_mean(const pxf_point_program *program, int32_t index, const pxf_shape sources[],
                                     const pxf_kernels *kernels, pxf_valid_terms *terms) {
    *terms = (pxf_valid_terms){NAN, NAN, NAN, NAN, 1};
    const bool matches = program->source_count == 2 && sources[0].channels == 2 && sources[1].channels == 1 &&
                         divides(program, index, 0, sources, terms);
    return matches ? pxf_valid_kernels_of(kernels)->divide[sources[1].type] : NULL;
}

#include "primitives/point/simplify.h"

#include <stdlib.h>

#include "core/error.h"

const pxf_point_program *pxf_copy_program(pxf_type type) {
#define READ(type) [type] = { PXF_OP_READ, (type), {-1, -1, -1}, .source = 0 }
#define COPY(type) [type] = {&reads[type], 1, .source_count = 1, .output_count = 1, .per_sample = true}
    static pxf_instruction reads[] = {READ(PXF_U8), READ(PXF_U16), READ(PXF_F32), READ(PXF_U32), READ(PXF_F64)};
    static const pxf_point_program copies[] = {COPY(PXF_U8), COPY(PXF_U16), COPY(PXF_F32), COPY(PXF_U32),
                                               COPY(PXF_F64)};
#undef READ
#undef COPY
    return &copies[pxf_carrier_type(type)];
}

static pxf_status finish_copy(const pxf_point_program *program, pxf_emitter *emitter, const int32_t *renamed,
                              pxf_point_program *copy, pxf_error *error) {
    emitter->program.per_sample = program->per_sample;
    emitter->program.output_count = program->output_count;
    for (int32_t c = 0; c < program->output_count; c++)
        emitter->program.outputs[c] = renamed[program->outputs[c]];
    return pxf_emit_finish(emitter, copy, error);
}

pxf_status pxf_point_replace(pxf_point_program *program, pxf_emitter *emitter, const int32_t *renamed,
                             pxf_error *error) {
    pxf_point_program old = *program;
    const pxf_status status = finish_copy(&old, emitter, renamed, program, error);
    pxf_point_release(&old);
    return status;
}

/* Lists the sources that live instructions read, in their present order. */
static void keep_sources(const pxf_point_program *program, const int32_t *live, pxf_point_program *pruned) {
    for (int32_t source = 0; source < program->source_count; source++) {
        bool read = false;
        for (int32_t i = 0; i < program->instruction_count; i++)
            read |=
                live[i] && program->instructions[i].opcode == PXF_OP_READ && program->instructions[i].source == source;
        if (read)
            pruned->sources[pruned->source_count++] = program->sources[source];
    }
}

/* `program` is only read. Release `copy` whether or not this succeeds. */
static pxf_status copy_live(const pxf_point_program *program, pxf_point_program *copy, pxf_error *error) {
    const int32_t count = program->instruction_count;
    *copy = (pxf_point_program){0};
    int32_t *live = calloc(2 * (size_t)count, sizeof *live);
    if (!live)
        return pxf_fail_memory(error, "a point program");
    for (int32_t c = 0; c < program->output_count; c++)
        live[program->outputs[c]] = true;
    for (int32_t i = count - 1; i >= 0; i--)
        for (int k = 0; live[i] && k < 3 && program->instructions[i].operands[k] >= 0; k++)
            live[program->instructions[i].operands[k]] = true;

    int32_t *renamed = live + count;
    pxf_emitter pruned = {0};
    keep_sources(program, live, &pruned.program);
    for (int32_t i = 0; i < count; i++)
        if (live[i])
            renamed[i] = pxf_emit_copy(&pruned, program, i, renamed);
    const pxf_status status = finish_copy(program, &pruned, renamed, copy, error);
    free(live);
    return status;
}

static pxf_status prune(pxf_point_program *program, pxf_error *error) {
    pxf_point_program whole = *program;
    const pxf_status status = copy_live(&whole, program, error);
    pxf_point_release(&whole);
    return status;
}

/* Whether each output depends on the channel in its own place and on no other. `reads` is scratch. */
static bool channels_stay_apart(const pxf_point_program *program, uint64_t *reads) {
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_instruction *instruction = &program->instructions[i];
        reads[i] = instruction->opcode == PXF_OP_READ ? UINT64_C(1) << instruction->channel : 0;
        for (int k = 0; k < 3 && instruction->operands[k] >= 0; k++)
            reads[i] |= reads[instruction->operands[k]];
    }
    bool apart = true;
    for (int32_t c = 0; c < program->output_count; c++)
        apart &= reads[program->outputs[c]] == UINT64_C(1) << c;
    return apart;
}

/* With every read sent to channel 0, channels that are treated alike end in the same instruction. */
static bool merge_channels(const pxf_point_program *program, int32_t *renamed, pxf_emitter *merged) {
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_instruction *instruction = &program->instructions[i];
        renamed[i] = instruction->opcode == PXF_OP_READ
                         ? pxf_emit_read(merged, instruction->source, 0, instruction->type)
                         : pxf_emit_copy(merged, program, i, renamed);
    }
    bool alike = true;
    for (int32_t c = 1; c < program->output_count; c++)
        alike &= renamed[program->outputs[c]] == renamed[program->outputs[0]];
    return alike;
}

pxf_status pxf_point_view_by_sample(pxf_point_program *program, const int32_t channels[PXF_MAX_SOURCES],
                                    pxf_error *error) {
    bool alike = !program->per_sample;
    for (int32_t source = 0; source < PXF_MAX_SOURCES; source++)
        alike &= source >= program->source_count || channels[source] == program->output_count;
    if (!alike)
        return PXF_OK;
    uint64_t *reads = calloc((size_t)program->instruction_count, sizeof *reads);
    int32_t *renamed = calloc((size_t)program->instruction_count, sizeof *renamed);
    pxf_emitter merged = {0};
    alike = reads && renamed && channels_stay_apart(program, reads) && merge_channels(program, renamed, &merged);
    const bool failed = !reads || !renamed || merged.status != PXF_OK;
    pxf_point_release(&merged.program);
    free(reads);
    free(renamed);
    if (failed)
        return pxf_fail_memory(error, "a point program");
    if (alike) {
        program->per_sample = true;
        program->output_count = 1;
    }
    return PXF_OK;
}

static pxf_status detect_per_sample(pxf_point_program *program, int32_t channels, pxf_error *error) {
    if (program->per_sample || program->source_count != 1)
        return PXF_OK;
    PXF_TRY(pxf_point_view_by_sample(program, (int32_t[PXF_MAX_SOURCES]){channels}, error));
    return program->per_sample ? prune(program, error) : PXF_OK;
}

/* Channels are merged before tables are filled, to fill fewer, and after, as different chains may give equal tables. */
pxf_status pxf_point_simplify(pxf_point_program *program, const int32_t channels[PXF_MAX_SOURCES], pxf_error *error) {
    const int32_t first_source = program->sources[0];
    PXF_TRY(prune(program, error));
    const int32_t source_channels = channels[program->sources[0] == first_source ? 0 : 1];
    PXF_TRY(detect_per_sample(program, source_channels, error));
    PXF_TRY(pxf_point_tabulate(program, PXF_U8, error));
    PXF_TRY(prune(program, error));
    PXF_TRY(pxf_point_tabulate(program, PXF_U16, error));
    PXF_TRY(prune(program, error));
    return detect_per_sample(program, source_channels, error);
}

pxf_status pxf_point_for_planes(const pxf_point_program *program, int32_t channels, pxf_point_program *copy,
                                pxf_error *error) {
    pxf_point_program view = *program;
    *copy = (pxf_point_program){0};
    PXF_TRY(pxf_point_view_by_sample(&view, (int32_t[PXF_MAX_SOURCES]){channels, channels}, error));
    if (!view.per_sample)
        return PXF_OK;
    view.per_sample = view.source_count == 1;
    return copy_live(&view, copy, error);
}

/* Following missing samples through a point program. */
#include <stdlib.h>

#include "ops/marks.h"

/* A bit for each channel of each of the program's sources. */
typedef struct samples {
    uint64_t of[PXF_MAX_SOURCES];
} samples;

/* An instruction of the old program. */
typedef struct traced {
    int32_t as_float; /* in the new program, if it has that without rounding; or -1 */
    samples reads;    /* those of decoded nodes that it is computed from */
    samples carries;  /* those of them whose NaN is sure to make it one, as f32 */
} traced;

typedef struct tracer {
    pxf_lowering *stage;
    pxf_point_program old;
    traced *values;
    int32_t *renamed;
} tracer;

static const pxf_missing *missing_in(const pxf_graph *graph, const pxf_point_program *program, int32_t source) {
    return &graph->nodes[program->sources[source]].lineage.missing;
}

bool pxf_reads_decoded(const pxf_lowering *stage) {
    bool reads = false;
    for (int32_t s = 0; s < stage->code.program.source_count; s++)
        reads |= missing_in(stage->graph, &stage->code.program, s)->is_decoded;
    return reads;
}

static bool passes_nans(pxf_opcode opcode) {
    return opcode == PXF_OP_ADD || opcode == PXF_OP_SUBTRACT || opcode == PXF_OP_MULTIPLY || opcode == PXF_OP_DIVIDE ||
           opcode == PXF_OP_FMA || opcode == PXF_OP_MINIMUM || opcode == PXF_OP_MAXIMUM || opcode == PXF_OP_POWER;
}

static void copy_read(const tracer *work, int32_t index) {
    const pxf_instruction *read = &work->old.instructions[index];
    const int32_t node = work->old.sources[read->source];
    const pxf_type type = read->type == PXF_F32 ? PXF_F32 : work->stage->graph->nodes[node].shape.type;
    traced *value = &work->values[index];
    value->as_float = pxf_emit_decoded(&work->stage->code, node, read->channel);
    value->reads.of[read->source] = value->carries.of[read->source] = UINT64_C(1) << read->channel;
    work->renamed[index] = pxf_emit_cast(&work->stage->code, value->as_float, PXF_F32, type);
}

static void copy_instruction(const tracer *work, int32_t index) {
    const pxf_instruction *instruction = &work->old.instructions[index];
    const int32_t *operands = instruction->operands;
    const bool widens =
        instruction->opcode == PXF_OP_WIDEN || (instruction->opcode == PXF_OP_CAST && instruction->type == PXF_F32);
    traced *value = &work->values[index];
    if (widens && work->values[operands[0]].as_float >= 0) {
        *value = work->values[operands[0]];
        work->renamed[index] = value->as_float;
        return;
    }
    work->renamed[index] = pxf_emit_copy(&work->stage->code, &work->old, index, work->renamed);
    value->as_float = instruction->type == PXF_F32 ? work->renamed[index] : -1;
    for (int k = 0; k < 3 && operands[k] >= 0; k++) {
        for (int s = 0; s < PXF_MAX_SOURCES; s++) {
            value->reads.of[s] |= work->values[operands[k]].reads.of[s];
            value->carries.of[s] |= passes_nans(instruction->opcode) ? work->values[operands[k]].carries.of[s] : 0;
        }
    }
}

/* Of several nodata values, that of the stage's input is kept, or else the first. */
static pxf_missing choose_marks(const tracer *work, samples reads) {
    const pxf_missing *own = &work->stage->lineage.missing;
    pxf_missing chosen = {0};
    for (int32_t s = 0; s < work->old.source_count; s++) {
        const pxf_missing *next = missing_in(work->stage->graph, &work->old, s);
        const bool is_own = own->has_nodata && own->type == next->type && pxf_same_number(own->nodata, next->nodata);
        if (reads.of[s] && (!chosen.has_nodata || (next->has_nodata && is_own)))
            chosen = *next;
    }
    return chosen;
}

static bool missing_together(const tracer *work, samples a, samples b) {
    bool together = true;
    for (int32_t s = 0; s < work->old.source_count; s++)
        together &= missing_in(work->stage->graph, &work->old, s)->by_pixel ? !a.of[s] == !b.of[s] : a.of[s] == b.of[s];
    return together;
}

/* Under a nodata value alpha is never missing, so it needs no mask of its own. */
static pxf_missing missing_in_result(const tracer *work) {
    const pxf_lowering *stage = work->stage;
    samples all = {{0}};
    for (int32_t c = 0; c < stage->shape.channels; c++)
        for (int s = 0; s < PXF_MAX_SOURCES; s++)
            all.of[s] |= work->values[stage->pixel[c]].reads.of[s];
    pxf_missing missing = choose_marks(work, all);
    missing.by_pixel = missing.is_decoded;
    const samples *previous = NULL;
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const samples *reads = &work->values[stage->pixel[c]].reads;
        if (missing.has_nodata && pxf_is_alpha(&stage->shape, c))
            continue;
        missing.by_pixel &= !previous || missing_together(work, *previous, *reads);
        previous = reads;
    }
    return missing;
}

static int32_t emit_marked(const tracer *work, int32_t index) {
    pxf_emitter *code = &work->stage->code;
    const traced *value = &work->values[index];
    int32_t result = value->as_float >= 0 ? value->as_float
                                          : pxf_emit_cast(code, work->renamed[index], work->stage->shape.type, PXF_F32);
    for (int32_t s = 0; s < work->old.source_count; s++) {
        for (uint64_t lost = value->reads.of[s] & ~value->carries.of[s]; lost; lost &= lost - 1) {
            const int32_t sample = pxf_emit_decoded(code, work->old.sources[s], __builtin_ctzll(lost));
            result = pxf_emit_if_nan(code, sample, sample, result);
        }
    }
    return result;
}

static void copy_program(const tracer *work, bool marks) {
    pxf_lowering *stage = work->stage;
    for (int32_t i = 0; i < work->old.instruction_count; i++) {
        const pxf_instruction *instruction = &work->old.instructions[i];
        if (instruction->opcode == PXF_OP_READ && missing_in(stage->graph, &work->old, instruction->source)->is_decoded)
            copy_read(work, i);
        else
            copy_instruction(work, i);
    }
    if (marks)
        stage->lineage.missing = missing_in_result(work);
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = marks && stage->lineage.missing.is_decoded ? emit_marked(work, stage->pixel[c])
                                                                     : work->renamed[stage->pixel[c]];
}

static void rewrite(pxf_lowering *stage, bool marks) {
    if (stage->code.status != PXF_OK)
        return;
    const size_t count = (size_t)stage->code.program.instruction_count;
    tracer work = {stage, stage->code.program, calloc(count, sizeof(traced)), calloc(count, sizeof(int32_t))};
    stage->code = (pxf_emitter){.status = work.values && work.renamed ? PXF_OK : PXF_ERROR_MEMORY};
    if (stage->code.status == PXF_OK)
        copy_program(&work, marks);
    pxf_point_release(&work.old);
    free(work.values);
    free(work.renamed);
}

void pxf_resolve_reads(pxf_lowering *stage) {
    if (pxf_reads_decoded(stage))
        rewrite(stage, false);
}

void pxf_trace_missing(pxf_lowering *stage) {
    if (pxf_reads_decoded(stage))
        rewrite(stage, true);
    else
        stage->lineage.missing = (pxf_missing){0};
}

#include "primitives/fourier/gpu/transform_steps.h"

#include <stdlib.h>

#include "primitives/fourier/fourier_tables.h"

typedef struct step_list {
    const pxf_line_plan *line;
    int32_t block_lines, strides[PXF_MAX_FFT_STAGES];
    size_t twiddles_at[PXF_MAX_FFT_STAGES], chirp_at, response_at;
    pxf_transform_step *steps; /* NULL while they are only counted */
    int32_t count;
} step_list;

static void add_twiddles(pxf_kernel_builder *builder, step_list *list) {
    int32_t span = list->line->padded;
    for (int32_t stage = 0; stage < list->line->stage_count; stage++) {
        const int32_t stride = span / list->line->radices[stage];
        pxf_complex *table = pxf_kernel_reserve(builder, 4 * (size_t)stride * sizeof *table, &list->twiddles_at[stage]);
        for (int64_t i = 0; table && i < 4 * (int64_t)stride; i++)
            table[i] = pxf_root_of_unity(i / 2 % stride << (i / 2 / stride * 2 + i % 2), span);
        list->strides[stage] = span = stride;
    }
}

static void add_bluestein_tables(pxf_kernel_builder *builder, step_list *list) {
    const pxf_line_plan *line = list->line;
    pxf_complex *natural = malloc((size_t)line->padded * sizeof *natural);
    pxf_complex *chirp = pxf_kernel_reserve(builder, (size_t)line->length * sizeof *chirp, &list->chirp_at);
    pxf_complex *response = NULL;
    if (natural && chirp && pxf_bluestein_tables(line->length, line->padded, chirp, natural, NULL) == PXF_OK)
        response = pxf_kernel_reserve(builder, (size_t)line->padded * sizeof *response, &list->response_at);
    for (int32_t place = 0; response && place < line->padded; place++)
        response[place] = natural[pxf_line_digit_reversed(line, place)];
    builder->failed |= !response;
    free(natural);
}

static void add_step(step_list *list, pxf_transform_step step) {
    if (list->steps)
        list->steps[list->count] = step;
    list->count++;
}

/* A stage with a stride of 1 has no use for the twiddles in `flags`. Unrolled, the outermost stage does without the
 * line's places on the samples' side. */
static void add_stage(step_list *list, int32_t stage, int32_t first, int flags) {
    const pxf_line_plan *line = list->line;
    const int32_t stride = list->strides[stage];
    if (line->unrolled && stage == 0 && flags & PXF_TWIDDLE_AFTER)
        flags = (flags & ~PXF_FROM_FAR) | PXF_FROM_SAMPLES;
    if (line->unrolled && stage == 0 && flags & PXF_TWIDDLE_BEFORE)
        flags = (flags & ~PXF_TO_FAR) | PXF_TO_SAMPLES;
    add_step(list, (pxf_transform_step){
                       .kind = PXF_DO_BUTTERFLIES,
                       .flags = stride > 1 ? flags : flags & ~(PXF_TWIDDLE_BEFORE | PXF_TWIDDLE_AFTER),
                       .first = first,
                       .count = (stage < line->far_stages ? line->padded : line->piece) / line->radices[stage],
                       .radix = line->radices[stage],
                       .stride = stride,
                       .near_stride = (stride + (stride >> pxf_line_skew_shift(line))) * list->block_lines,
                       .table_at = (pxf_index)list->twiddles_at[stage]});
}

/* The first near stage has a long stride, so it can read or write a far line itself. The last cannot, and copies. */
static void add_piece(step_list *list, int32_t first, bool forward, const pxf_transform_step *between, bool backward) {
    const pxf_line_plan *line = list->line;
    const bool far = pxf_line_is_far(line), fuses_innermost = line->unrolled && between;
    const int32_t last = line->stage_count - 1 - fuses_innermost;
    pxf_transform_step copy = {
        .kind = PXF_DO_BUTTERFLIES, .first = first, .count = line->piece, .radix = 1, .stride = 1};
    copy.flags = forward ? PXF_TO_FAR : PXF_FROM_FAR;
    if (far && !forward)
        add_step(list, copy);
    for (int32_t stage = line->far_stages; forward && stage <= last; stage++)
        add_stage(list, stage, first, PXF_TWIDDLE_AFTER | (far && stage == line->far_stages ? PXF_FROM_FAR : 0));
    if (fuses_innermost) {
        add_stage(list, last + 1, first, PXF_THERE_AND_BACK | PXF_TWIDDLE_AFTER | PXF_TWIDDLE_BEFORE);
    } else if (between) {
        pxf_transform_step step = *between;
        step.first = first;
        step.count = line->piece;
        add_step(list, step);
    }
    for (int32_t stage = last; backward && stage >= line->far_stages; stage--)
        add_stage(list, stage, first, PXF_TWIDDLE_BEFORE | (far && stage == line->far_stages ? PXF_TO_FAR : 0));
    if (far && !backward)
        add_step(list, copy);
}

/* A transform of the padded length into digit-reversed order, out of it, or both with a step between. */
static void add_sweep(step_list *list, bool forward, const pxf_transform_step *between, bool backward) {
    const pxf_line_plan *line = list->line;
    for (int32_t stage = 0; forward && stage < line->far_stages; stage++)
        add_stage(list, stage, 0, PXF_TWIDDLE_AFTER | PXF_FROM_FAR | PXF_TO_FAR);
    for (int32_t first = 0; first < line->padded; first += line->piece)
        add_piece(list, first, forward, between, backward);
    for (int32_t stage = line->far_stages - 1; backward && stage >= 0; stage--)
        add_stage(list, stage, 0, PXF_TWIDDLE_BEFORE | PXF_FROM_FAR | PXF_TO_FAR);
}

static void add_bluestein(step_list *list) {
    const pxf_line_plan *line = list->line;
    pxf_transform_step chirp = {.kind = PXF_DO_MULTIPLY,
                                .flags = PXF_FROM_FAR,
                                .count = line->padded,
                                .table_length = line->length,
                                .table_at = (pxf_index)list->chirp_at};
    const pxf_transform_step response = {.kind = PXF_DO_MULTIPLY,
                                         .flags = PXF_CONJUGATE_AFTER,
                                         .table_length = line->padded,
                                         .table_at = (pxf_index)list->response_at};
    add_step(list, chirp);
    add_sweep(list, true, &response, true);
    chirp.flags |= PXF_CONJUGATE_BEFORE;
    chirp.count = line->length;
    add_step(list, chirp);
}

static void list_steps(step_list *list, pxf_line_job job) {
    const bool filters = job.forward && job.backward;
    list->count = 0;
    if (!list->line->unrolled || !job.forward)
        add_step(list, (pxf_transform_step){.kind = PXF_DO_LOAD});
    if (list->line->padded == list->line->length) {
        add_sweep(list, job.forward, filters ? &(pxf_transform_step){.kind = PXF_DO_GAIN} : NULL, job.backward);
    } else {
        add_bluestein(list);
        if (filters) {
            add_step(list,
                     (pxf_transform_step){.kind = PXF_DO_GAIN, .flags = PXF_FROM_FAR, .count = list->line->length});
            add_bluestein(list);
        }
    }
    if (!list->line->unrolled || !job.backward)
        add_step(list, (pxf_transform_step){.kind = PXF_DO_STORE});
    if (job.reports)
        add_step(list, (pxf_transform_step){.kind = PXF_DO_REPORT});
}

static void define_steps(pxf_kernel_builder *builder, const step_list *list) {
    pxf_text_append(&builder->macros, "#define STEPS");
    for (const pxf_transform_step *step = list->steps; step && step < list->steps + list->count; step++)
        pxf_text_append(&builder->macros, "%s STEP(%d, %d, %d, %d, %d, %d, %d, %lld)",
                        step > list->steps ? " THEN" : "", step->kind, step->flags, step->first, step->count,
                        step->radix, step->stride, step->near_stride, step->table_at);
    pxf_text_append(&builder->macros, "\n");
}

void pxf_kernel_add_steps(pxf_kernel_builder *builder, const pxf_line_plan *line, pxf_line_job job,
                          pxf_transform_plan *plan) {
    step_list list = {.line = line, .block_lines = plan->block_lines};
    add_twiddles(builder, &list);
    if (line->padded != line->length)
        add_bluestein_tables(builder, &list);
    size_t steps_at;
    list_steps(&list, job);
    list.steps = pxf_kernel_reserve(builder, (size_t)list.count * sizeof *list.steps, &steps_at);
    list_steps(&list, job);
    if (line->unrolled)
        define_steps(builder, &list);

    plan->steps_at = (pxf_index)steps_at;
    plan->step_count = list.count;
    plan->length = line->length;
    plan->line_length = line->padded;
    plan->skew_shift = pxf_line_skew_shift(line);
}

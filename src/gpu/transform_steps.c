#include "gpu/transform_steps.h"

#include <stdlib.h>
#include <string.h>

#include "plan/fourier_tables.h"

/* The kernel's butterflies, in the order that they run. The last stage's neighbouring threads are a radix apart, which
 * is free of bank conflicts if that is odd; or if it is 16, which `split` moves to the end, with a skew. */
static const int32_t radices[] = {16, 12, 10, 8, 4, 2, 15, 5, 3};

/* The fewest radices, from number `first` on, whose product is `length`. Returns how many, or more than `most`. */
static int32_t factorise(int32_t length, size_t first, int32_t most, int32_t *factors) {
    if (length == 1)
        return 0;
    int32_t fewest = most + 1;
    for (size_t i = first; i < PXF_COUNT(radices) && fewest > 1; i++) {
        int32_t rest[PXF_MAX_STAGES];
        if (length % radices[i])
            continue;
        const int32_t count = 1 + factorise(length / radices[i], i, fewest - 2, rest);
        if (count < fewest) {
            fewest = count;
            factors[0] = radices[i];
            memcpy(factors + 1, rest, (size_t)(count - 1) * sizeof *rest);
        }
    }
    return fewest;
}

static pxf_line_plan split(int32_t length, int32_t padded, int32_t piece) {
    pxf_line_plan line = {.length = length, .padded = padded, .piece = piece, .block_lines = 1};
    line.far_stages = factorise(padded / piece, 0, PXF_MAX_STAGES / 2, line.radices);
    line.stage_count = line.far_stages + factorise(piece, 0, PXF_MAX_STAGES / 2, line.radices + line.far_stages);
    int32_t *near = line.radices + line.far_stages;
    if (near[0] == 16) {
        memmove(near, near + 1, (size_t)(line.stage_count - line.far_stages - 1) * sizeof *near);
        line.radices[line.stage_count - 1] = 16;
    }
    return line;
}

/* In passes over one number in local memory. A step also has a fixed cost, which small pieces pay more often. */
static double cost_of(const pxf_line_plan *line) {
    const double far_pass = 2.5, step_places = 1000;
    const int32_t near_stages = line->stage_count - line->far_stages;
    const double far_passes = pxf_line_is_far(line) ? line->far_stages + 2 : 0;
    return line->padded * (near_stages * (1 + step_places / line->piece) + far_passes * far_pass);
}

static pxf_line_plan cheapest_split(int32_t length, int32_t padded, int32_t near_places) {
    if (padded <= near_places)
        return split(length, padded, padded);
    pxf_line_plan best = {0};
    /* Divisors of a smooth number are at most a factor of 5 apart. */
    for (int32_t piece = near_places; piece > near_places / 6; piece--) {
        if (padded % piece)
            continue;
        const pxf_line_plan line = split(length, padded, piece);
        if (!best.length || cost_of(&line) < cost_of(&best))
            best = line;
    }
    return best;
}

pxf_line_plan pxf_line_plan_of(int32_t length, int32_t near_places, int64_t most_lines) {
    const bool smooth = pxf_smooth_length(length) == length;
    const int32_t least = smooth ? length : (int32_t)pxf_smooth_length(2 * (int64_t)length - 1);
    pxf_line_plan best = cheapest_split(length, least, near_places);
    /* Bluestein's method takes any length from there up, and a longer one may need fewer stages. */
    for (int64_t padded = least; !smooth && (padded = pxf_smooth_length(padded + 1)) < least + least / 4;) {
        const pxf_line_plan line = cheapest_split(length, (int32_t)padded, near_places);
        if (cost_of(&line) < cost_of(&best))
            best = line;
    }
    while (2 * best.block_lines <= most_lines && 2 * (int64_t)best.block_lines * best.padded <= near_places)
        best.block_lines *= 2;
    return best;
}

static int32_t digit_reversed(const pxf_line_plan *line, int32_t place) {
    int32_t frequency = 0;
    for (int32_t stage = line->stage_count - 1; stage >= 0; stage--) {
        frequency = frequency * line->radices[stage] + place % line->radices[stage];
        place /= line->radices[stage];
    }
    return frequency;
}

int32_t pxf_line_frequency(const pxf_line_plan *line, int32_t place) {
    return line->padded == line->length ? digit_reversed(line, place) : place;
}

/* Every stride but the last is then a multiple of 16, so a butterfly's places stay evenly spaced. */
static int skew_shift(const pxf_line_plan *line) {
    return line->stage_count && line->radices[line->stage_count - 1] == 16 ? 4 : 31;
}

typedef struct step_list {
    const pxf_line_plan *line;
    int32_t strides[PXF_MAX_STAGES];
    size_t twiddles_at[PXF_MAX_STAGES], chirp_at, response_at;
    pxf_transform_step *steps; /* NULL while they are only counted */
    int32_t count;
} step_list;

static void add_twiddles(pxf_kernel_builder *builder, step_list *list) {
    int32_t span = list->line->padded;
    for (int32_t stage = 0; stage < list->line->stage_count; stage++) {
        const int32_t stride = span / list->line->radices[stage];
        pxf_complex *table = pxf_kernel_reserve(builder, 4 * (size_t)stride * sizeof *table, &list->twiddles_at[stage]);
        for (int64_t i = 0; table && i < 4 * (int64_t)stride; i++)
            table[i] = pxf_root_of_unity(i / 4 << i % 4, span);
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
        response[place] = natural[digit_reversed(line, place)];
    builder->failed |= !response;
    free(natural);
}

static void add_step(step_list *list, pxf_transform_step step) {
    if (list->steps)
        list->steps[list->count] = step;
    list->count++;
}

/* `flags` has the twiddles' side, which a stage with a stride of 1 has no use for. */
static void add_stage(step_list *list, int32_t stage, int32_t first, int flags) {
    const pxf_line_plan *line = list->line;
    const int32_t places = stage < line->far_stages ? line->padded : line->piece * line->block_lines;
    add_step(list,
             (pxf_transform_step){.kind = PXF_DO_BUTTERFLIES,
                                  .flags = list->strides[stage] > 1 ? flags : flags & (PXF_FROM_FAR | PXF_TO_FAR),
                                  .first = first,
                                  .count = places / line->radices[stage],
                                  .radix = line->radices[stage],
                                  .stride = list->strides[stage],
                                  .near_stride = list->strides[stage] + (list->strides[stage] >> skew_shift(line)),
                                  .table_at = (pxf_index)list->twiddles_at[stage]});
}

/* The first near stage has a long stride, so it can read or write a far line itself. The last cannot, and copies. */
static void add_piece(step_list *list, int32_t first, bool forward, const pxf_transform_step *between, bool backward) {
    const pxf_line_plan *line = list->line;
    const bool far = pxf_line_is_far(line);
    pxf_transform_step copy = {
        .kind = PXF_DO_BUTTERFLIES, .first = first, .count = line->piece, .radix = 1, .stride = 1};
    copy.flags = forward ? PXF_TO_FAR : PXF_FROM_FAR;
    if (far && !forward)
        add_step(list, copy);
    for (int32_t stage = line->far_stages; forward && stage < line->stage_count; stage++)
        add_stage(list, stage, first, PXF_TWIDDLE_AFTER | (far && stage == line->far_stages ? PXF_FROM_FAR : 0));
    if (between) {
        pxf_transform_step step = *between;
        step.first = first;
        step.count = line->piece;
        add_step(list, step);
    }
    for (int32_t stage = line->stage_count - 1; backward && stage >= line->far_stages; stage--)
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
    add_step(list, (pxf_transform_step){.kind = PXF_DO_STORE});
    if (job.reports)
        add_step(list, (pxf_transform_step){.kind = PXF_DO_REPORT});
}

void pxf_kernel_add_steps(pxf_kernel_builder *builder, const pxf_line_plan *line, pxf_line_job job,
                          pxf_transform_plan *plan) {
    step_list list = {.line = line};
    add_twiddles(builder, &list);
    if (line->padded != line->length)
        add_bluestein_tables(builder, &list);
    size_t steps_at;
    list_steps(&list, job);
    list.steps = pxf_kernel_reserve(builder, (size_t)list.count * sizeof *list.steps, &steps_at);
    list_steps(&list, job);

    plan->steps_at = (pxf_index)steps_at;
    plan->step_count = list.count;
    plan->line_length = line->padded;
    plan->skew_shift = skew_shift(line);
}

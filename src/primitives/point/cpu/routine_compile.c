/* Choosing a kernel and a place for each of a point program's values. */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "primitives/point/cpu/routine.h"
#include "primitives/point/cpu/valid_means.h"
#include "primitives/point/simplify.h"

enum {
    UNUSED = -1,
    /* What a chunk's temporaries should take: half of a small first-level cache. */
    CHUNK_BYTES = 16 << 10,
    /* Below this, calling a kernel costs as much as running it. */
    FEWEST_CHUNK_SAMPLES = 512,
    /* Of a large image. A processor has room for this much to be on its way from memory while it computes. */
    FETCHED_BYTES = 2 << 10,
    /* With more, the chunks that streaming needs would leave the first-level cache. */
    MOST_STREAMING_SLOTS = 10,
    /* Fitting a line to a table takes as long as looking up a fraction of this many entries. */
    FEWEST_LINE_PIXELS = 1 << 15
};

typedef struct value {
    int32_t last_use; /* an instruction, instruction_count for an output, or UNUSED */
    int32_t uses;     /* as an operand or an output */
    pxf_place place;
} value;

typedef struct compiler {
    pxf_routine *routine;
    const pxf_point_program *program;
    const pxf_shape *sources;
    value *values;
    int32_t *slot_last_uses;
    int32_t constant_count;
    pxf_point_kernel *line_kernels; /* for each table that is straight, else NULL */
    bool keeps_alpha;               /* the program is run on alpha too, which is then put back */
} compiler;

static bool reads_planes(const compiler *state, int32_t source) {
    return !state->program->per_sample && state->sources[source].channels > 1;
}

/* The kernel that takes a GRAY straight from its source's interleaved pixels, if there is one. */
static pxf_point_kernel interleaved_gray(const compiler *state, const pxf_instruction *gray) {
    if (gray->opcode != PXF_OP_GRAY || gray->type != PXF_U8)
        return NULL;
    const int32_t source = state->program->instructions[gray->operands[0]].source;
    for (int c = 0; c < 3; c++) {
        const pxf_instruction *operand = &state->program->instructions[gray->operands[c]];
        if (operand->opcode != PXF_OP_READ || operand->source != source || operand->channel != c)
            return NULL;
    }
    const int32_t channels = state->sources[source].channels;
    if (channels > 4)
        return NULL;
    return channels == 3 ? state->routine->kernels->gray_of_rgb : state->routine->kernels->gray_of_rgba;
}

static pxf_point_kernel valid_mean(const compiler *state, int32_t index, pxf_valid_terms *terms) {
    return pxf_find_valid_mean(state->program, index, state->sources, state->routine->kernels, terms);
}

static void find_last_uses(compiler *state) {
    const pxf_point_program *program = state->program;
    for (int32_t i = 0; i < program->instruction_count; i++)
        state->values[i].last_use = UNUSED;
    for (int32_t c = 0; c < program->output_count; c++) {
        state->values[program->outputs[c]].last_use = program->instruction_count;
        state->values[program->outputs[c]].uses++;
    }
    for (int32_t i = program->instruction_count - 1; i >= 0; i--) {
        pxf_instruction instruction = program->instructions[i];
        if (state->values[i].last_use == UNUSED || interleaved_gray(state, &instruction) ||
            valid_mean(state, i, &(pxf_valid_terms){0}))
            continue;
        pxf_find_integer_kernel(program, i, state->routine->kernels, &instruction);
        for (int k = 0; k < 3; k++) {
            if (instruction.operands[k] < 0)
                continue;
            value *operand = &state->values[instruction.operands[k]];
            operand->last_use = operand->last_use == UNUSED ? i : operand->last_use;
            operand->uses++;
        }
    }
}

/* A slot that nothing needs at instruction `now` or later. */
static pxf_place take_slot(compiler *state, int32_t now, int32_t last_use) {
    int32_t slot = 0;
    while (slot < state->routine->slot_count && state->slot_last_uses[slot] >= now)
        slot++;
    if (slot == state->routine->slot_count)
        state->routine->slot_count++;
    state->slot_last_uses[slot] = last_use;
    return (pxf_place){PXF_AREA_SLOT, slot};
}

static pxf_place place_read(compiler *state, const pxf_instruction *read, int32_t last_use) {
    if (!reads_planes(state, read->source))
        return (pxf_place){PXF_AREA_SOURCE + read->source, 0};
    state->routine->splits[read->source] = true;
    pxf_place *plane = &state->routine->source_planes[read->source][read->channel];
    if (plane->area == PXF_AREA_NONE)
        *plane = take_slot(state, 0, last_use);
    else if (state->slot_last_uses[plane->index] < last_use)
        state->slot_last_uses[plane->index] = last_use;
    return *plane;
}

static pxf_place place_constant(compiler *state, float number) {
    pxf_constant *constant = &state->routine->constants[state->constant_count];
    for (size_t lane = 0; lane < PXF_COUNT(constant->lanes); lane++)
        constant->lanes[lane] = number;
    return (pxf_place){PXF_AREA_CONSTANT, state->constant_count++};
}

/* Reads and constants are in place before the first step. */
static void place_inputs(compiler *state) {
    for (int32_t i = 0; i < state->program->instruction_count; i++) {
        const pxf_instruction *instruction = &state->program->instructions[i];
        value *input = &state->values[i];
        if (input->last_use != UNUSED && instruction->opcode == PXF_OP_READ)
            input->place = place_read(state, instruction, input->last_use);
        else if (input->last_use != UNUSED && instruction->opcode == PXF_OP_CONSTANT)
            input->place = place_constant(state, instruction->number);
    }
}

static pxf_point_kernel kernel_for(const compiler *state, const pxf_instruction *instruction) {
    const pxf_kernels *kernels = state->routine->kernels;
    const pxf_type operand_type = state->program->instructions[instruction->operands[0]].type;
    switch (instruction->opcode) {
    case PXF_OP_TABLE:
        return pxf_find_table_kernel(&state->program->tables[instruction->table], kernels);
    case PXF_OP_ABOVE:
        return kernels->above[operand_type];
    case PXF_OP_GRAY:
        return kernels->gray[instruction->type];
    case PXF_OP_WIDEN:
        return kernels->widen[operand_type];
    case PXF_OP_ROUND:
        return kernels->round[instruction->type];
    case PXF_OP_CAST:
        return kernels->cast[instruction->from][instruction->to];
    case PXF_OP_FLIP_SIGN:
        return kernels->flip_sign;
    case PXF_OP_DIFFERS:
        return kernels->differs[operand_type];
    case PXF_OP_CHOOSE:
        return kernels->choose[operand_type];
    case PXF_OP_COLOUR:
        return kernels->colour[instruction->type];
    default:
        return kernels->real[instruction->opcode];
    }
}

/* Of a kernel that reads the sources' pixels. `terms` may be NULL. */
static pxf_routine_call step_on_pixels(compiler *state, pxf_point_kernel kernel, const pxf_valid_terms *terms) {
    pxf_routine_call step = {kernel, .operands = {{PXF_AREA_SOURCE, 0}, {PXF_AREA_SOURCE + 1, 0}}};
    state->routine->reads_pixels = true;
    if (terms) {
        step.operands[2] = place_constant(state, 0);
        memcpy(&state->routine->constants[step.operands[2].index], terms, sizeof *terms);
    }
    return step;
}

static pxf_routine_call step_for(compiler *state, int32_t index) {
    pxf_valid_terms terms;
    const pxf_point_kernel mean = valid_mean(state, index, &terms);
    if (mean)
        return step_on_pixels(state, mean, &terms);
    pxf_instruction copy = state->program->instructions[index], *instruction = &copy;
    pxf_routine_call step = {.kernel = interleaved_gray(state, instruction)};
    if (step.kernel) {
        state->routine->reads_pixels = true;
        step.operands[0] =
            (pxf_place){PXF_AREA_SOURCE + state->program->instructions[instruction->operands[0]].source, 0};
        return step;
    }
    step.kernel = pxf_find_integer_kernel(state->program, index, state->routine->kernels, instruction);
    step.number = instruction->number;
    step.bits = pxf_instruction_bits(instruction);
    if (!step.kernel)
        step.kernel = kernel_for(state, instruction);
    for (int k = 0; k < 3; k++)
        if (instruction->operands[k] >= 0)
            step.operands[k] = state->values[instruction->operands[k]].place;
    if (instruction->opcode == PXF_OP_TABLE && state->line_kernels[instruction->table]) {
        step.kernel = state->line_kernels[instruction->table];
        step.table = &state->routine->lines[instruction->table];
    } else if (instruction->opcode == PXF_OP_TABLE) {
        step.table = state->program->tables[instruction->table].entries;
    }
    return step;
}

/* Appends a step that defines value `defined` at instruction `now`. A lone output goes straight to the target. */
static void emit(compiler *state, pxf_routine_call step, int32_t defined, int32_t now) {
    value *result = &state->values[defined];
    const bool is_target = !state->routine->merges && !state->keeps_alpha && defined == state->program->outputs[0];
    step.result = is_target ? (pxf_place){PXF_AREA_TARGET, 0} : take_slot(state, now, result->last_use);
    result->place = step.result;
    for (int32_t c = 0; state->routine->merges && result->uses == 1 && c < state->program->output_count; c++)
        if (state->program->outputs[c] == defined) {
            step.gives_plane = state->routine->is_given[c] = true;
            step.channel = c;
        }
    state->routine->steps[state->routine->step_count++] = step;
}

static void emit_steps(compiler *state) {
    const pxf_point_program *program = state->program;
    const pxf_type type = pxf_point_type(program);
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const value *current = &state->values[i];
        if (current->last_use == UNUSED)
            continue;
        /* An input that is output as it is needs a copy to reach the target, or to make its NaNs canonical. */
        if (current->place.area == PXF_AREA_NONE)
            emit(state, step_for(state, i), i, i);
        else if (current->last_use == program->instruction_count && (!state->routine->merges || type == PXF_F32))
            emit(state, (pxf_routine_call){state->routine->kernels->copy[type], .operands = {current->place}}, i, i);
    }
    for (int32_t c = 0; c < program->output_count; c++)
        state->routine->result_planes[c] = state->values[program->outputs[c]].place;
}

/* Where each channel goes through a straight table of its own, pixels need not be split. */
static void join_lines(const compiler *state) {
    const pxf_point_program *program = state->program;
    const int32_t channels = program->output_count;
    if (channels == 1 || PXF_LINES_PERIOD % channels || state->sources[0].channels != channels)
        return;
    pxf_lines *lines = state->routine->lines;
    pxf_point_kernel kernel = NULL;
    for (int32_t c = 0; c < channels; c++) {
        const pxf_instruction *output = &program->instructions[program->outputs[c]];
        if (output->opcode != PXF_OP_TABLE)
            return;
        const pxf_instruction *index = &program->instructions[output->operands[0]];
        kernel = state->line_kernels[output->table];
        if (!kernel || index->opcode != PXF_OP_READ || index->source != 0 || index->channel != c)
            return;
        pxf_set_channel_line(&lines[program->table_count], c, channels, &lines[output->table]);
    }
    state->routine->of_pixels = (pxf_routine_call){kernel, .table = &lines[program->table_count]};
}

static void fit_lines(const compiler *state) {
    for (int32_t t = 0; t < state->program->table_count; t++)
        state->line_kernels[t] =
            pxf_fit_line(&state->program->tables[t], state->routine->kernels, &state->routine->lines[t]);
    join_lines(state);
}

static void choose_steps(compiler *state) {
    const pxf_kernels *kernels = state->routine->kernels;
    pxf_valid_terms terms;
    const pxf_point_kernel valid = pxf_find_valid_idiom(state->program, state->sources, kernels, &terms);
    float number = 0;
    const pxf_point_kernel whole = valid ? valid : pxf_find_idiom(state->program, state->sources, kernels, &number);
    if (whole) {
        state->routine->merges = false;
        pxf_routine_call step = step_on_pixels(state, whole, valid ? &terms : NULL);
        step.number = number;
        emit(state, step, state->program->outputs[0], 0);
        return;
    }
    if (state->routine->lines)
        fit_lines(state);
    find_last_uses(state);
    place_inputs(state);
    emit_steps(state);
    if (state->keeps_alpha)
        state->routine->steps[state->routine->step_count++] =
            (pxf_routine_call){state->routine->kernels->keep_alpha[pxf_point_type(state->program)],
                               {PXF_AREA_TARGET, 0},
                               {state->routine->result_planes[0], {PXF_AREA_SOURCE, 0}},
                               .number = (float)state->sources[0].channels};
}

static void choose_chunk(const compiler *state) {
    const pxf_point_program *program = state->program;
    pxf_routine *routine = state->routine;
    int64_t sample_bytes = 1;
    for (int32_t i = 0; i < program->instruction_count; i++)
        sample_bytes = pxf_max(sample_bytes, pxf_sample_bytes(program->instructions[i].type));
    int64_t pixel_bytes =
        pxf_sample_bytes(pxf_point_type(program)) * program->output_count * routine->samples_per_pixel;
    for (int32_t s = 0; s < program->source_count; s++)
        pixel_bytes = pxf_max(pixel_bytes, pxf_pixel_bytes(&state->sources[s]));

    const int64_t samples = pxf_max(FEWEST_CHUNK_SAMPLES, CHUNK_BYTES / ((routine->slot_count + 2) * sample_bytes));
    routine->chunk_pixels = pxf_round_up(samples / routine->samples_per_pixel, PXF_WIDEST_VECTOR);
    routine->slot_bytes = routine->chunk_pixels * routine->samples_per_pixel * sample_bytes;
    routine->staging_bytes = routine->chunk_pixels * pixel_bytes;
}

static pxf_status compile(pxf_routine *routine, const pxf_point_program *program, bool keeps_alpha,
                          const pxf_shape sources[], const pxf_kernels *kernels, pxf_error *error) {
    const size_t count = (size_t)program->instruction_count, tables = (size_t)program->table_count;
    const bool fits_lines = tables && sources[0].width * sources[0].height * sources[0].batch >= FEWEST_LINE_PIXELS;
    *routine = (pxf_routine){.kernels = kernels,
                             .source_count = program->source_count,
                             .steps = calloc(count + 1, sizeof(pxf_routine_call)),
                             .constants = calloc(count, sizeof(pxf_constant)),
                             .lines = fits_lines ? malloc((tables + 1) * sizeof(pxf_lines)) : NULL,
                             .merges = program->output_count > 1,
                             .samples_per_pixel = program->per_sample ? sources[0].channels : 1};
    /* A read may take two slots: one for its plane and one for its copy. */
    compiler state = {routine,
                      program,
                      sources,
                      .values = calloc(count, sizeof(value)),
                      .slot_last_uses = calloc(2 * count, sizeof(int32_t)),
                      .line_kernels = calloc(tables + 1, sizeof(pxf_point_kernel)),
                      .keeps_alpha = keeps_alpha};
    const bool allocated = routine->steps && routine->constants && (routine->lines || !fits_lines) && state.values &&
                           state.slot_last_uses && state.line_kernels;
    if (allocated) {
        choose_steps(&state);
        choose_chunk(&state);
    }
    free(state.line_kernels);
    free(state.values);
    free(state.slot_last_uses);
    return allocated ? PXF_OK : pxf_fail_memory(error, "a point program");
}

/* Whether the last of two or four channels is the first source's own. */
static bool passes_alpha(const pxf_point_program *program, const int32_t channels[PXF_MAX_SOURCES]) {
    const int32_t count = program->output_count;
    const pxf_instruction *last = &program->instructions[program->outputs[count - 1]];
    return (count == 2 || count == PXF_RGBA) && channels[0] == count && channels[1] == count &&
           last->opcode == PXF_OP_READ && last->source == 0 && last->channel == count - 1 &&
           !pxf_is_storage_type(last->type);
}

/* Splitting pixels into planes costs more than most programs, so those that can run on samples do. */
pxf_status pxf_routine_compile(pxf_routine *routine, const pxf_point_program *program, const pxf_shape sources[],
                               const pxf_kernels *kernels, pxf_error *error) {
    *routine = (pxf_routine){0};
    pxf_point_program view = *program;
    const int32_t channels[PXF_MAX_SOURCES] = {sources[0].channels, sources[program->source_count - 1].channels};
    PXF_TRY(pxf_point_view_by_sample(&view, channels, error));
    if (passes_alpha(&view, channels)) {
        pxf_point_program colours = view;
        colours.output_count--;
        PXF_TRY(pxf_point_view_by_sample(&colours, (int32_t[]){colours.output_count, colours.output_count}, error));
        if (colours.per_sample)
            return compile(routine, &colours, true, sources, kernels, error);
    }
    return compile(routine, &view, false, sources, kernels, error);
}

static void set_chunk(pxf_routine *routine, int64_t chunk_pixels) {
    routine->slot_bytes = routine->slot_bytes / routine->chunk_pixels * chunk_pixels;
    routine->staging_bytes = routine->staging_bytes / routine->chunk_pixels * chunk_pixels;
    routine->chunk_pixels = chunk_pixels;
}

void pxf_routine_shorten(pxf_routine *routine, int64_t pixels) {
    set_chunk(routine, pxf_min(routine->chunk_pixels, pxf_round_up(pixels, PXF_WIDEST_VECTOR)));
}

void pxf_routine_fetch_ahead(pxf_routine *routine) {
    const int64_t pixel_bytes = routine->staging_bytes / routine->chunk_pixels;
    routine->prefetches = true;
    pxf_routine_shorten(routine,
                        pxf_max(FETCHED_BYTES / pixel_bytes, FEWEST_CHUNK_SAMPLES / 2 / routine->samples_per_pixel));
    routine->fetched_pixels = routine->chunk_pixels;
    if (routine->streams && routine->merges && routine->slot_count <= MOST_STREAMING_SLOTS)
        set_chunk(routine, pxf_max(routine->chunk_pixels, PXF_STREAMED_CHUNK_BYTES / sizeof(float)));
}

void pxf_routine_free(pxf_routine *routine) {
    free(routine->steps);
    free(routine->constants);
    free(routine->lines);
}

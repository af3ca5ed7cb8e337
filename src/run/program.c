/* A program keeps a schedule for each variant that it has met. Binding lowers the pipeline again, which is cheap, and
 * gives the new sizes and filters to the variant whose graph has the same structure. Only a new variant is fused. */
#include "run/program.h"

#include <stdlib.h>
#include <string.h>

#include "run/device.h"
#include "run/plan.h"

enum {
    MOST_VARIANTS = 16
};

typedef struct variant {
    pxf_graph graph; /* that it was compiled from */
    pxf_schedule *schedule;
} variant;

struct pxf_program {
    const pxf_pipeline *pipeline;
    pxf_parameters parameters; /* its own values, under the pipeline's names */
    bool fuses;
    pxf_meaning *meaning;            /* a copy of that of all its variants, or NULL before the first */
    variant variants[MOST_VARIANTS]; /* the most recently used first */
    int32_t variant_count;
    bool is_bound;
    pxf_plan plan;
    pxf_workspace workspace;
    pxf_image images[]; /* that a run is given */
};

pxf_status pxf_program_create(pxf_device *device, const pxf_pipeline *pipeline, pxf_program **program,
                              pxf_error *error) {
    if (program)
        *program = NULL;
    if (!device || !pipeline || !program)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_create: `device`, `pipeline` or `program` is NULL");
    pxf_parameters parameters = pipeline->parameters;
    parameters.list = calloc((size_t)parameters.count + 1, sizeof *parameters.list);
    pxf_program *made =
        calloc(1, sizeof *made + (size_t)(PXF_FIRST_OPERAND_BUFFER + parameters.image_count) * sizeof(pxf_image));
    if (!made || !parameters.list) {
        free(made);
        free(parameters.list);
        return pxf_fail_memory(error, "a program");
    }
    for (int32_t i = 0; i < parameters.count; i++)
        parameters.list[i] = pipeline->parameters.list[i];
    made->pipeline = pipeline;
    made->parameters = parameters;
    made->fuses = pxf_fusion_wanted();
    made->plan.device = device;
    *program = made;
    return PXF_OK;
}

static void keep_variants(pxf_program *program, int32_t count) {
    while (program->variant_count > count) {
        variant *last = &program->variants[--program->variant_count];
        pxf_schedule_destroy(last->schedule);
        pxf_graph_release(&last->graph);
    }
}

/* Whatever was made of a schedule goes before that changes. */
static void unbind(pxf_program *program) {
    program->is_bound = false;
    pxf_planes_forget(&program->workspace.planes, program->plan.device->backend);
    pxf_plan_unbind(&program->plan);
}

void pxf_program_destroy(pxf_program *program) {
    if (!program)
        return;
    unbind(program);
    pxf_workspace_clear(&program->workspace);
    keep_variants(program, 0);
    free(program->meaning);
    free(program->parameters.list);
    free(program);
}

pxf_status pxf_program_set_number(pxf_program *program, const char *name, double value, pxf_error *error) {
    if (!program)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_set_number: `program` is NULL");
    PXF_TRY(pxf_parameters_set_number(&program->parameters, name, value, error));
    program->is_bound = false;
    return PXF_OK;
}

pxf_status pxf_program_set_image(pxf_program *program, const char *name, const pxf_image *image, pxf_error *error) {
    if (!program)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_set_image: `program` is NULL");
    pxf_parameter *parameter;
    PXF_TRY(pxf_parameters_find(&program->parameters, name, true, &parameter, error));
    PXF_TRY(pxf_image_check(image, "the operand", error));
    PXF_TRY(pxf_device_check_memory(program->plan.device, image, "the operand", error));
    program->is_bound &= pxf_shape_equal(&parameter->image.shape, &image->shape);
    parameter->image = *image;
    parameter->is_set = true;
    return PXF_OK;
}

pxf_status pxf_program_set_meaning(pxf_program *program, const char *name, const pxf_meaning *meaning,
                                   pxf_error *error) {
    if (!program)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_set_meaning: `program` is NULL");
    pxf_parameter *parameter;
    PXF_TRY(pxf_parameters_find(&program->parameters, name, true, &parameter, error));
    pxf_meaning *own = &parameter->meaning;
    *own = pxf_no_changes(meaning).meaning;
    own->palette = NULL;
    own->palette_size = 0;
    own->depth = 0;
    own->ground = meaning ? meaning->ground : own->ground;
    program->is_bound = false;
    return PXF_OK;
}

/* Graphs refer to their input's palette, so the program has a copy, and starts afresh when that changes. */
static pxf_status keep_meaning(pxf_program *program, pxf_meaning *meaning, pxf_error *error) {
    if (!program->meaning || !pxf_meaning_equal(program->meaning, meaning)) {
        pxf_meaning *copy = pxf_meaning_copy(meaning);
        if (!copy)
            return pxf_fail_memory(error, "a program");
        keep_variants(program, 0);
        free(program->meaning);
        program->meaning = copy;
    }
    meaning->palette = program->meaning->palette;
    return PXF_OK;
}

static void make_most_recent(pxf_program *program, int32_t index) {
    const variant chosen = program->variants[index];
    memmove(program->variants + 1, program->variants, (size_t)index * sizeof chosen);
    program->variants[0] = chosen;
}

/* `*found` says whether a variant suits the request. It is then the most recent. */
static pxf_status bind_known_variant(pxf_program *program, pxf_request request, bool *found, pxf_error *error) {
    request.earlier = &program->variants[0].graph;
    pxf_graph graph;
    pxf_status status = pxf_schedule_lower(&request, program->fuses, &graph, error);
    for (int32_t i = 0; status == PXF_OK && !*found && i < program->variant_count; i++) {
        *found = pxf_graph_same_structure(&graph, &program->variants[i].graph);
        if (*found) {
            make_most_recent(program, i);
            status = pxf_schedule_bind(program->variants[0].schedule, &graph, error);
        }
    }
    pxf_graph_release(&graph);
    return status;
}

/* Its graph borrows nothing, since it may outlast the others. */
static pxf_status add_variant(pxf_program *program, const pxf_request *request, pxf_error *error) {
    keep_variants(program, MOST_VARIANTS - 1);
    variant *added = &program->variants[program->variant_count];
    added->schedule = NULL;
    pxf_status status = pxf_schedule_lower(request, program->fuses, &added->graph, error);
    if (status == PXF_OK)
        status = pxf_schedule_compile(&added->graph, program->fuses, &added->schedule, error);
    if (status == PXF_OK)
        status = pxf_schedule_copy_constants(added->schedule, &added->graph, false, error);
    if (status == PXF_OK) {
        make_most_recent(program, program->variant_count++);
    } else {
        pxf_schedule_destroy(added->schedule);
        pxf_graph_release(&added->graph);
    }
    return status;
}

const pxf_parameters *pxf_program_parameters(const pxf_program *program) {
    return &program->parameters;
}

pxf_status pxf_program_bind_schedule(pxf_program *program, const pxf_shape *input, const pxf_meaning *meaning,
                                     const pxf_schedule **schedule, pxf_error *error) {
    PXF_TRY(pxf_shape_check(input, "the input", error));
    PXF_TRY(pxf_meaning_check(meaning, input, error));
    /* Either may be the last plan's, which is about to change. */
    const pxf_shape shape = *input;
    pxf_meaning own_meaning = meaning ? *meaning : (pxf_meaning){0};
    unbind(program);
    PXF_TRY(keep_meaning(program, &own_meaning, error));

    const pxf_request request = {program->pipeline, &program->parameters, &shape, &own_meaning, NULL};
    bool found = false;
    if (program->variant_count)
        PXF_TRY(bind_known_variant(program, request, &found, error));
    if (!found)
        PXF_TRY(add_variant(program, &request, error));
    *schedule = program->variants[0].schedule;
    return PXF_OK;
}

pxf_status pxf_program_bind(pxf_program *program, const pxf_shape *input, const pxf_meaning *meaning,
                            const pxf_plan **plan, pxf_error *error) {
    if (plan)
        *plan = NULL;
    if (!program)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_bind: `program` is NULL");
    const pxf_schedule *schedule;
    PXF_TRY(pxf_program_bind_schedule(program, input, meaning, &schedule, error));
    pxf_plan *bound = &program->plan;
    bound->schedule = program->variants[0].schedule;
    PXF_TRY(bound->device->backend->prepare(bound->device, bound->schedule, &bound->executable, error));
    PXF_TRY(pxf_workspace_attach(&program->workspace, bound, error));
    program->is_bound = true;
    if (plan)
        *plan = bound;
    return PXF_OK;
}

pxf_status pxf_program_list_images(pxf_program *program, const pxf_image *input, const pxf_image *output,
                                   pxf_image **images, pxf_error *error) {
    *images = program->images;
    program->images[PXF_INPUT_BUFFER] = *input;
    program->images[PXF_OUTPUT_BUFFER] = *output;
    for (int32_t i = 0; i < program->parameters.count; i++) {
        const pxf_parameter *parameter = &program->parameters.list[i];
        if (!parameter->info.is_image)
            continue;
        const int32_t buffer = PXF_FIRST_OPERAND_BUFFER + parameter->image_number;
        pxf_image *operand = &program->images[buffer];
        *operand = pxf_operand_for(&parameter->image, program->variants[0].schedule->buffers[buffer].shape.batch);
        const pxf_status status = pxf_image_check_pair(operand, output, error);
        if (status != PXF_OK) {
            pxf_error_prefix(error, "$%s: ", parameter->info.name);
            return status;
        }
    }
    return PXF_OK;
}

pxf_status pxf_program_run(pxf_program *program, const pxf_image *input, const pxf_image *output, void *stream,
                           pxf_error *error) {
    if (!program || !program->is_bound)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_program_run: %s",
                        program ? "call pxf_program_bind first, and again after a number or a shape has changed"
                                : "`program` is NULL");
    PXF_TRY(pxf_workspace_check(&program->workspace, input, output, error));
    pxf_image *images;
    PXF_TRY(pxf_program_list_images(program, input, output, &images, error));
    return pxf_workspace_run(&program->workspace, images, stream, error);
}

pxf_workspace *pxf_program_workspace(pxf_program *program) {
    return program && program->is_bound ? &program->workspace : NULL;
}

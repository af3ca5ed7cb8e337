/* Plans and workspaces: a schedule bound to a device, and the checks that stand before every run. */
#include "run/plan.h"

#include <stdlib.h>
#include <string.h>

#include "run/device.h"
#include "run/values.h"

bool pxf_fusion_wanted(void) {
    const char *setting = getenv("PIXFUSE_FUSE");
    return !setting || strcmp(setting, "0") != 0;
}

static void forget_descriptions(pxf_plan *plan) {
    for (int32_t i = 0; plan->descriptions && i < plan->schedule->pass_count; i++)
        pxf_text_free(&plan->descriptions[i]);
    free(plan->descriptions);
    plan->descriptions = NULL;
}

static pxf_status describe_passes(pxf_plan *plan, pxf_error *error) {
    plan->descriptions = calloc((size_t)plan->schedule->pass_count, sizeof *plan->descriptions);
    for (int32_t i = 0; plan->descriptions && i < plan->schedule->pass_count; i++) {
        pxf_text *text = &plan->descriptions[i];
        pxf_pass_describe(&plan->schedule->passes[i], text);
        pxf_text_append(text, "; ");
        plan->device->backend->describe_pass(plan->executable, i, text);
        if (text->failed)
            forget_descriptions(plan);
    }
    return plan->descriptions ? PXF_OK : pxf_fail_memory(error, "a plan");
}

static pxf_status fill_plan(pxf_plan *plan, const pxf_pipeline *pipeline, const pxf_shape *input,
                            const pxf_meaning *meaning, pxf_error *error) {
    PXF_TRY(pxf_schedule_create(pipeline, input, meaning, pxf_fusion_wanted(), &plan->schedule, error));
    PXF_TRY(plan->device->backend->prepare(plan->device, plan->schedule, &plan->executable, error));
    return describe_passes(plan, error);
}

pxf_status pxf_plan_create(pxf_device *device, const pxf_pipeline *pipeline, const pxf_shape *input, pxf_plan **plan,
                           pxf_error *error) {
    return pxf_plan_create_with(device, pipeline, input, NULL, plan, error);
}

pxf_status pxf_plan_create_with(pxf_device *device, const pxf_pipeline *pipeline, const pxf_shape *input,
                                const pxf_meaning *meaning, pxf_plan **plan, pxf_error *error) {
    if (!plan)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_plan_create: `plan` is NULL");
    *plan = NULL;
    if (!device || !pipeline)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_plan_create: `%s` is NULL", device ? "pipeline" : "device");
    PXF_TRY(pxf_shape_check(input, "the input", error));
    PXF_TRY(pxf_meaning_check(meaning, input, error));
    pxf_plan *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a plan");
    made->device = device;
    const pxf_status status = fill_plan(made, pipeline, input, meaning, error);
    if (status == PXF_OK)
        *plan = made;
    else
        pxf_plan_destroy(made);
    return status;
}

void pxf_plan_unbind(pxf_plan *plan) {
    forget_descriptions(plan);
    if (plan->executable)
        plan->device->backend->release(plan->executable);
    *plan = (pxf_plan){.device = plan->device};
}

void pxf_plan_destroy(pxf_plan *plan) {
    if (!plan)
        return;
    pxf_schedule *schedule = plan->schedule;
    pxf_plan_unbind(plan);
    pxf_schedule_destroy(schedule);
    free(plan);
}

const pxf_meaning *pxf_plan_output_meaning(const pxf_plan *plan) {
    return plan ? plan->schedule->meaning : NULL;
}

bool pxf_plan_output_transform(const pxf_plan *plan, double m[6]) {
    if (!plan || !m || !(plan->schedule->changes.keeps & PXF_KEEPS_PLACES))
        return false;
    const pxf_affine *map = &plan->schedule->changes.map;
    memcpy(m, (double[]){map->xx, map->xy, map->x0, map->yx, map->yy, map->y0}, 6 * sizeof *m);
    return true;
}

pxf_shape pxf_plan_output_shape(const pxf_plan *plan) {
    return plan ? plan->schedule->buffers[PXF_OUTPUT_BUFFER].shape : (pxf_shape){0};
}

int64_t pxf_plan_get(const pxf_plan *plan, pxf_plan_property property) {
    if (!plan)
        return -1;
    switch (property) {
    case PXF_PLAN_PASSES:
        return plan->schedule->pass_count;
    case PXF_PLAN_HALO_LEFT:
        return plan->schedule->halo.left;
    case PXF_PLAN_HALO_RIGHT:
        return plan->schedule->halo.right;
    case PXF_PLAN_HALO_TOP:
        return plan->schedule->halo.top;
    case PXF_PLAN_HALO_BOTTOM:
        return plan->schedule->halo.bottom;
    case PXF_PLAN_HALO_FRONT:
        return plan->schedule->halo.front;
    case PXF_PLAN_HALO_BACK:
        return plan->schedule->halo.back;
    case PXF_PLAN_SCRATCH_BYTES:
        return plan->device->backend->scratch_bytes(plan->executable);
    }
    return -1;
}

const char *pxf_plan_describe_pass(const pxf_plan *plan, size_t pass) {
    if (!plan || pass >= (size_t)plan->schedule->pass_count)
        return NULL;
    const bool described = plan->descriptions || describe_passes((pxf_plan *)plan, NULL) == PXF_OK;
    return described ? plan->descriptions[pass].chars : plan->schedule->passes[pass].stages;
}

pxf_status pxf_workspace_attach(pxf_workspace *workspace, const pxf_plan *plan, pxf_error *error) {
    const pxf_backend *backend = plan->device->backend;
    free(workspace->values);
    pxf_planes_forget(&workspace->planes, backend);
    *workspace = (pxf_workspace){plan, plan->device, workspace->state, .planes = workspace->planes};
    if (!workspace->state)
        PXF_TRY(backend->create_state(plan->device, &workspace->state, error));
    return backend->attach(workspace->state, plan->executable, error);
}

void pxf_workspace_clear(pxf_workspace *workspace) {
    if (workspace->state) {
        workspace->device->backend->destroy_state(workspace->state);
        pxf_planes_release(&workspace->planes, workspace->device->backend);
    }
    free(workspace->values);
}

pxf_status pxf_workspace_create(const pxf_plan *plan, pxf_workspace **workspace, pxf_error *error) {
    if (!workspace)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_workspace_create: `workspace` is NULL");
    *workspace = NULL;
    if (!plan)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_workspace_create: `plan` is NULL");
    pxf_workspace *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a workspace");
    const pxf_status status = pxf_workspace_attach(made, plan, error);
    if (status == PXF_OK)
        *workspace = made;
    else
        pxf_workspace_destroy(made);
    return status;
}

void pxf_workspace_destroy(pxf_workspace *workspace) {
    if (workspace)
        pxf_workspace_clear(workspace);
    free(workspace);
}

pxf_status pxf_check_given_image(const pxf_device *device, const pxf_schedule *schedule, int32_t buffer,
                                 const pxf_image *image, const char *role, pxf_error *error) {
    const pxf_shape *planned = &schedule->buffers[buffer].shape;
    if (!pxf_shape_equal(&image->shape, planned))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the shape of %s is %s, but the plan's is %s", role,
                        pxf_shape_describe(&image->shape).chars, pxf_shape_describe(planned).chars);
    return pxf_device_check_memory(device, image, role, error);
}

pxf_status pxf_workspace_check(pxf_workspace *workspace, const pxf_image *input, const pxf_image *output,
                               pxf_error *error) {
    memset(workspace->phase_ms, 0, sizeof workspace->phase_ms);
    workspace->has_result = false;
    PXF_TRY(pxf_image_check_pair(input, output, error));
    const pxf_plan *plan = workspace->plan;
    PXF_TRY(pxf_check_given_image(plan->device, plan->schedule, PXF_INPUT_BUFFER, input, "the input", error));
    return pxf_check_given_image(plan->device, plan->schedule, PXF_OUTPUT_BUFFER, output, "the output", error);
}

pxf_status pxf_workspace_run(pxf_workspace *workspace, const pxf_image images[], void *stream, pxf_error *error) {
    pxf_device *device = workspace->device;
    bool as_planes;
    PXF_TRY(pxf_planes_prepare(&workspace->planes, device, workspace->plan->schedule, images, &as_planes, error));
    PXF_TRY(device->backend->run(as_planes ? workspace->planes.state : workspace->state,
                                 as_planes ? workspace->planes.images : images, stream, workspace->phase_ms, error));
    workspace->has_result = true;
    return PXF_OK;
}

pxf_status pxf_run(pxf_workspace *workspace, const pxf_image *input, const pxf_image *output, void *stream,
                   pxf_error *error) {
    if (!workspace)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_run: `workspace` is NULL");
    if (workspace->plan->schedule->operand_count)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_run: the pipeline takes images by name; call pxf_program_run");
    PXF_TRY(pxf_workspace_check(workspace, input, output, error));
    return pxf_workspace_run(workspace, (pxf_image[]){*input, *output}, stream, error);
}

pxf_status pxf_workspace_get_values(pxf_workspace *workspace, const pxf_reported_value **values, pxf_error *error) {
    if (!values)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_workspace_get_values: `values` is NULL");
    *values = NULL;
    if (!workspace)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_workspace_get_values: `workspace` is NULL");
    if (!workspace->has_result)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_workspace_get_values: the workspace has not run, or its last run failed");
    const pxf_plan *plan = workspace->plan;
    PXF_TRY(pxf_values_fetch(plan->schedule, plan->device->backend->read_report, workspace->state, &workspace->values,
                             error));
    *values = workspace->values;
    return PXF_OK;
}

double pxf_workspace_phase_ms(const pxf_workspace *workspace, pxf_phase phase) {
    return workspace && (unsigned)phase < PXF_PHASE_COUNT ? workspace->phase_ms[phase] : -1;
}

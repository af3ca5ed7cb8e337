#include "engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* On a GPU a changed number may cost a compilation, so "auto" keeps to the CPU while that is faster than this. */
    SLOW_RUN_MS = 500
};

pxf_status engine_open(engine *devices, const char *device, int32_t threads, const pxf_file_options *options,
                       pxf_error *error) {
    *devices = (engine){.automatic = strcmp(device, "auto") == 0, .options = options};
    CHECK(pxf_device_open("cpu", threads, &devices->cpu, error));
    if (devices->automatic || strcmp(device, "cpu") == 0)
        return PXF_OK;
    return pxf_device_open(device, threads, &devices->other, error);
}

void engine_close(engine *devices) {
    pxf_device_close(devices->other);
    pxf_device_close(devices->cpu);
}

static bool same_shape(const pxf_shape *a, const pxf_shape *b) {
    return a->width == b->width && a->height == b->height && a->batch == b->batch && a->channels == b->channels &&
           a->type == b->type && a->has_alpha == b->has_alpha && (!a->has_alpha || a->alpha == b->alpha);
}

/* Fresh memory takes longer to touch than a blur takes to fill it. A result of another shape replaces the last one only
 * once it is whole. */
static pxf_status run_into(pxf_workspace *workspace, const pxf_shape *shape, const pxf_image *input, pxf_image *output,
                           pxf_error *error) {
    if (output->data && same_shape(shape, &output->shape))
        return pxf_run(workspace, input, output, NULL, error);
    pxf_image fresh;
    CHECK(pxf_image_alloc(NULL, shape, &fresh, error));
    const pxf_status status = pxf_run(workspace, input, &fresh, NULL, error);
    pxf_image_free(NULL, status == PXF_OK ? output : &fresh);
    if (status == PXF_OK)
        *output = fresh;
    return status;
}

static pxf_status write_report(pxf_device *device, pxf_workspace *workspace, run_report *report, pxf_error *error) {
    const pxf_reported_value *first;
    CHECK(pxf_workspace_get_values(workspace, &first, error));
    *report = (run_report){.device = pxf_device_get_info(device)};
    for (pxf_phase phase = PXF_PHASE_UPLOAD; phase <= PXF_PHASE_DOWNLOAD; phase++)
        report->ms += pxf_workspace_phase_ms(workspace, phase);
    for (const pxf_reported_value *value = first; value; value = value->next) {
        append_text(report->values, sizeof report->values, "%s%s", value == first ? "" : ", ", value->name);
        for (int32_t c = 0; c < value->channels; c++)
            append_text(report->values, sizeof report->values, " %.6g", value->numbers[c]);
    }
    return PXF_OK;
}

/* So that a scale such as 7/3 gives back whole pixels exactly. */
static double snap(double position) {
    return round(position * 1024) / 1024;
}

/* A result that is neither mirrored nor rotated lies over the part of the input that it shows. Any other keeps the size
 * of its pixels, and is centred. `input` may be `output`. */
static void place_result(const pxf_plan *plan, const picture *input, picture *output) {
    const pxf_shape before = input->volume.shape, after = pxf_plan_output_shape(plan);
    const extent place = input->place;
    double m[6];
    output->is_upright = pxf_plan_output_transform(plan, m) && m[0] > 0 && m[4] > 0;
    extent shown = {floor((double)(before.width - after.width) / 2), floor((double)(before.height - after.height) / 2),
                    (double)after.width, (double)after.height};
    if (output->is_upright)
        shown = (extent){snap(m[2]), snap(m[5]), snap(m[0] * shown.width), snap(m[4] * shown.height)};
    const double across = place.width / (double)before.width, down = place.height / (double)before.height;
    output->place =
        (extent){place.x + shown.x * across, place.y + shown.y * down, shown.width * across, shown.height * down};
}

/* `report` may be NULL. */
static pxf_status run_on(pxf_device *device, const pxf_pipeline *pipeline, const picture *input, picture *output,
                         run_report *report, pxf_error *error) {
    const pxf_meaning *meaning = &input->meaning.of_samples;
    pxf_plan *plan;
    CHECK(pxf_plan_create_with(device, pipeline, &input->volume.shape, meaning, &plan, error));
    const pxf_shape shape = pxf_plan_output_shape(plan);
    pxf_workspace *workspace = NULL;
    pxf_status status = pxf_workspace_create(plan, &workspace, error);
    if (status == PXF_OK)
        status = run_into(workspace, &shape, &input->volume, &output->volume, error);
    if (status == PXF_OK)
        status = copy_meaning(&output->meaning, pxf_plan_output_meaning(plan), meaning, error);
    if (status == PXF_OK)
        place_result(plan, input, output);
    if (status == PXF_OK && report)
        status = write_report(device, workspace, report, error);
    pxf_workspace_destroy(workspace);
    pxf_plan_destroy(plan);
    return status;
}

pxf_status engine_parse(const engine *devices, const char *text, pxf_pipeline **pipeline, pxf_error *error) {
    return pxf_pipeline_parse_with(text, devices->options, NULL, NULL, 0, pipeline, error);
}

pxf_status engine_run(engine *devices, const pxf_pipeline *pipeline, const picture *input, picture *output,
                      run_report *report, pxf_error *error) {
    if (devices->automatic && !devices->gpu_tried && report->ms > SLOW_RUN_MS) {
        devices->gpu_tried = true;
        if (pxf_device_open("auto", 1, &devices->other, NULL) == PXF_OK &&
            !pxf_device_get_info(devices->other)->is_gpu) {
            pxf_device_close(devices->other);
            devices->other = NULL;
        }
    }
    if (devices->other) {
        const pxf_status status = run_on(devices->other, pipeline, input, output, report, error);
        if (status == PXF_OK || !devices->automatic)
            return status;
    }
    return run_on(devices->cpu, pipeline, input, output, report, error);
}

pxf_status run_text(pxf_device *device, const char *text, const pxf_image *input, const pxf_meaning *meaning,
                    pxf_image *output, pxf_error *error) {
    pxf_pipeline *pipeline;
    CHECK(pxf_pipeline_parse(text, &pipeline, error));
    picture from = {.volume = *input}, to = {.volume = *output};
    if (meaning)
        from.meaning.of_samples = *meaning;
    const pxf_status status = run_on(device, pipeline, &from, &to, NULL, error);
    *output = to.volume;
    free(to.meaning.palette);
    pxf_pipeline_destroy(pipeline);
    return status;
}

pxf_status plan_shape(pxf_device *device, const pxf_pipeline *pipeline, picture *planned, pxf_error *error) {
    const pxf_meaning *meaning = &planned->meaning.of_samples;
    pxf_plan *plan;
    CHECK(pxf_plan_create_with(device, pipeline, &planned->volume.shape, meaning, &plan, error));
    place_result(plan, planned, planned);
    planned->volume.shape = pxf_plan_output_shape(plan);
    const pxf_status status = copy_meaning(&planned->meaning, pxf_plan_output_meaning(plan), meaning, error);
    pxf_plan_destroy(plan);
    return status;
}

#include "run/planes.h"

#include <stdlib.h>

#include "core/error.h"
#include "ops/sample_math.h"

static bool is_planes(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    return shape->channels > 1 && shape->width > 1 && image->stride_x == (int64_t)pxf_type_size(shape->type) &&
           (shape->batch == 1 || (image->stride_batch % shape->channels == 0 &&
                                  image->stride_batch / shape->channels == image->stride_channel));
}

static bool fills_alike(pxf_border border, const float *fill, int32_t channels) {
    for (int32_t c = 1; border == PXF_BORDER_CONSTANT && c < channels; c++)
        if (pxf_bits(fill[c]) != pxf_bits(fill[0]))
            return false;
    return true;
}

static bool treats_alike(const pxf_pass *pass) {
    if (!pass->store.per_sample || pass->kind == PXF_PASS_HISTOGRAM)
        return false;
    if (pass->kind == PXF_PASS_POINT)
        return true;
    const pxf_fourier *fourier = &pass->fourier;
    if (pass->kind == PXF_PASS_FOURIER)
        return pass->load.per_sample && fourier->mode == PXF_FOURIER_FILTER &&
               fills_alike(fourier->border, fourier->fill, fourier->input.channels);
    return pass->load.per_sample && fills_alike(pass->window.border, pass->window.fill, pass->window.shape.channels);
}

bool pxf_planes_suit(const pxf_schedule *schedule, const pxf_image *input, const pxf_image *output) {
    bool suits = is_planes(input) && is_planes(output);
    for (int32_t i = 0; suits && i < schedule->buffer_count; i++)
        suits = !schedule->buffers[i].contents;
    for (int32_t i = 0; suits && i < schedule->pass_count; i++)
        suits = treats_alike(&schedule->passes[i]);
    return suits;
}

static void split_shape(pxf_shape *shape) {
    shape->batch *= shape->channels;
    shape->channels = 1;
    shape->has_alpha = false;
    shape->alpha = 0;
}

static void split_pass(pxf_pass *pass) {
    if (pass->kind == PXF_PASS_POINT)
        return;
    split_shape(&pass->filtered);
    if (pass->kind == PXF_PASS_FOURIER) {
        split_shape(&pass->fourier.input);
        split_shape(&pass->fourier.result);
    } else {
        split_shape(&pass->window.shape);
    }
}

static pxf_image split_image(pxf_image image) {
    split_shape(&image.shape);
    image.stride_batch = image.stride_channel;
    image.stride_channel = image.stride_x;
    return image;
}

static pxf_status prepare(pxf_planes *planes, const pxf_plan *plan, pxf_error *error) {
    const pxf_schedule *whole = plan->schedule;
    pxf_schedule *split = &planes->schedule;
    *split = *whole;
    split->buffers = calloc((size_t)whole->buffer_count, sizeof *split->buffers);
    split->passes = calloc((size_t)whole->pass_count, sizeof *split->passes);
    if (!split->buffers || !split->passes)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < whole->buffer_count; i++) {
        split->buffers[i] = whole->buffers[i];
        split_shape(&split->buffers[i].shape);
    }
    for (int32_t i = 0; i < whole->pass_count; i++) {
        split->passes[i] = whole->passes[i];
        split_pass(&split->passes[i]);
    }
    const pxf_backend *backend = plan->device->backend;
    PXF_TRY(backend->prepare(plan->device, split, &planes->executable, error));
    return backend->create_state(planes->executable, &planes->state, error);
}

pxf_status pxf_planes_run(pxf_planes *planes, const pxf_plan *plan, const pxf_image *input, const pxf_image *output,
                          void *stream, double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    if (!planes->state) {
        pxf_planes_release(planes, plan->device->backend);
        PXF_TRY(prepare(planes, plan, error));
    }
    const pxf_image from = split_image(*input), to = split_image(*output);
    return plan->device->backend->run(planes->state, &from, &to, stream, phase_ms, error);
}

void pxf_planes_release(pxf_planes *planes, const pxf_backend *backend) {
    if (planes->state)
        backend->destroy_state(planes->state);
    if (planes->executable)
        backend->release(planes->executable);
    free(planes->schedule.buffers);
    free(planes->schedule.passes);
    *planes = (pxf_planes){0};
}

#include "plan/planes.h"

#include <stdlib.h>

#include "core/error.h"
#include "ops/sample_math.h"

static bool fills_alike(pxf_border border, const float *fill, int32_t channels) {
    for (int32_t c = 1; border == PXF_BORDER_CONSTANT && c < channels; c++)
        if (pxf_bits(fill[c]) != pxf_bits(fill[0]))
            return false;
    return true;
}

bool pxf_filters_channels_alike(const pxf_pass *pass) {
    if (pass->kind == PXF_PASS_POINT)
        return true;
    if (pass->kind == PXF_PASS_HISTOGRAM || !pass->load.per_sample)
        return false;
    const pxf_fourier *fourier = &pass->fourier;
    if (pass->kind == PXF_PASS_FOURIER)
        return fourier->mode == PXF_FOURIER_FILTER &&
               fills_alike(fourier->border, fourier->fill, fourier->input.channels);
    return fills_alike(pass->window.border, pass->window.fill, pass->window.shape.channels);
}

pxf_shape pxf_shape_as_planes(pxf_shape shape, bool as_batch) {
    const int64_t batch = as_batch ? shape.batch * shape.channels : shape.batch;
    return (pxf_shape){shape.width, shape.height, batch, 1, shape.type, false, 0};
}

static void split_pass(pxf_pass *pass, bool as_batch) {
    if (pass->kind == PXF_PASS_POINT)
        return;
    pass->filtered = pxf_shape_as_planes(pass->filtered, as_batch);
    if (pass->kind == PXF_PASS_FOURIER) {
        pass->fourier.input = pxf_shape_as_planes(pass->fourier.input, as_batch);
        pass->fourier.result = pxf_shape_as_planes(pass->fourier.result, as_batch);
    } else {
        pass->window.shape = pxf_shape_as_planes(pass->window.shape, as_batch);
    }
}

pxf_status pxf_schedule_as_planes(pxf_schedule *planes, const pxf_schedule *whole, bool as_batch, pxf_error *error) {
    *planes = *whole;
    planes->buffers = calloc((size_t)whole->buffer_count, sizeof *planes->buffers);
    planes->passes = calloc((size_t)whole->pass_count, sizeof *planes->passes);
    if (!planes->buffers || !planes->passes)
        return pxf_fail_memory(error, "a plan");
    for (int32_t i = 0; i < whole->buffer_count; i++) {
        planes->buffers[i] = whole->buffers[i];
        planes->buffers[i].shape = pxf_shape_as_planes(whole->buffers[i].shape, as_batch);
    }
    for (int32_t i = 0; i < whole->pass_count; i++) {
        planes->passes[i] = whole->passes[i];
        split_pass(&planes->passes[i], as_batch);
    }
    return PXF_OK;
}

void pxf_schedule_of_planes_free(pxf_schedule *planes) {
    free(planes->buffers);
    free(planes->passes);
}

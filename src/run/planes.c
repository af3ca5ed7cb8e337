#include "run/planes.h"

#include "core/error.h"
#include "plan/planes.h"

static bool is_planes(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    return shape->channels > 1 && shape->width > 1 && image->stride_x == (int64_t)pxf_type_size(shape->type) &&
           (shape->batch == 1 || (image->stride_batch % shape->channels == 0 &&
                                  image->stride_batch / shape->channels == image->stride_channel));
}

bool pxf_planes_suit(const pxf_schedule *schedule, const pxf_image *input, const pxf_image *output) {
    bool suits = is_planes(input) && is_planes(output);
    for (int32_t i = 0; suits && i < schedule->buffer_count; i++)
        suits = !schedule->buffers[i].contents;
    for (int32_t i = 0; suits && i < schedule->pass_count; i++)
        suits = schedule->passes[i].store.per_sample && pxf_filters_channels_alike(&schedule->passes[i]);
    return suits;
}

static pxf_image split_image(pxf_image image) {
    image.shape = pxf_shape_as_planes(image.shape, true);
    image.stride_batch = image.stride_channel;
    image.stride_channel = image.stride_x;
    return image;
}

static pxf_status prepare(pxf_planes *planes, const pxf_plan *plan, pxf_error *error) {
    PXF_TRY(pxf_schedule_as_planes(&planes->schedule, plan->schedule, true, error));
    const pxf_backend *backend = plan->device->backend;
    PXF_TRY(backend->prepare(plan->device, &planes->schedule, &planes->executable, error));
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
    pxf_schedule_of_planes_free(&planes->schedule);
    *planes = (pxf_planes){0};
}

#include "run/planes.h"

#include <stdlib.h>

#include "core/error.h"
#include "primitives/point/simplify.h"

static bool is_planar(const pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    return shape->channels > 1 && shape->width > 1 && image->stride_x == (int64_t)pxf_type_size(shape->type);
}

static bool continues(int64_t stride, int64_t count, int64_t next_stride) {
    return next_stride % count == 0 && next_stride / count == stride;
}

/* Whether the planes are evenly spaced, taken image by image (nchw) or channel by channel (cdhw). */
static bool all_are_planes(const pxf_schedule *schedule, const pxf_image images[], bool by_channel) {
    bool are = true;
    for (const pxf_image *image = images; are && image < images + pxf_given_images(schedule); image++)
        are = is_planar(image) &&
              (image->shape.batch == 1 ||
               (by_channel ? continues(image->stride_batch, image->shape.batch, image->stride_channel)
                           : continues(image->stride_channel, image->shape.channels, image->stride_batch)));
    return are;
}

/* Image by image, the slices of a channel's volume do not follow each other. */
static bool spans_slices(const pxf_schedule *schedule) {
    bool spans = false;
    for (int32_t i = 0; i < schedule->pass_count; i++)
        spans |= pxf_pass_needs(&schedule->passes[i]).spans_slices;
    return spans;
}

static bool split_buffers(pxf_schedule *planes, const pxf_schedule *whole) {
    bool can = true;
    for (int32_t i = 0; i < whole->buffer_count; i++) {
        const pxf_buffer *buffer = &whole->buffers[i];
        can &= !buffer->contents && buffer->shape.channels == whole->buffers[PXF_INPUT_BUFFER].shape.channels;
        planes->buffers[i] = (pxf_buffer){pxf_shape_as_planes(buffer->shape), .slot = buffer->slot};
    }
    return can;
}

static pxf_status split_passes(pxf_schedule *planes, const pxf_schedule *whole, bool *can, pxf_error *error) {
    for (int32_t i = 0; *can && i < whole->pass_count; i++) {
        const pxf_pass *all = &whole->passes[i];
        pxf_pass *pass = &planes->passes[planes->pass_count++];
        *pass = *all;
        pass->filtered = pxf_shape_as_planes(all->filtered);
        PXF_TRY(pxf_point_for_planes(&all->store, all->filtered.channels, &pass->store, error));
        *can = pass->store.instruction_count && (all->kind == PXF_KIND_POINT || all->load.per_sample) &&
               pxf_primitive_of(pass->kind)->split_channels(pass);
    }
    return PXF_OK;
}

static pxf_status decide(pxf_planes *planes, pxf_device *device, const pxf_schedule *whole, pxf_error *error) {
    pxf_planes_forget(planes, device->backend);
    planes->schedule = (pxf_schedule){.buffers = calloc((size_t)whole->buffer_count, sizeof(pxf_buffer)),
                                      .buffer_count = whole->buffer_count,
                                      .slot_count = whole->slot_count,
                                      .operand_count = whole->operand_count,
                                      .passes = calloc((size_t)whole->pass_count, sizeof(pxf_pass))};
    planes->images = calloc((size_t)pxf_given_images(whole), sizeof(pxf_image));
    if (!planes->schedule.buffers || !planes->schedule.passes || !planes->images)
        return pxf_fail_memory(error, "a plan");
    bool can = split_buffers(&planes->schedule, whole);
    PXF_TRY(split_passes(&planes->schedule, whole, &can, error));
    if (can) {
        PXF_TRY(device->backend->prepare(device, &planes->schedule, &planes->executable, error));
        if (!planes->state)
            PXF_TRY(device->backend->create_state(device, &planes->state, error));
        PXF_TRY(device->backend->attach(planes->state, planes->executable, error));
    }
    planes->is_decided = true;
    return PXF_OK;
}

pxf_status pxf_planes_prepare(pxf_planes *planes, pxf_device *device, const pxf_schedule *whole,
                              const pxf_image images[], bool *suits, pxf_error *error) {
    const bool by_channel = all_are_planes(whole, images, true);
    *suits = by_channel || (all_are_planes(whole, images, false) && !spans_slices(whole));
    if (*suits && !planes->is_decided)
        PXF_TRY(decide(planes, device, whole, error));
    *suits &= planes->executable != NULL;
    for (int32_t i = 0; *suits && i < pxf_given_images(whole); i++) {
        pxf_image *image = &planes->images[i];
        *image = images[i];
        image->shape = pxf_shape_as_planes(image->shape);
        if (!by_channel || images[i].shape.batch == 1)
            image->stride_batch = image->stride_channel;
        image->stride_channel = image->stride_x;
    }
    return PXF_OK;
}

void pxf_planes_forget(pxf_planes *planes, const pxf_backend *backend) {
    if (planes->executable)
        backend->release(planes->executable);
    for (int32_t i = 0; i < planes->schedule.pass_count; i++)
        pxf_point_release(&planes->schedule.passes[i].store);
    free(planes->schedule.buffers);
    free(planes->schedule.passes);
    free(planes->images);
    *planes = (pxf_planes){.state = planes->state};
}

void pxf_planes_release(pxf_planes *planes, const pxf_backend *backend) {
    if (planes->state)
        backend->destroy_state(planes->state);
    pxf_planes_forget(planes, backend);
}

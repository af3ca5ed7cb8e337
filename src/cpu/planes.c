#include "cpu/planes.h"

#include <stdlib.h>

#include "core/error.h"
#include "ops/sample_math.h"
#include "plan/simplify.h"

static void make_gray(pxf_shape *shape) {
    *shape = (pxf_shape){shape->width, shape->height, shape->batch, 1, shape->type, false, 0};
}

static bool buffers_can_part(const pxf_schedule *whole) {
    const int32_t channels = whole->buffers[PXF_INPUT_BUFFER].shape.channels;
    bool can = channels > 1;
    for (int32_t i = 0; i < whole->buffer_count; i++) {
        const pxf_buffer *buffer = &whole->buffers[i];
        can &= buffer->shape.channels == channels && !buffer->contents &&
               (i < PXF_FIRST_SCRATCH_BUFFER || buffer->slot >= 0);
    }
    return can;
}

/* Histograms pool their channels, and transforms pair their lines. */
static bool filter_can_part(const pxf_pass *pass, int32_t channels) {
    if (pass->kind == PXF_PASS_POINT)
        return true;
    if (pass->kind == PXF_PASS_HISTOGRAM || pass->kind == PXF_PASS_FOURIER || pass->window.shape.channels != channels)
        return false;
    bool can = true;
    for (int32_t c = 1; pass->window.border == PXF_BORDER_CONSTANT && c < channels; c++)
        can &= pxf_bits(pass->window.fill[c]) == pxf_bits(pass->window.fill[0]);
    return can;
}

static pxf_status part_pass(pxf_pass *pass, int32_t channels, bool *parted, pxf_error *error) {
    const int32_t of_sources[PXF_MAX_SOURCES] = {channels, channels};
    *parted = filter_can_part(pass, channels);
    if (!*parted)
        return PXF_OK;
    PXF_TRY(pxf_program_view_by_sample(&pass->store, of_sources, error));
    *parted = pass->store.per_sample && (pass->kind == PXF_PASS_POINT || pass->load.per_sample);
    make_gray(&pass->window.shape);
    make_gray(&pass->filtered);
    return PXF_OK;
}

pxf_status pxf_plane_schedule_init(pxf_schedule *plane, const pxf_schedule *whole, pxf_error *error) {
    *plane = (pxf_schedule){0};
    if (!buffers_can_part(whole))
        return PXF_OK;
    plane->buffers = calloc((size_t)whole->buffer_count, sizeof *plane->buffers);
    plane->passes = calloc((size_t)whole->pass_count, sizeof *plane->passes);
    if (!plane->buffers || !plane->passes)
        return pxf_fail_memory(error, "a plan");
    for (; plane->buffer_count < whole->buffer_count; plane->buffer_count++) {
        plane->buffers[plane->buffer_count] = whole->buffers[plane->buffer_count];
        make_gray(&plane->buffers[plane->buffer_count].shape);
    }
    bool parted = true;
    for (int32_t i = 0; parted && i < whole->pass_count; i++) {
        plane->passes[i] = whole->passes[i];
        PXF_TRY(part_pass(&plane->passes[i], whole->buffers[PXF_INPUT_BUFFER].shape.channels, &parted, error));
    }
    plane->pass_count = parted ? whole->pass_count : 0;
    return PXF_OK;
}

void pxf_plane_schedule_free(pxf_schedule *plane) {
    free(plane->buffers);
    free(plane->passes);
}

pxf_image pxf_plane_of(const pxf_image *image, int32_t channel) {
    pxf_image plane = *image;
    make_gray(&plane.shape);
    plane.offset += channel * image->stride_channel;
    return plane;
}

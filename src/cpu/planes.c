#include "cpu/planes.h"

#include "core/error.h"
#include "plan/planes.h"
#include "plan/simplify.h"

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

/* Transforms take channels apart themselves. */
static bool filters_can_part(const pxf_schedule *whole, int32_t channels) {
    bool can = true;
    for (const pxf_pass *pass = whole->passes; can && pass < whole->passes + whole->pass_count; pass++)
        can = pass->kind != PXF_PASS_FOURIER && pxf_filters_channels_alike(pass) &&
              (pass->kind == PXF_PASS_POINT || pass->window.shape.channels == channels);
    return can;
}

pxf_status pxf_plane_schedule_init(pxf_schedule *plane, const pxf_schedule *whole, pxf_error *error) {
    const int32_t channels = whole->buffers[PXF_INPUT_BUFFER].shape.channels;
    const int32_t of_sources[PXF_MAX_SOURCES] = {channels, channels};
    *plane = (pxf_schedule){0};
    if (!buffers_can_part(whole) || !filters_can_part(whole, channels))
        return PXF_OK;
    PXF_TRY(pxf_schedule_as_planes(plane, whole, false, error));
    for (int32_t i = 0; i < plane->pass_count; i++) {
        PXF_TRY(pxf_program_view_by_sample(&plane->passes[i].store, of_sources, error));
        if (!plane->passes[i].store.per_sample)
            plane->pass_count = 0;
    }
    return PXF_OK;
}

pxf_image pxf_plane_of(const pxf_image *image, int32_t channel) {
    pxf_image plane = *image;
    plane.shape = pxf_shape_as_planes(plane.shape, false);
    plane.offset += channel * image->stride_channel;
    return plane;
}

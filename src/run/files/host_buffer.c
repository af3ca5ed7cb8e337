#include "run/files/host_buffer.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

void pxf_host_buffer_free(pxf_host_buffer *buffer) {
    if (buffer->pinned_by)
        buffer->pinned_by->backend->free_pinned(buffer->pinned_by, &buffer->memory);
    else
        free(buffer->memory.data);
    *buffer = (pxf_host_buffer){0};
}

pxf_status pxf_host_buffer_fit(pxf_host_buffer *buffer, const pxf_shape *shape, pxf_device *device, const char *what,
                               pxf_image *image, pxf_error *error) {
    const size_t bytes = pxf_shape_bytes(shape);
    if (bytes > buffer->capacity) {
        pxf_host_buffer_free(buffer);
        pxf_pinned pinned = {0};
        if (device && device->backend->allocate_pinned &&
            device->backend->allocate_pinned(device, bytes, &pinned, NULL) == PXF_OK)
            *buffer = (pxf_host_buffer){.memory = pinned, .pinned_by = device};
        else
            PXF_TRY(pxf_alloc_pixels(bytes, what, &buffer->memory.data, error));
        buffer->capacity = bytes;
    }
    *image = pxf_image_wrap(shape, buffer->memory.data);
    return PXF_OK;
}

#include "run/files/host_buffer.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    SMALL_BYTES = 4 << 20
};

/* A small image's pages come quicker in one call than in a fault each. This is only advice, so it may fail. */
static pxf_status allocate_plain(size_t bytes, const char *what, void **memory, pxf_error *error) {
    PXF_TRY(pxf_alloc_pixels(bytes, what, memory, error));
#ifdef MADV_POPULATE_WRITE
    const size_t lead = (uintptr_t)*memory % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes < SMALL_BYTES)
        madvise((char *)*memory - lead, lead + bytes, MADV_POPULATE_WRITE);
#endif
    return PXF_OK;
}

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
            PXF_TRY(allocate_plain(bytes, what, &buffer->memory.data, error));
        buffer->capacity = bytes;
    }
    *image = pxf_image_wrap(shape, buffer->memory.data);
    return PXF_OK;
}

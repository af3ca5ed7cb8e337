/* Host memory for an image, kept from file to file, since fresh memory is slow to touch. */
#ifndef PXF_RUN_FILES_HOST_BUFFER_H
#define PXF_RUN_FILES_HOST_BUFFER_H

#include "backends/backend.h"

/* Start from {0}. */
typedef struct pxf_host_buffer {
    pxf_pinned memory;
    size_t capacity;
    pxf_device *pinned_by; /* or NULL */
} pxf_host_buffer;

/* New memory is pinned for `device` if that is a GPU and can; it may be NULL. `what` completes "out of memory for". */
pxf_status pxf_host_buffer_fit(pxf_host_buffer *buffer, const pxf_shape *shape, pxf_device *device, const char *what,
                               pxf_image *image, pxf_error *error);
void pxf_host_buffer_free(pxf_host_buffer *buffer);

#endif

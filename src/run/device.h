/* What the public device, plan and memory calls share. */
#ifndef PXF_RUN_DEVICE_H
#define PXF_RUN_DEVICE_H

#include "backends/backend.h"

/* The CPU first, then the GPU families in the order of preference. NULL past the end. */
const pxf_device_family *pxf_family_at(size_t index);

/* Checks that an image is in host memory or in the device's kind. `device` may be NULL. */
pxf_status pxf_device_check_memory(const pxf_device *device, const pxf_image *image, const char *role,
                                   pxf_error *error);

/* What an image and its scratch buffers may take of a device's own memory now. INT64_MAX on the CPU. */
int64_t pxf_device_room(pxf_device *device);

#endif

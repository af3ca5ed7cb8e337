/* Allocating and copying images, on a device or on the host. */
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "run/device.h"

enum {
    /* The rest is for kernels, the driver's rounding and other programs' growth. */
    ROOM_PERCENT = 80
};

int64_t pxf_device_room(pxf_device *device) {
    return device->backend->free_bytes ? device->backend->free_bytes(device) / 100 * ROOM_PERCENT : INT64_MAX;
}

pxf_status pxf_device_check_memory(const pxf_device *device, const pxf_image *image, const char *role,
                                   pxf_error *error) {
    if (image->memory == PXF_MEMORY_HOST || (device && image->memory == device->record.info.memory))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s is in %s memory, but the device is %s", role,
                    image->memory == PXF_MEMORY_CUDA ? "CUDA" : "OpenCL", device ? device->record.name : "NULL");
}

pxf_status pxf_image_alloc(pxf_device *device, const pxf_shape *shape, pxf_image *image, pxf_error *error) {
    if (!image)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_image_alloc: `image` is NULL");
    /* `shape` may be the image's own. */
    *image = pxf_image_wrap(shape, NULL);
    PXF_TRY(pxf_shape_check(shape ? &image->shape : NULL, "the image", error));
    const size_t bytes = pxf_shape_bytes(&image->shape);
    if (!bytes)
        return pxf_fail_memory(error, "an image larger than the address space");
    if (!device)
        return pxf_alloc_pixels(bytes, "an image", &image->data, error);
    image->memory = device->record.info.memory;
    return device->backend->allocate(device, bytes, &image->data, error);
}

void pxf_image_free(pxf_device *device, pxf_image *image) {
    if (!image)
        return;
    if (!device)
        free(image->data);
    else if (image->data)
        device->backend->deallocate(device, image->data);
    *image = (pxf_image){0};
}

static pxf_status check_copyable(const pxf_device *device, const pxf_image *image, const char *role, pxf_error *error) {
    PXF_TRY(pxf_device_check_memory(device, image, role, error));
    if (image->memory != PXF_MEMORY_HOST && !pxf_image_gapless(image))
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "%s is on the device but not gapless and interleaved; run the empty pipeline to copy it", role);
    return PXF_OK;
}

pxf_status pxf_image_copy(pxf_device *device, const pxf_image *from, const pxf_image *to, pxf_error *error) {
    PXF_TRY(pxf_image_check_pair(from, to, error));
    if (!pxf_shape_equal(&from->shape, &to->shape))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the input's shape is %s, but the output's is %s",
                        pxf_shape_describe(&from->shape).chars, pxf_shape_describe(&to->shape).chars);
    PXF_TRY(check_copyable(device, from, "the input", error));
    PXF_TRY(check_copyable(device, to, "the output", error));
    if (!device) {
        pxf_image_copy_host(from, to);
        return PXF_OK;
    }
    PXF_TRY(device->backend->copy(device, from, to, error));
    return device->backend->synchronize(device, NULL, error);
}

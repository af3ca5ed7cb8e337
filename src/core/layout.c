/* What an image's strides allow. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/image.h"

enum {
    AXES = 4
};

/* Far beyond any address space, and small enough that a sum of several cannot overflow. */
static const int64_t max_reach = INT64_C(1) << 59;

typedef struct axis {
    const char *name;
    int64_t length, stride;
} axis;

static void list_axes(const pxf_image *image, axis axes[AXES]) {
    axes[0] = (axis){"stride_channel", image->shape.channels, image->stride_channel};
    axes[1] = (axis){"stride_x", image->shape.width, image->stride_x};
    axes[2] = (axis){"stride_y", image->shape.height, image->stride_y};
    axes[3] = (axis){"stride_batch", image->shape.batch, image->stride_batch};
}

pxf_image pxf_image_wrap(const pxf_shape *shape, void *data) {
    pxf_image image = {.memory = PXF_MEMORY_HOST, .data = data};
    if (shape)
        image.shape = *shape;
    /* The call that is given a bad shape reports it; its strides might overflow here. */
    if (shape && pxf_shape_bytes(shape)) {
        image.stride_channel = (int64_t)pxf_type_size(shape->type);
        image.stride_x = image.stride_channel * shape->channels;
        image.stride_y = image.stride_x * shape->width;
        image.stride_batch = image.stride_y * shape->height;
    }
    return image;
}

pxf_status pxf_image_check(const pxf_image *image, const char *role, pxf_error *error) {
    if (!image)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s is NULL", role);
    PXF_TRY(pxf_shape_check(&image->shape, role, error));
    if (!image->data)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the data of %s is NULL", role);
    if ((unsigned)image->memory > PXF_MEMORY_OPENCL)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s is in the unknown kind of memory %d", role, (int)image->memory);
    const int64_t size = (int64_t)pxf_type_size(image->shape.type);
    const bool is_handle = image->memory == PXF_MEMORY_OPENCL;
    if (image->offset > max_reach || image->offset < -max_reach)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the offset of %s is beyond any memory", role);
    if (((is_handle ? 0 : (uintptr_t)image->data) + (uintptr_t)image->offset) % (uintptr_t)size)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s does not start at a multiple of its %d-byte samples", role,
                        (int)size);
    axis axes[AXES];
    list_axes(image, axes);
    for (const axis *a = axes; a < axes + AXES; a++) {
        if (a->stride > max_reach / a->length || a->stride < -max_reach / a->length)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s of %s reaches beyond any memory", a->name, role);
        if (a->length > 1 && a->stride % size)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s of %s is %" PRId64 ", not a multiple of its %d-byte samples",
                            a->name, role, a->stride, (int)size);
    }
    return PXF_OK;
}

void pxf_image_extent(const pxf_image *image, int64_t *first, int64_t *end) {
    axis axes[AXES];
    list_axes(image, axes);
    *first = image->offset;
    *end = image->offset + (int64_t)pxf_type_size(image->shape.type);
    for (const axis *a = axes; a < axes + AXES; a++)
        *(a->stride < 0 ? first : end) += (a->length - 1) * a->stride;
}

/* An axis that steps into the span of the finer ones, or NULL. */
static const char *overlapping_axis(const pxf_image *image) {
    axis axes[AXES];
    list_axes(image, axes);
    for (const axis *a = axes; a < axes + AXES; a++) {
        int64_t finer_span = (int64_t)pxf_type_size(image->shape.type);
        for (const axis *b = axes; b < axes + AXES; b++)
            if (b != a && llabs(b->stride) <= llabs(a->stride))
                finer_span += (b->length - 1) * llabs(b->stride);
        if (a->length > 1 && llabs(a->stride) < finer_span)
            return a->name;
    }
    return NULL;
}

static bool extents_meet(const pxf_image *a, const pxf_image *b) {
    if (a->memory != b->memory || (a->memory == PXF_MEMORY_OPENCL && a->data != b->data))
        return false;
    int64_t a_first, a_end, b_first, b_end;
    pxf_image_extent(a, &a_first, &a_end);
    pxf_image_extent(b, &b_first, &b_end);
    const int64_t apart = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data);
    return a_first - b_end < apart && apart < a_end - b_first;
}

pxf_status pxf_image_check_pair(const pxf_image *from, const pxf_image *to, pxf_error *error) {
    PXF_TRY(pxf_image_check(from, "the input", error));
    PXF_TRY(pxf_image_check(to, "the output", error));
    const char *name = overlapping_axis(to);
    if (name)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s of the output is too small: its samples would overlap", name);
    if (extents_meet(from, to))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the output overlaps the input; give it memory of its own");
    return PXF_OK;
}

/* Whether the first `count` axes, from the channels outwards, leave no gaps. */
static bool packed_through(const pxf_image *image, int count) {
    axis axes[AXES];
    list_axes(image, axes);
    int64_t span = (int64_t)pxf_type_size(image->shape.type);
    for (const axis *a = axes; a < axes + count; a++) {
        if (a->length > 1 && a->stride != span)
            return false;
        span *= a->length;
    }
    return true;
}

bool pxf_image_rows_packed(const pxf_image *image) {
    return packed_through(image, 2);
}

bool pxf_image_gapless(const pxf_image *image) {
    return packed_through(image, AXES);
}

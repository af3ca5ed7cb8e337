/* Moving pixels between host images of different layouts. */
#include <string.h>

#include "core/image.h"
#include "core/memory.h"

/* Inlined for each size, so that the memcpy becomes a move. */
static inline void copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                                size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

/* `count` pixels of one row, laid out on each side as the image given for it says. */
static void copy_span(const pxf_image *from_layout, const char *from, const pxf_image *to_layout, char *to,
                      int64_t count) {
    const pxf_shape *shape = &from_layout->shape;
    if (pxf_image_rows_packed(from_layout) && pxf_image_rows_packed(to_layout)) {
        memcpy(to, from, (size_t)(count * pxf_pixel_bytes(shape)));
        return;
    }
    for (int c = 0; c < shape->channels; c++) {
        const char *source = from + c * from_layout->stride_channel;
        char *target = to + c * to_layout->stride_channel;
        if (shape->type == PXF_U8)
            copy_strided(target, to_layout->stride_x, source, from_layout->stride_x, count, 1);
        else if (pxf_type_size(shape->type) == 2)
            copy_strided(target, to_layout->stride_x, source, from_layout->stride_x, count, 2);
        else if (shape->type == PXF_F64)
            copy_strided(target, to_layout->stride_x, source, from_layout->stride_x, count, 8);
        else
            copy_strided(target, to_layout->stride_x, source, from_layout->stride_x, count, 4);
    }
}

/* Where pixel number `index` is, and how many of the `wanted` pixels from there share its row. */
static char *locate(const pxf_image *image, int64_t index, int64_t wanted, int64_t *available) {
    const int64_t row = index / image->shape.width, x = index % image->shape.width;
    *available = pxf_min(wanted, image->shape.width - x);
    return pxf_image_row(image, row / image->shape.height, row % image->shape.height) + x * image->stride_x;
}

void pxf_image_gather(const pxf_image *image, int64_t first, int64_t count, void *packed) {
    const pxf_image layout = pxf_image_wrap(&image->shape, packed);
    for (int64_t done = 0, run = 0; done < count; done += run) {
        const char *from = locate(image, first + done, count - done, &run);
        copy_span(image, from, &layout, (char *)packed + done * layout.stride_x, run);
    }
}

void pxf_image_scatter(const pxf_image *image, int64_t first, int64_t count, const void *packed) {
    const pxf_image layout = pxf_image_wrap(&image->shape, NULL);
    for (int64_t done = 0, run = 0; done < count; done += run) {
        char *to = locate(image, first + done, count - done, &run);
        copy_span(&layout, (const char *)packed + done * layout.stride_x, image, to, run);
    }
}

void pxf_image_copy_host(const pxf_image *from, const pxf_image *to) {
    for (int64_t n = 0; n < from->shape.batch; n++)
        for (int64_t y = 0; y < from->shape.height; y++)
            copy_span(from, pxf_image_row(from, n, y), to, pxf_image_row(to, n, y), from->shape.width);
}

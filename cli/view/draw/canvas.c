#include "canvas.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

pxf_status canvas_resize(canvas *target, int width, int height, pxf_error *error) {
    if (target->pixels && target->width == width && target->height == height)
        return PXF_OK;
    canvas_free(target);
    colour *pixels = malloc(((size_t)width * (size_t)height + 1) * sizeof *pixels);
    if (!pixels)
        return fail_for_memory(error);
    *target = (canvas){pixels, width, height};
    return PXF_OK;
}

void canvas_free(canvas *target) {
    free(target->pixels);
    *target = (canvas){0};
}

pxf_image canvas_image(const canvas *source) {
    const bool blue_first = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    const pxf_shape shape = pxf_shape_of(source->width, source->height, 3, PXF_U8);
    pxf_image image = pxf_image_wrap(&shape, source->pixels);
    image.offset = blue_first ? 2 : 1;
    image.stride_channel = blue_first ? -1 : 1;
    image.stride_x = sizeof(colour);
    image.stride_y = image.stride_x * source->width;
    return image;
}

bool box_holds(box area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

box box_overlap(box a, box b) {
    const int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    const int width = MIN(a.x + a.width, b.x + b.width) - x, height = MIN(a.y + a.height, b.y + b.height) - y;
    return width > 0 && height > 0 ? (box){x, y, width, height} : (box){0};
}

void canvas_fill(const canvas *target, box area, colour paint) {
    area = box_overlap(area, canvas_box(target));
    for (int y = area.y; y < area.y + area.height; y++) {
        colour *row = target->pixels + (ptrdiff_t)y * target->width + area.x;
        for (int x = 0; x < area.width; x++)
            row[x] = paint;
    }
}

void canvas_copy(const canvas *target, box area, const canvas *source, int x, int y) {
    area = box_overlap(box_overlap(area, canvas_box(target)), (box){x, y, source->width, source->height});
    for (int row = area.y; row < area.y + area.height; row++)
        memcpy(target->pixels + (ptrdiff_t)row * target->width + area.x,
               source->pixels + (ptrdiff_t)(row - y) * source->width + (area.x - x),
               (size_t)area.width * sizeof(colour));
}

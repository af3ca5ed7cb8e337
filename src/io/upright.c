#include "io/upright.h"

#include <string.h>

#include "core/image.h"
#include "core/memory.h"

enum {
    /* So many stored rows stay in the cache while the upright rows that cross them are filled. */
    BAND_PIXELS = 64
};

pxf_affine pxf_orientation_map(int32_t orientation, const pxf_shape *stored) {
    const double x = pxf_orientation_mirrors_columns(orientation) ? -1 : 1,
                 y = pxf_orientation_mirrors_rows(orientation) ? -1 : 1;
    const double x0 = x < 0 ? (double)stored->width : 0, y0 = y < 0 ? (double)stored->height : 0;
    return pxf_orientation_transposes(orientation) ? (pxf_affine){0, x, x0, y, 0, y0}
                                                   : (pxf_affine){x, 0, x0, 0, y, y0};
}

pxf_affine pxf_map_to_stored(const pxf_affine *map, int32_t orientation, const pxf_shape *stored) {
    const pxf_affine then = pxf_orientation_map(orientation, stored);
    return (pxf_affine){.xx = then.xx * map->xx + then.xy * map->yx,
                        .xy = then.xx * map->xy + then.xy * map->yy,
                        .x0 = then.xx * map->x0 + then.xy * map->y0 + then.x0,
                        .yx = then.yx * map->xx + then.yy * map->yx,
                        .yy = then.yx * map->xy + then.yy * map->yy,
                        .y0 = then.yx * map->x0 + then.yy * map->y0 + then.y0};
}

static pxf_region mirrored(pxf_region region, int32_t orientation, const pxf_shape *stored) {
    if (pxf_orientation_mirrors_columns(orientation))
        region.x = stored->width - region.x - region.width;
    if (pxf_orientation_mirrors_rows(orientation))
        region.y = stored->height - region.y - region.height;
    return region;
}

static pxf_region transposed(pxf_region region, int32_t orientation) {
    return pxf_orientation_transposes(orientation) ? (pxf_region){region.y, region.x, region.height, region.width}
                                                   : region;
}

pxf_region pxf_region_as_stored(pxf_region upright, int32_t orientation, const pxf_shape *stored) {
    return mirrored(transposed(upright, orientation), orientation, stored);
}

pxf_region pxf_region_upright(pxf_region region, int32_t orientation, const pxf_shape *stored) {
    return transposed(mirrored(region, orientation, stored), orientation);
}

/* The stored picture seen through the strides that turn it upright; the shape is left to the caller. */
static pxf_image upright_view(const pxf_image *stored, int32_t orientation) {
    pxf_image view = *stored;
    if (pxf_orientation_mirrors_columns(orientation)) {
        view.offset += (view.shape.width - 1) * view.stride_x;
        view.stride_x = -view.stride_x;
    }
    if (pxf_orientation_mirrors_rows(orientation)) {
        view.offset += (view.shape.height - 1) * view.stride_y;
        view.stride_y = -view.stride_y;
    }
    if (pxf_orientation_transposes(orientation)) {
        const int64_t stride_x = view.stride_x;
        view.stride_x = view.stride_y;
        view.stride_y = stride_x;
    }
    return view;
}

/* What cameras store, and several times as fast as the general copy, which takes one channel at a time. Between
 * a row's ends, both images go on after each pixel, so it can be moved as one word. */
static void copy_rgb8(const pxf_image *from, const pxf_image *to) {
    const int64_t width = to->shape.width, step = from->stride_x;
    for (int64_t y = 0; y < to->shape.height; y++) {
        const char *source = pxf_image_row(from, 0, y);
        char *target = pxf_image_row(to, 0, y);
        memcpy(target, source, 3);
        for (int64_t x = 1; x < width - 1; x++)
            memcpy(target + 3 * x, source + x * step, 4);
        memcpy(target + 3 * (width - 1), source + (width - 1) * step, 3);
    }
}

static pxf_image columns_of(const pxf_image *image, int64_t first, int64_t most) {
    pxf_image part = *image;
    part.offset += first * image->stride_x;
    part.shape.width = pxf_min(most, image->shape.width - first);
    return part;
}

void pxf_copy_upright(const pxf_image *stored, int32_t orientation, int64_t left, int64_t top, const pxf_image *rows) {
    pxf_image view = upright_view(stored, orientation);
    view.offset += left * view.stride_x + top * view.stride_y;
    view.shape = rows->shape;
    const bool rgb8 = pxf_pixel_bytes(&rows->shape) == 3 && pxf_image_rows_packed(rows);
    const int64_t band = pxf_orientation_transposes(orientation) ? BAND_PIXELS : rows->shape.width;
    for (int64_t x = 0; x < rows->shape.width; x += band) {
        const pxf_image from = columns_of(&view, x, band), to = columns_of(rows, x, band);
        (rgb8 ? copy_rgb8 : pxf_image_copy_host)(&from, &to);
    }
}

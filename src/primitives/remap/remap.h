/* The remap primitive: each pixel of the result is one pixel of the input, or the fill. Nothing is computed, so a back
 * end may run the load program before or after it moves the pixels, as long as the fill stays out of it. */
#ifndef PXF_PRIMITIVES_REMAP_REMAP_H
#define PXF_PRIMITIVES_REMAP_REMAP_H

#include "primitives/remap/remap_math.h"
#include "primitives/window.h"

/* Its result has its input's channels and type, which may be a storage type. */
typedef struct pxf_remap {
    pxf_window window;   /* of one pixel: the input's shape, the border and the fill */
    pxf_remap_axis x, y; /* of the result */
    bool transposes;     /* x picks the input's row, and y its column */
    /* On a storage type, this stands in for the window's fill, which lacks the digits. */
    double exact_fill[PXF_MAX_CHANNELS];
} pxf_remap, pxf_remap_spec; /* a spec need not have its window's shape and size */

static inline double pxf_remap_fill(const pxf_remap *remap, int32_t channel) {
    return pxf_is_storage_type(remap->window.shape.type) ? remap->exact_fill[channel] : remap->window.fill[channel];
}

static inline pxf_remap_axis pxf_remap_run(int64_t origin, int64_t length, bool backwards) {
    return (pxf_remap_axis){origin, length, backwards ? length - 1 : 0, backwards ? -1 : 1, 1};
}

/* Whether `count` positions take neighbouring inputs, in either direction, and none from the border. */
static inline bool pxf_remap_is_run(const pxf_remap_axis *axis, int64_t count) {
    const int64_t last = axis->start + axis->step * (count - 1);
    return axis->divisor == 1 && axis->start >= 0 && axis->start < axis->length && last >= 0 && last < axis->length;
}

/* Whether the remap only crops, flips and rotates. */
static inline bool pxf_remap_is_rigid(const pxf_remap *remap, const pxf_shape *result) {
    return pxf_remap_is_run(&remap->x, result->width) && pxf_remap_is_run(&remap->y, result->height);
}

static inline bool pxf_remap_is_crop(const pxf_remap *remap, const pxf_shape *result) {
    return pxf_remap_is_rigid(remap, result) && !remap->transposes && remap->x.step > 0 && remap->y.step > 0;
}

#endif

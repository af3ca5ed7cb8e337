/* What the runners of filters that look along Z share. */
#ifndef PXF_BACKENDS_CPU_WINDOW_VOLUME_H
#define PXF_BACKENDS_CPU_WINDOW_VOLUME_H

#include "backends/cpu/window/window_pass.h"

/* As pxf_tile_line, for the slice at any position of a volume. */
static inline const char *pxf_volume_line(const pxf_tile *tile, int64_t volume, int64_t position, int64_t y,
                                          char *buffer) {
    const pxf_pass *pass = tile->owner->pass;
    const int64_t z = pxf_border_index(position, pass->source_depth, pass->window.border);
    pxf_tile slice = *tile;
    slice.site.n = volume * pass->source_depth + pxf_max(z, 0);
    /* A slice of fill is like a row of fill. */
    return pxf_tile_line(&slice, z < 0 ? -1 : y, buffer);
}

/* A ring holds what lies under a window of `side` positions along an axis of `length`. Where the window is the longer,
 * the ring holds the whole axis and the fill instead. */
static inline int64_t pxf_axis_slots(int64_t side, int64_t length) {
    return pxf_min(side, length + 1);
}

static inline int64_t pxf_axis_slot(int64_t position, int64_t side, int64_t length, pxf_border border) {
    return side <= length ? pxf_index_wrap(position, side) : pxf_border_index(position, length, border) + 1;
}

#endif

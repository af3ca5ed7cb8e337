/* What the primitives with a window say of themselves. */
#include "core/memory.h"
#include "primitives/point/sample_math.h"
#include "primitives/primitive.h"

pxf_needs pxf_window_needs(const pxf_pass *pass, pxf_arithmetic precision) {
    const pxf_window *window = &pass->window;
    return (pxf_needs){PXF_ON_WINDOW, PXF_ROWS_FORWARD,
                       .halo = {window->anchor_x, window->width - 1 - window->anchor_x, window->anchor_y,
                                window->height - 1 - window->anchor_y, 0, 0},
                       .wraps = window->border == PXF_BORDER_WRAP, .precision = precision};
}

/* By as much either way, since a mirrored border stands in for pixels on one side with those on the other. */
static pxf_extent widen(pxf_extent wanted, int64_t before, int64_t after, int64_t length, bool wraps) {
    const int64_t reach = pxf_max(before, after);
    if (wraps && pxf_extent_length(wanted) < length)
        return (pxf_extent){wanted.first - reach, wanted.end + reach};
    return (pxf_extent){pxf_max(wanted.first - reach, 0), pxf_min(wanted.end + reach, length)};
}

pxf_regions pxf_window_regions(const pxf_pass *pass, pxf_area wanted) {
    const pxf_needs needs = pxf_pass_needs(pass);
    const pxf_area area = {widen(wanted.x, needs.halo.left, needs.halo.right, pass->window.shape.width, needs.wraps),
                           widen(wanted.y, needs.halo.top, needs.halo.bottom, pass->window.shape.height, needs.wraps)};
    return (pxf_regions){area, area};
}

pxf_extent pxf_window_slices(const pxf_pass *pass, pxf_extent wanted) {
    const pxf_needs needs = pxf_pass_needs(pass);
    return widen(wanted, needs.halo.front, needs.halo.back, pass->depth, needs.wraps);
}

pxf_status pxf_window_cut(pxf_pass *pass, pxf_regions regions, void **memory, pxf_error *error) {
    (void)memory;
    (void)error;
    pass->window.shape.width = pxf_extent_length(regions.read.x);
    pass->window.shape.height = pxf_extent_length(regions.read.y);
    pass->window.shape.batch = pass->filtered.batch / pass->depth * pass->source_depth;
    return PXF_OK;
}

bool pxf_fills_alike(pxf_border border, const float *fill, int32_t channels) {
    for (int32_t c = 1; border == PXF_BORDER_CONSTANT && c < channels; c++)
        if (pxf_bits(fill[c]) != pxf_bits(fill[0]))
            return false;
    return true;
}

bool pxf_window_split_channels(pxf_pass *pass) {
    const int32_t channels = pass->window.shape.channels;
    pass->window.shape = pxf_shape_as_planes(pass->window.shape);
    return pxf_fills_alike(pass->window.border, pass->window.fill, channels);
}

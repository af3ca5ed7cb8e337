/* The bilateral filter's row kernel in plain C. */
#include <stdlib.h>

#include "primitives/bilateral/bilateral_math.h"
#include "primitives/bilateral/cpu/kernels.h"

/* Adds a row of the disk to `shifts`, and returns its weight. */
static float sum_line(const pxf_bilateral_row *row, const float *centre, const float *line, int32_t reach,
                      float *shifts) {
    const pxf_shape *shape = &row->filter->window.shape;
    const int32_t colours = shape->channels - shape->has_alpha;
    float weight = 0;
    for (int32_t dx = -reach; dx <= reach; dx++) {
        float distance = 0;
        for (int32_t c = 0; c < colours; c++)
            distance += fabsf(line[c * row->pitch + dx] - centre[c * row->pitch]);
        const float nearness = pxf_range_weight(distance, row->filter->range_scale, shape->type == PXF_U8);
        const float w =
            row->filter->space[abs(dx)] * nearness * (shape->has_alpha ? line[colours * row->pitch + dx] : 1);
        weight += w;
        for (int32_t c = 0; c < colours; c++)
            shifts[c] = fmaf(w, nearness > 0 ? line[c * row->pitch + dx] - centre[c * row->pitch] : 0, shifts[c]);
    }
    return weight;
}

static void filter_row(const pxf_bilateral_row *row) {
    const pxf_window *window = &row->filter->window;
    const int32_t radius = window->anchor_y, colours = window->shape.channels - window->shape.has_alpha;
    for (int64_t x = 0; x < row->count; x++) {
        const float *centre = row->lines[radius] + x;
        float weight = 0, shifts[PXF_MAX_CHANNELS] = {0};
        for (int32_t dy = -radius; dy <= radius; dy++) {
            float of_line[PXF_MAX_CHANNELS];
            memset(of_line, 0, (size_t)colours * sizeof *of_line);
            const float space = row->filter->space[abs(dy)];
            weight =
                fmaf(space, sum_line(row, centre, row->lines[radius + dy] + x, row->reaches[abs(dy)], of_line), weight);
            for (int32_t c = 0; c < colours; c++)
                shifts[c] = fmaf(space, of_line[c], shifts[c]);
        }
        const float alpha = window->shape.has_alpha ? centre[colours * row->pitch] : 1;
        for (int32_t c = 0; c < colours; c++)
            row->results[c * row->pitch + x] =
                pxf_canonical(pxf_shifted(centre[c * row->pitch], alpha, shifts[c], weight));
        if (window->shape.has_alpha)
            row->results[colours * row->pitch + x] = pxf_canonical(alpha);
    }
}

const pxf_bilateral_kernels pxf_plain_bilateral_kernels = {filter_row};

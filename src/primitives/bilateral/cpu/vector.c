/* The bilateral filter's row kernel on vectors: plain.c and bilateral_math.h, bit for bit. */
#include "backends/cpu/simd/set.h"

#include <stdlib.h>

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/bilateral/bilateral_math.h"
#include "primitives/bilateral/cpu/kernels.h"

/* Constants where the kernel is specialised. */
typedef struct pixel_format {
    pxf_type type;
    int32_t colours;
    bool has_alpha;
} pixel_format;

PXF_INLINE f32v range_weight(f32v distance, f32v scale, bool of_bytes, i32v *counts) {
    static const float rough[] = {PXF_ROUGH_EXP2};
    const f32v u = distance * scale, twos = fma_f32(-u, u, splat(PXF_WHOLE_MAKER));
    const f32v rest = fma_f32(-u, u, PXF_WHOLE_MAKER - twos);
    const f32v near_one = of_bytes ? polynomial(rough, PXF_COUNT(rough), rest) : exp2_near_zero(rest);
    *counts = twos > PXF_LEAST_TWOS;
    return (f32v)(((u32v)near_one + ((u32v)twos << 23)) & (u32v)*counts);
}

PXF_INLINE f32v sum_line(pixel_format format, const pxf_bilateral_row *row, const f32v centre[], const float *line,
                         int32_t reach, f32v shifts[]) {
    const f32v scale = splat(row->filter->range_scale);
    f32v weight = {0};
    for (int32_t dx = -reach; dx <= reach; dx++) {
        f32v differences[PXF_MAX_CHANNELS], distance = {0};
        for (int32_t c = 0; c < format.colours; c++) {
            differences[c] = (f32v)load(line + c * row->pitch + dx) - centre[c];
            /* A lone difference is squared, so its sign does not matter. */
            const f32v size = format.colours == 1 ? differences[c] : (f32v)((i32v)differences[c] & INT32_MAX);
            distance = c ? distance + size : size;
        }
        i32v counts;
        f32v w = row->filter->space[abs(dx)] * range_weight(distance, scale, format.type == PXF_U8, &counts);
        if (format.has_alpha)
            w *= (f32v)load(line + format.colours * row->pitch + dx);
        weight += w;
        for (int32_t c = 0; c < format.colours; c++)
            shifts[c] =
                fma_f32(w, format.type == PXF_F32 ? (f32v)((i32v)differences[c] & counts) : differences[c], shifts[c]);
    }
    return weight;
}

PXF_INLINE void filter_as(pixel_format format, const pxf_bilateral_row *row) {
    const int32_t radius = row->filter->window.anchor_y;
    for (int64_t x = 0; x < row->count; x += LANES) {
        f32v centre[PXF_MAX_CHANNELS], shifts[PXF_MAX_CHANNELS], weight = {0};
        for (int32_t c = 0; c < format.colours; c++) {
            centre[c] = (f32v)load(row->lines[radius] + c * row->pitch + x);
            shifts[c] = (f32v){0};
        }
        for (int32_t dy = -radius; dy <= radius; dy++) {
            f32v of_line[PXF_MAX_CHANNELS];
            for (int32_t c = 0; c < format.colours; c++)
                of_line[c] = (f32v){0};
            const f32v space = splat(row->filter->space[abs(dy)]);
            const float *line = row->lines[radius + dy] + x;
            weight = fma_f32(space, sum_line(format, row, centre, line, row->reaches[abs(dy)], of_line), weight);
            for (int32_t c = 0; c < format.colours; c++)
                shifts[c] = fma_f32(space, of_line[c], shifts[c]);
        }
        const int64_t alpha_at = format.colours * row->pitch + x;
        const f32v alpha = format.has_alpha ? (f32v)load(row->lines[radius] + alpha_at) : splat(1);
        for (int32_t c = 0; c < format.colours; c++)
            store_floats(row->results + c * row->pitch + x,
                         canonical(select_f32((alpha > 0) & (weight > 0), centre[c] + shifts[c] / weight, centre[c])));
        if (format.has_alpha)
            store_floats(row->results + alpha_at, canonical(alpha));
    }
}

/* Integers of 16 bits give the same results as floats would. */
static void filter_row(const pxf_bilateral_row *row) {
    const pxf_shape *shape = &row->filter->window.shape;
    const int32_t colours = shape->channels - shape->has_alpha;
    const bool of_bytes = shape->type == PXF_U8, is_gray = shape->channels == 1;
    if (is_gray && of_bytes)
        filter_as((pixel_format){PXF_U8, 1, false}, row);
    else if (is_gray)
        filter_as((pixel_format){PXF_F32, 1, false}, row);
    else if (colours == PXF_RGB && of_bytes)
        filter_as((pixel_format){PXF_U8, PXF_RGB, shape->has_alpha}, row);
    else if (colours == PXF_RGB)
        filter_as((pixel_format){PXF_F32, PXF_RGB, shape->has_alpha}, row);
    else
        filter_as((pixel_format){shape->type, colours, shape->has_alpha}, row);
}

const pxf_bilateral_kernels OF_SET(bilateral_kernels) = {filter_row};

/* The host's half of kernels/tile_filter.h. */
#include <string.h>

#include "backends/gpu/window/strip.h"
#include "core/memory.h"

enum {
    MAX_TILE_TAPS = 129 /* also bounds the unrolled code, and so the time to compile it */
};

/* FIXED weights go in pairs. */
static int32_t tile_row_taps(const pxf_separable *filter) {
    return pxf_round_up_32(filter->row.count, filter->arithmetic == PXF_ARITHMETIC_FIXED ? 2 : 1);
}

static bool size_tile(pxf_strip *g, int attempt) {
    const pxf_separable *filter = &g->pass->separable;
    const int32_t row_taps = tile_row_taps(filter),
                  row_words = row_taps / (filter->arithmetic == PXF_ARITHMETIC_FIXED ? 2 : 1);
    if (attempt > 0 || filter->arithmetic == PXF_ARITHMETIC_DOUBLE ||
        pxf_max(filter->row.count, filter->column.count) > MAX_TILE_TAPS ||
        row_words + filter->column.count > PXF_ARGUMENT_WEIGHTS)
        return false;
    pxf_strip_take_whole_steps(g);
    g->columns = g->threads;
    g->filter_registers = filter->column.count - 1 + 3 * PXF_STEP; /* the window, and a row's samples and sums */
    g->filter_bytes = PXF_STEP * (4 * g->columns + 16);
    g->read = g->window_start + g->columns + (row_taps - 1) * filter->window.shape.channels;
    return true;
}

static void add_tile(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_separable *filter = &g->pass->separable;
    const bool fixed = filter->arithmetic == PXF_ARITHMETIC_FIXED;
    const int32_t row_taps = tile_row_taps(filter);
    pxf_kernel_add_separable(builder, filter, a);
    pxf_kernel_define(builder, "ROW_TAPS", row_taps);
    pxf_kernel_define(builder, "COLUMN_TAPS", filter->column.count);
    pxf_kernel_define(builder, "FOLD_COLUMN", fixed && filter->column.symmetric);
    memcpy(a->own.weights, filter->row.weights, (size_t)filter->row.count * pxf_arithmetic_size(filter->arithmetic));
    if (fixed)
        for (int32_t k = 0; k < filter->column.count; k++)
            a->own.weights[row_taps / 2 + k] = (unsigned)((const int16_t *)filter->column.weights)[k];
    else
        memcpy(a->own.weights + row_taps, filter->column.weights, (size_t)filter->column.count * sizeof(float));
}

const pxf_strip_filter pxf_tile_filter = {.method = "one tiled kernel",
                                          .size = size_tile,
                                          .add = add_tile,
                                          .files = {pxf_text_of_filter_math_h, pxf_text_of_tile_filter_h}};

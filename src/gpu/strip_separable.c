/* The host's half of kernels/tensor_filter.h and kernels/tile_filter.h. */
#include <string.h>

#include "core/memory.h"
#include "gpu/strip.h"
#include "gpu/tensor_weights.h"

enum {
    /* Beyond these a thread's window would not stay in registers. */
    MAX_COLUMN_SLABS = 20,
    /* Up to here a product with 2^32 / count, rounded up, divides a sum of bytes exactly. */
    MAX_BOX_SIDE = 63,
    MAX_TILE_TAPS = 129 /* also bounds the unrolled code, and so the time to compile it */
};

static void take_whole_steps(pxf_strip *g) {
    g->step_rows = PXF_STEP;
    g->lag_rows = pxf_round_up_32(g->lag_rows, PXF_STEP);
}

static bool size_slabs(pxf_strip *g, int attempt) {
    if (attempt > 0 || !g->traits->tensor_cores)
        return false;
    take_whole_steps(g);
    g->first_tap = g->window_start % 8;
    g->window_start -= g->first_tap;
    g->row_slabs = (int32_t)pxf_divide_up(g->first_tap + PXF_STEP + pxf_strip_span(g), PXF_SLAB);
    g->column_slabs = (int32_t)pxf_divide_up(PXF_STEP + g->pass->window.height - 1, PXF_SLAB);
    /* The window takes 8 registers for each slab of each tile. */
    g->tiles_per_warp = g->column_slabs <= 3 ? 4 : (g->column_slabs <= 7 ? 2 : 1);
    g->columns = g->tiles_per_warp == 1 ? 128 : 256;
    g->threads = g->columns / (PXF_STEP * g->tiles_per_warp) * 32;
    /* Interleaving tiles hides the products' latency, and takes 16 registers a tile. Measured: with two slabs along the
     * row, fewer blocks that interleave four do as well on aligned rows and spill nothing on others. */
    g->tiles_at_once = (int32_t)pxf_min(g->tiles_per_warp, g->row_slabs == 2 ? 4 : 2);
    g->filter_registers = 8 * g->tiles_per_warp * g->column_slabs + 16 * g->tiles_at_once + 4 * (g->row_slabs - 1);
    g->filter_bytes = (g->row_slabs + g->column_slabs) * PXF_SLAB_BYTES;
    g->read = g->window_start + g->columns - PXF_STEP + PXF_SLAB * g->row_slabs;
    g->pitch_unit = 32;
    return g->column_slabs <= MAX_COLUMN_SLABS;
}

static void add_slabs(pxf_kernel_builder *builder, const pxf_strip *g, const pxf_separable *filter,
                      pxf_kernel_arguments *a) {
    pxf_kernel_add_separable(builder, filter, a);
    pxf_kernel_define(builder, "BOX", g->pass->kind == PXF_PASS_SUMS);
    pxf_kernel_define(builder, "ROW_SLABS", g->row_slabs);
    pxf_kernel_define(builder, "COLUMN_SLABS", g->column_slabs);
    pxf_kernel_define(builder, "TILES_PER_WARP", g->tiles_per_warp);
    pxf_kernel_define(builder, "TILES_AT_ONCE", g->tiles_at_once);
    pxf_kernel_add_tensor_weights(builder, filter, g->first_tap, g->row_slabs, g->column_slabs);
}

static bool size_tensor(pxf_strip *g, int attempt) {
    return g->pass->separable.arithmetic == PXF_ARITHMETIC_FIXED && size_slabs(g, attempt);
}

static void add_tensor(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    add_slabs(builder, g, &g->pass->separable, a);
}

const pxf_strip_filter pxf_tensor_filter = {.method = "one kernel, on tensor cores",
                                            .size = size_tensor,
                                            .add = add_tensor,
                                            .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_filter_h}};

/* Running sums read each row twice, and the second time too comes from memory unless the window is small. */
static bool size_box(pxf_strip *g, int attempt) {
    const pxf_window *window = &g->pass->window;
    return g->pass->sums.statistic == PXF_ROUNDED_MEAN && window->shape.type == PXF_U8 && window->shape.channels == 1 &&
           pxf_max(window->width, window->height) <= MAX_BOX_SIDE && window->width * window->height > 1 &&
           size_slabs(g, attempt);
}

static void add_box(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_window *window = &g->pass->window;
    int16_t ones[MAX_BOX_SIDE];
    for (int i = 0; i < MAX_BOX_SIDE; i++)
        ones[i] = 1;
    const int32_t count = window->width * window->height;
    const pxf_separable box = {*window,
                               PXF_ARITHMETIC_FIXED,
                               {window->width, window->anchor_x, true, ones},
                               {window->height, window->anchor_y, true, ones},
                               .bias = count / 2};
    add_slabs(builder, g, &box, a);
    a->own.weights[0] = UINT32_MAX / (uint32_t)count + 1;
}

const pxf_strip_filter pxf_tensor_box = {.method = "one kernel, on tensor cores",
                                         .size = size_box,
                                         .add = add_box,
                                         .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_filter_h}};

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
    take_whole_steps(g);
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

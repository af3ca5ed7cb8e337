/* The host's half of kernels/tensor_filter.h and kernels/tensor_matrix.h. */
#include <math.h>

#include "backends/gpu/window/strip.h"
#include "backends/gpu/window/tensor_weights.h"
#include "core/memory.h"

extern const char pxf_text_of_tensor_filter_h[], pxf_text_of_tensor_h[], pxf_text_of_tensor_matrix_h[];

enum {
    /* Beyond these a thread's window would not stay in registers. */
    MAX_WINDOW_STEPS = 40,
    MAX_MATRIX_REGISTERS = 176,
    /* A box's row must sum within 15 bits. With more steps than these, running sums are faster. */
    MAX_BOX_SIDE = 127,
    MAX_BOX_WINDOW_STEPS = 6,
    MAX_BOX_ROW_STEPS = 12,
    /* A matrix with more is read from device memory. */
    MAX_LOCAL_SLABS = 24,
    /* With middles that are four times too large, this leaves a result in the top byte. */
    BLUR_COLUMN_SHIFT = 22
};

static bool compares(const pxf_pass *pass) {
    return pass->kind == PXF_KIND_SUMS && pass->sums.statistic == PXF_ABOVE_MEAN;
}

/* A thread reads 8 bytes of a row at a time. The block's columns are still to be added to `read`. */
static void size_row(pxf_strip *g) {
    g->first_tap = g->window_start % 8;
    g->window_start -= g->first_tap;
    g->row_steps = (int32_t)pxf_divide_up(g->first_tap + PXF_STEP + pxf_strip_span(g), PXF_STEP);
    g->read = g->window_start + PXF_STEP * (g->row_steps - 1);
    g->pitch_unit = 32;
}

static void add_row(pxf_kernel_builder *builder, const pxf_strip *g, int32_t slabs, pxf_kernel_arguments *a) {
    pxf_kernel_define(builder, "FILTER_LOCAL_BYTES", g->filter_bytes);
    pxf_kernel_define(builder, "SLABS", slabs);
    pxf_kernel_define(builder, "ROW_STEPS", g->row_steps);
    a->own.tensor.base = 256;
}

/* What a thread keeps of a tile from step to step: the middles, and for a comparison the windows' centres. */
static int32_t tile_registers(const pxf_strip *g) {
    return 4 * g->window_steps + (compares(g->pass) ? 2 * (g->pass->window.anchor_y / PXF_STEP + 1) : 0);
}

/* Measured. Warps that only filter have 128 registers, and a box leaves more of those to its window. */
static bool can_split(const pxf_strip *g) {
    const int32_t most_registers = g->pass->kind == PXF_KIND_SUMS ? 20 : 16;
    return pxf_point_is_copy(&g->pass->load) && tile_registers(g) <= most_registers && pxf_strip_span(g) <= 64;
}

/* Measured, as is the next. Each fragment of weights that is read serves the tiles that are taken at once, but four of
 * those need registers to spare, and a spill costs more than they save. */
static void choose_split_tiles(pxf_strip *g) {
    if (tile_registers(g) <= 8) {
        g->at_once = g->row_steps <= 2 ? 4 : 3;
        g->tiles_per_warp = 2 * g->at_once;
    } else {
        g->at_once = tile_registers(g) + g->row_steps <= 17 ? 4 : 2;
        g->tiles_per_warp = 4;
    }
}

static void choose_tiles(pxf_strip *g) {
    const bool fetches_little = pxf_point_is_copy(&g->pass->load);
    const int32_t most_for_four = fetches_little ? 9 : 6;
    const int32_t most_for_pairs = fetches_little && g->pass->kind != PXF_KIND_SUMS ? 5 : 6;
    g->tiles_per_warp = g->window_steps <= most_for_four ? 4 : (g->window_steps <= MAX_WINDOW_STEPS / 2 ? 2 : 1);
    g->at_once = (int32_t)pxf_min(g->tiles_per_warp, g->window_steps > most_for_pairs ? 4 : 2);
    g->threads *= g->tiles_per_warp < 4 ? 2 : 1;
}

static bool size_slabs(pxf_strip *g, int attempt) {
    if (attempt > 1 || !g->traits->tensor_cores)
        return false;
    pxf_strip_take_whole_steps(g);
    g->window_steps = g->lag_rows / PXF_STEP + 1;
    g->is_split = attempt == 0 && can_split(g);
    size_row(g);
    (g->is_split ? choose_split_tiles : choose_tiles)(g);
    g->columns = g->threads / 32 * g->tiles_per_warp * PXF_STEP;
    g->read += g->columns;
    g->filter_registers = g->tiles_per_warp * tile_registers(g) + 12 * g->at_once +
                          (g->pass->kind == PXF_KIND_SUMS ? g->row_steps : 4 * g->row_steps + 4);
    g->filter_bytes = (pxf_slabs(g->row_steps) + pxf_slabs(g->window_steps)) * PXF_SLAB_BYTES;
    return g->window_steps <= MAX_WINDOW_STEPS;
}

/* The weights' sum, or -1 unless each, times 2^bits, fits 16 unsigned bits. */
static int64_t unsigned_sum(const pxf_taps *taps, int32_t bits) {
    int64_t sum = 0;
    for (int32_t k = 0; k < taps->count; k++) {
        const int64_t weight = ((const int16_t *)taps->weights)[k];
        if (bits < 0 || weight < 0 || weight << bits > UINT16_MAX)
            return -1;
        sum += weight;
    }
    return sum;
}

static bool is_blur(const pxf_separable *filter) {
    const int64_t row = unsigned_sum(&filter->row, PXF_BLUR_ROW_SHIFT - filter->row_shift);
    const int64_t column = unsigned_sum(&filter->column, BLUR_COLUMN_SHIFT - filter->column_shift);
    if (row < 0 || column < 0 || filter->bias < 0)
        return false;
    const int64_t greatest_middle = (row * UINT8_MAX + (1 << filter->row_shift >> 1)) >> filter->row_shift;
    return (column * greatest_middle + filter->bias) >> filter->column_shift <= UINT8_MAX;
}

static void add_slabs(pxf_kernel_builder *builder, const pxf_strip *g, const pxf_separable *filter,
                      pxf_kernel_arguments *a) {
    const bool is_box = g->pass->kind == PXF_KIND_SUMS;
    pxf_kernel_add_separable(builder, filter, a);
    add_row(builder, g, pxf_slabs(g->row_steps) + pxf_slabs(g->window_steps), a);
    const bool blurs = !is_box && is_blur(filter);
    int32_t scales[2] = {1, 1};
    if (blurs) {
        scales[0] <<= PXF_BLUR_ROW_SHIFT - filter->row_shift;
        scales[1] <<= BLUR_COLUMN_SHIFT - filter->column_shift;
        a->row_shift = PXF_BLUR_ROW_SHIFT;
        a->start *= 4 * (int64_t)scales[1];
    }
    pxf_kernel_define(builder, "BLUR", blurs);
    pxf_kernel_define(builder, "BOX", is_box);
    pxf_kernel_define(builder, "ABOVE_MEAN", compares(g->pass));
    /* Other filters of any height share a kernel. */
    pxf_kernel_define(builder, "HEIGHT", compares(g->pass) ? filter->window.height : 0);
    pxf_kernel_define(builder, "WINDOW_STEPS", g->window_steps);
    pxf_kernel_define(builder, "TILES_PER_WARP", g->tiles_per_warp);
    pxf_kernel_define(builder, "TILES_AT_ONCE", g->at_once);
    pxf_kernel_add_separable_slabs(builder, filter, g->first_tap, g->row_steps, g->window_steps, scales);
}

static bool size_separable(pxf_strip *g, int attempt) {
    return g->pass->separable.arithmetic == PXF_ARITHMETIC_FIXED && size_slabs(g, attempt);
}

static void add_separable(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    add_slabs(builder, g, &g->pass->separable, a);
}

const pxf_strip_filter pxf_tensor_filter = {
    .method = "one kernel, on tensor cores",
    .size = size_separable,
    .add = add_separable,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_filter_h}};

/* Running sums read each row twice, and the second time too comes from memory unless the window is small. */
static bool size_box(pxf_strip *g, int attempt) {
    const pxf_window *window = &g->pass->window;
    return (compares(g->pass) || g->pass->sums.statistic == PXF_ROUNDED_MEAN) && window->shape.type == PXF_U8 &&
           pxf_max(window->width, window->height) <= MAX_BOX_SIDE && size_slabs(g, attempt) &&
           g->window_steps <= MAX_BOX_WINDOW_STEPS && g->row_steps <= MAX_BOX_ROW_STEPS;
}

static void add_box(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_sums *sums = &g->pass->sums;
    const pxf_window *window = &sums->window;
    int16_t ones[MAX_BOX_SIDE];
    for (int i = 0; i < MAX_BOX_SIDE; i++)
        ones[i] = 1;
    const int32_t count = window->width * window->height;
    const pxf_separable box = {*window,
                               PXF_ARITHMETIC_FIXED,
                               {window->width, window->anchor_x, true, ones},
                               {window->height, window->anchor_y, true, ones},
                               .bias = compares(g->pass) ? (int32_t)sums->limit : count / 2};
    add_slabs(builder, g, &box, a);
    a->own.tensor.minus_count = (uint16_t)-count;
    /* A quotient below 256 comes out less than 2^-14 too large, which is less than 1 / count. */
    a->own.tensor.inverse = nextafterf((float)(1.0 / count), 2);
}

const pxf_strip_filter pxf_tensor_box = {
    .method = "one kernel, on tensor cores",
    .size = size_box,
    .add = add_box,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_filter_h}};

static bool size_matrix(pxf_strip *g, int attempt) {
    const pxf_matrix *matrix = &g->pass->matrix;
    const pxf_window *window = &matrix->window;
    if (attempt > 1 || !g->traits->tensor_cores || matrix->arithmetic != PXF_ARITHMETIC_FIXED || matrix->second)
        return false;
    g->step_rows = PXF_STEP >> attempt;
    size_row(g);
    g->columns = 4 * g->threads;
    g->read += g->columns;
    const int32_t slabs = pxf_slabs(g->row_steps) * window->height;
    g->at_once = slabs <= 40 ? 8 : 4;
    g->filter_registers = g->row_steps * (window->height - 1 + g->at_once) + 4 * g->at_once + 12;
    g->filter_bytes = slabs <= MAX_LOCAL_SLABS ? slabs * PXF_SLAB_BYTES : 16;
    /* A walk is as fast where a slab holds only a few taps. */
    return 2 * window->width > 3 * pxf_max(g->row_steps, 2) && g->filter_registers <= MAX_MATRIX_REGISTERS;
}

static void add_matrix(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_matrix *matrix = &g->pass->matrix;
    pxf_kernel_add_arithmetic(builder, matrix->arithmetic, matrix->bias, matrix->offset, a);
    a->column_shift = matrix->shift;
    add_row(builder, g, pxf_slabs(g->row_steps) * matrix->window.height, a);
    pxf_kernel_define(builder, "HEIGHT", matrix->window.height);
    pxf_kernel_define(builder, "ROWS_AT_ONCE", g->at_once);
    pxf_kernel_define(builder, "BYTE_WEIGHTS", pxf_matrix_has_byte_weights(matrix));
    pxf_kernel_add_matrix_slabs(builder, matrix, g->first_tap, g->row_steps);
}

const pxf_strip_filter pxf_tensor_matrix = {
    .method = "one kernel, on tensor cores",
    .size = size_matrix,
    .add = add_matrix,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_matrix_h}};

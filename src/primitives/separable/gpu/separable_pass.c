/* The launches of a separable pass: host code for tensor_filter.h, tile_filter.h and long_filter.cl. */
#include <string.h>

#include "backends/gpu/window/large_launch.h"
#include "backends/gpu/window/strip_tensor.h"

enum {
    /* With intermediate values that are four times too large, this leaves a blur's result in the top byte. */
    BLUR_COLUMN_SHIFT = 22,
    MAX_TILE_TAPS = 129, /* also bounds the unrolled code, and so the time to compile it */
    /* Of the long filter. */
    THREADS = PXF_MIN_THREADS,
    BLOCK_POSITIONS = THREADS / PXF_LONG_LINES * PXF_STEP
};

static void add_arithmetic(pxf_kernel_builder *builder, const pxf_separable *filter, pxf_kernel_arguments *arguments) {
    pxf_kernel_add_arithmetic(builder, filter->arithmetic, filter->bias, filter->offset, arguments);
    arguments->row_shift = filter->row_shift;
    arguments->column_shift = filter->column_shift;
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
    const int64_t greatest_intermediate = (row * UINT8_MAX + (1 << filter->row_shift >> 1)) >> filter->row_shift;
    return (column * greatest_intermediate + filter->bias) >> filter->column_shift <= UINT8_MAX;
}

static bool size_tensor(pxf_strip *strip, int attempt) {
    return strip->pass->separable.arithmetic == PXF_ARITHMETIC_FIXED && pxf_size_tensor_filter(strip, attempt);
}

static void add_tensor(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_separable *filter = &strip->pass->separable;
    add_arithmetic(builder, filter, a);
    pxf_tensor_taps taps = {filter->row.weights, filter->column.weights, 1, 1, is_blur(filter)};
    if (taps.is_blur) {
        taps.row_scale <<= PXF_BLUR_ROW_SHIFT - filter->row_shift;
        taps.column_scale <<= BLUR_COLUMN_SHIFT - filter->column_shift;
        a->row_shift = PXF_BLUR_ROW_SHIFT;
        a->start *= 4 * (int64_t)taps.column_scale;
    }
    pxf_add_tensor_filter(builder, strip, &taps, a);
}

static const pxf_strip_filter tensor_filter = {
    .method = "one kernel, on tensor cores",
    .size = size_tensor,
    .add = add_tensor,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_filter_h}};

/* FIXED weights go in pairs. */
static int32_t tile_row_taps(const pxf_separable *filter) {
    return pxf_round_up_32(filter->row.count, filter->arithmetic == PXF_ARITHMETIC_FIXED ? 2 : 1);
}

static bool size_tile(pxf_strip *strip, int attempt) {
    const pxf_separable *filter = &strip->pass->separable;
    const int32_t row_taps = tile_row_taps(filter),
                  row_words = row_taps / (filter->arithmetic == PXF_ARITHMETIC_FIXED ? 2 : 1);
    if (attempt > 0 || filter->arithmetic == PXF_ARITHMETIC_DOUBLE ||
        pxf_max(filter->row.count, filter->column.count) > MAX_TILE_TAPS ||
        row_words + filter->column.count > PXF_ARGUMENT_WEIGHTS)
        return false;
    pxf_strip_take_whole_steps(strip);
    strip->columns = strip->threads;
    strip->filter_registers = filter->column.count - 1 + 3 * PXF_STEP; /* the window, and a row's samples and sums */
    strip->filter_bytes = filter->window.shape.type == PXF_F32 ? 16 : PXF_STEP * (4 * strip->columns + 16);
    strip->read = strip->window_start + strip->columns + (row_taps - 1) * filter->window.shape.channels;
    return true;
}

static void add_tile(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_separable *filter = &strip->pass->separable;
    const bool fixed = filter->arithmetic == PXF_ARITHMETIC_FIXED;
    const int32_t row_taps = tile_row_taps(filter);
    add_arithmetic(builder, filter, a);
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

static const pxf_strip_filter tile_filter = {.method = "one tiled kernel",
                                             .size = size_tile,
                                             .add = add_tile,
                                             .files = {pxf_text_of_filter_math_h, pxf_text_of_tile_filter_h}};

static pxf_image long_intermediate_layout(const pxf_separable *filter) {
    pxf_image layout = {.shape = filter->window.shape,
                        .stride_channel = (int64_t)pxf_arithmetic_size(filter->arithmetic)};
    layout.stride_x = layout.stride_channel * filter->window.shape.channels;
    layout.stride_y = layout.stride_x * filter->window.shape.width;
    layout.stride_batch = layout.stride_y * (filter->window.shape.height + 1);
    return layout;
}

static pxf_status long_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_separable *filter,
                              bool along_rows, pxf_error *error) {
    const pxf_taps *taps = along_rows ? &filter->row : &filter->column;
    pxf_kernel_arguments *a = &launch->arguments;
    launch->adjust = along_rows ? NULL : pxf_adjust_transposed;
    a->width = along_rows ? filter->window.shape.width : filter->window.shape.height;
    a->height = (int)(along_rows ? filter->window.shape.height : filter->window.shape.width);
    a->channels = filter->window.shape.channels;
    a->taps = taps->count;
    a->anchor = taps->anchor;
    a->blocks_across = (unsigned)pxf_divide_up(a->width, BLOCK_POSITIONS);
    a->blocks_down = (unsigned)pxf_divide_up(((int64_t)a->height + along_rows) * a->channels, PXF_LONG_LINES);

    pxf_kernel_builder builder = {0};
    pxf_kernel_add_window(&builder, &filter->window, a);
    add_arithmetic(&builder, filter, a);
    pxf_kernel_add_taps(&builder, "WEIGHTS_AT", taps->weights, (size_t)taps->count, filter->arithmetic);
    pxf_kernel_define(&builder, "ALONG_ROWS", along_rows);
    pxf_kernel_define(&builder, "BYTE_SAMPLES", along_rows && filter->arithmetic == PXF_ARITHMETIC_FIXED);
    /* The tile stays within PXF_MIN_LOCAL_BYTES, and has no more positions than the block has threads. */
    pxf_kernel_define(&builder, "CHUNK_TAPS", filter->arithmetic == PXF_ARITHMETIC_DOUBLE ? 48 : 64);
    const char *const files[] = {pxf_text_of_filter_math_h, pxf_text_of_taps_h, pxf_text_of_long_filter_cl, NULL};
    return pxf_kernel_finish(&builder, traits, THREADS, 4, files, launch, error);
}

/* Such a filter is limited by arithmetic, so running its point programs apart costs little. */
static pxf_status add_long_filter(pxf_recipe *recipe, const pxf_pass *pass, pxf_error *error) {
    const pxf_separable *filter = &pass->separable;
    const bool loads = !pxf_point_is_copy(&pass->load), stores = !pxf_point_is_copy(&pass->store);
    const int32_t intermediate = pxf_recipe_add_buffer(recipe, long_intermediate_layout(filter), PXF_WORK_SLOT);
    const int32_t image =
        loads || stores ? pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&filter->window.shape), PXF_IMAGE_SLOT) : -1;
    const int32_t from = loads ? image : pass->load.sources[0], to = stores ? image : pass->target;
    if (loads)
        PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], image, error));
    PXF_TRY(long_launch(pxf_recipe_add_launch(recipe, from, from, intermediate), &recipe->traits, filter, true, error));
    PXF_TRY(long_launch(pxf_recipe_add_launch(recipe, intermediate, intermediate, to), &recipe->traits, filter, false,
                        error));
    return stores ? pxf_recipe_add_point(recipe, &pass->store, image, pass->target, error) : PXF_OK;
}

pxf_status pxf_add_separable_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&tensor_filter, &tile_filter, NULL};
    if (pxf_can_fuse(recipe, filters, pass))
        return pxf_add_fused(recipe, filters, pass, method, error);
    *method = "separate kernels for the rows and the columns";
    return add_long_filter(recipe, pass, error);
}

/* The launches of an extreme pass, and host code for its two walks, wide_extreme.h and tall_extreme.h. */
#include <string.h>

#include "backends/gpu/window/strip.h"
#include "primitives/extreme/gpu/large_extreme.h"

enum {
    /* Measured: beyond these, the kernels for large windows are faster. Spans are of a window's row, in bytes. */
    MAX_EXTREME_SIDE = 47,
    MAX_EXTREME_SPAN = 128,
    MAX_FLOAT_SPAN = 80,
    /* Up to these widths the span does not count: the other kernels are made for wider windows. */
    NARROW_RECTANGLE = 15,
    NARROW_SHAPE = 31
};

static int32_t span_bytes(const pxf_strip *strip) {
    return pxf_strip_span(strip) * pxf_strip_sample_size(strip);
}

static bool size_any_extreme(pxf_strip *strip, int attempt, int32_t narrow, int32_t working) {
    const pxf_window *window = &strip->pass->window;
    const int32_t most_span = window->shape.type == PXF_F32 ? MAX_FLOAT_SPAN : MAX_EXTREME_SPAN;
    if (pxf_max(window->width, window->height) > MAX_EXTREME_SIDE ||
        (window->width > narrow && span_bytes(strip) > most_span) ||
        !pxf_size_walk(strip, attempt, pxf_usual_walk_words(strip), pxf_lane_values(strip) * window->height, working))
        return false;
    /* Margins of more than a vector are staged beside the threads' columns, so that no thread is idle. */
    if (span_bytes(strip) > 16 && span_bytes(strip) <= MAX_EXTREME_SPAN)
        strip->most_staged = 0;
    return true;
}

static bool size_extreme(pxf_strip *strip, int attempt) {
    const int32_t width = strip->pass->window.width;
    /* It keeps a value for each reach too, and takes rows in pairs. */
    return !pxf_extreme_is_rectangle(&strip->pass->extreme) &&
           size_any_extreme(strip, attempt, NARROW_SHAPE, 24 + width * (width <= 15 ? 1 : 3)) && strip->step_rows > 1;
}

static void add_extreme(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    const pxf_extreme *extreme = &strip->pass->extreme;
    pxf_add_walk(builder, strip, 2);
    pxf_kernel_define(builder, "GREATEST", extreme->greatest);
    pxf_text_append(&builder->macros, "#define REACHES ");
    for (int32_t d = 0; d <= extreme->window.anchor_y; d++)
        pxf_text_append(&builder->macros, "%d, ", extreme->reaches[d]);
    pxf_text_append(&builder->macros, "\n");
}

static const pxf_strip_filter extreme_walk = {
    .method = "one kernel",
    .size = size_extreme,
    .add = add_extreme,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_walk_h, pxf_text_of_extreme_walk_h}};

static bool size_rectangle(pxf_strip *strip, int attempt) {
    return pxf_extreme_is_rectangle(&strip->pass->extreme) &&
           size_any_extreme(strip, attempt, NARROW_RECTANGLE, 28 + (int32_t)pxf_min(span_bytes(strip) / 4, 32));
}

static void add_rectangle(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    pxf_add_walk(builder, strip, 8);
    pxf_kernel_define(builder, "GREATEST", strip->pass->extreme.greatest);
}

static const pxf_strip_filter rectangle_walk = {
    .method = "one kernel",
    .size = size_rectangle,
    .add = add_rectangle,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_walk_h, pxf_text_of_rectangle_walk_h}};

static bool size_wide(pxf_strip *strip, int attempt) {
    const int32_t size = pxf_strip_sample_size(strip);
    if (strip->pass->window.height > 1 ||
        !pxf_size_runs(strip, attempt, size == 4 ? 8 : 16, size == 1 ? 4 : 2, size == 4 ? 1 : 2))
        return false;
    strip->filter_bytes = 4 * strip->own_samples * strip->threads;
    strip->filter_registers = 2 * strip->own_samples + 32;
    return strip->pass->window.width > strip->own_samples;
}

static void add_wide(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    pxf_add_runs(builder, strip);
    pxf_kernel_define(builder, "GREATEST", strip->pass->extreme.greatest);
}

static const pxf_strip_filter wide_extreme = {
    .method = "one kernel",
    .size = size_wide,
    .add = add_wide,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_runs_h, pxf_text_of_wide_extreme_h}};

static bool size_tall(pxf_strip *strip, int attempt) {
    const pxf_window *window = &strip->pass->window;
    strip->threads >>= attempt;
    strip->streams = 2;
    strip->step_rows = PXF_STEP;
    strip->columns = strip->read = 4 * strip->threads / pxf_strip_sample_size(strip);
    strip->filter_bytes = 4 * strip->threads * (window->height / PXF_STEP);
    strip->filter_registers = 3 * PXF_STEP + 16;
    return attempt < 2 && window->width == 1 && window->height > 2 * PXF_STEP;
}

static void add_tall(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    pxf_kernel_define(builder, "HEIGHT", strip->pass->window.height);
    pxf_kernel_define(builder, "GREATEST", strip->pass->extreme.greatest);
}

static const pxf_strip_filter tall_extreme = {
    .method = "one kernel",
    .size = size_tall,
    .add = add_tall,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_tall_extreme_h}};

static const pxf_strip_filter *const extreme_filters[] = {&tall_extreme, &rectangle_walk, &extreme_walk, &wide_extreme,
                                                          NULL};

/* A rectangle is its row and then its column, with `intermediate` between them. */
static void split_rectangle(const pxf_pass *pass, int32_t intermediate, pxf_pass *row, pxf_pass *column) {
    *row = *column = *pass;
    row->window.height = column->window.width = 1;
    row->window.anchor_y = column->window.anchor_x = 0;
    memset(column->extreme.reaches, 0, sizeof column->extreme.reaches);
    row->store = pxf_copy_of(&pass->filtered, PXF_FILTER_RESULT);
    row->target = intermediate;
    column->load = pxf_copy_of(&pass->filtered, intermediate);
}

static bool can_split(const pxf_recipe *recipe, const pxf_pass *pass) {
    pxf_pass row, column;
    pxf_strip strip;
    split_rectangle(pass, 0, &row, &column);
    return pxf_can_fuse(recipe, extreme_filters, &row) &&
           pxf_find_filter(recipe, extreme_filters, &column, &pass->filtered, &strip);
}

static pxf_status add_whole_or_split(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (pxf_can_fuse(recipe, extreme_filters, pass))
        return pxf_add_fused(recipe, extreme_filters, pass, method, error);
    pxf_pass row, column;
    split_rectangle(pass, pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->filtered), PXF_WORK_SLOT), &row,
                    &column);
    PXF_TRY(pxf_add_fused(recipe, extreme_filters, &row, method, error));
    PXF_TRY(pxf_add_fused(recipe, extreme_filters, &column, method, error));
    *method = "separate kernels for the rows and the columns";
    return PXF_OK;
}

pxf_status pxf_add_extreme_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (pxf_can_fuse(recipe, extreme_filters, pass))
        return pxf_add_fused(recipe, extreme_filters, pass, method, error);
    if (!pxf_extreme_is_rectangle(&pass->extreme))
        return pxf_add_large_extreme(recipe, pass, method, error);
    if (can_split(recipe, pass))
        return add_whole_or_split(recipe, pass, method, error);
    *method = "rows and columns, on each channel's plane";
    return pxf_add_by_planes(recipe, pass, add_whole_or_split, error);
}

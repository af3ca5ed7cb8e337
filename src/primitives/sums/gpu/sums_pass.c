/* The launches of a sums pass: host code for tensor_filter.h for a box, running_sums.h, band_sums.cl, float_spread.h
 * and float_sums.cl. */
#include <math.h>

#include "backends/gpu/window/large_launch.h"
#include "backends/gpu/window/strip_tensor.h"

enum {
    /* On tensor cores a box's row must sum within 15 bits. With more steps than these, running sums are faster. */
    MAX_BOX_SIDE = 127,
    MAX_BOX_WINDOW_STEPS = 6,
    MAX_BOX_ROW_STEPS = 12,
    /* Beyond these, the sums of a column of floats would not stay in registers, or a row be mostly margin. */
    MAX_SPREAD_HEIGHT = 75,
    MAX_SPREAD_SPAN = 128,
    /* Of the float sums. */
    THREADS = PXF_MIN_THREADS,
    ROW_THREADS = 32
};

/* Running sums read each row twice, and the second time too comes from memory unless the window is small. */
static bool size_box(pxf_strip *strip, int attempt) {
    const pxf_window *window = &strip->pass->window;
    strip->is_box = true;
    strip->compares = strip->pass->sums.statistic == PXF_ABOVE_MEAN;
    return (strip->compares || strip->pass->sums.statistic == PXF_ROUNDED_MEAN) && window->shape.type == PXF_U8 &&
           pxf_max(window->width, window->height) <= MAX_BOX_SIDE && pxf_size_tensor_filter(strip, attempt) &&
           strip->window_steps <= MAX_BOX_WINDOW_STEPS && strip->row_steps <= MAX_BOX_ROW_STEPS;
}

static void add_box(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_sums *sums = &strip->pass->sums;
    const pxf_window *window = &sums->window;
    int16_t ones[MAX_BOX_SIDE];
    for (int i = 0; i < MAX_BOX_SIDE; i++)
        ones[i] = 1;
    const int32_t count = window->width * window->height;
    pxf_kernel_add_arithmetic(builder, PXF_ARITHMETIC_FIXED, strip->compares ? (int32_t)sums->limit : count / 2, 0, a);
    pxf_add_tensor_filter(builder, strip, &(pxf_tensor_taps){ones, ones, 1, 1, false}, a);
    a->own.tensor.minus_count = (uint16_t)-count;
    /* A quotient below 256 comes out less than 2^-14 too large, which is less than 1 / count. */
    a->own.tensor.inverse = nextafterf((float)(1.0 / count), 2);
}

static const pxf_strip_filter tensor_box = {
    .method = "one kernel, on tensor cores",
    .size = size_box,
    .add = add_box,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_filter_h}};

/* Of a column's sums. */
static int32_t sum_words(const pxf_strip *strip) {
    return 1 + (strip->pass->sums.statistic == PXF_ABOVE_SPREAD ? pxf_strip_sample_size(strip) : 0);
}

/* Of the rows before the first step. */
static int32_t whole_bands(const pxf_strip *strip) {
    return strip->first_step * strip->step_rows / strip->rows;
}

static bool size_sums(pxf_strip *strip, int attempt) {
    const pxf_sums *sums = &strip->pass->sums;
    const int32_t size = pxf_strip_sample_size(strip);
    const bool compares = sums->statistic == PXF_ABOVE_MEAN || sums->statistic == PXF_ABOVE_SPREAD;
    const int32_t words = sum_words(strip);
    strip->can_catch_up = true;
    strip->is_light = size == 1 && sums->statistic != PXF_ABOVE_SPREAD;
    strip->streams = compares ? 3 : 2;
    if (size == 4 || !pxf_size_runs(strip, attempt, words > 2 ? 8 : 16, 2, 1))
        return false;
    strip->filter_bytes = 4 * words * strip->own_samples * strip->threads;
    strip->filter_registers = (words + 1) * strip->own_samples + 32;
    return true;
}

static void add_sums(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_sums *sums = &strip->pass->sums;
    pxf_add_runs(builder, strip);
    pxf_kernel_define(builder, "ROUNDED_MEAN", sums->statistic == PXF_ROUNDED_MEAN);
    pxf_kernel_define(builder, "FLOAT_MEAN", sums->statistic == PXF_FLOAT_MEAN);
    pxf_kernel_define(builder, "ABOVE_SPREAD", sums->statistic == PXF_ABOVE_SPREAD);
    a->own.sums.limit = sums->limit;
    a->own.sums.inverse = sums->inverse;
    a->own.sums.base = sums->base;
    a->own.sums.slope = sums->slope;
    a->own.sums.whole_bands = whole_bands(strip);
}

#define RUNNING_SUMS                    \
    .size = size_sums, .add = add_sums, \
    .files = {pxf_text_of_window_math_h, pxf_text_of_runs_h, pxf_text_of_running_sums_h}

/* The same strips, with one stream that starts at the top of the first result's window. */
static pxf_status add_band_sums(pxf_recipe *recipe, const pxf_strip *strip, int32_t *work, pxf_error *error) {
    static const pxf_strip_filter filter = {RUNNING_SUMS, .kernel = pxf_text_of_band_sums_cl};
    const pxf_shape *shape = &strip->pass->window.shape;
    const int64_t band_count = pxf_divide_up(shape->height, strip->rows) + whole_bands(strip);
    const int64_t blocks = pxf_strips_across(strip) * band_count * shape->batch;
    *work = pxf_recipe_add_memory(
        recipe, shape, blocks * 2 * 4 * sum_words(strip) * strip->own_samples * strip->threads, PXF_WORK_SLOT);
    const int32_t source = strip->pass->load.sources[0];
    pxf_launch *launch = pxf_recipe_add_launch(recipe, source, source, *work);
    pxf_strip bands = *strip;
    bands.step_rows *= 2;
    bands.streams = 1;
    bands.lag_rows = bands.first_step = 0;
    PXF_TRY(pxf_strip_launch(launch, &filter, &bands, error));
    launch->arguments.reach_down = -launch->arguments.reach_up;
    launch->arguments.blocks_down = (unsigned)band_count;
    launch->arguments.own.sums.head_rows = strip->first_step * strip->step_rows % strip->rows;
    return PXF_OK;
}

static const pxf_strip_filter running_sums = {.method = "running sums", RUNNING_SUMS, .add_catch_up = add_band_sums};

static bool size_spread(pxf_strip *strip, int attempt) {
    const int32_t height = strip->pass->window.height;
    strip->is_heavy = true;
    strip->step_rows = PXF_STEP;
    strip->columns = strip->threads / 2;
    strip->read = strip->window_start + strip->columns + pxf_strip_span(strip);
    strip->filter_bytes = 2 * PXF_STEP * (strip->columns + 1) * 8 + (height / 2 + PXF_STEP) * strip->columns * 4;
    strip->filter_registers = 2 * height + 3 * PXF_STEP;
    return attempt == 0 && height <= MAX_SPREAD_HEIGHT && pxf_strip_span(strip) <= MAX_SPREAD_SPAN;
}

static void add_spread(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    pxf_kernel_define(builder, "WIDTH", strip->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", strip->pass->window.height);
    a->own.sums.base = strip->pass->sums.base;
    a->own.sums.slope = strip->pass->sums.slope;
}

static const pxf_strip_filter float_spread = {.method = "one tiled kernel, in double",
                                              .size = size_spread,
                                              .add = add_spread,
                                              .files = {pxf_text_of_window_math_h, pxf_text_of_float_spread_h}};

static pxf_status float_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_sums *sums, bool along_rows,
                               pxf_error *error) {
    const pxf_shape *shape = &sums->window.shape;
    pxf_kernel_builder builder = {0};
    pxf_large_describe(launch, &builder, &sums->window);
    pxf_large_cut(launch, shape->width, shape->height + along_rows, ROW_THREADS * (along_rows ? PXF_BAND : 1),
                  THREADS / ROW_THREADS * (along_rows ? 1 : PXF_BAND));
    launch->arguments.own.large.of.sums.base = sums->base;
    launch->arguments.own.large.of.sums.slope = sums->slope;
    pxf_kernel_define(&builder, "ALONG_ROWS", along_rows);
    pxf_kernel_define(&builder, "ROW_THREADS", ROW_THREADS);
    const char *const files[] = {pxf_text_of_window_math_h, pxf_text_of_large_window_h, pxf_text_of_float_sums_cl,
                                 NULL};
    return pxf_kernel_finish(&builder, traits, THREADS, 3, files, launch, error);
}

static pxf_status add_float_sums(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_shape *shape = &pass->window.shape;
    const int64_t pair_bytes = 2 * sizeof(double);
    const int32_t pairs =
        pxf_recipe_add_buffer(recipe, pxf_large_planes(shape, pair_bytes, shape->width * pair_bytes), PXF_WORK_SLOT);
    PXF_TRY(float_launch(pxf_recipe_add_launch(recipe, from, from, pairs), &recipe->traits, &pass->sums, true, error));
    return float_launch(pxf_recipe_add_launch(recipe, pairs, from, to), &recipe->traits, &pass->sums, false, error);
}

static const pxf_strip_filter *const sum_filters[] = {&tensor_box, &running_sums, NULL};

static pxf_status add_running_sums(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    return pxf_add_fused(recipe, sum_filters, pass, method, error);
}

pxf_status pxf_add_sums_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    if (pass->window.shape.type == PXF_F32) {
        static const pxf_strip_filter *const float_filters[] = {&float_spread, NULL};
        if (pxf_can_fuse(recipe, float_filters, pass))
            return pxf_add_fused(recipe, float_filters, pass, method, error);
        *method = "separate kernels for the rows and the columns, in double";
        return pxf_add_between_programs(recipe, pass, add_float_sums, error);
    }
    if (pxf_can_fuse(recipe, sum_filters, pass))
        return add_running_sums(recipe, pass, method, error);
    *method = "running sums, on each channel's plane";
    return pxf_add_by_planes(recipe, pass, add_running_sums, error);
}

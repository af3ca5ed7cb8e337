/* The host's half of the fused filters whose time hardly depends on the size of their rectangle:
 * kernels/running_sums.h, wide_extreme.h and tall_extreme.h. */
#include "backends/gpu/window/strip.h"
#include "core/memory.h"

extern const char pxf_text_of_band_sums_cl[], pxf_text_of_lanes_h[], pxf_text_of_running_sums_h[], pxf_text_of_runs_h[],
    pxf_text_of_tall_extreme_h[], pxf_text_of_wide_extreme_h[];

/* The choices of kernels/runs.h, best first. */
static bool size_runs(pxf_strip *g, int attempt, int32_t longest_run, int32_t most_rows, int32_t least_rows) {
    const int32_t channels = g->pass->window.shape.channels;
    /* Where margins take much of a block, a larger one is tried first. Only NVIDIA's devices are known to allow it. */
    if (g->traits->ptx && 4 * pxf_strip_span(g) > g->threads * longest_run && attempt-- == 0)
        g->threads *= 2;
    g->own_samples = longest_run;
    g->step_rows = most_rows;
    for (int i = 0; i < attempt; i++) {
        g->own_samples /= g->step_rows > least_rows ? 1 : 2;
        g->step_rows = g->step_rows > least_rows ? g->step_rows / 2 : most_rows;
    }
    if (g->own_samples < 8)
        return false;
    const int32_t runs = g->threads / channels, run_samples = g->own_samples * channels;
    g->columns = (runs - g->pass->window.width / g->own_samples - 1) * run_samples;
    g->most_staged = g->threads * g->own_samples;
    g->read = g->window_start + (runs + 1) * run_samples + 16;
    return true;
}

static void add_runs(pxf_kernel_builder *builder, const pxf_strip *g) {
    pxf_kernel_define(builder, "WIDTH", g->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", g->pass->window.height);
    pxf_kernel_define(builder, "RUN", g->own_samples);
}

/* Of a column's sums. */
static int32_t sum_words(const pxf_strip *g) {
    return 1 + (g->pass->sums.statistic == PXF_ABOVE_SPREAD ? pxf_strip_sample_size(g) : 0);
}

/* Of the rows before the first step. */
static int32_t whole_bands(const pxf_strip *g) {
    return g->first_step * g->step_rows / g->rows;
}

static bool size_sums(pxf_strip *g, int attempt) {
    const pxf_sums *sums = &g->pass->sums;
    const int32_t size = pxf_strip_sample_size(g);
    const bool compares = sums->statistic == PXF_ABOVE_MEAN || sums->statistic == PXF_ABOVE_SPREAD;
    const int32_t words = sum_words(g);
    g->can_catch_up = true;
    g->streams = compares ? 3 : 2;
    if (size == 4 || !size_runs(g, attempt, words > 2 ? 8 : 16, 2, 1))
        return false;
    g->filter_bytes = 4 * words * g->own_samples * g->threads;
    g->filter_registers = (words + 1) * g->own_samples + 32;
    return true;
}

static void add_sums(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_sums *sums = &g->pass->sums;
    add_runs(builder, g);
    pxf_kernel_define(builder, "ROUNDED_MEAN", sums->statistic == PXF_ROUNDED_MEAN);
    pxf_kernel_define(builder, "FLOAT_MEAN", sums->statistic == PXF_FLOAT_MEAN);
    pxf_kernel_define(builder, "ABOVE_SPREAD", sums->statistic == PXF_ABOVE_SPREAD);
    a->own.sums.limit = sums->limit;
    a->own.sums.inverse = sums->inverse;
    a->own.sums.base = sums->base;
    a->own.sums.slope = sums->slope;
    a->own.sums.whole_bands = whole_bands(g);
}

const pxf_strip_filter pxf_running_sums = {
    .method = "running sums",
    .size = size_sums,
    .add = add_sums,
    .files = {pxf_text_of_window_math_h, pxf_text_of_runs_h, pxf_text_of_running_sums_h}};

static int64_t band_count(const pxf_strip *g) {
    return pxf_divide_up(g->pass->window.shape.height, g->rows) + whole_bands(g);
}

int64_t pxf_band_sums_bytes(const pxf_strip *strip) {
    const int64_t blocks = pxf_strips_across(strip) * band_count(strip) * strip->pass->window.shape.batch;
    return blocks * 2 * 4 * sum_words(strip) * strip->own_samples * strip->threads;
}

/* The same strips, with one stream that starts at the top of the first result's window. */
pxf_status pxf_band_sums_launch(pxf_launch *launch, const pxf_strip *strip, pxf_error *error) {
    pxf_strip_filter filter = pxf_running_sums;
    filter.kernel = pxf_text_of_band_sums_cl;
    pxf_strip bands = *strip;
    bands.step_rows *= 2;
    bands.streams = 1;
    bands.lag_rows = bands.first_step = 0;
    PXF_TRY(pxf_strip_launch(launch, &filter, &bands, error));
    launch->arguments.reach_down = -launch->arguments.reach_up;
    launch->arguments.blocks_down = (unsigned)band_count(strip);
    launch->arguments.own.sums.head_rows = strip->first_step * strip->step_rows % strip->rows;
    return PXF_OK;
}

static bool size_wide(pxf_strip *g, int attempt) {
    const int32_t size = pxf_strip_sample_size(g);
    if (g->pass->window.height > 1 || !size_runs(g, attempt, size == 4 ? 8 : 16, size == 1 ? 4 : 2, size == 4 ? 1 : 2))
        return false;
    g->filter_bytes = 4 * g->own_samples * g->threads;
    g->filter_registers = 2 * g->own_samples + 32;
    return g->pass->window.width > g->own_samples;
}

static void add_wide(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    add_runs(builder, g);
    pxf_kernel_define(builder, "GREATEST", g->pass->extreme.greatest);
}

const pxf_strip_filter pxf_wide_extreme = {
    .method = "one kernel",
    .size = size_wide,
    .add = add_wide,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_runs_h, pxf_text_of_wide_extreme_h}};

static bool size_tall(pxf_strip *g, int attempt) {
    const pxf_window *window = &g->pass->window;
    g->threads >>= attempt;
    g->streams = 2;
    g->step_rows = PXF_STEP;
    g->columns = g->read = 4 * g->threads / pxf_strip_sample_size(g);
    g->filter_bytes = 4 * g->threads * (window->height / PXF_STEP);
    g->filter_registers = 3 * PXF_STEP + 16;
    return attempt < 2 && window->width == 1 && window->height > 2 * PXF_STEP;
}

static void add_tall(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    pxf_kernel_define(builder, "HEIGHT", g->pass->window.height);
    pxf_kernel_define(builder, "GREATEST", g->pass->extreme.greatest);
}

const pxf_strip_filter pxf_tall_extreme = {
    .method = "one kernel",
    .size = size_tall,
    .add = add_tall,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_tall_extreme_h}};

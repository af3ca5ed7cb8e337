/* The launches of a median pass, and host code for sliced_median.h and median_walk.h. */
#include "backends/gpu/window/large_launch.h"
#include "backends/gpu/window/strip.h"
#include "primitives/median/gpu/large_median.h"

enum {
    SEGMENTS = 32,
    BANKS = 32,
    SEGMENT_BYTES = 32,
    LEAST_SEGMENT = 8,
    /* A thread keeps two registers for each sample of a window. */
    MAX_AREA = 81,
    MAX_NETWORK_SIDE = 7
};

/* In words. The rows that the threads of a warp read start in different banks. */
static int32_t ring_pitch(const pxf_strip *strip) {
    const int32_t words = 8 * pxf_strip_sample_size(strip) * (strip->own_samples + pxf_strip_span(strip));
    return strip->own_samples == BANKS ? words
                                       : pxf_round_up_32(words - strip->own_samples, BANKS) + strip->own_samples;
}

/* A selection network orders two u16 with one instruction, and takes as long for any window within its square. */
static bool beats_network(const pxf_window *window) {
    const int64_t side = pxf_max(window->width, window->height);
    return side > (window->shape.type == PXF_U16 && window->width == window->height ? 5 : 3);
}

static bool size_sliced(pxf_strip *strip, int attempt) {
    const pxf_window *window = &strip->pass->window;
    const int32_t size = pxf_strip_sample_size(strip), area = window->width * window->height;
    strip->own_samples = SEGMENT_BYTES / size >> attempt / 2;
    if (size == 4 || strip->pass->median.skips_missing || area > MAX_AREA || !beats_network(window) ||
        strip->own_samples < LEAST_SEGMENT)
        return false;
    strip->step_rows = strip->threads / strip->own_samples * (attempt % 2 ? 1 : 2);
    strip->columns = SEGMENTS * strip->own_samples;
    strip->read = strip->window_start + strip->columns + pxf_strip_span(strip);
    strip->filter_bytes = 4 * (strip->step_rows + window->height - 1) * ring_pitch(strip);
    strip->filter_registers = 2 * area + 8 * size + 16;
    return true;
}

static void add_sliced(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    pxf_kernel_define(builder, "WIDTH", strip->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", strip->pass->window.height);
    pxf_kernel_define(builder, "SEGMENT", strip->own_samples);
    pxf_kernel_define(builder, "RING_PITCH", ring_pitch(strip));
}

static const pxf_strip_filter sliced_median = {.method = "one kernel, a bit at a time",
                                               .size = size_sliced,
                                               .add = add_sliced,
                                               .files = {pxf_text_of_sliced_median_h}};

static int32_t network_side(const pxf_window *window) {
    return (int32_t)pxf_max(3, pxf_max(window->width, window->height));
}

static bool size_network(pxf_strip *strip, int attempt) {
    const int32_t side = network_side(&strip->pass->window);
    const int32_t most_words = side == 3 ? pxf_usual_walk_words(strip) : 2 / pxf_lane_values(strip);
    const bool skips = strip->pass->median.skips_missing;
    return side <= MAX_NETWORK_SIDE &&
           pxf_size_walk(strip, attempt, most_words, pxf_lane_values(strip) * side * (side + 2 * skips),
                         16 + (1 + skips) * side * side);
}

static void add_network(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    (void)a;
    const int32_t side = network_side(&strip->pass->window);
    pxf_add_walk(builder, strip, side == 3 ? 4 : 1);
    pxf_kernel_define(builder, "SIDE", side);
    pxf_kernel_define(builder, "GREATEST", true);
    pxf_define_missing(builder, &strip->pass->median);
}

static const pxf_strip_filter median_walk = {.method = "one kernel, with a selection network",
                                             .size = size_network,
                                             .add = add_network,
                                             .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h,
                                                       pxf_text_of_median_math_h, pxf_text_of_valid_math_h,
                                                       pxf_text_of_walk_h, pxf_text_of_median_walk_h}};

pxf_status pxf_add_median_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&sliced_median, &median_walk, NULL};
    if (pxf_can_fuse(recipe, filters, pass))
        return pxf_add_fused(recipe, filters, pass, method, error);
    *method = pass->window.shape.type == PXF_U8 ? "a running histogram for each column"
                                                : "sorted tiles, and a running histogram for each column";
    return pxf_add_between_programs(recipe, pass, pxf_add_large_median, error);
}

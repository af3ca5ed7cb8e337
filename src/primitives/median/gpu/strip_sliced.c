/* The host's half of kernels/sliced_median.h. */
#include "backends/gpu/window/strip.h"

extern const char pxf_text_of_sliced_median_h[];

enum {
    SEGMENTS = 32,
    BANKS = 32,
    SEGMENT_BYTES = 32,
    LEAST_SEGMENT = 8,
    /* A thread keeps two registers for each sample of a window. */
    MAX_AREA = 81
};

/* In words. The rows that the threads of a warp read start in different banks. */
static int32_t ring_pitch(const pxf_strip *g) {
    const int32_t words = 8 * pxf_strip_sample_size(g) * (g->own_samples + pxf_strip_span(g));
    return g->own_samples == BANKS ? words : pxf_round_up_32(words - g->own_samples, BANKS) + g->own_samples;
}

/* A selection network orders two u16 with one instruction, and takes as long for any window within its square. */
static bool beats_network(const pxf_window *window) {
    const int64_t side = pxf_max(window->width, window->height);
    return side > (window->shape.type == PXF_U16 && window->width == window->height ? 5 : 3);
}

static bool size_sliced(pxf_strip *g, int attempt) {
    const pxf_window *window = &g->pass->window;
    const int32_t size = pxf_strip_sample_size(g), area = window->width * window->height;
    g->own_samples = SEGMENT_BYTES / size >> attempt / 2;
    if (size == 4 || area > MAX_AREA || !beats_network(window) || g->own_samples < LEAST_SEGMENT)
        return false;
    g->step_rows = g->threads / g->own_samples * (attempt % 2 ? 1 : 2);
    g->columns = SEGMENTS * g->own_samples;
    g->read = g->window_start + g->columns + pxf_strip_span(g);
    g->filter_bytes = 4 * (g->step_rows + window->height - 1) * ring_pitch(g);
    g->filter_registers = 2 * area + 8 * size + 16;
    return true;
}

static void add_sliced(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    pxf_kernel_define(builder, "WIDTH", g->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", g->pass->window.height);
    pxf_kernel_define(builder, "SEGMENT", g->own_samples);
    pxf_kernel_define(builder, "RING_PITCH", ring_pitch(g));
}

const pxf_strip_filter pxf_sliced_median = {.method = "one kernel, a bit at a time",
                                            .size = size_sliced,
                                            .add = add_sliced,
                                            .files = {pxf_text_of_sliced_median_h}};

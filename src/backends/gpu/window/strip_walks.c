/* The host's half of kernels/walk.h, and of the small windows that run in it. */
#include <string.h>

#include "backends/gpu/window/strip.h"
#include "core/memory.h"

extern const char pxf_text_of_extreme_walk_h[], pxf_text_of_lanes_h[], pxf_text_of_matrix_walk_h[],
    pxf_text_of_median_math_h[], pxf_text_of_median_walk_h[], pxf_text_of_rectangle_walk_h[], pxf_text_of_walk_h[];

enum {
    /* Of a row of the source, for each thread in a step: enough loads in flight to cover the memory's latency. */
    STEP_BYTES = 64,
    /* What a thread keeps of earlier rows, if it can choose, and at most. */
    FEW_REGISTERS = 64,
    MAX_REGISTERS = 128,
    MAX_NETWORK_SIDE = 7,
    /* Measured: beyond these, the kernels for large windows are faster. Spans are of a window's row, in bytes. */
    MAX_EXTREME_SIDE = 47,
    MAX_EXTREME_SPAN = 128,
    MAX_FLOAT_SPAN = 80,
    /* Up to these widths the span does not count: the other kernels are made for wider windows. */
    NARROW_RECTANGLE = 15,
    NARROW_SHAPE = 31
};

/* A thread takes as many words of a row, up to `most_words`, as leave it few registers. It keeps `kept` for a word. */
static bool size_walk(pxf_strip *g, int attempt, int32_t most_words, int32_t kept, int32_t working) {
    int32_t words = most_words;
    while (words > 1 && words * kept > FEW_REGISTERS)
        words /= 2;
    g->step_rows = STEP_BYTES / 4 / words >> attempt;
    g->own_samples = 4 * words / pxf_strip_sample_size(g);
    g->columns = g->most_staged = g->threads * g->own_samples;
    /* Taps are gathered in fours, and words read in vectors. */
    g->read = g->window_start + g->columns + pxf_strip_span(g) + 3 * g->pass->window.shape.channels + g->own_samples;
    g->filter_bytes = 16;
    g->filter_registers = words * kept + working;
    return g->step_rows > 0 && words * kept <= MAX_REGISTERS;
}

static int32_t usual_words(const pxf_strip *g) {
    return pxf_strip_sample_size(g) == 1 ? 2 : 4;
}

/* In a word of samples. */
static int32_t lane_values(const pxf_strip *g) {
    return pxf_strip_sample_size(g) == 1 ? 2 : 1;
}

static void add_walk(pxf_kernel_builder *builder, const pxf_strip *g, int32_t rows_at_once) {
    pxf_kernel_define(builder, "WIDTH", g->pass->window.width);
    pxf_kernel_define(builder, "HEIGHT", g->pass->window.height);
    pxf_kernel_define(builder, "OWN_SAMPLES", g->own_samples);
    pxf_kernel_define(builder, "ROWS_AT_ONCE", pxf_min(rows_at_once, g->step_rows));
}

static int32_t matrix_count(const pxf_matrix *matrix) {
    return matrix->second ? 2 : 1;
}

static int32_t weights_per_word(const pxf_matrix *matrix) {
    if (matrix->arithmetic != PXF_ARITHMETIC_FIXED)
        return 1;
    return pxf_matrix_has_byte_weights(matrix) ? 4 : 2;
}

static bool size_matrix(pxf_strip *g, int attempt) {
    const pxf_matrix *matrix = &g->pass->matrix;
    const pxf_window *window = &matrix->window;
    if (matrix->arithmetic == PXF_ARITHMETIC_DOUBLE ||
        (int64_t)window->width * window->height > 4 * (int64_t)PXF_ARGUMENT_WEIGHTS)
        return false;
    const int32_t rows = matrix_count(matrix) * window->height;
    const int32_t row_words = (int32_t)pxf_divide_up(window->width, weights_per_word(matrix));
    /* Measured: eight u16 at once only just fit the registers of a tall matrix, and are slower than four. */
    const int32_t most_words = window->shape.type == PXF_U16 && rows > 5 ? 2 : usual_words(g);
    return rows * row_words <= PXF_ARGUMENT_WEIGHTS &&
           size_walk(g, attempt, most_words, rows * 4 / pxf_strip_sample_size(g), 24 + 2 * row_words);
}

static void add_matrix(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    const pxf_matrix *matrix = &g->pass->matrix;
    const int32_t width = matrix->window.width, height = matrix->window.height, per_word = weights_per_word(matrix);
    add_walk(builder, g, width * height <= 25 ? 2 : 1);
    pxf_kernel_add_arithmetic(builder, matrix->arithmetic, matrix->bias, matrix->offset, a);
    a->column_shift = matrix->shift;
    pxf_kernel_define(builder, "MATRICES", matrix_count(matrix));
    pxf_kernel_define(builder, "WEIGHTS_PER_WORD", per_word);

    /* Each row starts a word. The low bytes of a weight are its narrower form. */
    const size_t from_size = pxf_arithmetic_size(matrix->arithmetic), to_size = 4 / (size_t)per_word;
    char *row = (char *)a->own.weights;
    for (int32_t y = 0; y < matrix_count(matrix) * height; y++, row += 4 * pxf_divide_up(width, per_word)) {
        const char *weights = y < height ? matrix->weights : matrix->second;
        for (int32_t x = 0; x < width; x++)
            memcpy(row + (size_t)x * to_size, weights + (size_t)(y % height * width + x) * from_size, to_size);
    }
}

const pxf_strip_filter pxf_matrix_walk = {
    .method = "one kernel",
    .size = size_matrix,
    .add = add_matrix,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_window_math_h, pxf_text_of_walk_h, pxf_text_of_matrix_walk_h}};

static int32_t network_side(const pxf_window *window) {
    return (int32_t)pxf_max(3, pxf_max(window->width, window->height));
}

static bool size_median(pxf_strip *g, int attempt) {
    const int32_t side = network_side(&g->pass->window);
    const int32_t most_words = side == 3 ? usual_words(g) : 2 / lane_values(g);
    return side <= MAX_NETWORK_SIDE &&
           size_walk(g, attempt, most_words, lane_values(g) * side * side, 16 + side * side);
}

static void add_median(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    const int32_t side = network_side(&g->pass->window);
    add_walk(builder, g, side == 3 ? 4 : 1);
    pxf_kernel_define(builder, "SIDE", side);
    pxf_kernel_define(builder, "GREATEST", true);
}

const pxf_strip_filter pxf_median_walk = {.method = "one kernel, with a selection network",
                                          .size = size_median,
                                          .add = add_median,
                                          .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h,
                                                    pxf_text_of_median_math_h, pxf_text_of_walk_h,
                                                    pxf_text_of_median_walk_h}};

static int32_t span_bytes(const pxf_strip *g) {
    return pxf_strip_span(g) * pxf_strip_sample_size(g);
}

static bool size_any_extreme(pxf_strip *g, int attempt, int32_t narrow, int32_t working) {
    const pxf_window *window = &g->pass->window;
    const int32_t most_span = window->shape.type == PXF_F32 ? MAX_FLOAT_SPAN : MAX_EXTREME_SPAN;
    if (pxf_max(window->width, window->height) > MAX_EXTREME_SIDE ||
        (window->width > narrow && span_bytes(g) > most_span) ||
        !size_walk(g, attempt, usual_words(g), lane_values(g) * window->height, working))
        return false;
    /* Margins of more than a vector are staged beside the threads' columns, so that no thread is idle. */
    if (span_bytes(g) > 16 && span_bytes(g) <= MAX_EXTREME_SPAN)
        g->most_staged = 0;
    return true;
}

static bool size_extreme(pxf_strip *g, int attempt) {
    const int32_t width = g->pass->window.width;
    /* It keeps a value for each reach too, and takes rows in pairs. */
    return !pxf_extreme_is_rectangle(&g->pass->extreme) &&
           size_any_extreme(g, attempt, NARROW_SHAPE, 24 + width * (width <= 15 ? 1 : 3)) && g->step_rows > 1;
}

static void add_extreme(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    const pxf_extreme *extreme = &g->pass->extreme;
    add_walk(builder, g, 2);
    pxf_kernel_define(builder, "GREATEST", extreme->greatest);
    pxf_text_append(&builder->macros, "#define REACHES ");
    for (int32_t d = 0; d <= extreme->window.anchor_y; d++)
        pxf_text_append(&builder->macros, "%d, ", extreme->reaches[d]);
    pxf_text_append(&builder->macros, "\n");
}

const pxf_strip_filter pxf_extreme_walk = {
    .method = "one kernel",
    .size = size_extreme,
    .add = add_extreme,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_walk_h, pxf_text_of_extreme_walk_h}};

static bool size_rectangle(pxf_strip *g, int attempt) {
    return pxf_extreme_is_rectangle(&g->pass->extreme) &&
           size_any_extreme(g, attempt, NARROW_RECTANGLE, 28 + (int32_t)pxf_min(span_bytes(g) / 4, 32));
}

static void add_rectangle(pxf_kernel_builder *builder, const pxf_strip *g, pxf_kernel_arguments *a) {
    (void)a;
    add_walk(builder, g, 8);
    pxf_kernel_define(builder, "GREATEST", g->pass->extreme.greatest);
}

const pxf_strip_filter pxf_rectangle_walk = {
    .method = "one kernel",
    .size = size_rectangle,
    .add = add_rectangle,
    .files = {pxf_text_of_window_math_h, pxf_text_of_lanes_h, pxf_text_of_walk_h, pxf_text_of_rectangle_walk_h}};

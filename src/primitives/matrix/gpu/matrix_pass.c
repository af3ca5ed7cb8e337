/* The launches of a matrix pass: host code for tensor_matrix.h, matrix_walk.h and large_matrix.cl. */
#include <string.h>

#include "backends/gpu/window/large_launch.h"
#include "backends/gpu/window/strip_tensor.h"

enum {
    /* On tensor cores. With more registers, a thread's window would spill. More slabs are read from device memory. */
    MAX_MATRIX_REGISTERS = 176,
    MAX_LOCAL_SLABS = 24,
    /* Of the large matrix. */
    THREADS = PXF_MIN_THREADS,
    MATRIX_TILE_WIDTH = THREADS / PXF_LONG_LINES * PXF_STEP,
    STAGED_BYTES = PXF_MIN_LOCAL_BYTES - 256
};

static void add_arithmetic(pxf_kernel_builder *builder, const pxf_matrix *matrix, pxf_kernel_arguments *a) {
    pxf_kernel_add_arithmetic(builder, matrix->arithmetic, matrix->bias, matrix->offset, a);
    a->column_shift = matrix->shift;
}

static bool size_tensor(pxf_strip *strip, int attempt) {
    const pxf_matrix *matrix = &strip->pass->matrix;
    const pxf_window *window = &matrix->window;
    if (attempt > 1 || !strip->traits->tensor_cores || matrix->arithmetic != PXF_ARITHMETIC_FIXED || matrix->second)
        return false;
    strip->step_rows = PXF_STEP >> attempt;
    pxf_size_tensor_row(strip);
    strip->columns = 4 * strip->threads;
    strip->read += strip->columns;
    const int32_t slabs = pxf_slabs(strip->row_steps) * window->height;
    strip->at_once = slabs <= 40 ? 8 : 4;
    strip->filter_registers = strip->row_steps * (window->height - 1 + strip->at_once) + 4 * strip->at_once + 12;
    strip->filter_bytes = slabs <= MAX_LOCAL_SLABS ? slabs * PXF_SLAB_BYTES : 16;
    /* A walk is as fast where a slab holds only a few taps. */
    return 2 * window->width > 3 * pxf_max(strip->row_steps, 2) && strip->filter_registers <= MAX_MATRIX_REGISTERS;
}

static void add_tensor(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_matrix *matrix = &strip->pass->matrix;
    add_arithmetic(builder, matrix, a);
    pxf_add_tensor_row(builder, strip, pxf_slabs(strip->row_steps) * matrix->window.height, a);
    pxf_kernel_define(builder, "HEIGHT", matrix->window.height);
    pxf_kernel_define(builder, "ROWS_AT_ONCE", strip->at_once);
    pxf_kernel_define(builder, "BYTE_WEIGHTS", pxf_matrix_has_byte_weights(matrix));
    /* Weights that all fit a byte become high bytes. */
    pxf_add_window_slabs(builder, strip, matrix->weights, pxf_matrix_has_byte_weights(matrix) ? 256 : 1);
}

static const pxf_strip_filter tensor_matrix = {
    .method = "one kernel, on tensor cores",
    .size = size_tensor,
    .add = add_tensor,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_tensor_h, pxf_text_of_tensor_matrix_h}};

static int32_t matrix_count(const pxf_matrix *matrix) {
    return matrix->second ? 2 : 1;
}

static int32_t weights_per_word(const pxf_matrix *matrix) {
    if (matrix->arithmetic != PXF_ARITHMETIC_FIXED)
        return 1;
    return pxf_matrix_has_byte_weights(matrix) ? 4 : 2;
}

static bool size_walk(pxf_strip *strip, int attempt) {
    const pxf_matrix *matrix = &strip->pass->matrix;
    const pxf_window *window = &matrix->window;
    if (matrix->arithmetic == PXF_ARITHMETIC_DOUBLE ||
        (int64_t)window->width * window->height > 4 * (int64_t)PXF_ARGUMENT_WEIGHTS)
        return false;
    const int32_t rows = matrix_count(matrix) * window->height;
    const int32_t row_words = (int32_t)pxf_divide_up(window->width, weights_per_word(matrix));
    /* Measured: eight u16 at once only just fit the registers of a tall matrix, and are slower than four. */
    const int32_t most_words = window->shape.type == PXF_U16 && rows > 5 ? 2 : pxf_usual_walk_words(strip);
    return rows * row_words <= PXF_ARGUMENT_WEIGHTS &&
           pxf_size_walk(strip, attempt, most_words, rows * 4 / pxf_strip_sample_size(strip), 24 + 2 * row_words);
}

static void add_walk(pxf_kernel_builder *builder, const pxf_strip *strip, pxf_kernel_arguments *a) {
    const pxf_matrix *matrix = &strip->pass->matrix;
    const int32_t width = matrix->window.width, height = matrix->window.height, per_word = weights_per_word(matrix);
    pxf_add_walk(builder, strip, width * height <= 25 ? 2 : 1);
    add_arithmetic(builder, matrix, a);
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

static const pxf_strip_filter matrix_walk = {
    .method = "one kernel",
    .size = size_walk,
    .add = add_walk,
    .files = {pxf_text_of_filter_math_h, pxf_text_of_window_math_h, pxf_text_of_walk_h, pxf_text_of_matrix_walk_h}};

/* A chunk's width is whole steps, which makes the pitch of the staged samples odd. */
static void choose_chunk(pxf_large_window *large, int32_t staged_sums) {
    const int32_t widest = (staged_sums / PXF_LONG_LINES - MATRIX_TILE_WIDTH + 1) / PXF_STEP * PXF_STEP;
    const int32_t width = (int32_t)pxf_min(pxf_round_up(large->width, PXF_STEP), widest);
    large->of.matrix.chunk_width = width;
    large->of.matrix.chunk_height =
        width < large->width ? 1 : staged_sums / (MATRIX_TILE_WIDTH + width - 1) - PXF_LONG_LINES + 1;
}

static pxf_status add_large(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_matrix *matrix = &pass->matrix;
    const pxf_window *window = &matrix->window;
    const size_t count = (size_t)window->width * (size_t)window->height;
    const int32_t staged_sums = STAGED_BYTES / (matrix->arithmetic == PXF_ARITHMETIC_DOUBLE ? 8 : 4);
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_builder builder = {0};
    pxf_large_describe(launch, &builder, window);
    add_arithmetic(&builder, matrix, &launch->arguments);
    pxf_large_cut(launch, window->shape.width, window->shape.height, MATRIX_TILE_WIDTH, PXF_LONG_LINES);
    choose_chunk(&launch->arguments.own.large, staged_sums);
    pxf_kernel_define(&builder, "STAGED_SUMS", staged_sums);
    pxf_kernel_define(&builder, "BYTE_SAMPLES", matrix->arithmetic == PXF_ARITHMETIC_FIXED);
    pxf_kernel_define(&builder, "SECOND", matrix->second != NULL);
    pxf_kernel_add_taps(&builder, "WEIGHTS_AT", matrix->weights, count, matrix->arithmetic);
    if (matrix->second)
        pxf_kernel_add_taps(&builder, "SECOND_AT", matrix->second, count, matrix->arithmetic);
    const char *const files[] = {pxf_text_of_window_math_h,  pxf_text_of_filter_math_h,   pxf_text_of_taps_h,
                                 pxf_text_of_large_window_h, pxf_text_of_large_matrix_cl, NULL};
    return pxf_kernel_finish(&builder, &recipe->traits, THREADS, 4, files, launch, error);
}

pxf_status pxf_add_matrix_pass(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    static const pxf_strip_filter *const filters[] = {&tensor_matrix, &matrix_walk, NULL};
    if (pxf_can_fuse(recipe, filters, pass))
        return pxf_add_fused(recipe, filters, pass, method, error);
    *method = "the matrix in chunks, a channel at a time";
    return pxf_add_between_programs(recipe, pass, add_large, error);
}

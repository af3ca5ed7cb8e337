/* The host's half of kernels/large_matrix.cl and kernels/float_sums.cl. */
#include "backends/gpu/window/large_launch.h"
#include "backends/gpu/window/large_windows.h"
#include "core/memory.h"

extern const char pxf_text_of_float_sums_cl[], pxf_text_of_large_matrix_cl[];

enum {
    THREADS = PXF_MIN_THREADS,
    MATRIX_TILE_WIDTH = THREADS / PXF_LONG_LINES * PXF_STEP,
    STAGED_BYTES = PXF_MIN_LOCAL_BYTES - 256,
    /* Of the float sums. */
    ROW_THREADS = 32
};

/* A chunk's width is whole steps, which makes the pitch of the staged samples odd. */
static void choose_chunk(pxf_large_window *large, int32_t staged_sums) {
    const int32_t widest = (staged_sums / PXF_LONG_LINES - MATRIX_TILE_WIDTH + 1) / PXF_STEP * PXF_STEP;
    const int32_t width = (int32_t)pxf_min(pxf_round_up(large->width, PXF_STEP), widest);
    large->of.matrix.chunk_width = width;
    large->of.matrix.chunk_height =
        width < large->width ? 1 : staged_sums / (MATRIX_TILE_WIDTH + width - 1) - PXF_LONG_LINES + 1;
}

static pxf_status add_matrix(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_matrix *matrix = &pass->matrix;
    const pxf_window *window = &matrix->window;
    const size_t count = (size_t)window->width * (size_t)window->height;
    const int32_t staged_sums = STAGED_BYTES / (matrix->arithmetic == PXF_ARITHMETIC_DOUBLE ? 8 : 4);
    pxf_launch *launch = pxf_recipe_add_launch(recipe, from, from, to);
    pxf_kernel_builder builder = {0};
    pxf_large_describe(launch, &builder, window);
    pxf_kernel_add_arithmetic(&builder, matrix->arithmetic, matrix->bias, matrix->offset, &launch->arguments);
    launch->arguments.column_shift = matrix->shift;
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

pxf_status pxf_add_large_matrix(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "the matrix in chunks, a channel at a time";
    return pxf_add_between_programs(recipe, pass, add_matrix, error);
}

static pxf_status sums_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_sums *sums, bool along_rows,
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

static pxf_status add_sums(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to, pxf_error *error) {
    const pxf_shape *shape = &pass->window.shape;
    const int64_t pair_bytes = 2 * sizeof(double);
    const int32_t pairs =
        pxf_recipe_add_buffer(recipe, pxf_large_planes(shape, pair_bytes, shape->width * pair_bytes), PXF_WORK_SLOT);
    PXF_TRY(sums_launch(pxf_recipe_add_launch(recipe, from, from, pairs), &recipe->traits, &pass->sums, true, error));
    return sums_launch(pxf_recipe_add_launch(recipe, pairs, from, to), &recipe->traits, &pass->sums, false, error);
}

pxf_status pxf_add_float_sums(pxf_recipe *recipe, const pxf_pass *pass, const char **method, pxf_error *error) {
    *method = "separate kernels for the rows and the columns, in double";
    return pxf_add_between_programs(recipe, pass, add_sums, error);
}

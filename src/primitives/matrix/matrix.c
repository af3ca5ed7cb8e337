/* The arithmetic of a matrix that is not a column times a row. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "primitives/error_bounds.h"

/* A matrix is one chain of sums, so the functions here take it as a `chain`: a filter with all the weights, divided
 * already, in its column. */
static double floating_error(const pxf_linear_filter *chain, pxf_type type, pxf_arithmetic arithmetic) {
    const double start = pxf_offset_size(chain, type, pxf_taps_gain(&chain->column));
    return pxf_chain_error(&chain->column, pxf_sample_interval(type), start, arithmetic);
}

static pxf_status choose(const pxf_linear_filter *chain, pxf_matrix *matrix, double *bound, pxf_error *error) {
    const pxf_type type = matrix->window.shape.type;
    double levels = INFINITY;
    if (type == PXF_U8)
        PXF_TRY(pxf_fixed_point_fit_matrix(&chain->column, chain->offset, matrix, &levels, error));
    if (levels <= PXF_FIXED_POINT_LEVELS) {
        matrix->arithmetic = PXF_ARITHMETIC_FIXED;
        *bound = levels / pxf_type_max(type);
        return PXF_OK;
    }
    PXF_TRY(pxf_choose_floating(chain, type, floating_error, &matrix->arithmetic, bound, error));
    matrix->shift = matrix->bias = 0;
    matrix->offset = chain->offset;
    pxf_copy_weights(&chain->column, matrix->arithmetic, matrix->weights);
    return PXF_OK;
}

static pxf_status add_transpose(pxf_matrix *matrix, double *bound, pxf_error *error) {
    const size_t side = (size_t)matrix->window.width, size = pxf_arithmetic_size(matrix->arithmetic);
    matrix->second = calloc(side * side, size);
    if (!matrix->second)
        return pxf_fail_memory(error, "a filter's weights");
    for (size_t i = 0; i < side * side; i++)
        memcpy((char *)matrix->second + i * size, (char *)matrix->weights + (i % side * side + i / side) * size, size);
    *bound = sqrt(2) * *bound + FLT_EPSILON; /* of both sums, and of taking their length */
    return PXF_OK;
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    const pxf_linear_filter *given = &spec->matrix;
    const int32_t count = given->row.count * given->column.count;
    pxf_matrix *matrix = &pass->matrix;
    *matrix = (pxf_matrix){.window = {.shape = *input,
                                      .width = given->row.count,
                                      .height = given->column.count,
                                      .anchor_x = given->row.anchor,
                                      .anchor_y = given->column.anchor,
                                      .border = given->border},
                           .weights = calloc((size_t)count, sizeof(double))};
    memcpy(matrix->window.fill, given->fill, sizeof given->fill);
    pxf_linear_filter chain = {.column = {calloc((size_t)count, sizeof(double)), count, 0},
                               .offset = given->offset,
                               .tolerance = given->tolerance};
    if (!matrix->weights || !chain.column.weights) {
        pxf_linear_filter_release(&chain);
        return pxf_fail_memory(error, "a filter's weights");
    }
    for (int32_t i = 0; i < count; i++)
        chain.column.weights[i] = given->matrix[i] / given->divide;
    const pxf_status status = choose(&chain, matrix, &pass->error_bound, error);
    pxf_linear_filter_release(&chain);
    PXF_TRY(status);
    return given->with_transpose ? add_transpose(matrix, &pass->error_bound, error) : PXF_OK;
}

bool pxf_matrix_has_byte_weights(const pxf_matrix *matrix) {
    /* A second matrix is the first one's transpose. */
    const int16_t *weights = matrix->weights;
    for (int64_t i = 0; i < (int64_t)matrix->window.width * matrix->window.height; i++)
        if (weights[i] < INT8_MIN || weights[i] > INT8_MAX)
            return false;
    return true;
}

static void release(pxf_pass *pass) {
    free(pass->matrix.weights);
    free(pass->matrix.second);
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "%s of ", pass->matrix.second ? "two matrices" : "a matrix");
    pxf_describe_arithmetic(&pass->window, pass->matrix.arithmetic, pass->error_bound, text);
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, pass->matrix.second ? PXF_ARITHMETIC_FLOAT : pass->matrix.arithmetic);
}

static pxf_cost cost(const pxf_pass *pass) {
    const double taps = (double)pass->window.width * pass->window.height * (pass->matrix.second ? 2 : 1);
    pxf_cost total = {.compile_ms = 600};
    pxf_add_work(&total.time, pxf_tap_time(pass->matrix.arithmetic), pxf_sample_count(&pass->filtered) * taps);
    return total;
}

const pxf_primitive pxf_matrix_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                          pxf_same_coordinates, pxf_window_split_channels, cost),
                                            .release_spec = pxf_release_linear_spec, .release = release};

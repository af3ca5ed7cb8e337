/* Filters with the user's weights, and with Sobel's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/window.h"

enum {
    LINEAR_MATRIX,
    LINEAR_ROW,
    LINEAR_COLUMN,
    LINEAR_DIVIDE,
    LINEAR_OFFSET,
    LINEAR_BORDER
};

enum {
    SOBEL_AXIS,
    SOBEL_BORDER
};

enum {
    BOTH_AXES,
    X_AXIS,
    Y_AXIS
};

static const char *const axis_names[] = {[BOTH_AXES] = "both", [X_AXIS] = "x", [Y_AXIS] = "y", NULL};

/* For a filter that has its sides. On failure it holds nothing. */
static pxf_status use_whole_matrix(const double *values, pxf_linear_filter *filter, pxf_error *error) {
    const size_t bytes = (size_t)filter->row.count * (size_t)filter->column.count * sizeof *values;
    pxf_linear_filter_release(filter);
    filter->residual = 0;
    filter->matrix = malloc(bytes);
    if (!filter->matrix)
        return pxf_fail_memory(error, "a filter's weights");
    memcpy(filter->matrix, values, bytes);
    return PXF_OK;
}

/* As a column times a row, where what those miss leaves half of the tolerance to their arithmetic. */
static pxf_status take_matrix(const pxf_number_matrix *matrix, pxf_linear_filter *filter, pxf_error *error) {
    PXF_TRY(pxf_filter_allocate(filter, matrix->columns, matrix->rows, error));
    const bool separable = pxf_matrix_factor(matrix, filter->row.weights, filter->column.weights, &filter->residual);
    if (separable && filter->residual / fabs(filter->divide) <= filter->tolerance / 2)
        return PXF_OK;
    return use_whole_matrix(matrix->values, filter, error);
}

static int32_t vector_length(const pxf_value *vector) {
    return vector->given ? vector->matrix.rows * vector->matrix.columns : 1;
}

static void copy_vector(const pxf_value *vector, pxf_exact_taps *kernel) {
    for (int32_t i = 0; i < kernel->count; i++)
        kernel->weights[i] = vector->given ? vector->matrix.values[i] : 1;
}

static pxf_status read_weights(const pxf_value *args, pxf_linear_filter *filter, pxf_error *error) {
    if (args[LINEAR_MATRIX].given)
        return take_matrix(&args[LINEAR_MATRIX].matrix, filter, error);
    PXF_TRY(pxf_filter_allocate(filter, vector_length(&args[LINEAR_ROW]), vector_length(&args[LINEAR_COLUMN]), error));
    copy_vector(&args[LINEAR_ROW], &filter->row);
    copy_vector(&args[LINEAR_COLUMN], &filter->column);
    return PXF_OK;
}

static pxf_status check_linear(const pxf_value *args, pxf_error *error) {
    const pxf_value *vector = &args[args[LINEAR_ROW].given ? LINEAR_ROW : LINEAR_COLUMN];
    if (!args[LINEAR_MATRIX].given && !vector->given)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the weights are missing: give a matrix such as [1 2 1; 2 4 2; 1 2 1], or row= and column=");
    if (args[LINEAR_MATRIX].given && vector->given)
        return pxf_fail_at(error, vector->span, "give either a matrix or row= and column=, not both");
    if (args[LINEAR_DIVIDE].number == 0)
        return pxf_fail_at(error, args[LINEAR_DIVIDE].span, "divide must not be 0");
    return PXF_OK;
}

static void reverse(double *weights, int32_t count) {
    for (int32_t i = 0, mirror = count - 1; weights && i < mirror; i++, mirror--) {
        const double weight = weights[i];
        weights[i] = weights[mirror];
        weights[mirror] = weight;
    }
}

static void flip(pxf_exact_taps *kernel) {
    reverse(kernel->weights, kernel->count);
    kernel->anchor = kernel->count - 1 - kernel->anchor;
}

static pxf_status lower_linear(pxf_lowering *stage, const pxf_value *args, bool flipped, pxf_error *error) {
    pxf_linear_filter filter;
    PXF_TRY(pxf_window_start(&args[LINEAR_BORDER], &stage->shape, &filter, error));
    filter.divide = args[LINEAR_DIVIDE].number;
    filter.offset = args[LINEAR_OFFSET].number;
    PXF_TRY(read_weights(args, &filter, error));
    if (flipped) {
        flip(&filter.row);
        flip(&filter.column);
        reverse(filter.matrix, filter.row.count * filter.column.count);
    }
    return pxf_lower_colour_filter(stage, &filter, error);
}

static pxf_status lower_correlate(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return lower_linear(stage, args, false, error);
}

static pxf_status lower_convolve(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return lower_linear(stage, args, true, error);
}

static pxf_status lower_derivative(pxf_lowering *stage, pxf_linear_filter *filter, bool along_x, pxf_error *error) {
    static const double difference[] = {-1, 0, 1}, smoothing[] = {1, 2, 1};
    const pxf_shape input = stage->shape;
    stage->shape.type = PXF_F32;
    for (int32_t c = 0; c < input.channels; c++)
        stage->pixel[c] = pxf_is_alpha(&input, c) ? pxf_emit_convert(&stage->code, stage->pixel[c], input.type, PXF_F32)
                                                  : pxf_emit_widen(&stage->code, stage->pixel[c], input.type);
    filter->tolerance = pxf_window_tolerance(PXF_F32);
    memcpy(filter->row.weights, along_x ? difference : smoothing, sizeof difference);
    memcpy(filter->column.weights, along_x ? smoothing : difference, sizeof difference);
    return pxf_lower_colour_filter(stage, filter, error);
}

static pxf_status lower_sobel(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    static const double along_x[] = {-1, 0, 1, -2, 0, 2, -1, 0, 1};
    pxf_linear_filter filter;
    PXF_TRY(pxf_window_start(&args[SOBEL_BORDER], &stage->shape, &filter, error));
    PXF_TRY(pxf_filter_allocate(&filter, 3, 3, error));
    if (args[SOBEL_AXIS].number != BOTH_AXES)
        return lower_derivative(stage, &filter, args[SOBEL_AXIS].number == X_AXIS, error);
    PXF_TRY(use_whole_matrix(along_x, &filter, error));
    filter.with_transpose = true;
    return pxf_lower_colour_filter(stage, &filter, error);
}

#define VECTOR(key, about)                                                                                      \
    {                                                                                                           \
        .name = (key), .accepts = "a vector such as [1 2 1], or @file", .default_text = "[1]", .help = (about), \
        .kind = PXF_ARG_VECTOR, PXF_UNBOUNDED                                                                   \
    }

#define LINEAR_ARGS                                                                  \
    {                                                                                \
        [LINEAR_MATRIX] = {.name = "matrix",                                         \
                           .accepts = "a matrix such as [1 2 1; 2 4 2], or @file",   \
                           .default_text = "column times row",                       \
                           .help = "all the weights, in place of row= and column=",  \
                           .positional = true,                                       \
                           .kind = PXF_ARG_MATRIX,                                   \
                           PXF_UNBOUNDED},                                           \
        [LINEAR_ROW] = VECTOR("row", "the weights from left to right"),              \
        [LINEAR_COLUMN] = VECTOR("column", "the weights from top to bottom"),        \
        [LINEAR_DIVIDE] = {.name = "divide",                                         \
                           PXF_DEFAULT(1),                                           \
                           .help = "what the sum is divided by; not 0",              \
                           PXF_ANY_NUMBER},                                          \
        [LINEAR_OFFSET] = {.name = "offset",                                         \
                           PXF_DEFAULT(0),                                           \
                           .help = "added after dividing, in the image's own units", \
                           PXF_ANY_NUMBER},                                          \
        [LINEAR_BORDER] = PXF_BORDER_ARGS                                            \
    }

static const pxf_op ops[] = {
    {.info = {.name = "correlate",
              .family = "windows",
              .summary = "Filter with your own weights",
              .details = "The sum of weight * v over the window, divided by divide, plus offset. A w by h window is "
                         "centred on (floor(w/2), floor(h/2)), as in scipy.ndimage.correlate. Give a matrix, or row=, "
                         "column= or both. A matrix that is a column times a row runs as those two. Alpha is copied.",
              .example = "correlate row=[-1 0 1] column=[1 2 1] divide=8 offset=128"},
     .args = LINEAR_ARGS,
     .check = check_linear,
     .effects = PXF_FILTERS,
     .missing = PXF_MISSING_AS_NAN,
     .lower = lower_correlate},
    {.info = {.name = "convolve",
              .family = "windows",
              .summary = "Filter with your own weights, flipped",
              .details = "As correlate, with the weights flipped both ways and centred on (floor((w-1)/2), "
                         "floor((h-1)/2)), as in scipy.ndimage.convolve. Alpha is copied.",
              .example = "convolve [0 -1 0; -1 5 -1; 0 -1 0]"},
     .args = LINEAR_ARGS,
     .check = check_linear,
     .effects = PXF_FILTERS,
     .missing = PXF_MISSING_AS_NAN,
     .lower = lower_convolve},
    {.info = {.name = "sobel",
              .family = "windows",
              .summary = "Find edges by Sobel's gradient",
              .details = "The length of the 3x3 Sobel gradient, unscaled as in scipy.ndimage.sobel. With one axis, the "
                         "signed derivative as f32, in the input's own units: positive where the image brightens to "
                         "the right, or downwards. Alpha is copied.",
              .example = "sobel"},
     .args = {[SOBEL_AXIS] = {.name = "axis",
                              .accepts = "both, x or y",
                              .default_text = "both",
                              .help = "the direction of the derivative",
                              .kind = PXF_ARG_CHOICE,
                              .choices = axis_names},
              [SOBEL_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_FILTERS,
     .missing = PXF_MISSING_AS_NAN,
     .lower = lower_sobel},
};

const pxf_op_family pxf_weight_ops = {ops, PXF_COUNT(ops)};

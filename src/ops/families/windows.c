/* Linear filters. */
#include <math.h>
#include <stdlib.h>

#include "ops/window.h"

enum {
    GAUSSIAN_SIGMA,
    GAUSSIAN_RADIUS,
    GAUSSIAN_BORDER
};

enum {
    UNSHARP_SIGMA,
    UNSHARP_AMOUNT,
    UNSHARP_BORDER
};

enum {
    LINEAR_MATRIX,
    LINEAR_ROW,
    LINEAR_COLUMN,
    LINEAR_DIVIDE,
    LINEAR_OFFSET,
    LINEAR_BORDER
};

/* Centred as for correlate. On failure the filter holds nothing. */
static pxf_status allocate_weights(pxf_filter *filter, int32_t width, int32_t height, pxf_error *error) {
    filter->row = (pxf_kernel){calloc((size_t)width, sizeof(double)), width, width / 2};
    filter->column = (pxf_kernel){calloc((size_t)height, sizeof(double)), height, height / 2};
    if (filter->row.weights && filter->column.weights)
        return PXF_OK;
    pxf_filter_release(filter);
    return pxf_fail_memory(error, "a filter's weights");
}

static int32_t gaussian_taps(double sigma, const pxf_value *radius) {
    return sigma == 0 ? 1 : 2 * (int32_t)(radius->given ? radius->number : ceil(3 * sigma)) + 1;
}

static void sample_gaussian(pxf_kernel *kernel, double sigma) {
    double *centre = kernel->weights + kernel->anchor, sum = 0;
    for (int32_t x = kernel->anchor; x > 0; x--) {
        centre[x] = centre[-x] = exp(-0.5 * (x / sigma) * (x / sigma));
        sum += 2 * centre[x];
    }
    centre[0] = 1;
    for (int32_t i = 0; i < kernel->count; i++)
        kernel->weights[i] /= sum + 1;
}

static pxf_status check_gaussian(const pxf_value *args, pxf_error *error) {
    return pxf_window_check(&args[GAUSSIAN_BORDER], error);
}

static pxf_status gaussian_weights(const pxf_value *sigma, const pxf_value *radius, pxf_filter *filter,
                                   pxf_error *error) {
    PXF_TRY(
        allocate_weights(filter, gaussian_taps(sigma->number, radius), gaussian_taps(sigma->second, radius), error));
    sample_gaussian(&filter->row, sigma->number);
    sample_gaussian(&filter->column, sigma->second);
    return PXF_OK;
}

static pxf_status lower_gaussian(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_filter filter;
    PXF_TRY(pxf_window_start(&args[GAUSSIAN_BORDER], stage->shape.type, &filter, error));
    PXF_TRY(gaussian_weights(&args[GAUSSIAN_SIGMA], &args[GAUSSIAN_RADIUS], &filter, error));
    return pxf_lower_blur(stage, &filter, error);
}

static pxf_status check_unsharp(const pxf_value *args, pxf_error *error) {
    return pxf_window_check(&args[UNSHARP_BORDER], error);
}

/* The blur stays f32, since the amount would magnify its rounding to an integer. It magnifies the blur's error and its
 * rounding to float too, so the tolerance shrinks to match. */
static pxf_status lower_unsharp(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const double amount = args[UNSHARP_AMOUNT].number;
    pxf_filter filter;
    PXF_TRY(pxf_window_start(&args[UNSHARP_BORDER], shape.type, &filter, error));
    PXF_TRY(gaussian_weights(&args[UNSHARP_SIGMA], &(pxf_value){0}, &filter, error));
    filter.tolerance = (filter.tolerance - 2 * FLT_EPSILON) / fmax(amount, 1) - FLT_EPSILON / 2;
    pxf_emitter *code = &stage->code;
    for (int32_t c = 0; c < shape.channels; c++)
        stage->pixel[c] = pxf_emit_widen(code, stage->pixel[c], shape.type);
    stage->shape.type = PXF_F32;
    PXF_TRY(pxf_lower_colour_filter(stage, &filter, error));
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t sample = pxf_emit_read(code, stage->input, c, shape.type);
        if (pxf_is_alpha(&shape, c)) {
            stage->pixel[c] = sample;
            continue;
        }
        const int32_t value = pxf_emit_widen(code, sample, shape.type);
        const int32_t detail = pxf_emit_binary(code, PXF_OP_SUBTRACT, value, stage->pixel[c]);
        stage->pixel[c] = pxf_emit_narrow(
            code, pxf_emit_fma(code, detail, pxf_emit_constant(code, (float)amount), value), shape.type);
    }
    stage->shape.type = shape.type;
    return PXF_OK;
}

static pxf_status factor_weights(const pxf_value *given, pxf_filter *filter, pxf_error *error) {
    PXF_TRY(allocate_weights(filter, given->matrix.columns, given->matrix.rows, error));
    const pxf_status status =
        pxf_matrix_factor(&given->matrix, filter->row.weights, filter->column.weights, &filter->residual, error);
    if (status != PXF_OK)
        pxf_filter_release(filter);
    return pxf_error_at(error, given->span, status);
}

static int32_t vector_length(const pxf_value *vector) {
    return vector->given ? vector->matrix.rows * vector->matrix.columns : 1;
}

static void copy_vector(const pxf_value *vector, pxf_kernel *kernel) {
    for (int32_t i = 0; i < kernel->count; i++)
        kernel->weights[i] = vector->given ? vector->matrix.values[i] : 1;
}

static pxf_status read_weights(const pxf_value *args, pxf_filter *filter, pxf_error *error) {
    if (args[LINEAR_MATRIX].given)
        return factor_weights(&args[LINEAR_MATRIX], filter, error);
    PXF_TRY(allocate_weights(filter, vector_length(&args[LINEAR_ROW]), vector_length(&args[LINEAR_COLUMN]), error));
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
    PXF_TRY(pxf_window_check(&args[LINEAR_BORDER], error));
    pxf_filter trial = {0};
    PXF_TRY(read_weights(args, &trial, error));
    pxf_filter_release(&trial);
    return PXF_OK;
}

static void flip(pxf_kernel *kernel) {
    for (int32_t i = 0, mirror = kernel->count - 1; i < mirror; i++, mirror--) {
        const double weight = kernel->weights[i];
        kernel->weights[i] = kernel->weights[mirror];
        kernel->weights[mirror] = weight;
    }
    kernel->anchor = kernel->count - 1 - kernel->anchor;
}

static pxf_status lower_linear(pxf_lowering *stage, const pxf_value *args, bool flipped, pxf_error *error) {
    pxf_filter filter;
    PXF_TRY(pxf_window_start(&args[LINEAR_BORDER], stage->shape.type, &filter, error));
    PXF_TRY(read_weights(args, &filter, error));
    filter.divide = args[LINEAR_DIVIDE].number;
    filter.offset = args[LINEAR_OFFSET].number;
    if (flipped) {
        flip(&filter.row);
        flip(&filter.column);
    }
    return pxf_lower_colour_filter(stage, &filter, error);
}

static pxf_status lower_correlate(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return lower_linear(stage, args, false, error);
}

static pxf_status lower_convolve(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return lower_linear(stage, args, true, error);
}

#define SIGMA_ARG                                                        \
    {                                                                    \
        .info = {.name = "sigma",                                        \
                 .accepts = "a number from 0 to 10000, or two as SXxSY", \
                 .help = "the standard deviation, in pixels",            \
                 .positional = true},                                    \
        .kind = PXF_ARG_PAIR, .high = 10000                              \
    }

#define VECTOR(key, about)                                        \
    {                                                             \
        .info = {.name = (key),                                   \
                 .accepts = "a vector such as [1 2 1], or @file", \
                 .default_text = "[1]",                           \
                 .help = (about)},                                \
        .kind = PXF_ARG_VECTOR                                    \
    }

#define LINEAR_ARGS                                                                                   \
    {                                                                                                 \
        [LINEAR_MATRIX] = {.info = {.name = "matrix",                                                 \
                                    .accepts = "a separable matrix such as [1 2 1; 2 4 2], or @file", \
                                    .default_text = "column times row",                               \
                                    .help = "all the weights, in place of row= and column=",          \
                                    .positional = true},                                              \
                           .kind = PXF_ARG_MATRIX},                                                   \
        [LINEAR_ROW] = VECTOR("row", "the weights from left to right"),                               \
        [LINEAR_COLUMN] = VECTOR("column", "the weights from top to bottom"),                         \
        [LINEAR_DIVIDE] = {.info.name = "divide",                                                     \
                           .info.default_text = "1",                                                  \
                           .info.help = "what the sum is divided by; not 0",                          \
                           PXF_ANY_NUMBER,                                                            \
                           .fallback = 1},                                                            \
        [LINEAR_OFFSET] = {.info.name = "offset",                                                     \
                           .info.default_text = "0",                                                  \
                           .info.help = "added after dividing, in the image's own units",             \
                           PXF_ANY_NUMBER},                                                           \
        [LINEAR_BORDER] = PXF_BORDER_ARGS                                                             \
    }

static const pxf_op ops[] = {
    {.info = {.name = "gaussian",
              .family = "windows",
              .summary = "Blur with a Gaussian",
              .details = "A Gaussian sampled at whole pixels, cut off at the radius and scaled to sum to 1. A SIGMA of "
                         "0 leaves its axis alone. Alpha is blurred too, and colour is weighted by it.",
              .example = "gaussian 2"},
     .args = {[GAUSSIAN_SIGMA] = SIGMA_ARG,
              [GAUSSIAN_RADIUS] = {.info = {.name = "radius",
                                            .accepts = "a whole number from 0 to 32767",
                                            .default_text = "ceil(3*sigma)",
                                            .help = "how many pixels the window reaches to each side"},
                                   .kind = PXF_ARG_WHOLE,
                                   .high = 32767},
              [GAUSSIAN_BORDER] = PXF_BORDER_ARGS},
     .check = check_gaussian,
     .lower = lower_gaussian},
    {.info = {.name = "correlate",
              .family = "windows",
              .summary = "Filter with your own weights",
              .details = "The sum of weight * v over the window, divided by divide, plus offset. A w by h window is "
                         "centred on (floor(w/2), floor(h/2)), as in scipy.ndimage.correlate. Give a matrix that is a "
                         "column times a row, or row=, column= or both. Alpha is copied.",
              .example = "correlate row=[-1 0 1] column=[1 2 1] divide=8 offset=128"},
     .args = LINEAR_ARGS,
     .check = check_linear,
     .lower = lower_correlate},
    {.info = {.name = "convolve",
              .family = "windows",
              .summary = "Filter with your own weights, flipped",
              .details = "As correlate, with the weights flipped both ways and centred on (floor((w-1)/2), "
                         "floor((h-1)/2)), as in scipy.ndimage.convolve. Alpha is copied.",
              .example = "convolve [1 2 1; 2 4 2; 1 2 1] divide=16"},
     .args = LINEAR_ARGS,
     .check = check_linear,
     .lower = lower_convolve},
    {.info = {.name = "unsharp",
              .family = "windows",
              .summary = "Sharpen with an unsharp mask",
              .details =
                  "v + amount * (v - blur), where the blur is a Gaussian of that SIGMA and is not rounded. Alpha "
                  "is copied, and does not weight the blur.",
              .example = "unsharp 0.7 amount=1.5"},
     .args = {[UNSHARP_SIGMA] = SIGMA_ARG,
              [UNSHARP_AMOUNT] = {.info = {.name = "amount",
                                           .accepts = "a number from 0 to 100",
                                           .default_text = "1",
                                           .help = "how much of the detail is added"},
                                  .high = 100,
                                  .fallback = 1},
              [UNSHARP_BORDER] = PXF_BORDER_ARGS},
     .check = check_unsharp,
     .lower = lower_unsharp},
};

const pxf_op_family pxf_window_ops = {ops, PXF_COUNT(ops)};

/* Blurring and sharpening. */
#include <math.h>

#include "ops/volume.h"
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
    BOX_SIZE,
    BOX_BORDER
};

/* A blur in double meets this at any size. */
static const double least_tolerance = 1e-10;

static int32_t gaussian_taps(double sigma, const pxf_value *radius) {
    return sigma == 0 ? 1 : 2 * (int32_t)(radius->given ? radius->number : ceil(3 * sigma)) + 1;
}

static void sample_gaussian(pxf_exact_taps *kernel, double sigma) {
    double *centre = kernel->weights + kernel->anchor, sum = 0;
    for (int32_t x = kernel->anchor; x > 0; x--) {
        centre[x] = centre[-x] = exp(-0.5 * (x / sigma) * (x / sigma));
        sum += 2 * centre[x];
    }
    centre[0] = 1;
    for (int32_t i = 0; i < kernel->count; i++)
        kernel->weights[i] /= sum + 1;
}

static pxf_status gaussian_weights(const pxf_value *sigma, const pxf_value *radius, pxf_linear_filter *filter,
                                   pxf_error *error) {
    PXF_TRY(
        pxf_filter_allocate(filter, gaussian_taps(sigma->number, radius), gaussian_taps(sigma->second, radius), error));
    sample_gaussian(&filter->row, sigma->number);
    sample_gaussian(&filter->column, sigma->second);
    PXF_TRY(pxf_filter_allocate_slices(filter, gaussian_taps(sigma->third, radius), error));
    if (filter->slices.weights)
        sample_gaussian(&filter->slices, sigma->third);
    return PXF_OK;
}

static pxf_status lower_gaussian(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_linear_filter filter;
    PXF_TRY(pxf_check_z(stage, &args[GAUSSIAN_SIGMA], error));
    PXF_TRY(pxf_window_start(&args[GAUSSIAN_BORDER], &stage->shape, &filter, error));
    PXF_TRY(gaussian_weights(&args[GAUSSIAN_SIGMA], &args[GAUSSIAN_RADIUS], &filter, error));
    return pxf_lower_blur(stage, &filter, error);
}

/* From 0 to 1, and exactly 1 where the pixel is opaque. */
static int32_t emit_opacity(pxf_emitter *code, int32_t alpha, pxf_type type) {
    if (type != PXF_F32)
        return pxf_emit_convert(code, alpha, type, PXF_F32);
    return pxf_emit_with_constant(code, PXF_OP_MINIMUM, pxf_emit_with_constant(code, PXF_OP_MAXIMUM, alpha, 0), 1);
}

/* Leaves the blurs of colour times opacity and of opacity. Their quotient has the error of both, and against a sum's
 * own size, that error is up to twice what it is against the largest sample. The fill is opaque. */
static pxf_status blur_visible(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const int32_t opacity = emit_opacity(&stage->code, stage->pixel[shape.alpha], shape.type);
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t value = pxf_emit_widen(&stage->code, stage->pixel[c], shape.type);
        stage->pixel[c] = c == shape.alpha ? opacity : pxf_emit_binary(&stage->code, PXF_OP_MULTIPLY, value, opacity);
    }
    stage->shape.type = PXF_F32;
    filter->fill[shape.alpha] = 1;
    filter->tolerance = fmax((filter->tolerance - 2 * FLT_EPSILON) / 4, least_tolerance);
    return pxf_lower_volume_filter(stage, filter, error);
}

static pxf_status blur_unweighted(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    pxf_widen_pixel(stage);
    return pxf_lower_colour_filter(stage, filter, error);
}

/* value - blurred / weight with no rounding of the quotient, or 0 in a transparent pixel. */
static int32_t emit_visible_detail(pxf_emitter *code, int32_t value, int32_t opacity, int32_t blurred, int32_t weight) {
    const int32_t excess =
        pxf_emit_fma(code, value, weight, pxf_emit_with_constant(code, PXF_OP_MULTIPLY, blurred, -1));
    return pxf_emit_binary(code, PXF_OP_GATE, pxf_emit_binary(code, PXF_OP_COLOUR, excess, weight), opacity);
}

/* The blur stays f32, since the amount would magnify its rounding to an integer. It magnifies the blur's error and its
 * rounding to float too, so the tolerance shrinks to match. */
static pxf_status lower_unsharp(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const double amount = args[UNSHARP_AMOUNT].number;
    const bool is_weighted = pxf_weights_colour(&shape);
    pxf_linear_filter filter;
    PXF_TRY(pxf_check_z(stage, &args[UNSHARP_SIGMA], error));
    PXF_TRY(pxf_window_start(&args[UNSHARP_BORDER], &stage->shape, &filter, error));
    PXF_TRY(gaussian_weights(&args[UNSHARP_SIGMA], &(pxf_value){0}, &filter, error));
    filter.tolerance = (filter.tolerance - 2 * FLT_EPSILON) / fmax(amount, 1) - FLT_EPSILON / 2;
    PXF_TRY((is_weighted ? blur_visible : blur_unweighted)(stage, &filter, error));
    pxf_emitter *code = &stage->code;
    const int32_t alpha = shape.has_alpha ? pxf_emit_read(code, stage->input, shape.alpha, shape.type) : -1;
    for (int32_t c = 0; c < shape.channels; c++) {
        if (pxf_is_alpha(&shape, c))
            continue;
        const int32_t value = pxf_emit_widen(code, pxf_emit_read(code, stage->input, c, shape.type), shape.type);
        const int32_t detail = is_weighted ? emit_visible_detail(code, value, emit_opacity(code, alpha, shape.type),
                                                                 stage->pixel[c], stage->pixel[shape.alpha])
                                           : pxf_emit_binary(code, PXF_OP_SUBTRACT, value, stage->pixel[c]);
        stage->pixel[c] = pxf_emit_narrow(
            code, pxf_emit_fma(code, detail, pxf_emit_constant(code, (float)amount), value), shape.type);
    }
    if (shape.has_alpha)
        stage->pixel[shape.alpha] = alpha;
    stage->shape.type = shape.type;
    return PXF_OK;
}

static pxf_status lower_box(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_window window;
    PXF_TRY(pxf_check_z(stage, &args[BOX_SIZE], error));
    PXF_TRY(pxf_window_centred(&args[BOX_SIZE], &args[BOX_BORDER], &stage->shape, &window, error));
    return pxf_lower_box(stage, &window, pxf_window_depth(&args[BOX_SIZE]), error);
}

#define SIGMA_ARG                                                                                                \
    {                                                                                                            \
        .name = "sigma", .accepts = "a number from 0 to 10000, two as SXxSY, or for a volume three as SXxSYxSZ", \
        .help = "the standard deviation, in pixels", .positional = true, .kind = PXF_ARG_PAIR, .high = 10000,    \
        .takes_z = true                                                                                          \
    }

static const pxf_op ops[] = {
    {.info = {.name = "gaussian",
              .family = "windows",
              .summary = "Blur with a Gaussian",
              .details = "A Gaussian sampled at whole pixels, cut off at the radius and scaled to sum to 1. A SIGMA of "
                         "0 leaves its axis alone. Alpha is blurred too, and colour is weighted by it.",
              .example = "gaussian 2"},
     .args = {[GAUSSIAN_SIGMA] = SIGMA_ARG,
              [GAUSSIAN_RADIUS] = {.name = "radius",
                                   PXF_WHOLE_RANGE(0, 32767),
                                   .default_text = "ceil(3*sigma)",
                                   .help = "how many pixels the window reaches to each side"},
              [GAUSSIAN_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_BLURRED,
     .lower = lower_gaussian},
    {.info = {.name = "box",
              .family = "windows",
              .summary = "Blur with the window's mean",
              .details = "On integers the time hardly depends on a SIZE without a Z. Alpha is blurred too, and colour "
                         "is weighted by it.",
              .example = "box 9"},
     .args = {[BOX_SIZE] = PXF_VOLUME_SIZE_ARG, [BOX_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_BLURRED,
     .lower = lower_box},
    {.info = {.name = "unsharp",
              .family = "windows",
              .summary = "Sharpen with an unsharp mask",
              .details =
                  "v + amount * (v - blur), where the blur is a Gaussian of that SIGMA and is not rounded. Alpha "
                  "is copied. It weights the blur, and a transparent pixel keeps its colour.",
              .example = "unsharp 0.7 amount=1.5"},
     .args = {[UNSHARP_SIGMA] = SIGMA_ARG,
              [UNSHARP_AMOUNT] =
                  {.name = "amount", PXF_RANGE(0, 100), PXF_DEFAULT(1), .help = "how much of the detail is added"},
              [UNSHARP_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_BLURS,
     .missing = PXF_MISSING_AS_NAN,
     .lower = lower_unsharp},
};

const pxf_op_family pxf_window_ops = {ops, PXF_COUNT(ops)};

/* Filters that multiply the spectrum by a gain. */
#include <inttypes.h>

#include "ops/window.h"

/* The arguments that follow a filter's cut-offs. lowpass ends without an offset. */
enum {
    TAIL_SHAPE,
    TAIL_ORDER,
    TAIL_BORDER,
    TAIL_FILL,
    TAIL_OFFSET
};

enum {
    NOTCH_FX,
    NOTCH_FY,
    NOTCH_RADIUS,
    NOTCH_BORDER
};

static const char *const shape_names[] = {[PXF_RESPONSE_PRODUCT] = "gaussian",
                                          [PXF_RESPONSE_BUTTERWORTH] = "butterworth",
                                          [PXF_RESPONSE_IDEAL] = "ideal",
                                          NULL};

/* Filters colour, adds the offset, and copies alpha from the stage's input. */
static pxf_status filter_colour(pxf_lowering *stage, pxf_fourier_spec *transform, double offset, pxf_error *error) {
    const pxf_shape before = stage->shape;
    if (!pxf_keep_colour(stage, transform->fill))
        return PXF_OK;
    PXF_TRY(pxf_lower_transform(stage, transform, error));
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        if (offset != 0)
            stage->pixel[c] = pxf_emit_with_constant(&stage->code, PXF_OP_ADD, stage->pixel[c], (float)offset);
        stage->pixel[c] = pxf_emit_narrow(&stage->code, stage->pixel[c], before.type);
    }
    stage->shape.type = before.type;
    if (before.has_alpha)
        pxf_insert_alpha(stage, before.alpha, pxf_emit_read(&stage->code, stage->input, before.alpha, before.type));
    return PXF_OK;
}

static pxf_status filter_padded(pxf_lowering *stage, const pxf_gain *gain, const pxf_value *border, double offset,
                                pxf_error *error) {
    pxf_fourier_spec transform = {PXF_FOURIER_FILTER, (pxf_border)border[0].number, .gain = *gain};
    PXF_TRY(pxf_window_fill(border, &stage->shape, transform.fill, error));
    return filter_colour(stage, &transform, offset, error);
}

/* `gain` has its mix and its count of terms, whose cut-offs are the first arguments. */
static pxf_status filter_radially(pxf_lowering *stage, const pxf_value *args, pxf_gain gain, pxf_error *error) {
    const pxf_value *tail = args + gain.term_count;
    gain.shape = (pxf_response_shape)tail[TAIL_SHAPE].number;
    gain.order = tail[TAIL_ORDER].number;
    for (int32_t i = 0; i < gain.term_count; i++)
        gain.terms[i].cutoff = args[i].number;
    return filter_padded(stage, &gain, &tail[TAIL_BORDER], tail[TAIL_OFFSET].number, error);
}

static pxf_status check_band(const pxf_value *args, pxf_error *error) {
    if (args[0].number >= args[1].number)
        return pxf_fail_at(error, args[1].span, "hi (%s) must be above lo (%s); give the lower cut-off first",
                           pxf_number_format(args[1].number).chars, pxf_number_format(args[0].number).chars);
    return PXF_OK;
}

static pxf_status lower_lowpass(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return filter_radially(stage, args, (pxf_gain){.term_count = 1, .mix = {0, 1}}, error);
}

static pxf_status lower_highpass(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return filter_radially(stage, args, (pxf_gain){.term_count = 1, .mix = {1, -1}}, error);
}

static pxf_status lower_bandpass(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return filter_radially(stage, args, (pxf_gain){.term_count = 2, .mix = {0, -1, 1}}, error);
}

static pxf_status lower_bandstop(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return filter_radially(stage, args, (pxf_gain){.term_count = 2, .mix = {1, 1, -1}}, error);
}

static pxf_status lower_notch(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const double fx = args[NOTCH_FX].number, fy = args[NOTCH_FY].number, radius = args[NOTCH_RADIUS].number;
    const pxf_gain gain = {.shape = PXF_RESPONSE_PRODUCT,
                           .term_count = 2,
                           .terms = {{radius, fx, fy}, {radius, -fx, -fy}},
                           .mix = {1, -1, -1, 1}};
    return filter_padded(stage, &gain, &args[NOTCH_BORDER], 0, error);
}

static pxf_status lower_fftmask(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_picture *mask = &args[0].picture;
    if (mask->width != stage->shape.width || mask->height != stage->shape.height)
        return pxf_fail_at(error, args[0].span,
                           "the mask is %dx%d, but must have the image's size, %" PRId64 "x%" PRId64
                           ", as its 'spectrum' does",
                           mask->width, mask->height, stage->shape.width, stage->shape.height);
    pxf_fourier_spec transform = {
        .mode = PXF_FOURIER_FILTER, .border = PXF_BORDER_WRAP, .gain = {.shape = PXF_RESPONSE_MASK, .mask = *mask}};
    return filter_colour(stage, &transform, 0, error);
}

/* The corner of the spectrum is at sqrt(0.5). */
#define CUTOFF(key, about)                                                                             \
    {                                                                                                  \
        .name = (key), .accepts = "a number of cycles a pixel above 0, up to 0.7072", .help = (about), \
        .positional = true, .low = DBL_TRUE_MIN, .high = 0.7072                                        \
    }

#define FREQUENCY(key, about)                                                                                         \
    {                                                                                                                 \
        .name = (key), .accepts = "a number of cycles a pixel from -0.5 to 0.5", .help = (about), .positional = true, \
        .low = -0.5, .high = 0.5                                                                                      \
    }

#define SHAPE_ARG                                                                                      \
    {                                                                                                  \
        .name = "shape", .accepts = "gaussian, butterworth or ideal", .default_text = "gaussian",      \
        .help = "how the gain falls off at a cut-off", .kind = PXF_ARG_CHOICE, .choices = shape_names, \
        .default_number = PXF_RESPONSE_PRODUCT                                                         \
    }

#define ORDER_ARG                                                                                                    \
    {                                                                                                                \
        .name = "order", PXF_ABOVE_ZERO(50), PXF_DEFAULT(2), .help = "how steeply it falls, with shape=butterworth", \
        .needs_choice = "butterworth"                                                                                \
    }

#define OFFSET_ARG                                                                                \
    {                                                                                             \
        .name = "offset", .accepts = "a number that f32 can hold", PXF_DEFAULT(0),                \
        .help = "added to the result, in the image's own units", .low = -FLT_MAX, .high = FLT_MAX \
    }

#define BAND_ARGS                                                                                                    \
    {                                                                                                                \
        CUTOFF("lo", "the lower cut-off"), CUTOFF("hi", "the upper cut-off"), SHAPE_ARG, ORDER_ARG, PXF_BORDER_ARGS, \
            OFFSET_ARG                                                                                               \
    }

static const pxf_op ops[] = {
    {.info = {.name = "lowpass",
              .family = "frequency",
              .summary = "Keep the frequencies below a cut-off",
              .details =
                  "Multiplies the spectrum by H, a function of f = sqrt(fx^2 + fy^2): exp(-f^2/(2*C^2)) for "
                  "gaussian, 1/(1 + (f/C)^(2*order)) for butterworth, and 1 where f <= C for ideal. Unless the "
                  "border is wrap, each side of an axis of length N is padded by min(N, ceil(1/C)), and then the "
                  "right and the bottom up to a product of 2, 3 and 5. Alpha is copied.",
              .example = "lowpass 0.05"},
     .args = {CUTOFF("c", "the cut-off: 0.05 is a period of 20 pixels"), SHAPE_ARG, ORDER_ARG, PXF_BORDER_ARGS},
     .effects = PXF_BLURS,
     .lower = lower_lowpass},
    {.info = {.name = "highpass",
              .family = "frequency",
              .summary = "Keep the frequencies above a cut-off",
              .details = "As lowpass, with the gain 1 - H. That takes the mean away, so an integer image needs an "
                         "offset to keep what falls below 0.",
              .example = "highpass 0.01 offset=128"},
     .args = {CUTOFF("c", "the cut-off: 0.01 is a period of 100 pixels"), SHAPE_ARG, ORDER_ARG, PXF_BORDER_ARGS,
              OFFSET_ARG},
     .effects = PXF_FILTERS,
     .lower = lower_highpass},
    {.info = {.name = "bandpass",
              .family = "frequency",
              .summary = "Keep the frequencies between two cut-offs",
              .details = "As lowpass, with the gain H(HI) - H(LO), and padded for LO. That takes the mean away, so an "
                         "integer image needs an offset to keep what falls below 0.",
              .example = "bandpass 0.02 0.2 offset=128"},
     .args = BAND_ARGS,
     .check = check_band,
     .effects = PXF_FILTERS,
     .lower = lower_bandpass},
    {.info = {.name = "bandstop",
              .family = "frequency",
              .summary = "Remove the frequencies between two cut-offs",
              .details = "As lowpass, with the gain 1 - (H(HI) - H(LO)), and padded for LO.",
              .example = "bandstop 0.1 0.2 shape=butterworth order=8"},
     .args = BAND_ARGS,
     .check = check_band,
     .effects = PXF_FILTERS,
     .lower = lower_bandstop},
    {.info = {.name = "notch",
              .family = "frequency",
              .summary = "Remove stripes of one frequency",
              .details = "As lowpass, with the gain (1 - G1)*(1 - G2), and padded for RADIUS. G1 and G2 are Gaussians "
                         "that are 1 at (FX, FY) and at (-FX, -FY), and whose distances wrap around the spectrum. "
                         "spectrum shows where the stripes lie.",
              .example = "notch 0.125 0 0.01"},
     .args = {[NOTCH_FX] = FREQUENCY("fx", "the stripes' frequency from left to right"),
              [NOTCH_FY] = FREQUENCY("fy", "their frequency from top to bottom"),
              [NOTCH_RADIUS] = {.name = "radius",
                                .accepts = "a number of cycles a pixel above 0",
                                .help = "the Gaussians' standard deviation",
                                .positional = true,
                                .low = DBL_TRUE_MIN,
                                .high = PXF_MAX_NUMBER},
              [NOTCH_BORDER] = PXF_BORDER_ARGS},
     .effects = PXF_FILTERS,
     .lower = lower_notch},
    {.info = {.name = "fftmask",
              .family = "frequency",
              .summary = "Multiply the spectrum by a picture",
              .details = "The picture has the image's size and is centred as spectrum is: white keeps a frequency, and "
                         "black removes it. It is flattened on white, made gray, and averaged with its mirror image "
                         "through the centre, so paint both spots of a pair. The border is wrap. Alpha is copied.",
              .example = "fftmask mask.png"},
     .args = {{.name = "file",
               .accepts = "the name of an image file",
               .help = "the mask; put a name that has spaces in quotes",
               .positional = true,
               .kind = PXF_ARG_PICTURE}},
     .effects = PXF_FILTERS,
     .lower = lower_fftmask},
};

const pxf_op_family pxf_frequency_filter_ops = {ops, PXF_COUNT(ops)};

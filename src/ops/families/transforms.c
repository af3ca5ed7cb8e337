/* Into the frequency domain and out of it. */
#include "ops/lowering.h"

static pxf_status transform_colour(pxf_lowering *stage, pxf_fourier_mode mode, pxf_error *error) {
    PXF_TRY(pxf_require_colour(&stage->shape, error));
    if (stage->shape.has_alpha)
        pxf_take_alpha(stage);
    return pxf_lower_transform(stage, &(pxf_fourier_spec){.mode = mode, .border = PXF_BORDER_WRAP}, error);
}

static pxf_status lower_fft(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    const int32_t colours = pxf_colour_count(&stage->shape);
    if (colours > PXF_MAX_CHANNELS / 2)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the image has %d colour channels, and each becomes two; pick at most %d with 'channel' first",
                        colours, PXF_MAX_CHANNELS / 2);
    return transform_colour(stage, PXF_FOURIER_FORWARD, error);
}

static pxf_status lower_ifft(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    const pxf_shape before = stage->shape;
    const int32_t colours = pxf_colour_count(&before);
    if (colours % 2 != 0)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the image has %d colour channel%s, but needs an even number: pairs of a real and an imaginary "
                        "one, as 'fft' gives",
                        colours, colours == 1 ? "" : "s");
    PXF_TRY(transform_colour(stage, PXF_FOURIER_INVERSE, error));
    if (before.has_alpha) {
        const int32_t alpha = pxf_emit_read(&stage->code, stage->input, before.alpha, before.type);
        pxf_insert_alpha(stage, stage->shape.channels, pxf_emit_convert(&stage->code, alpha, before.type, PXF_F32));
    }
    return PXF_OK;
}

static pxf_status lower_fftshift(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    return pxf_lower_roll(stage, stage->shape.width / 2, stage->shape.height / 2, error);
}

static pxf_status lower_ifftshift(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    return pxf_lower_roll(stage, (stage->shape.width + 1) / 2, (stage->shape.height + 1) / 2, error);
}

static pxf_status lower_spectrum(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    PXF_TRY(transform_colour(stage, PXF_FOURIER_SPECTRUM, error));
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_narrow(&stage->code, stage->pixel[c], PXF_U8);
    stage->shape.type = PXF_U8;
    return PXF_OK;
}

static const pxf_op ops[] = {
    {.info = {.name = "fft",
              .family = "frequency",
              .summary = "The two-dimensional Fourier transform",
              .details = "As numpy.fft.fft2 of the samples' own values, at any size, with zero frequency at the top "
                         "left. Each of up to 32 colour channels becomes a real and an imaginary f32 channel. Alpha is "
                         "dropped.",
              .example = "fft"},
     .effects = PXF_AVERAGES,
     .lower = lower_fft},
    {.info = {.name = "ifft",
              .family = "frequency",
              .summary = "The inverse Fourier transform",
              .details = "The real part of numpy.fft.ifft2, as f32. The colour channels are taken in pairs, real and "
                         "then imaginary. Alpha is copied, and comes last.",
              .example = "fft | ifft | cast u8"},
     .effects = PXF_AVERAGES,
     .lower = lower_ifft},
    {.info = {.name = "fftshift",
              .family = "frequency",
              .summary = "Move zero frequency to the centre",
              .details = "As numpy.fft.fftshift: every channel of a w by h image moves floor(w/2) to the right and "
                         "floor(h/2) down, around the edges.",
              .example = "fftshift"},
     .only_moves = true,
     .effects = PXF_KEEPS_COLOURS,
     .lower = lower_fftshift},
    {.info = {.name = "ifftshift",
              .family = "frequency",
              .summary = "Move zero frequency back to the corner",
              .details = "As numpy.fft.ifftshift: undoes fftshift, from which it differs where a side is odd.",
              .example = "ifftshift"},
     .only_moves = true,
     .effects = PXF_KEEPS_COLOURS,
     .lower = lower_ifftshift},
    {.info = {.name = "spectrum",
              .family = "frequency",
              .summary = "A picture of the image's frequencies",
              .details =
                  "log(1 + |F|) as u8, where F is the fft, with each channel's largest value at 255. In a w by h "
                  "image, pixel (x, y) shows fx = (x - floor(w/2))/w and fy = (y - floor(h/2))/h, in cycles a "
                  "pixel. Alpha is dropped.",
              .example = "gray | spectrum"},
     .effects = PXF_AVERAGES | PXF_FILLS_RANGE,
     .lower = lower_spectrum},
};

const pxf_op_family pxf_transform_ops = {ops, PXF_COUNT(ops)};

/* The colour adjustments of data augmentation. Their numbers change from image to image, so each is emitted with
 * pxf_lower_number, and no value changes a program's instructions. */
#include <math.h>

#include "ops/lowering.h"

enum {
    RGB = 3
};

/* The stage's input once more, as f32. */
static void read_colours(pxf_lowering *stage, const pxf_shape *input, int32_t *colours) {
    for (int32_t c = 0; c < input->channels; c++)
        if (!pxf_is_alpha(input, c))
            *colours++ =
                pxf_emit_widen(&stage->code, pxf_emit_read(&stage->code, stage->input, c, input->type), input->type);
}

/* Makes the result of f32 colours and the input's alpha. */
static void finish(pxf_lowering *stage, const pxf_shape *input, const int32_t *colours) {
    stage->shape = *input;
    for (int32_t c = 0; c < input->channels; c++)
        stage->pixel[c] = pxf_is_alpha(input, c) ? pxf_emit_read(&stage->code, stage->input, c, input->type)
                                                 : pxf_emit_narrow(&stage->code, *colours++, input->type);
}

/* The weight of red is torchvision's. */
static int32_t emit_brightness(pxf_emitter *code, const int32_t rgb[RGB]) {
    int32_t sum = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, rgb[0], 0.2989f);
    sum = pxf_emit_fma(code, rgb[1], pxf_emit_constant(code, 0.587f), sum);
    return pxf_emit_fma(code, rgb[2], pxf_emit_constant(code, 0.114f), sum);
}

/* factor * colour + (1 - factor) * gray, from 0 to white. */
static void blend(pxf_lowering *stage, const pxf_shape *input, double factor, int32_t gray) {
    pxf_emitter *code = &stage->code;
    const double declared = stage->lineage.changes.meaning.white;
    const bool clips = declared > 0 || (input->type == PXF_F32 && declared != PXF_NO_WHITE);
    const int32_t weight = pxf_lower_number(stage, factor);
    const int32_t rest = pxf_emit_binary(code, PXF_OP_MULTIPLY, gray, pxf_lower_number(stage, 1 - factor));
    int32_t colours[RGB] = {0};
    read_colours(stage, input, colours);
    for (int32_t c = 0; c < pxf_colour_count(input); c++) {
        colours[c] = pxf_emit_fma(code, colours[c], weight, rest);
        if (!clips)
            continue;
        colours[c] = pxf_emit_with_constant(code, PXF_OP_MAXIMUM, colours[c], 0);
        colours[c] = pxf_emit_with_constant(code, PXF_OP_MINIMUM, colours[c], declared > 0 ? (float)declared : 1);
    }
    finish(stage, input, colours);
}

static pxf_status lower_contrast(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    PXF_TRY(pxf_lower_decode(stage, error));
    const pxf_shape input = stage->shape;
    PXF_TRY(pxf_require_gray_or_rgb(&input, error));
    if (input.has_alpha)
        pxf_take_alpha(stage);
    if (input.type == PXF_F32 && stage->shape.channels == RGB) {
        stage->pixel[0] = emit_brightness(&stage->code, stage->pixel);
        stage->shape.channels = 1;
    }
    PXF_TRY(pxf_lower_gray(stage, error));
    PXF_TRY(pxf_lower_histogram(stage, (pxf_histogram){.mode = PXF_HISTOGRAM_MEAN}, PXF_F32, error));
    blend(stage, &input, args[0].number, stage->pixel[0]);
    return PXF_OK;
}

/* Gives the colours of an RGB image as f32. A gray one passes through. */
static bool take_rgb(pxf_lowering *stage, int32_t rgb[RGB]) {
    if (pxf_colour_count(&stage->shape) != RGB) {
        stage->effects |= PXF_PICKS;
        return false;
    }
    read_colours(stage, &stage->shape, rgb);
    return true;
}

static pxf_status lower_saturation(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape input = stage->shape;
    int32_t rgb[RGB] = {0};
    PXF_TRY(pxf_require_gray_or_rgb(&input, error));
    if (take_rgb(stage, rgb))
        blend(stage, &input, args[0].number, emit_brightness(&stage->code, rgb));
    return PXF_OK;
}

static int32_t emit_difference(pxf_emitter *code, int32_t a, int32_t b) {
    return pxf_emit_binary(code, PXF_OP_SUBTRACT, a, b);
}

static int32_t emit_extreme(pxf_emitter *code, pxf_opcode opcode, const int32_t rgb[RGB]) {
    return pxf_emit_binary(code, opcode, pxf_emit_binary(code, opcode, rgb[0], rgb[1]), rgb[2]);
}

/* `first` if `gap` is 0, and else `second`. */
static int32_t emit_choice(pxf_emitter *code, int32_t gap, int32_t first, int32_t second) {
    return pxf_emit_binary(code, PXF_OP_ADD, first,
                           pxf_emit_binary(code, PXF_OP_GATE, emit_difference(code, second, first), gap));
}

/* The hue in sixths of a turn from green, from -3 to 3, times the chroma. */
static int32_t emit_scaled_hue(pxf_emitter *code, const int32_t rgb[RGB], int32_t greatest, int32_t chroma) {
    const int32_t reddish =
        pxf_emit_fma(code, chroma, pxf_emit_constant(code, -2), emit_difference(code, rgb[1], rgb[2]));
    const int32_t bluish =
        pxf_emit_fma(code, chroma, pxf_emit_constant(code, 2), emit_difference(code, rgb[0], rgb[1]));
    const int32_t other =
        emit_choice(code, emit_difference(code, greatest, rgb[1]), emit_difference(code, rgb[2], rgb[0]), bluish);
    return emit_choice(code, emit_difference(code, greatest, rgb[0]), reddish, other);
}

/* Turning the hue keeps the greatest and the least colour. A channel is the greatest within a sixth of a turn of its
 * own hue, the least beyond two sixths, and linear in between. All angles are times the chroma, so nothing is divided.
 */
static pxf_status lower_hue(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape input = stage->shape;
    pxf_emitter *code = &stage->code;
    int32_t rgb[RGB] = {0};
    PXF_TRY(pxf_require_gray_or_rgb(&input, error));
    if (!take_rgb(stage, rgb))
        return PXF_OK;
    const int32_t greatest = emit_extreme(code, PXF_OP_MAXIMUM, rgb), least = emit_extreme(code, PXF_OP_MINIMUM, rgb);
    const int32_t chroma = emit_difference(code, greatest, least), hue = emit_scaled_hue(code, rgb, greatest, chroma);
    const int32_t falling = pxf_emit_binary(code, PXF_OP_ADD, greatest, chroma);
    const int32_t rising = pxf_emit_fma(code, chroma, pxf_emit_constant(code, -5), greatest);
    for (int32_t c = 0; c < RGB; c++) {
        const double shift = remainder(6 * args[0].number + 2 - 2 * c, 6);
        const int32_t angle = pxf_emit_fma(code, chroma, pxf_lower_number(stage, shift), hue);
        const int32_t size =
            pxf_emit_binary(code, PXF_OP_MAXIMUM, angle, pxf_emit_with_constant(code, PXF_OP_MULTIPLY, angle, -1));
        const int32_t level = pxf_emit_binary(code, PXF_OP_MAXIMUM, emit_difference(code, falling, size),
                                              pxf_emit_binary(code, PXF_OP_ADD, rising, size));
        rgb[c] = pxf_emit_binary(code, PXF_OP_MINIMUM, pxf_emit_binary(code, PXF_OP_MAXIMUM, level, least), greatest);
    }
    finish(stage, &input, rgb);
    return PXF_OK;
}

#define FACTOR(about) \
    { .name = "f", PXF_RANGE(0, 16), .help = (about), .positional = true }

static const pxf_op ops[] = {
    {.info = {.name = "contrast",
              .family = "tone",
              .summary = "Move colours away from the image's mean gray",
              .details = "F * v + (1 - F) * M, clipped to 0 and white, as torchvision's adjust_contrast. M is the mean "
                         "of the image after gray. On f32 it is that of saturation's Y, whose finite values are "
                         "counted in 65,536 bins. The image is gray or RGB. Alpha is copied.",
              .example = "contrast 1.2"},
     .args = {FACTOR("0 gives plain gray, and 1 changes nothing")},
     .effects = PXF_KEEPS_COLOURS | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_contrast},
    {.info = {.name = "saturation",
              .family = "tone",
              .summary = "Make colours stronger or weaker",
              .details = "F * v + (1 - F) * Y, clipped to 0 and white, as torchvision's adjust_saturation. Y is "
                         "0.2989 R + 0.587 G + 0.114 B. A gray image passes through. Alpha is copied.",
              .example = "saturation 1.5"},
     .args = {FACTOR("0 gives gray, and 1 changes nothing")},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_saturation},
    {.info = {.name = "hue",
              .family = "tone",
              .summary = "Turn colours around the colour wheel",
              .details = "Adds to the H of HSV and keeps S and V, as torchvision's adjust_hue. A gray image passes "
                         "through. Alpha is copied.",
              .example = "hue 0.1"},
     .args = {{.name = "turns", PXF_RANGE(-1, 1), .help = "a third takes red to green", .positional = true}},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | PXF_AVERAGES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_hue},
};

const pxf_op_family pxf_colour_ops = {ops, PXF_COUNT(ops)};

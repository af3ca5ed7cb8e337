#include "ops/window.h"

#include <math.h>

const char *const pxf_border_names[] = {
    [PXF_BORDER_MIRROR] = "mirror", [PXF_BORDER_REFLECT] = "reflect",   [PXF_BORDER_NEAREST] = "nearest",
    [PXF_BORDER_WRAP] = "wrap",     [PXF_BORDER_CONSTANT] = "constant", NULL};

/* Half a level before rounding is one level after it, and f32 is promised 1e-5. Each leaves a margin for the few
 * roundings to float that come on top. */
static const double integer_levels = 0.49, float_share = 9.5e-6;
/* How the one level allowed to colour times alpha is shared between rounding the two and filtering. */
static const double weighted_rounding_levels = 0.9, weighted_filter_levels = 0.08;

pxf_status pxf_window_check(const pxf_value *border, pxf_error *error) {
    if (border[1].given && (pxf_border)border[0].number != PXF_BORDER_CONSTANT)
        return pxf_fail_at(error, border[1].span, "fill has no effect without border=constant");
    return PXF_OK;
}

pxf_status pxf_window_check_fill(const pxf_value *border, pxf_type type, pxf_error *error) {
    const double fill = border[1].number, max = pxf_type_max(type);
    if (type != PXF_F32 && (fill < 0 || fill > max || fill != floor(fill)))
        return pxf_fail_at(error, border[1].span, "fill must be a whole number from 0 to %d on a %s image, not %s",
                           (int)max, pxf_type_name(type), pxf_number_format(fill).chars);
    return PXF_OK;
}

pxf_status pxf_window_start(const pxf_value *border, pxf_type type, pxf_filter *filter, pxf_error *error) {
    PXF_TRY(pxf_window_check_fill(border, type, error));
    *filter = (pxf_filter){.divide = 1,
                           .tolerance = type == PXF_F32 ? float_share : integer_levels / pxf_type_max(type),
                           .border = (pxf_border)border[0].number};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        filter->fill[c] = (float)border[1].number;
    return PXF_OK;
}

pxf_status pxf_lower_colour_filter(pxf_lowering *stage, pxf_filter *filter, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    if (!shape.has_alpha)
        return pxf_lower_filter(stage, filter, error);
    if (shape.channels == 1) {
        pxf_filter_release(filter);
        return PXF_OK;
    }
    pxf_take_alpha(stage);
    PXF_TRY(pxf_lower_filter(stage, filter, error));
    pxf_insert_alpha(stage, shape.alpha, pxf_emit_read(&stage->code, stage->input, shape.alpha, shape.type));
    return PXF_OK;
}

static void premultiply(pxf_lowering *stage, pxf_filter *filter) {
    const pxf_shape shape = stage->shape;
    const int32_t alpha = pxf_emit_widen(&stage->code, stage->pixel[shape.alpha], shape.type);
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t value = pxf_emit_widen(&stage->code, stage->pixel[c], shape.type);
        stage->pixel[c] = c == shape.alpha ? alpha : pxf_emit_binary(&stage->code, PXF_OP_MULTIPLY, value, alpha);
        if (c != shape.alpha)
            filter->fill[c] *= filter->fill[shape.alpha];
    }
    stage->shape.type = PXF_F32;
}

/* Near opaque white, rounding colour and rounding alpha can each move their product by half a level. Colour is kept to
 * where its own rounding leaves colour * `stored_alpha` within weighted_rounding_levels of `product`. */
static int32_t limit_colour(pxf_emitter *code, int32_t colour, int32_t product, int32_t stored_alpha, pxf_type type) {
    const int32_t allowed = pxf_emit_constant(code, (float)(weighted_rounding_levels * pxf_type_max(type)));
    const int32_t slack = pxf_emit_fma(code, stored_alpha, pxf_emit_constant(code, -0.5f), allowed);
    const int32_t least = pxf_emit_binary(code, PXF_OP_SUBTRACT, product, slack);
    colour = pxf_emit_binary(code, PXF_OP_MAXIMUM, colour, pxf_emit_binary(code, PXF_OP_DIVIDE, least, stored_alpha));
    const int32_t most = pxf_emit_binary(code, PXF_OP_ADD, product, slack);
    return pxf_emit_binary(code, PXF_OP_MINIMUM, colour, pxf_emit_binary(code, PXF_OP_DIVIDE, most, stored_alpha));
}

static void unpremultiply(pxf_lowering *stage, pxf_type type) {
    pxf_emitter *code = &stage->code;
    const int32_t alpha = stage->pixel[stage->shape.alpha];
    stage->pixel[stage->shape.alpha] = pxf_emit_narrow(code, alpha, type);
    const int32_t stored_alpha = pxf_emit_widen(code, stage->pixel[stage->shape.alpha], type);
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        if (c == stage->shape.alpha)
            continue;
        int32_t colour = pxf_emit_binary(code, PXF_OP_DIVIDE, stage->pixel[c], alpha);
        if (type != PXF_F32)
            colour = limit_colour(code, colour, stage->pixel[c], stored_alpha, type);
        stage->pixel[c] = pxf_emit_narrow(code, pxf_emit_binary(code, PXF_OP_GATE, colour, stored_alpha), type);
    }
    stage->shape.type = type;
}

pxf_status pxf_lower_blur(pxf_lowering *stage, pxf_filter *filter, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    if (!stage->shape.has_alpha || stage->shape.channels == 1)
        return pxf_lower_filter(stage, filter, error);
    if (type != PXF_F32)
        filter->tolerance = weighted_filter_levels / pxf_type_max(type);
    premultiply(stage, filter);
    PXF_TRY(pxf_lower_filter(stage, filter, error));
    unpremultiply(stage, type);
    return PXF_OK;
}

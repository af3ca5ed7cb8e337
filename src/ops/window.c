#include "ops/window.h"

#include <math.h>
#include <stdlib.h>

#include "ops/operand.h"

const char *const pxf_border_names[] = {
    [PXF_BORDER_MIRROR] = "mirror", [PXF_BORDER_REFLECT] = "reflect",   [PXF_BORDER_NEAREST] = "nearest",
    [PXF_BORDER_WRAP] = "wrap",     [PXF_BORDER_CONSTANT] = "constant", NULL};

/* Half a level before rounding is one level after it, and f32 is promised 1e-5. Each leaves a margin for the few
 * roundings to float that come on top. */
static const double integer_levels = 0.49, float_share = 9.5e-6;

pxf_status pxf_window_check_fill(const pxf_value *border, pxf_type type, pxf_error *error) {
    const double fill = border[1].number, max = pxf_type_max(type);
    if (type != PXF_F32 && (fill < 0 || fill > max || fill != floor(fill)))
        return pxf_fail_at(error, border[1].span, "fill must be a whole number from 0 to %d on a %s image, not %s",
                           (int)max, pxf_type_name(type), pxf_number_format(fill).chars);
    return PXF_OK;
}

double pxf_window_tolerance(pxf_type type) {
    return type == PXF_F32 ? float_share : integer_levels / pxf_type_max(type);
}

pxf_status pxf_window_start(const pxf_value *border, pxf_type type, pxf_linear_filter *filter, pxf_error *error) {
    PXF_TRY(pxf_window_check_fill(border, type, error));
    *filter = (pxf_linear_filter){
        .divide = 1, .tolerance = pxf_window_tolerance(type), .border = (pxf_border)border[0].number};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        filter->fill[c] = (float)border[1].number;
    return PXF_OK;
}

pxf_status pxf_filter_allocate(pxf_linear_filter *filter, int32_t width, int32_t height, pxf_error *error) {
    filter->row = (pxf_exact_taps){calloc((size_t)width, sizeof(double)), width, width / 2};
    filter->column = (pxf_exact_taps){calloc((size_t)height, sizeof(double)), height, height / 2};
    if (filter->row.weights && filter->column.weights)
        return PXF_OK;
    pxf_linear_filter_release(filter);
    return pxf_fail_memory(error, "a filter's weights");
}

pxf_status pxf_window_centred(const pxf_value *size, const pxf_value *border, pxf_type type, pxf_window *window,
                              pxf_error *error) {
    PXF_TRY(pxf_window_check_fill(border, type, error));
    const int32_t width = (int32_t)size->number, height = (int32_t)size->second;
    *window = (pxf_window){.width = width,
                           .height = height,
                           .anchor_x = width / 2,
                           .anchor_y = height / 2,
                           .border = (pxf_border)border[0].number};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        window->fill[c] = (float)border[1].number;
    return PXF_OK;
}

pxf_status pxf_lower_window(pxf_lowering *stage, pxf_node node, pxf_error *error) {
    node.shape = node.spec.window.shape = stage->shape;
    if (node.kind == PXF_KIND_SUMS) {
        node.shape.type = pxf_sums_type(&node.spec.sums);
        node.spec.sums.inverse = (float)(1.0 / pxf_window_area(&node.spec.window));
    }
    return pxf_lower_node(stage, &node, error);
}

bool pxf_keep_colour(pxf_lowering *stage) {
    if (pxf_colour_count(&stage->shape) == 0)
        return false;
    if (stage->shape.has_alpha)
        pxf_take_alpha(stage);
    return true;
}

pxf_status pxf_lower_colour_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    if (!pxf_keep_colour(stage)) {
        pxf_linear_filter_release(filter);
        return PXF_OK;
    }
    PXF_TRY(pxf_lower_filter(stage, filter, error));
    return pxf_lower_input_alpha(stage, error);
}

#include "ops/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/operand.h"
#include "ops/volume.h"

const char *const pxf_border_names[] = {
    [PXF_BORDER_MIRROR] = "mirror", [PXF_BORDER_REFLECT] = "reflect",   [PXF_BORDER_NEAREST] = "nearest",
    [PXF_BORDER_WRAP] = "wrap",     [PXF_BORDER_CONSTANT] = "constant", NULL};

/* Half a level before rounding is one level after it, and f32 is promised 1e-5. Each leaves a margin for the few
 * roundings to float that come on top. */
static const double integer_levels = 0.49, float_share = 9.5e-6;

pxf_status pxf_exact_fill(const pxf_value *border, const pxf_shape *shape, double *fill, pxf_error *error) {
    const pxf_value *given = &border[1];
    const int32_t count = pxf_value_channels(given);
    const double max = pxf_type_max(shape->type);
    const bool skips_alpha = count != 1 && count != shape->channels;
    if (skips_alpha && count != pxf_colour_count(shape))
        return pxf_fail_at(error, given->span, "fill has %d values, but it is for an image of %d channel%s", count,
                           shape->channels, shape->channels == 1 ? "" : "s");
    for (int32_t c = 0, next = 0; c < PXF_MAX_CHANNELS; c++) {
        const double value =
            skips_alpha && c == shape->alpha ? max : pxf_value_for_channel(given, next < count ? next++ : 0);
        if (!pxf_is_float_type(shape->type) && !pxf_type_holds(shape->type, value))
            return pxf_fail_at(error, given->span,
                               "fill must be a whole number from %.0f to %.0f on %s %s image, not %s",
                               pxf_type_min(shape->type), max, pxf_type_min(shape->type) < 0 ? "an" : "a",
                               pxf_type_name(shape->type), pxf_number_format(value).chars);
        fill[c] = value;
    }
    return PXF_OK;
}

pxf_status pxf_window_fill(const pxf_value *border, const pxf_shape *shape, float *fill, pxf_error *error) {
    double exact[PXF_MAX_CHANNELS];
    PXF_TRY(pxf_exact_fill(border, shape, exact, error));
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        fill[c] = (float)exact[c];
    return PXF_OK;
}

double pxf_window_tolerance(pxf_type type) {
    return type == PXF_F32 ? float_share : integer_levels / pxf_type_max(type);
}

pxf_status pxf_window_start(const pxf_value *border, const pxf_shape *shape, pxf_linear_filter *filter,
                            pxf_error *error) {
    *filter = (pxf_linear_filter){
        .divide = 1, .tolerance = pxf_window_tolerance(shape->type), .border = (pxf_border)border[0].number};
    return pxf_window_fill(border, shape, filter->fill, error);
}

pxf_status pxf_filter_allocate(pxf_linear_filter *filter, int32_t width, int32_t height, pxf_error *error) {
    filter->row = (pxf_exact_taps){calloc((size_t)width, sizeof(double)), width, width / 2};
    filter->column = (pxf_exact_taps){calloc((size_t)height, sizeof(double)), height, height / 2};
    if (filter->row.weights && filter->column.weights)
        return PXF_OK;
    pxf_linear_filter_release(filter);
    return pxf_fail_memory(error, "a filter's weights");
}

pxf_status pxf_window_centred(const pxf_value *size, const pxf_value *border, const pxf_shape *shape,
                              pxf_window *window, pxf_error *error) {
    const int32_t width = (int32_t)size->number, height = (int32_t)size->second;
    *window = (pxf_window){.width = width,
                           .height = height,
                           .anchor_x = width / 2,
                           .anchor_y = height / 2,
                           .border = (pxf_border)border[0].number};
    return pxf_window_fill(border, shape, window->fill, error);
}

pxf_status pxf_lower_window(pxf_lowering *stage, pxf_node node, pxf_error *error) {
    node.shape = node.spec.window.shape = stage->shape;
    if (node.kind == PXF_KIND_SUMS) {
        node.shape.type = pxf_sums_type(&node.spec.sums);
        node.spec.sums.inverse = (float)(1.0 / pxf_window_area(&node.spec.window));
    }
    return pxf_lower_node(stage, &node, error);
}

bool pxf_keep_colour(pxf_lowering *stage, float *fill) {
    if (pxf_colour_count(&stage->shape) == 0)
        return false;
    if (!stage->shape.has_alpha)
        return true;
    const int32_t alpha = stage->shape.alpha;
    memmove(fill + alpha, fill + alpha + 1, (size_t)(PXF_MAX_CHANNELS - 1 - alpha) * sizeof *fill);
    pxf_take_alpha(stage);
    return true;
}

pxf_status pxf_lower_colour_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    if (!pxf_keep_colour(stage, filter->fill)) {
        pxf_linear_filter_release(filter);
        return PXF_OK;
    }
    PXF_TRY(pxf_lower_volume_filter(stage, filter, error));
    return pxf_lower_input_alpha(stage, error);
}

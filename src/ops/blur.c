/* Blurs and means, which weight colour by alpha. */
#include <math.h>
#include <string.h>

#include "ops/volume.h"
#include "ops/window.h"

/* Of the one level allowed to colour times alpha, what pxf_colour_of leaves for filtering. */
static const double weighted_filter_levels = 0.08;
static const float u16_base = 65536;

enum {
    /* Up to so many along both sides together, a filter on floats is quicker than running sums of split products. */
    MOST_WEIGHTED_TAPS = 30
};

bool pxf_weights_colour(const pxf_shape *shape) {
    return shape->has_alpha && shape->channels > 1;
}

void pxf_premultiply(pxf_lowering *stage, float *fill) {
    const pxf_shape shape = stage->shape;
    const int32_t alpha = pxf_emit_widen(&stage->code, stage->pixel[shape.alpha], shape.type);
    for (int32_t c = 0; c < shape.channels; c++) {
        const int32_t value = pxf_emit_widen(&stage->code, stage->pixel[c], shape.type);
        stage->pixel[c] = c == shape.alpha ? alpha : pxf_emit_binary(&stage->code, PXF_OP_MULTIPLY, value, alpha);
        if (c != shape.alpha)
            fill[c] *= fill[shape.alpha];
    }
    stage->shape.type = PXF_F32;
}

void pxf_unpremultiply(pxf_lowering *stage, pxf_type type) {
    const int32_t alpha = stage->pixel[stage->shape.alpha];
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const pxf_instruction colour = {PXF_OP_COLOUR, type, {stage->pixel[c], alpha, -1}, .number = 0};
        stage->pixel[c] =
            c == stage->shape.alpha ? pxf_emit_narrow(&stage->code, alpha, type) : pxf_emit(&stage->code, colour);
    }
    stage->shape.type = type;
}

pxf_status pxf_lower_blur(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    if (!pxf_weights_colour(&stage->shape))
        return pxf_lower_volume_filter(stage, filter, error);
    if (type != PXF_F32)
        filter->tolerance = weighted_filter_levels / pxf_type_max(type);
    pxf_premultiply(stage, filter->fill);
    PXF_TRY(pxf_lower_volume_filter(stage, filter, error));
    pxf_unpremultiply(stage, type);
    return PXF_OK;
}

static pxf_status mean_as_filter(const pxf_window *window, int32_t depth, pxf_type type, pxf_linear_filter *filter,
                                 pxf_error *error) {
    *filter = (pxf_linear_filter){
        .divide = pxf_window_area(window), .tolerance = pxf_window_tolerance(type), .border = window->border};
    memcpy(filter->fill, window->fill, sizeof filter->fill);
    PXF_TRY(pxf_filter_allocate(filter, window->width, window->height, error));
    for (int32_t x = 0; x < window->width; x++)
        filter->row.weights[x] = 1;
    for (int32_t y = 0; y < window->height; y++)
        filter->column.weights[y] = 1;
    PXF_TRY(pxf_filter_allocate_slices(filter, depth, error));
    for (int32_t z = 0; z < filter->slices.count; z++)
        filter->slices.weights[z] = 1.0 / depth;
    return PXF_OK;
}

pxf_status pxf_lower_float_mean(pxf_lowering *stage, const pxf_window *window, pxf_error *error) {
    if (pxf_window_area(window) == 1)
        return PXF_OK;
    pxf_linear_filter filter;
    PXF_TRY(mean_as_filter(window, 1, PXF_F32, &filter, error));
    return pxf_lower_filter(stage, &filter, error);
}

/* A product of two u16 goes on as two digits. The low one stays in its place, and the high ones are added at the end.
 */
static void split_products(pxf_lowering *stage, float *fill) {
    pxf_emitter *code = &stage->code;
    const int32_t channels = stage->shape.channels;
    for (int32_t c = 0; c < channels; c++) {
        if (c == stage->shape.alpha)
            continue;
        const int32_t place = stage->shape.channels++, product = stage->pixel[c];
        const int32_t scale = pxf_emit_constant(code, 1 / u16_base);
        const int32_t lowered = pxf_emit_fma(code, product, scale, pxf_emit_constant(code, -0.5f));
        stage->pixel[place] = pxf_emit_narrow(code, lowered, PXF_U16);
        const int32_t high = pxf_emit_widen(code, stage->pixel[place], PXF_U16);
        stage->pixel[c] = pxf_emit_fma(code, high, pxf_emit_constant(code, -u16_base), product);
        fill[place] = floorf(fill[c] / u16_base);
        fill[c] = fmodf(fill[c], u16_base);
    }
}

static void join_products(pxf_lowering *stage, int32_t channels) {
    const int32_t base = pxf_emit_constant(&stage->code, u16_base);
    for (int32_t c = channels - 1; c >= 0; c--)
        if (c != stage->shape.alpha)
            stage->pixel[c] = pxf_emit_fma(&stage->code, stage->pixel[--stage->shape.channels], base, stage->pixel[c]);
}

/* Of premultiplied integers, as floats. They travel as u16, so that their sums can run. */
static pxf_status lower_product_means(pxf_lowering *stage, pxf_window *window, pxf_type type, pxf_error *error) {
    const int32_t channels = stage->shape.channels;
    if (type == PXF_U16)
        split_products(stage, window->fill);
    for (int32_t c = 0; c < channels; c++)
        stage->pixel[c] = pxf_emit_narrow(&stage->code, stage->pixel[c], PXF_U16);
    stage->shape.type = PXF_U16;
    const pxf_sums sums = {.window = *window, .statistic = PXF_FLOAT_MEAN};
    PXF_TRY(pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_SUMS, .spec.sums = sums}, error));
    if (type == PXF_U16)
        join_products(stage, channels);
    return PXF_OK;
}

static bool takes_running_sums(const pxf_shape *shape, const pxf_window *window) {
    if (shape->type == PXF_U16 && pxf_weights_colour(shape))
        return window->width + window->height > MOST_WEIGHTED_TAPS &&
               shape->channels + pxf_colour_count(shape) <= PXF_MAX_CHANNELS;
    return shape->type != PXF_F32;
}

pxf_status pxf_lower_box(pxf_lowering *stage, const pxf_window *window, int32_t depth, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    const bool filters = pxf_window_area(window) > 1;
    if (depth > 1 || (filters && !takes_running_sums(&stage->shape, window))) {
        pxf_linear_filter filter;
        PXF_TRY(mean_as_filter(window, depth, type, &filter, error));
        return pxf_lower_blur(stage, &filter, error);
    }
    pxf_sums sums = {.window = *window, .statistic = PXF_ROUNDED_MEAN};
    if (!pxf_weights_colour(&stage->shape))
        return filters ? pxf_lower_window(stage, (pxf_node){.kind = PXF_KIND_SUMS, .spec.sums = sums}, error) : PXF_OK;
    pxf_premultiply(stage, sums.window.fill);
    if (filters)
        PXF_TRY(lower_product_means(stage, &sums.window, type, error));
    pxf_unpremultiply(stage, type);
    return PXF_OK;
}

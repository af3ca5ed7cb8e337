#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->sums = spec->sums;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "sums%s over %dx%d pixels",
                    pass->sums.statistic == PXF_ABOVE_SPREAD ? " of samples and squares" : "", pass->window.width,
                    pass->window.height);
}

static pxf_needs needs(const pxf_pass *pass) {
    if (pass->window.shape.type == PXF_F32)
        return pxf_window_needs(pass, PXF_ARITHMETIC_DOUBLE);
    const bool floats = pass->sums.statistic == PXF_FLOAT_MEAN || pass->sums.statistic == PXF_ABOVE_SPREAD;
    return pxf_window_needs(pass, floats ? PXF_ARITHMETIC_FLOAT : PXF_ARITHMETIC_FIXED);
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds running_sum = {0.45, 2e-3};
    const pxf_window *window = &pass->window;
    const double samples = pxf_sample_count(&pass->filtered);
    pxf_cost total = {.compile_ms = 750};
    if (window->shape.type == PXF_F32)
        pxf_add_work(&total.time, pxf_tap_time(PXF_ARITHMETIC_DOUBLE), samples * 2 * (window->width + window->height));
    else
        pxf_add_work(&total.time, running_sum, samples * (pass->sums.statistic == PXF_ABOVE_SPREAD ? 4 : 1));
    return total;
}

const pxf_primitive pxf_sums_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                        pxf_same_coordinates, pxf_window_split_channels, cost)};

#include <math.h>

#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->median = spec->median;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "median%s over %dx%d pixels", pass->median.skips_missing ? " of valid samples" : "",
                    pass->window.width, pass->window.height);
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, PXF_ARITHMETIC_FIXED);
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds network_step = {0.007, 3e-5}, byte_median = {13, 0.04}, wide_median = {38, 0.14};
    const pxf_window *window = &pass->window;
    const double side = fmax(window->width, window->height), samples = pxf_sample_count(&pass->filtered);
    pxf_cost total = {.compile_ms = 750};
    if (side <= 7)
        pxf_add_work(&total.time, network_step,
                     samples * (double)pxf_type_size(window->shape.type) * side * window->width * window->height);
    else if (window->shape.type == PXF_U8)
        pxf_add_work(&total.time, byte_median, samples * (1 + side / 250));
    else
        pxf_add_work(&total.time, wide_median, samples * (1 + side / 90));
    return total;
}

const pxf_primitive pxf_median_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                          pxf_same_coordinates, pxf_window_split_channels, cost)};

#include <math.h>

#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->extreme = spec->extreme;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "%s over %s%dx%d pixels", pass->extreme.greatest ? "maximum" : "minimum",
                    pxf_extreme_is_rectangle(&pass->extreme) ? "" : "a shape within ", pass->window.width,
                    pass->window.height);
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, PXF_ARITHMETIC_FIXED);
}

static pxf_cost cost(const pxf_pass *pass) {
    /* For each byte of a sample. */
    static const pxf_nanoseconds rectangle_step = {0.06, 3e-4}, shape_row = {0.026, 5e-5};
    const pxf_window *window = &pass->window;
    const double bytes = (double)pxf_shape_bytes(&pass->filtered);
    pxf_cost total = {.compile_ms = 850};
    if (pxf_extreme_is_rectangle(&pass->extreme))
        pxf_add_work(&total.time, rectangle_step, bytes * log2(fmax(window->width, window->height)));
    else
        pxf_add_work(&total.time, shape_row, bytes * window->height);
    return total;
}

const pxf_primitive pxf_extreme_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                           pxf_same_coordinates, pxf_window_split_channels, cost)};

#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->bilateral = spec->bilateral;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "mean weighted by value over a disk of radius %d, in f32", pass->window.anchor_x);
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, PXF_ARITHMETIC_FLOAT);
}

/* All channels share a weight. */
static bool split_channels(pxf_pass *pass) {
    (void)pass;
    return false;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds tap = {0.1, 2e-4};
    pxf_cost total = {.compile_ms = 600};
    pxf_add_work(&total.time, tap, pxf_sample_count(&pass->filtered) * pass->window.width * pass->window.height);
    return total;
}

const pxf_primitive pxf_bilateral_primitive = {PXF_PRIMITIVE(
    create, describe, needs, pxf_window_regions, pxf_window_cut, pxf_same_coordinates, split_channels, cost)};

#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->thinning = spec->thinning;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    (void)pass;
    pxf_text_append(text, "peaks of the gradient, in f32");
}

static pxf_needs needs(const pxf_pass *pass) {
    return pxf_window_needs(pass, PXF_ARITHMETIC_FLOAT);
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds thinned_sample = {0.4, 2e-3};
    pxf_cost total = {.compile_ms = 300};
    pxf_add_work(&total.time, thinned_sample, pxf_sample_count(&pass->filtered));
    return total;
}

const pxf_primitive pxf_thinning_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_window_regions, pxf_window_cut,
                                                            pxf_same_coordinates, pxf_window_split_channels, cost)};

#include "core/error.h"
#include "core/memory.h"
#include "primitives/primitive.h"

static uint64_t square(int64_t side) {
    return (uint64_t)(side * side);
}

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)spec;
    if (pass->depth > PXF_MAX_SIDE)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "distance takes volumes of at most %d slices", PXF_MAX_SIDE);
    const int64_t longest_line = pass->depth > 1 ? pxf_max(input->width, input->height) : input->width;
    pass->distance.infinity = square(input->width) + square(input->height) + square(pass->depth);
    pass->distance.is_wide = pass->distance.infinity + square(longest_line + PXF_DISTANCE_SLACK) > UINT32_MAX;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "exact distances over the whole %s, as squares of %d bits",
                    pass->depth > 1 ? "volume" : "image", pass->distance.is_wide ? 64 : 32);
}

static pxf_needs needs(const pxf_pass *pass) {
    (void)pass;
    return (pxf_needs){PXF_ON_WHOLE_IMAGE, PXF_ROWS_FORWARD, .precision = PXF_ARITHMETIC_FLOAT, .spans_slices = true};
}

/* A volume's slices follow each other in the batch. */
static bool split_channels(pxf_pass *pass) {
    return pass->depth == 1;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds sample_on_axis = {1.5, 0.015};
    pxf_cost total = {.compile_ms = 700};
    pxf_add_work(&total.time, sample_on_axis, pxf_sample_count(&pass->filtered) * (pass->depth > 1 ? 3 : 1));
    return total;
}

const pxf_primitive pxf_distance_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, pxf_cut_nothing,
                                                            pxf_same_coordinates, split_channels, cost)};

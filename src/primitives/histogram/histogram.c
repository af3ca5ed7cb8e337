#include "core/error.h"
#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    pass->histogram = spec->histogram;
    const int32_t planes = pxf_histogram_planes(&pass->histogram);
    if (input->width * input->height * pxf_pooled_slices(&pass->histogram, pass->depth) >
        PXF_MAX_COUNTED_SAMPLES / (input->channels / planes))
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a histogram holds at most 2^46 samples; split the image");
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const int32_t planes = pxf_histogram_planes(&pass->histogram);
    pxf_text_append(text, "%d histogram%s of %d bins", planes, planes == 1 ? "" : "s",
                    pxf_histogram_bins(&pass->histogram));
}

static pxf_needs needs(const pxf_pass *pass) {
    const pxf_histogram *histogram = &pass->histogram;
    return (pxf_needs){PXF_ON_STATISTICS, PXF_ROWS_FORWARD, .precision = PXF_ARITHMETIC_FIXED,
                       .reported_numbers = histogram->mode == PXF_HISTOGRAM_OTSU ? pxf_histogram_planes(histogram) : 0,
                       .spans_slices = pxf_pooled_slices(&pass->histogram, pass->depth) > 1};
}

/* All channels share a histogram, or report their levels together. */
static bool split_channels(pxf_pass *pass) {
    (void)pass;
    return false;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds counted_sample = {1, 3e-3};
    const pxf_shape *input = &pass->histogram.shape;
    pxf_cost total = {.compile_ms = 1500};
    pxf_add_work(&total.time, counted_sample, pxf_sample_count(input) * (input->type == PXF_U8 ? 1 : 2.7));
    return total;
}

const pxf_primitive pxf_histogram_primitive = {PXF_PRIMITIVE(create, describe, needs, pxf_same_regions, pxf_cut_nothing,
                                                             pxf_same_coordinates, split_channels, cost)};

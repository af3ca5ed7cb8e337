/* From a histogram node to the primitive. */
#include "core/error.h"
#include "plan/primitive.h"

static pxf_status create(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                         pxf_error *error) {
    (void)graph;
    const pxf_histogram *histogram = &node->histogram;
    const pxf_shape *shape = &histogram->shape;
    const int32_t planes = pxf_histogram_planes(histogram);
    if (shape->width * shape->height > PXF_MAX_COUNTED_SAMPLES / (shape->channels / planes))
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a histogram holds at most 2^46 samples; split the image");
    pass->histogram = *histogram;
    pxf_text_append(&notes->description, "%d histogram%s of %d bins", planes, planes == 1 ? "" : "s",
                    pxf_histogram_bins(histogram));
    notes->whole_image = true;
    notes->reported_numbers = histogram->mode == PXF_HISTOGRAM_OTSU ? planes : 0;
    return PXF_OK;
}

const pxf_primitive pxf_histogram_primitive = {PXF_PASS_HISTOGRAM, create, NULL};

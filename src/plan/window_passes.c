/* Sums, medians and extremes, whose lowering has left the planner nothing to choose. */
#include "plan/primitive.h"

static const char *name_of(const pxf_node *node) {
    if (node->kind == PXF_NODE_SUMS)
        return node->sums.statistic == PXF_ABOVE_SPREAD ? "sums of samples and squares" : "sums";
    if (node->kind == PXF_NODE_EXTREME)
        return node->extreme.greatest ? "maximum" : "minimum";
    return "median";
}

static pxf_status create(const pxf_graph *graph, const pxf_node *node, pxf_pass *pass, pxf_primitive_notes *notes,
                         pxf_error *error) {
    (void)graph;
    (void)error;
    if (node->kind == PXF_NODE_SUMS)
        pass->sums = node->sums;
    else if (node->kind == PXF_NODE_EXTREME)
        pass->extreme = node->extreme;
    else
        pass->window = node->window;
    const bool partial = node->kind == PXF_NODE_EXTREME && !pxf_extreme_is_rectangle(&node->extreme);
    pxf_text_append(&notes->description, "%s over %s%dx%d pixels", name_of(node), partial ? "a shape within " : "",
                    node->window.width, node->window.height);
    notes->halo = pxf_window_halo(&node->window);
    return PXF_OK;
}

const pxf_primitive pxf_sums_primitive = {PXF_PASS_SUMS, create, NULL};
const pxf_primitive pxf_median_primitive = {PXF_PASS_MEDIAN, create, NULL};
const pxf_primitive pxf_extreme_primitive = {PXF_PASS_EXTREME, create, NULL};

#include <inttypes.h>

#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)input;
    (void)error;
    pass->components = spec->components;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    const pxf_object_rule *rule = &pass->components.rule;
    const bool is_volume = pxf_components_depth(&pass->components, pass->depth) > 1;
    pxf_text_append(text, "%s components of %d neighbours, ", rule->inverted ? "black" : "white",
                    is_volume ? (rule->diagonal ? 26 : 6) : (rule->diagonal ? 8 : 4));
    if (rule->weight == PXF_WEIGH_NOTHING)
        pxf_text_append(text, "numbered");
    else if (rule->weight == PXF_WEIGH_PIXELS)
        pxf_text_append(text, "kept from %" PRId64 " pixels", rule->least);
    else
        pxf_text_append(text, "kept if they %s", rule->weight == PXF_WEIGH_EDGE ? "touch the edge" : "hold a seed");
}

static pxf_needs needs(const pxf_pass *pass) {
    const bool numbers = pass->components.rule.weight == PXF_WEIGH_NOTHING;
    return (pxf_needs){PXF_ON_OBJECTS,
                       PXF_ROWS_FORWARD,
                       .precision = PXF_ARITHMETIC_FIXED,
                       .reported_numbers = numbers ? pass->filtered.channels : 0,
                       .reports_counts = true,
                       .spans_slices = pass->components.spans_slices};
}

/* The channels report their counts together, and a volume's slices follow each other in the batch. */
static bool split_channels(pxf_pass *pass) {
    (void)pass;
    return false;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds joined_sample = {0.3, 3e-3};
    pxf_cost total = {.compile_ms = 900};
    pxf_add_work(&total.time, joined_sample, pxf_sample_count(&pass->filtered));
    return total;
}

const pxf_primitive pxf_components_primitive = {PXF_PRIMITIVE(
    create, describe, needs, pxf_same_regions, pxf_cut_nothing, pxf_same_coordinates, split_channels, cost)};

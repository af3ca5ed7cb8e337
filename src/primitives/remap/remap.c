#include "core/memory.h"
#include "primitives/primitive.h"

static pxf_status create(const pxf_spec *spec, const pxf_shape *input, pxf_pass *pass, pxf_error *error) {
    (void)error;
    pass->remap = spec->remap;
    pass->window.shape = *input;
    pass->window.width = pass->window.height = 1;
    return PXF_OK;
}

static void describe(const pxf_pass *pass, pxf_text *text) {
    (void)pass;
    pxf_text_append(text, "pixels moved exactly");
}

static pxf_needs needs(const pxf_pass *pass) {
    const pxf_remap *remap = &pass->remap;
    const bool pads = remap->y.divisor == 1 && !pxf_remap_is_run(&remap->y, pass->filtered.height);
    const pxf_row_order forward = pads ? PXF_ROWS_REVISITED : PXF_ROWS_FORWARD;
    return (pxf_needs){PXF_ON_OTHER_PLACES, remap->transposes || remap->y.step < 0 ? PXF_ROWS_IN_ANY_ORDER : forward,
                       .precision = PXF_ARITHMETIC_FIXED};
}

/* Positions that are all fill read nothing, but an image cannot be empty. */
static pxf_extent inputs_of(const pxf_remap_axis *axis, pxf_border border, pxf_extent wanted) {
    pxf_remap_axis from_first = *axis;
    from_first.start += axis->step * wanted.first;
    /* Away from the border, the two ends tell all. */
    const bool in_order = axis->divisor != 1 || pxf_remap_is_run(&from_first, pxf_extent_length(wanted));
    const int64_t step = in_order ? pxf_max(pxf_extent_length(wanted) - 1, 1) : 1;
    pxf_extent read = {INT64_MAX, 0};
    for (int64_t position = wanted.first; position < wanted.end; position += step) {
        const int64_t source = pxf_remap_source(axis, position, border);
        if (source >= 0)
            read = (pxf_extent){pxf_min(read.first, source), pxf_max(read.end, source + 1)};
    }
    const int64_t nearest = pxf_remap_source(axis, wanted.first, PXF_BORDER_NEAREST);
    return read.end > 0 ? read : (pxf_extent){nearest, nearest + 1};
}

static pxf_regions regions(const pxf_pass *pass, pxf_area wanted) {
    const pxf_extent x = inputs_of(&pass->remap.x, pass->window.border, wanted.x);
    const pxf_extent y = inputs_of(&pass->remap.y, pass->window.border, wanted.y);
    return (pxf_regions){wanted, pass->remap.transposes ? (pxf_area){y, x} : (pxf_area){x, y}};
}

static void cut_axis(pxf_remap_axis *axis, pxf_extent written, pxf_extent read) {
    axis->origin -= read.first;
    axis->start += axis->step * written.first;
}

static pxf_status cut(pxf_pass *pass, pxf_regions part, void **memory, pxf_error *error) {
    const bool transposes = pass->remap.transposes;
    cut_axis(&pass->remap.x, part.written.x, transposes ? part.read.y : part.read.x);
    cut_axis(&pass->remap.y, part.written.y, transposes ? part.read.x : part.read.y);
    return pxf_window_cut(pass, part, memory, error);
}

static double scale_of(const pxf_remap_axis *axis) {
    return (double)axis->step / (double)axis->divisor;
}

/* A pixel's centre goes to start / divisor, or without a divisor to the centre of that pixel. */
static double shift_of(const pxf_remap_axis *axis) {
    const double centre = axis->divisor == 1 ? (double)axis->start + 0.5 : (double)axis->start / (double)axis->divisor;
    return (double)axis->origin + centre - scale_of(axis) / 2;
}

static bool coordinates(const pxf_pass *pass, pxf_affine *transform) {
    const pxf_remap_axis *x = &pass->remap.x, *y = &pass->remap.y;
    if (pass->remap.transposes)
        *transform = (pxf_affine){.xy = scale_of(y), .x0 = shift_of(y), .yx = scale_of(x), .y0 = shift_of(x)};
    else
        *transform = (pxf_affine){.xx = scale_of(x), .x0 = shift_of(x), .yy = scale_of(y), .y0 = shift_of(y)};
    return true;
}

static bool split_channels(pxf_pass *pass) {
    const pxf_type type = pass->window.shape.type;
    bool alike = true;
    for (int32_t c = 1; pass->window.border == PXF_BORDER_CONSTANT && c < pass->window.shape.channels; c++)
        alike &= pxf_sample_bits(type, pxf_remap_fill(&pass->remap, c)) ==
                 pxf_sample_bits(type, pxf_remap_fill(&pass->remap, 0));
    pass->window.shape = pxf_shape_as_planes(pass->window.shape);
    return alike;
}

static pxf_cost cost(const pxf_pass *pass) {
    static const pxf_nanoseconds picked_sample = {0.45, 3e-4};
    pxf_cost total = {.compile_ms = 300};
    pxf_add_work(&total.time, picked_sample, pxf_sample_count(&pass->filtered));
    return total;
}

const pxf_primitive pxf_remap_primitive = {
    PXF_PRIMITIVE(create, describe, needs, regions, cut, coordinates, split_channels, cost)};

#include "primitives/primitive.h"

#define ENTRY(KIND, name) [PXF_KIND_##KIND] = &pxf_##name##_primitive,

const pxf_primitive *pxf_primitive_of(pxf_kind kind) {
    static const pxf_primitive *const primitives[] = {PXF_PRIMITIVES(ENTRY)};
    return primitives[kind];
}

void pxf_pass_describe(const pxf_pass *pass, pxf_text *text) {
    pxf_text_append(text, "%s%s", pass->stages, pass->kind == PXF_KIND_POINT ? "" : ": ");
    pxf_primitive_of(pass->kind)->describe(pass, text);
}

pxf_z_regions pxf_pass_z_regions(const pxf_pass *pass, pxf_extent wanted) {
    const pxf_needs needs = pxf_pass_needs(pass);
    if (!needs.spans_slices || needs.dependence == PXF_ON_STATISTICS)
        return (pxf_z_regions){wanted, wanted};
    if (needs.dependence == PXF_ON_OTHER_PLACES)
        return (pxf_z_regions){wanted, pxf_primitive_of(pass->kind)->slices(pass, wanted)};
    if (needs.dependence == PXF_ON_WINDOW)
        return (pxf_z_regions){wanted, pxf_window_slices(pass, wanted)};
    return (pxf_z_regions){{0, pass->depth}, {0, pass->source_depth}};
}

void pxf_pass_cut_z(pxf_pass *pass, pxf_z_regions z) {
    pass->filtered.batch = pass->depth = pxf_extent_length(z.written);
    pass->source_depth = pxf_extent_length(z.read);
    pass->first_written = z.written.first;
    pass->first_read = z.read.first;
}

pxf_regions pxf_same_regions(const pxf_pass *pass, pxf_area wanted) {
    const bool whole = pxf_pass_needs(pass).dependence == PXF_ON_WHOLE_IMAGE;
    const pxf_area area = whole ? pxf_whole_area(&pass->filtered) : wanted;
    return (pxf_regions){area, area};
}

bool pxf_same_coordinates(const pxf_pass *pass, pxf_affine *transform) {
    (void)pass;
    *transform = PXF_IDENTITY;
    return true;
}

pxf_status pxf_cut_nothing(pxf_pass *pass, pxf_regions regions, void **memory, pxf_error *error) {
    (void)pass;
    (void)regions;
    (void)memory;
    (void)error;
    return PXF_OK;
}

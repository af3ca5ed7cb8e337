#include "ops/volume.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* Of a filter's tolerance, what its pass along Z may use. The 2-D pass has two chains of sums to its one. */
static const double axial_share = 1.0 / 3;

pxf_status pxf_require_volume(const pxf_lowering *stage, const char *subject, pxf_error *error) {
    if (pxf_stage_depth(stage))
        return PXF_OK;
    if (stage->graph->nodes[0].lineage.changes.meaning.depth)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s, but an earlier 'project' has left a flat image", subject);
    return pxf_fail(error, PXF_ERROR_PIPELINE,
                    "%s, but the image is flat. A volume is a stack with a Z axis, which --axes can name, or an array "
                    "with d in its layout",
                    subject);
}

pxf_status pxf_check_z(const pxf_lowering *stage, const pxf_value *size, pxf_error *error) {
    return size->has_z
               ? pxf_error_at(error, size->span, pxf_require_volume(stage, "three numbers are for a volume", error))
               : PXF_OK;
}

pxf_status pxf_lower_axial(pxf_lowering *stage, const pxf_axial_spec *spec, int64_t depth, pxf_error *error) {
    const int64_t before = pxf_stage_depth(stage);
    pxf_node node = {.kind = PXF_KIND_AXIAL, .shape = stage->shape, .spec.axial = *spec};
    if (pxf_max(before, depth) > PXF_MAX_DEPTH ||
        __builtin_mul_overflow(stage->shape.batch / before, pxf_max(depth, 1), &node.shape.batch)) {
        free(spec->taps.weights);
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a volume may have up to %d slices, not %" PRId64, PXF_MAX_DEPTH,
                        pxf_max(before, depth));
    }
    node.spec.axial.tolerance *= stage->tolerance_share;
    if (spec->operation == PXF_AXIAL_SUM)
        node.shape.type = PXF_F32;
    PXF_TRY(pxf_lower_node(stage, &node, error));
    stage->lineage.changes.meaning.depth = depth;
    return pxf_check_result(&stage->shape, error);
}

pxf_status pxf_filter_allocate_slices(pxf_linear_filter *filter, int32_t depth, pxf_error *error) {
    if (depth == 1)
        return PXF_OK;
    filter->slices = (pxf_exact_taps){calloc((size_t)depth, sizeof(double)), depth, depth / 2};
    if (filter->slices.weights)
        return PXF_OK;
    pxf_linear_filter_release(filter);
    return pxf_fail_memory(error, "a filter's weights");
}

void pxf_widen_pixel(pxf_lowering *stage) {
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_widen(&stage->code, stage->pixel[c], stage->shape.type);
    stage->shape.type = PXF_F32;
}

void pxf_narrow_pixel(pxf_lowering *stage, pxf_type type) {
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_narrow(&stage->code, stage->pixel[c], type);
    stage->shape.type = type;
}

/* Floats lie between the two passes, so the result is rounded once. The weights along Z sum to 1, so the fill is the
 * same after them. */
pxf_status pxf_lower_volume_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error) {
    if (!filter->slices.weights)
        return pxf_lower_filter(stage, filter, error);
    const pxf_type type = stage->shape.type;
    pxf_axial_spec along = {.window.border = filter->border,
                            .operation = PXF_AXIAL_SUM,
                            .span = PXF_AXIAL_WINDOW,
                            .taps = filter->slices,
                            .tolerance = axial_share * filter->tolerance};
    memcpy(along.window.fill, filter->fill, sizeof filter->fill);
    filter->slices = (pxf_exact_taps){0};
    filter->tolerance -= along.tolerance;
    const pxf_status status = pxf_lower_axial(stage, &along, pxf_stage_depth(stage), error);
    if (status == PXF_OK && filter->row.count * (int64_t)filter->column.count > 1)
        PXF_TRY(pxf_lower_filter(stage, filter, error));
    else
        pxf_linear_filter_release(filter);
    if (status == PXF_OK)
        pxf_narrow_pixel(stage, type);
    return status;
}

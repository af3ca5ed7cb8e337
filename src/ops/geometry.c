#include "ops/geometry.h"

#include <inttypes.h>

pxf_status pxf_lower_sized(pxf_lowering *stage, pxf_node *node, int64_t width, int64_t height, pxf_error *error) {
    node->shape = stage->shape;
    node->shape.width = width;
    node->shape.height = height;
    PXF_TRY(pxf_check_result(&node->shape, error));
    return pxf_lower_node(stage, node, error);
}

static bool keeps_size(const pxf_lowering *stage, int64_t width, int64_t height) {
    return width == stage->shape.width && height == stage->shape.height;
}

pxf_status pxf_lower_remap(pxf_lowering *stage, const pxf_remap *remap, int64_t width, int64_t height,
                           pxf_error *error) {
    if (keeps_size(stage, width, height) && pxf_remap_is_crop(remap, &stage->shape))
        return PXF_OK;
    return pxf_lower_sized(stage, &(pxf_node){.kind = PXF_KIND_REMAP, .spec.remap = *remap}, width, height, error);
}

pxf_status pxf_lower_turn(pxf_lowering *stage, bool transposes, bool back_x, bool back_y, pxf_error *error) {
    const int64_t width = transposes ? stage->shape.height : stage->shape.width;
    const int64_t height = transposes ? stage->shape.width : stage->shape.height;
    const pxf_remap remap = {
        .x = pxf_remap_run(0, width, back_x), .y = pxf_remap_run(0, height, back_y), .transposes = transposes};
    return pxf_lower_remap(stage, &remap, width, height, error);
}

pxf_status pxf_lower_scaling(pxf_lowering *stage, pxf_scaling_filter filter, double tolerance, int64_t width,
                             int64_t height, pxf_error *error) {
    if (keeps_size(stage, width, height))
        return PXF_OK;
    const pxf_shape *from = &stage->shape;
    if (from->width > PXF_MAX_SCALED_SIDE || from->height > PXF_MAX_SCALED_SIDE || width > PXF_MAX_SCALED_SIDE ||
        height > PXF_MAX_SCALED_SIDE)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%" PRId64 "x%" PRId64 " would become %" PRId64 "x%" PRId64
                        ", but only filter=nearest takes a side of more than %d",
                        from->width, from->height, width, height, PXF_MAX_SCALED_SIDE);
    const pxf_resample_spec scaling = {filter,
                                       {.from = from->width, .to = width},
                                       {.from = from->height, .to = height},
                                       tolerance * stage->tolerance_share};
    return pxf_lower_sized(stage, &(pxf_node){.kind = PXF_KIND_RESAMPLE, .spec.resample = scaling}, width, height,
                           error);
}

void pxf_saturate_alpha(pxf_lowering *stage, pxf_type type) {
    pxf_emitter *code = &stage->code;
    const int32_t max = pxf_emit_constant(code, (float)pxf_type_max(type)), alpha = stage->pixel[stage->shape.alpha];
    const int32_t share = pxf_emit_binary(code, PXF_OP_DIVIDE, max, pxf_emit_binary(code, PXF_OP_MAXIMUM, alpha, max));
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_binary(code, PXF_OP_MULTIPLY, stage->pixel[c], share);
}

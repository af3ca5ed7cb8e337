#include "ops/geometry.h"

#include <inttypes.h>

static pxf_status add_sized(pxf_lowering *stage, pxf_node *node, int64_t width, int64_t height, pxf_error *error) {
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
    return add_sized(stage, &(pxf_node){.kind = PXF_KIND_REMAP, .spec.remap = *remap}, width, height, error);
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
    return add_sized(stage, &(pxf_node){.kind = PXF_KIND_RESAMPLE, .spec.resample = scaling}, width, height, error);
}

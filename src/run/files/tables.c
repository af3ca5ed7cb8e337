#include "run/files/tables.h"

#include "lang/pipeline.h"

static int64_t mask_bytes(int64_t width, int64_t height) {
    return (width / 2 + 1) * height * (int64_t)sizeof(float);
}

int64_t pxf_held_bytes(const pxf_schedule *schedule) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < schedule->buffer_count; i++)
        bytes += schedule->buffers[i].contents ? (int64_t)pxf_constant_bytes(&schedule->buffers[i]) : 0;
    for (const pxf_pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++)
        bytes += pxf_primitive_of(pass->kind)->cost(pass).table_bytes;
    return bytes;
}

static int64_t value_bytes(const pxf_value *value) {
    int64_t bytes = mask_bytes(value->picture.width, value->picture.height);
    if (value->image.data)
        bytes += (int64_t)pxf_shape_bytes(&value->image.shape);
    for (int32_t i = 0; i < value->operand_count; i++)
        bytes += value->operands[i].pipeline ? pxf_picture_bytes(value->operands[i].pipeline) : 0;
    return bytes;
}

int64_t pxf_picture_bytes(const pxf_pipeline *pipeline) {
    int64_t bytes = 0;
    for (int32_t i = 0; i < pipeline->stage_count; i++)
        for (int32_t arg = 0; arg < PXF_MAX_ARGS; arg++)
            bytes += value_bytes(&pipeline->stages[i].args[arg]);
    return bytes;
}

#include "ops/operand.h"

#include "core/memory.h"

static bool same_size(const pxf_shape *a, const pxf_shape *b) {
    return a->width == b->width && a->height == b->height;
}

/* A flat image counts as one slice. */
static int slice_count(const pxf_lineage *lineage) {
    return (int)pxf_max(lineage->changes.meaning.depth, 1);
}

/* The first image among the operands gives the result its size and its depth. */
static pxf_status take_size(pxf_lowering *stage, const pxf_node *node, pxf_text_span span, pxf_error *error) {
    const pxf_shape *shape = &node->shape;
    if (stage->has_operand_size && shape->batch != stage->shape.batch)
        return pxf_fail_at(error, span, "the operands have %d and %d slices; they must have the same depth",
                           slice_count(&stage->lineage), slice_count(&node->lineage));
    if (stage->has_operand_size && !same_size(&stage->shape, shape))
        return pxf_fail_at(error, span, "the operands are %dx%d and %dx%d; they must have the same size",
                           (int)stage->shape.width, (int)stage->shape.height, (int)shape->width, (int)shape->height);
    if (!stage->has_operand_size)
        stage->lineage.changes.meaning.depth = node->lineage.changes.meaning.depth;
    stage->has_operand_size = true;
    stage->shape.batch = shape->batch;
    stage->shape.width = shape->width;
    stage->shape.height = shape->height;
    return PXF_OK;
}

pxf_status pxf_lower_operand(pxf_lowering *stage, const pxf_operand *operand, pxf_branch *branch, pxf_error *error) {
    static const pxf_pipeline no_stages = {0};
    *branch = (pxf_branch){.is_image = !operand || operand->pipeline, .shape = pxf_shape_of(1, 1, 1, PXF_U8)};
    PXF_TRY(
        pxf_lower_branch(stage, operand && operand->pipeline ? operand->pipeline : &no_stages, &branch->node, error));
    if (operand && !operand->pipeline) {
        branch->number = operand->number;
        return PXF_OK;
    }
    branch->shape = stage->graph->nodes[branch->node].shape;
    PXF_TRY(take_size(stage, &stage->graph->nodes[branch->node], operand ? operand->span : (pxf_text_span){0}, error));
    return pxf_require_colour(&branch->shape, error);
}

int32_t pxf_emit_colour(pxf_emitter *code, const pxf_branch *branch, int32_t colour) {
    const pxf_shape *shape = &branch->shape;
    if (pxf_colour_count(shape) == 1)
        colour = 0;
    return pxf_emit_read(code, branch->node, colour + (shape->has_alpha && colour >= shape->alpha), shape->type);
}

pxf_status pxf_lower_input_alpha(pxf_lowering *stage, pxf_error *error) {
    const pxf_shape input = stage->graph->nodes[stage->input].shape;
    if (!input.has_alpha)
        return PXF_OK;
    if (stage->shape.batch != input.batch)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the operands have another depth than the input, from which alpha is copied; change the depth "
                        "before this stage, or drop alpha with 'flatten'");
    if (!same_size(&stage->shape, &input))
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the operands are %dx%d, but alpha is copied from the input, which is %dx%d; change the size "
                        "before this stage, or drop alpha with 'flatten'",
                        (int)stage->shape.width, (int)stage->shape.height, (int)input.width, (int)input.height);
    if (stage->shape.channels == PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "with alpha, the result would have more than %d channels",
                        PXF_MAX_CHANNELS);
    PXF_TRY(pxf_lower_make_room(stage, stage->input, error));
    const int32_t alpha = pxf_emit_read(&stage->code, stage->input, input.alpha, input.type);
    const int32_t place = stage->shape.channels == pxf_colour_count(&input) ? input.alpha : stage->shape.channels;
    pxf_insert_alpha(stage, place, pxf_emit_convert(&stage->code, alpha, input.type, stage->shape.type));
    return PXF_OK;
}

/* Gathering the channels of several operands. */
#include "ops/operand.h"

/* A program needs a source, even once later stages have dropped every other channel, so this reads one and ignores it.
 */
static int32_t emit_plain_channel(pxf_emitter *code, const pxf_branch *image, double number, pxf_type type) {
    const int32_t ignored =
        pxf_emit_widen(code, pxf_emit_read(code, image->node, 0, image->shape.type), image->shape.type);
    const int32_t zero = pxf_emit_with_constant(code, PXF_OP_GATE, ignored, 0);
    const int32_t value = pxf_emit_constant(code, pxf_nearest_sample(number, type));
    return pxf_emit_narrow(code, pxf_emit_binary(code, PXF_OP_SUBTRACT, value, zero), type);
}

/* `image` is the branch itself, unless that is a number. */
static pxf_status append_channels(pxf_lowering *stage, const pxf_branch *branch, const pxf_branch *image,
                                  pxf_error *error) {
    const int32_t colours = pxf_colour_count(&branch->shape);
    const pxf_type type = stage->shape.type;
    if (stage->shape.channels + colours > PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the result would have more than %d channels", PXF_MAX_CHANNELS);
    PXF_TRY(pxf_lower_make_room(stage, image->node, error));
    pxf_emitter *code = &stage->code;
    for (int32_t c = 0; c < colours; c++)
        stage->pixel[stage->shape.channels++] =
            branch->is_image ? pxf_emit_cast(code, pxf_emit_colour(code, branch, c), branch->shape.type, type)
                             : emit_plain_channel(code, image, branch->number, type);
    return PXF_OK;
}

static pxf_status lower_stack(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_branch branches[PXF_MAX_CHANNELS];
    const pxf_branch *first_image = NULL;
    stage->shape.type = PXF_U8;
    for (int32_t i = 0; i < args[0].operand_count; i++) {
        PXF_TRY(pxf_lower_operand(stage, &args[0].operands[i], &branches[i], error));
        stage->shape.type = pxf_wider_type(stage->shape.type, branches[i].shape.type);
        if (branches[i].is_image && !first_image)
            first_image = &branches[i];
    }
    if (!first_image)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "every operand is a number; one must be a pipeline in parentheses");
    for (int32_t i = 0; i < args[0].operand_count; i++) {
        const pxf_status status =
            append_channels(stage, &branches[i], branches[i].is_image ? &branches[i] : first_image, error);
        PXF_TRY(status == PXF_ERROR_PIPELINE ? pxf_error_at(error, args[0].operands[i].span, status) : status);
    }
    return pxf_lower_input_alpha(stage, error);
}

static const pxf_op ops[] = {
    {.info = {.name = "stack",
              .family = "tone",
              .summary = "Put the channels of several images together",
              .details =
                  "The colour channels of each operand, in order. A number is one channel of that value. Operands of "
                  "different types keep their values and give the widest type. Alpha is copied from the input.",
              .example = "stack (gray) (gray | gaussian 4) 0"},
     .args = {{.name = "a",
               .help = "an operand",
               .accepts = "a number up to 3.4e38 in size, or a pipeline in parentheses",
               .repeats = true,
               PXF_OPERAND}},
     .effects = 0,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_stack},
};

const pxf_op_family pxf_stack_ops = {ops, PXF_COUNT(ops)};

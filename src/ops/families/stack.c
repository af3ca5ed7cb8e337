/* Gathering the channels of several operands. */
#include <math.h>
#include <string.h>

#include "ops/marks.h"
#include "ops/operand.h"

/* A program needs a source, even once later stages have dropped every other channel, so this reads one and ignores it.
 */
static int32_t emit_plain_channel(pxf_emitter *code, const pxf_branch *image, double number, pxf_type type) {
    const int32_t read = pxf_emit_read(code, image->node, 0, image->shape.type);
    const int32_t ignored = pxf_emit_cast(code, read, image->shape.type, PXF_F32);
    const int32_t never = pxf_emit_unary(code, PXF_OP_ABOVE, PXF_U8, ignored, INFINITY);
    return pxf_emit_choose(code, pxf_emit_cast(code, read, image->shape.type, type), type, never, number);
}

static pxf_type common_type(pxf_type a, pxf_type b) {
    return a == b ? a : pxf_wider_type(pxf_computed_type(a), pxf_computed_type(b));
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

/* Wide samples would lose bits in being decoded, so those of one type get a mask for each channel instead. */
static bool needs_masks(const pxf_lowering *stage, const pxf_branch *branches, int32_t count) {
    const pxf_branch *previous = NULL;
    bool has_marks = false, can = !stage->graph->nodes[stage->input].shape.has_alpha;
    for (const pxf_branch *branch = branches; branch < branches + count; branch++) {
        if (!branch->is_image)
            continue;
        const pxf_lineage *lineage = &stage->graph->nodes[branch->node].lineage;
        can &= pxf_is_wide_type(branch->shape.type) && !branch->shape.has_alpha && !lineage->missing.is_decoded &&
               (!previous || previous->shape.type == branch->shape.type);
        has_marks |= pxf_has_marks(lineage);
        previous = branch;
    }
    return can && has_marks;
}

/* As append_channels, for a pixel whose second half is its masks. */
static pxf_status append_masked(pxf_lowering *stage, const pxf_branch *branch, const pxf_branch *image,
                                pxf_error *error) {
    const pxf_lineage lineage = stage->graph->nodes[image->node].lineage;
    const int32_t added = branch->is_image ? branch->shape.channels - lineage.changes.meaning.mask_channels : 1;
    const int32_t before = stage->shape.channels / 2, after = before + added;
    const pxf_type type = stage->shape.type;
    pxf_emitter *code = &stage->code;
    PXF_TRY(pxf_check_mask_room(after, after, error));
    PXF_TRY(pxf_lower_make_room(stage, image->node, error));
    memmove(stage->pixel + after, stage->pixel + before, (size_t)before * sizeof *stage->pixel);
    for (int32_t c = 0; c < added; c++) {
        int32_t *sample = &stage->pixel[before + c], *mask = sample + after;
        *sample = branch->is_image ? pxf_emit_read(code, branch->node, c, type)
                                   : emit_plain_channel(code, image, branch->number, type);
        *mask = emit_plain_channel(code, image, UINT8_MAX, type);
        if (branch->is_image && pxf_has_marks(&lineage)) {
            *sample = pxf_emit_choose(code, *sample, type, pxf_emit_valid(stage, branch->node, c), 0);
            *mask = pxf_emit_cast(code, pxf_emit_valid(stage, branch->node, c), PXF_U8, type);
        }
    }
    stage->shape.channels = 2 * after;
    stage->lineage.changes.meaning.mask_channels = after;
    return PXF_OK;
}

/* Images that all have one type and one nodata value keep that, and so every bit. Others are decoded, or
 * need masks. */
static pxf_status settle_marks(pxf_lowering *stage, pxf_branch *branches, int32_t count, bool *has_masks,
                               pxf_error *error) {
    const pxf_meaning first = stage->graph->nodes[branches[0].node].lineage.changes.meaning;
    bool keeps = !stage->graph->nodes[stage->input].shape.has_alpha;
    for (const pxf_branch *branch = branches; branch < branches + count; branch++) {
        const pxf_meaning *own = &stage->graph->nodes[branch->node].lineage.changes.meaning;
        keeps &= branch->is_image && branch->shape.type == branches[0].shape.type && own->has_nodata &&
                 pxf_same_number(own->nodata, first.nodata);
    }
    pxf_meaning *meaning = &stage->lineage.changes.meaning;
    meaning->has_nodata = keeps;
    meaning->nodata = keeps ? first.nodata : 0;
    meaning->mask_channels = 0;
    *has_masks = !keeps && needs_masks(stage, branches, count);
    for (pxf_branch *branch = branches; !keeps && !*has_masks && branch < branches + count; branch++) {
        if (!branch->is_image)
            continue;
        PXF_TRY(pxf_add_decoding(stage->graph, &branch->node, error));
        branch->shape = stage->graph->nodes[branch->node].shape;
    }
    return PXF_OK;
}

static pxf_status lower_stack(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    pxf_branch branches[PXF_MAX_CHANNELS] = {0};
    const pxf_branch *first_image = NULL;
    pxf_type type = PXF_U8;
    if (stage->shape.has_alpha)
        PXF_TRY(pxf_lower_decode(stage, error));
    for (int32_t i = 0; i < args[0].operand_count; i++)
        PXF_TRY(pxf_lower_operand(stage, &args[0].operands[i], &branches[i], error));
    bool has_masks;
    PXF_TRY(settle_marks(stage, branches, args[0].operand_count, &has_masks, error));
    for (int32_t i = 0; i < args[0].operand_count; i++) {
        if (!branches[i].is_image)
            continue;
        first_image = first_image ? first_image : &branches[i];
        type = first_image == &branches[i] ? first_image->shape.type : common_type(type, branches[i].shape.type);
    }
    if (!first_image)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "every operand is a number; one must be a pipeline in parentheses");
    stage->shape.type = type;
    for (int32_t i = 0; i < args[0].operand_count; i++) {
        const pxf_status status = (has_masks ? append_masked : append_channels)(
            stage, &branches[i], branches[i].is_image ? &branches[i] : first_image, error);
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
                  "different types keep their values and give the widest of u8, u16 and f32 that they are read as. "
                  "Alpha is copied from the input.",
              .example = "stack (gray) (gray | gaussian 4) 0"},
     .args = {{.name = "a",
               .help = "an operand",
               .accepts = "a number up to 3.4e38 in size, or a pipeline in parentheses",
               .repeats = true,
               PXF_OPERAND}},
     .takes = PXF_TAKES_ALL,
     .effects = 0,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_stack},
};

const pxf_op_family pxf_stack_ops = {ops, PXF_COUNT(ops)};

#include "ops/effects.h"

#include <math.h>

#include "ops/lowering.h"

pxf_status pxf_resolve_levels(const pxf_lowering *stage, pxf_value *args, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    const double declared = stage->lineage.changes.meaning.white, white = declared > 0 ? declared : pxf_type_max(type);
    for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
        if (!args[i].is_percent || !stage->stage->op->args[i].is_level)
            continue;
        if (declared == PXF_NO_WHITE)
            return pxf_fail_at(error, args[i].span,
                               "%s%% is a share of white, which signed and wide samples do not have; give the level in "
                               "the image's own units",
                               pxf_number_format(args[i].number).chars);
        const double level = args[i].number * white / 100;
        const pxf_arg_info *arg = &stage->stage->op->args[i];
        args[i].number = fmin(fmax(arg->is_sample && type != PXF_F32 ? round(level) : level, arg->low), arg->high);
        args[i].second = args[i].number;
        args[i].is_percent = false;
    }
    return PXF_OK;
}

/* The only level that such a stage takes is its fill, which may be neither black nor white. */
static bool adds_a_colour(const pxf_op *op, const pxf_value *args) {
    for (size_t i = 0; i < PXF_MAX_ARGS; i++) {
        for (int32_t c = 0; op->args[i].is_level && c < pxf_value_channels(&args[i]); c++) {
            const double level = pxf_value_for_channel(&args[i], c);
            if ((level != 0 && level != UINT8_MAX) || level != pxf_value_for_channel(&args[i], 0))
                return true;
        }
    }
    return false;
}

static bool treats_channels_apart(const pxf_op *op, const pxf_value *args) {
    bool apart = false;
    for (size_t i = 0; i < PXF_MAX_ARGS; i++)
        apart |= op->args[i].per_channel && pxf_value_channels(&args[i]) > 1;
    return apart;
}

/* Colours stay in their order, and one that is repeated is still itself. Where several became one, none is. */
static void follow_channels(const pxf_node *input, pxf_lowering *stage) {
    const pxf_shape was = pxf_without_masks(input->shape, &input->lineage.changes.meaning), *from = &was;
    const pxf_shape is = pxf_without_masks(stage->shape, &stage->lineage.changes.meaning), *to = &is;
    const int8_t *before = input->lineage.changes.channels;
    int8_t *after = stage->lineage.changes.channels;
    const bool repeats = pxf_colour_count(from) == 1, stays = pxf_colour_count(from) == pxf_colour_count(to);
    for (int32_t c = 0, colour = 0; c < to->channels; c++) {
        if (pxf_is_alpha(to, c)) {
            after[c] = (int8_t)(from->has_alpha ? before[from->alpha] : -1);
            continue;
        }
        const int32_t source = repeats ? 0 : colour++;
        after[c] = (int8_t)(repeats || stays ? before[source + (from->has_alpha && source >= from->alpha)] : -1);
    }
}

static void follow_white(unsigned effects, pxf_type type, pxf_meaning *meaning) {
    const bool beyond_type = type != PXF_F32 && (meaning->white < 0 || meaning->white > pxf_type_max(type));
    if (effects & PXF_FILLS_RANGE || beyond_type || (effects & PXF_USES_MAX && meaning->white > 0))
        meaning->white = 0;
}

pxf_status pxf_apply_effects(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_op *op = stage->stage->op;
    const pxf_node *input = &stage->graph->nodes[stage->input];
    const unsigned effects = stage->effects;
    pxf_changes *changes = &stage->lineage.changes;
    pxf_meaning *meaning = &changes->meaning;
    const bool has_palette = meaning->palette || (changes->keeps & PXF_KEEPS_VALUES &&
                                                  stage->graph->nodes[0].lineage.changes.meaning.palette);
    if (meaning->classes && effects & PXF_AVERAGES)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the samples are numbers of classes, which cannot be averaged; put %s, or give filter=nearest",
                        has_palette ? "'rgb' first, which applies their palette"
                                    : "'threshold 0' first, which makes a mask");
    changes->keeps &= effects | PXF_KEEPS_PLACES;
    /* The image that such a stage starts from has its own meaning. */
    if (op->info.starts)
        return PXF_OK;
    if (!stage->has_channel_origins)
        follow_channels(input, stage);
    follow_white(effects, pxf_computed_type(stage->shape.type), meaning);
    meaning->bilevel =
        effects & PXF_MAKES_BILEVEL || (meaning->bilevel && effects & PXF_KEEPS_BILEVEL && !adds_a_colour(op, args));
    meaning->classes &= !(effects & PXF_FILLS_RANGE);
    stage->lineage.gray &= effects & PXF_KEEPS_BILEVEL && !treats_channels_apart(op, args);
    const bool same_indices =
        stage->shape.type == input->shape.type && pxf_colour_count(&stage->shape) - meaning->mask_channels == 1;
    if (!same_indices || !(effects & (meaning->classes ? PXF_KEEPS_VALUES : PXF_KEEPS_LEVELS))) {
        meaning->palette = NULL;
        meaning->palette_size = 0;
    }
    return PXF_OK;
}

/* Most rules lower the stage twice. The first time is as if nothing were missing, which checks the arguments against
 * the real type and finds the result's shape and meaning. That is taken back, and the second time is on an image that
 * the rule has prepared. */
#include "ops/missing.h"

#include <string.h>

#include "ops/window.h"

/* Where negative lobes leave the valid samples less weight than this, their mean is unstable. */
static const float least_lobed_weight = 0.0625f;
/* Stands in for transparent alpha, so that a valid colour never weighs 0. */
static const float least_opacity = 0x1p-60f;

enum {
    NO_ARG = -1,
    NO_NODE = -1
};

pxf_status pxf_refuse_missing(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_PIPELINE,
                    "the image has missing samples, which this stage cannot skip; give them a value first, as with "
                    "'unmask 0'");
}

pxf_type pxf_expose_missing(pxf_lowering *stage) {
    const pxf_type type = stage->shape.type;
    pxf_trace_missing(stage);
    if (stage->lineage.missing.is_decoded)
        stage->shape.type = PXF_F32;
    return type;
}

/* Unlike the stage `cast`, it keeps the value of alpha too. */
static void change_type(pxf_lowering *stage, pxf_type to) {
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_cast(&stage->code, stage->pixel[c], stage->shape.type, to);
    stage->shape.type = to;
}

/* `value`, but `instead` where the node's samples for this channel of the pixel are missing. */
static int32_t emit_unless_missing(pxf_lowering *stage, int32_t node, int32_t channel, int32_t value, int32_t instead) {
    const pxf_node *source = &stage->graph->nodes[node];
    const pxf_shape samples = pxf_without_masks(source->shape, &source->lineage.changes.meaning);
    const pxf_shape *from = &samples, *to = &stage->shape;
    const bool is_alpha = pxf_is_alpha(to, channel), goes_by_colour = pxf_colour_count(from) == pxf_colour_count(to);
    const int32_t colour = channel - (to->has_alpha && channel > to->alpha);
    for (int32_t c = 0; c < from->channels; c++) {
        const bool is_same_colour = c - (from->has_alpha && c > from->alpha) == colour;
        if (pxf_is_alpha(from, c) ? is_alpha : !is_alpha && (is_same_colour || !goes_by_colour))
            value = pxf_emit_if_nan(&stage->code, pxf_emit_with_nans(stage, node, c), instead, value);
    }
    return value;
}

pxf_status pxf_fill_missing(pxf_lowering *stage, int32_t node, double value, pxf_error *error) {
    PXF_TRY(pxf_lower_make_room(stage, node, error));
    const pxf_type type = stage->shape.type;
    change_type(stage, PXF_F32);
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const double own = pxf_is_alpha(&stage->shape, c) ? pxf_type_max(type) : value;
        stage->pixel[c] =
            emit_unless_missing(stage, node, c, stage->pixel[c], pxf_emit_constant(&stage->code, (float)own));
    }
    change_type(stage, type);
    return PXF_OK;
}

pxf_status pxf_keep_missing(pxf_lowering *stage, int32_t node, pxf_error *error) {
    PXF_TRY(pxf_lower_make_room(stage, node, error));
    const pxf_type type = stage->shape.type;
    change_type(stage, PXF_F32);
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = emit_unless_missing(stage, node, c, stage->pixel[c], pxf_emit_constant(&stage->code, NAN));
    if (stage->graph->nodes[node].lineage.missing.is_decoded)
        stage->lineage.missing = stage->graph->nodes[node].lineage.missing;
    return pxf_lower_decoded(stage, type, error);
}

/* A stage's arguments, with a fill for each channel of the image that it is really lowered for. */
typedef struct changed_args {
    const pxf_op *op;
    pxf_value args[PXF_MAX_ARGS];
    double fill[PXF_MAX_CHANNELS];
    bool has_fill; /* one was given */
} changed_args;

static int find_arg(const pxf_op *op, const char *name) {
    for (size_t i = 0; i < pxf_op_arg_count(op); i++)
        if (strcmp(op->args[i].name, name) == 0)
            return (int)i;
    return NO_ARG;
}

/* Starts with the fill that the arguments have for an image of this shape. */
static void copy_args(const pxf_op *op, const pxf_value *args, const pxf_shape *shape, changed_args *copy) {
    const int fill = find_arg(op, "fill");
    *copy = (changed_args){.op = op, .has_fill = fill != NO_ARG && args[fill].given};
    memcpy(copy->args, args, sizeof copy->args);
    /* It follows the border, and has been checked. */
    if (copy->has_fill)
        (void)pxf_exact_fill(&args[fill - 1], shape, copy->fill, NULL);
}

static pxf_status lower_changed(pxf_lowering *stage, changed_args *changed, pxf_error *error) {
    const int fill = find_arg(changed->op, "fill");
    if (fill != NO_ARG)
        changed->args[fill] = (pxf_value){.given = true, .matrix = {changed->fill, 1, stage->shape.channels}};
    return changed->op->lower(stage, changed->args, error);
}

/* For a lowering that reads its input again: the pixel becomes that input, and is a plain image. */
static pxf_status lower_on_pixel(pxf_lowering *stage, changed_args *changed, pxf_error *error) {
    const int32_t input = stage->input;
    int32_t plain;
    PXF_TRY(pxf_lower_keep(stage, &plain, error));
    stage->input = plain;
    const pxf_status status = lower_changed(stage, changed, error);
    stage->input = input;
    return status;
}

/* Missing is NaN on the way, and a channel's number stays the same. */
static pxf_status move_decoded(pxf_lowering *stage, changed_args *changed, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    const pxf_missing missing = stage->lineage.missing;
    change_type(stage, PXF_F32);
    stage->shape.has_alpha = false;
    for (int32_t c = 0; !changed->has_fill && c < shape.channels; c++)
        changed->fill[c] = NAN;
    PXF_TRY(lower_changed(stage, changed, error));
    stage->shape.has_alpha = shape.has_alpha;
    stage->shape.alpha = shape.alpha;
    stage->lineage.missing = missing;
    return pxf_lower_decoded(stage, shape.type, error);
}

static pxf_status move_marked(pxf_lowering *stage, changed_args *changed, pxf_error *error) {
    const pxf_meaning meaning = stage->lineage.changes.meaning;
    const pxf_shape shape = stage->shape;
    for (int32_t c = 0; c < shape.channels; c++) {
        double *fill = &changed->fill[c];
        if (c >= shape.channels - meaning.mask_channels)
            *fill = changed->has_fill ? UINT8_MAX : 0;
        else if (meaning.has_nodata && !pxf_is_alpha(&shape, c) && !changed->has_fill)
            *fill = meaning.nodata;
        else if (meaning.has_nodata && !pxf_is_alpha(&shape, c) &&
                 pxf_nearest_held(shape.type, *fill) == meaning.nodata)
            *fill = pxf_beside_nodata(shape.type, meaning.nodata);
    }
    stage->shape.has_alpha = false;
    PXF_TRY(lower_changed(stage, changed, error));
    stage->shape.has_alpha = shape.has_alpha;
    stage->shape.alpha = shape.alpha;
    return PXF_OK;
}

/* Whether the stage has made no node, and its pixel is channels of its input. */
static bool only_picks(const pxf_lowering *stage) {
    bool picks = stage->code.status == PXF_OK && stage->graph->node_count == stage->start;
    for (int32_t c = 0; picks && c < stage->shape.channels; c++)
        picks = stage->code.program.instructions[stage->pixel[c]].opcode == PXF_OP_READ;
    return picks;
}

static pxf_status pick_masks(pxf_lowering *stage, pxf_error *error) {
    const pxf_node *input = &stage->graph->nodes[stage->input];
    const int32_t masks = input->lineage.changes.meaning.mask_channels, first = input->shape.channels - masks;
    const int32_t channels = stage->shape.channels, count = masks > 1 ? channels : masks;
    PXF_TRY(pxf_check_mask_room(channels, count, error));
    for (int32_t c = 0; c < count && stage->code.status == PXF_OK; c++) {
        const int32_t picked = masks > 1 ? stage->code.program.instructions[stage->pixel[c]].channel : 0;
        stage->pixel[channels + c] = pxf_emit_read(&stage->code, stage->input, first + picked, stage->shape.type);
    }
    stage->shape.channels += count;
    stage->lineage.changes.meaning.mask_channels = count;
    return PXF_OK;
}

/* A stage on f32 works to that type's tolerance, so this scales it. */
static double tolerance_share(pxf_type type) {
    return pxf_window_tolerance(type) / pxf_window_tolerance(PXF_F32);
}

/* Turns each sample of the pixel, which is the decoded node's, and of the fill into a pair: itself times its weight,
 * and that weight. A missing sample weighs 0, and a valid one 1, or its alpha. */
static pxf_status weigh(pxf_lowering *stage, int32_t node, double *fill, bool fill_is_valid, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    pxf_emitter *code = &stage->code;
    PXF_TRY(pxf_check_mask_room(shape.channels, shape.channels, error));
    const int32_t zero = pxf_emit_constant(code, 0), one = pxf_emit_constant(code, 1);
    for (int32_t c = shape.channels - 1; c >= 0; c--) {
        const int32_t sample = pxf_emit_decoded(code, node, c), first = 2 * c;
        stage->pixel[first] = pxf_emit_if_nan(code, sample, zero, sample);
        stage->pixel[first + 1] = pxf_emit_if_nan(code, sample, zero, one);
        fill[first] = fill[c];
        fill[first + 1] = fill_is_valid;
    }
    for (int32_t c = 0, alpha = 2 * shape.alpha; pxf_weights_colour(&shape) && c < 2 * shape.channels; c++) {
        if (c / 2 == shape.alpha)
            continue;
        const int32_t opacity = pxf_emit_with_constant(code, PXF_OP_MAXIMUM, stage->pixel[alpha], least_opacity);
        stage->pixel[c] = pxf_emit_binary(code, PXF_OP_MULTIPLY, stage->pixel[c], opacity);
        fill[c] *= fmax(fill[alpha], least_opacity);
    }
    stage->shape.type = PXF_F32;
    stage->shape.channels *= 2;
    stage->shape.has_alpha = false;
    /* A quotient has the errors of both its sums. Against their own sizes those may be twice as large again, which an
     * integer's one level leaves no room for. */
    stage->tolerance_share = tolerance_share(shape.type) / (shape.type == PXF_F32 ? 2 : 4);
    return PXF_OK;
}

/* The way back, to f32 that is NaN where nothing had weight. `before` is the shape that was weighed. Unless
 * `nearest` is NO_NODE, its samples stand in for unstable means. */
static void divide_by_weights(pxf_lowering *stage, const pxf_shape *before, int32_t nearest) {
    pxf_emitter *code = &stage->code;
    stage->shape.channels = before->channels;
    stage->shape.has_alpha = before->has_alpha;
    stage->shape.alpha = before->alpha;
    for (int32_t c = 0, first = 0; c < before->channels; c++, first += 2) {
        const int32_t weight = stage->pixel[first + 1];
        stage->pixel[c] = pxf_emit_binary(code, PXF_OP_DIVIDE, stage->pixel[first], weight);
        if (nearest == NO_NODE)
            continue;
        const int32_t raised = pxf_emit_with_constant(code, PXF_OP_MAXIMUM, weight, least_lobed_weight);
        stage->pixel[c] =
            pxf_emit_if_equal(code, raised, least_lobed_weight, pxf_emit_with_nans(stage, nearest, c), stage->pixel[c]);
    }
    if (!pxf_weights_colour(before))
        return;
    const pxf_type type = before->type;
    const int32_t alpha = pxf_emit_widen(code, pxf_emit_narrow(code, stage->pixel[before->alpha], type), type);
    const int32_t is_visible = pxf_emit_binary(code, PXF_OP_GATE, pxf_emit_constant(code, 1), alpha);
    for (int32_t c = 0; c < before->channels; c++)
        if (c != before->alpha)
            stage->pixel[c] = pxf_emit_binary(code, PXF_OP_MULTIPLY, stage->pixel[c], is_visible);
}

static pxf_status blur_valid(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_shape shape = stage->shape;
    changed_args changed;
    copy_args(stage->stage->op, args, &shape, &changed);
    PXF_TRY(weigh(stage, stage->input, changed.fill, true, error));
    PXF_TRY(lower_changed(stage, &changed, error));
    divide_by_weights(stage, &shape, NO_NODE);
    return pxf_keep_missing(stage, stage->input, error);
}

static bool has_filter(const pxf_op *op, const pxf_value *args, const char *name) {
    const int filter = find_arg(op, "filter");
    return filter != NO_ARG && strcmp(op->args[filter].choices[(int)args[filter].number], name) == 0;
}

static pxf_status move(pxf_lowering *stage, const pxf_op *op, const pxf_value *args, pxf_error *error) {
    const pxf_shape samples = pxf_without_masks(stage->shape, &stage->lineage.changes.meaning);
    changed_args changed;
    copy_args(op, args, &samples, &changed);
    return (stage->lineage.missing.is_decoded ? move_decoded : move_marked)(stage, &changed, error);
}

/* Adds what filter=nearest makes of a node in either form, and goes back to the last node that there was. */
static pxf_status add_nearest(pxf_lowering *stage, const pxf_op *op, const pxf_value *args, int32_t node,
                              pxf_error *error) {
    const pxf_lineage lineage = stage->lineage;
    const int32_t input = stage->input, last = stage->graph->node_count - 1;
    const int filter = find_arg(op, "filter");
    pxf_value nearest[PXF_MAX_ARGS];
    memcpy(nearest, args, sizeof nearest);
    nearest[filter] = (pxf_value){.given = true};
    while (!has_filter(op, nearest, "nearest"))
        nearest[filter].number++;
    if (node != last) {
        stage->lineage = stage->graph->nodes[node].lineage;
        stage->input = node;
        PXF_TRY(pxf_lower_from(stage, node, error));
    }
    PXF_TRY(move(stage, op, nearest, error));
    if (node != last)
        PXF_TRY(pxf_lower_keep(stage, &node, error));
    stage->lineage = lineage;
    stage->input = input;
    return pxf_lower_from(stage, last, error);
}

/* `marked` is the node that the pixel was decoded from, whose samples are fewer bytes to move; or NO_NODE. */
static pxf_status resample_valid(pxf_lowering *stage, const pxf_op *op, const pxf_value *args, int32_t marked,
                                 pxf_error *error) {
    pxf_lower_storage(stage, pxf_computed_type(stage->shape.type));
    PXF_TRY(pxf_lower_decoded(stage, pxf_expose_missing(stage), error));
    const pxf_shape shape = stage->shape;
    const pxf_missing missing = stage->lineage.missing;
    const int32_t source = stage->graph->node_count - 1;
    const bool by_nearest = find_arg(op, "filter") != NO_ARG && !has_filter(op, args, "area");
    if (by_nearest)
        PXF_TRY(add_nearest(stage, op, args, marked == NO_NODE ? source : marked, error));
    const int32_t nearest = stage->graph->node_count - 1;
    changed_args changed;
    copy_args(op, args, &shape, &changed);
    PXF_TRY(weigh(stage, source, changed.fill, changed.has_fill, error));
    PXF_TRY(lower_changed(stage, &changed, error));
    const bool has_lobes = by_nearest && !has_filter(op, args, "linear");
    divide_by_weights(stage, &shape, has_lobes && !shape.has_alpha ? nearest : NO_NODE);
    stage->lineage.missing = missing;
    PXF_TRY(by_nearest ? pxf_keep_missing(stage, nearest, error) : pxf_lower_decoded(stage, PXF_F32, error));
    change_type(stage, shape.type);
    return PXF_OK;
}

pxf_status pxf_resample_valid(pxf_lowering *stage, const pxf_op *op, const pxf_value *args, pxf_error *error) {
    return resample_valid(stage, op, args, NO_NODE, error);
}

static pxf_status lower_with_nans(pxf_lowering *stage, const pxf_value *args, pxf_type result, pxf_error *error) {
    changed_args changed;
    copy_args(stage->stage->op, args, &stage->shape, &changed);
    if (stage->shape.has_alpha)
        changed.fill[stage->shape.alpha] /= pxf_type_max(stage->shape.type);
    stage->tolerance_share = tolerance_share(result);
    pxf_lower_storage(stage, PXF_F32);
    pxf_expose_missing(stage);
    PXF_TRY(lower_on_pixel(stage, &changed, error));
    PXF_TRY(pxf_keep_missing(stage, stage->input, error));
    pxf_lower_storage(stage, result);
    return PXF_OK;
}

/* How many mask channels a result of the stage's input needs. */
static int32_t mask_count(const pxf_lowering *stage) {
    const pxf_node *input = &stage->graph->nodes[stage->input];
    const int32_t masks = input->lineage.changes.meaning.mask_channels;
    const bool by_pixel = input->lineage.missing.by_pixel || masks == 1;
    return by_pixel || input->shape.channels - masks != stage->shape.channels ? 1 : stage->shape.channels;
}

/* Any value of such a result may be a valid one, so it gets a mask, unless it is f32. */
static pxf_status lower_on_background(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    changed_args changed;
    copy_args(stage->stage->op, args, &stage->shape, &changed);
    PXF_TRY(pxf_fill_missing(stage, stage->input, 0, error));
    PXF_TRY(lower_on_pixel(stage, &changed, error));
    if (stage->shape.type == PXF_F32)
        return pxf_keep_missing(stage, stage->input, error);
    PXF_TRY(pxf_lower_make_room(stage, stage->input, error));
    return pxf_append_masks(stage, mask_count(stage), error);
}

static pxf_status lower_as_plain(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    stage->shape.channels -= stage->lineage.changes.meaning.mask_channels;
    return stage->stage->op->lower(stage, args, error);
}

/* From one wide type to another, samples must not pass through f32. */
static pxf_status lower_by_sample(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    if (pxf_has_marks(&stage->lineage) && pxf_is_wide_type(type) && !stage->shape.has_alpha) {
        PXF_TRY(lower_as_plain(stage, args, error));
        if (only_picks(stage))
            return pick_masks(stage, error);
        if (pxf_is_wide_type(stage->shape.type) && stage->graph->node_count == stage->start)
            return pxf_append_masks(stage, mask_count(stage), error);
        PXF_TRY(pxf_lower_again(stage, error));
    }
    PXF_TRY(pxf_lower_decode(stage, error));
    return stage->stage->op->lower(stage, args, error);
}

static pxf_status lower_prepared(pxf_lowering *stage, const pxf_value *args, const pxf_lowering *plain,
                                 pxf_error *error) {
    const pxf_op *op = stage->stage->op;
    if (op->missing != PXF_MISSING_AS_NAN && op->missing != PXF_MISSING_BLURRED && plain->effects & PXF_KEEPS_VALUES)
        return move(stage, op, args, error);
    const int32_t marked = pxf_is_masked(stage) || pxf_is_wide_type(stage->shape.type) ? NO_NODE : stage->input;
    PXF_TRY(pxf_lower_decode(stage, error));
    if (op->missing == PXF_MISSING_AS_NAN)
        return lower_with_nans(stage, args, plain->shape.type, error);
    if (op->missing != PXF_MISSING_BLURRED)
        return resample_valid(stage, op, args, marked, error);
    PXF_TRY(blur_valid(stage, args, error));
    change_type(stage, plain->shape.type);
    return PXF_OK;
}

pxf_status pxf_lower_by_rule(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_op *op = stage->stage->op;
    if (op->missing == PXF_MISSING_REFUSED)
        return pxf_refuse_missing(error);
    if (op->missing == PXF_MISSING_BY_LOWERING)
        return op->lower(stage, args, error);
    if (op->missing == PXF_MISSING_BY_SAMPLE)
        return lower_by_sample(stage, args, error);
    if (op->missing == PXF_MISSING_BACKGROUND) {
        PXF_TRY(pxf_lower_decode(stage, error));
        return lower_on_background(stage, args, error);
    }
    PXF_TRY(lower_as_plain(stage, args, error));
    if (only_picks(stage))
        return pick_masks(stage, error);
    const pxf_lowering plain = *stage;
    const bool filters = stage->graph->node_count > stage->start;
    PXF_TRY(pxf_lower_again(stage, error));
    PXF_TRY(filters ? lower_prepared(stage, args, &plain, error) : lower_by_sample(stage, args, error));
    stage->effects = plain.effects;
    return PXF_OK;
}

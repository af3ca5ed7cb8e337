/* The stage that makes a small picture for showing, of any image. */
#include "core/memory.h"
#include "ops/geometry.h"
#include "ops/missing.h"
#include "ops/window.h"

enum {
    ARG_SIZE,
    ARG_BACKGROUND
};

enum {
    /* A decoder reduces by little more than averaging blocks. With this much left to a good filter, that cannot be
     * seen. */
    LEAST_REMAINING_RATIO = 2
};

static pxf_shape fitted(pxf_shape full, const pxf_value *args) {
    return pxf_keep_aspect(full, (int64_t)args[ARG_SIZE].number, (int64_t)args[ARG_SIZE].second, false);
}

static int64_t most_reduction(const pxf_value *args, const pxf_shape *full) {
    const pxf_shape result = fitted(*full, args);
    return pxf_min(full->width / result.width, full->height / result.height) / LEAST_REMAINING_RATIO;
}

/* The result has the size and the extent that it would have from the full picture. */
static pxf_status fit_reduced(pxf_lowering *stage, const pxf_value *args, const pxf_reduction *reduction,
                              pxf_error *error) {
    pxf_shape full = stage->shape;
    full.width = reduction->width;
    full.height = reduction->height;
    pxf_node node = {.kind = PXF_KIND_RESAMPLE, .shape = fitted(full, args)};
    node.spec.resample = (pxf_resample_spec){
        PXF_SCALING_LANCZOS,
        {.from = full.width, .to = node.shape.width, .parts = reduction->factor, .lead = reduction->left},
        {.from = full.height, .to = node.shape.height, .parts = reduction->factor, .lead = reduction->top},
        pxf_window_tolerance(full.type)};
    return pxf_lower_node(stage, &node, error);
}

static pxf_status fit_valid(pxf_lowering *stage, const pxf_value *size, pxf_error *error) {
    const pxf_op *fit;
    PXF_TRY(pxf_op_lookup(pxf_word_of("fit"), &fit, error));
    return pxf_resample_valid(stage, fit, (pxf_value[PXF_MAX_ARGS]){*size}, error);
}

static pxf_status check_showable(const pxf_lowering *stage, pxf_error *error) {
    PXF_TRY(pxf_require_gray_or_rgb(&stage->shape, error));
    if (stage->lineage.changes.meaning.white == PXF_NO_WHITE)
        return pxf_fail(
            error, PXF_ERROR_PIPELINE,
            "signed and wide samples have no white; choose the range to show with 'stretch' or 'levels' first");
    return PXF_OK;
}

/* White becomes 255, and alpha comes last. */
static void lower_to_bytes(pxf_lowering *stage) {
    pxf_emitter *code = &stage->code;
    pxf_meaning *meaning = &stage->lineage.changes.meaning;
    const pxf_type type = stage->shape.type;
    if (type != PXF_U8 || meaning->white > 0)
        stage->effects &= ~(unsigned)PXF_KEEPS_LEVELS;
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        int32_t *sample = &stage->pixel[c];
        if (meaning->white > 0 && !pxf_is_alpha(&stage->shape, c)) {
            const int32_t wide = pxf_emit_widen(code, *sample, type);
            const float scale = (float)(UINT8_MAX / meaning->white);
            *sample = pxf_emit_narrow(code, pxf_emit_with_constant(code, PXF_OP_MULTIPLY, wide, scale), PXF_U8);
        } else {
            *sample = pxf_emit_convert(code, *sample, type, PXF_U8);
        }
    }
    stage->shape.type = PXF_U8;
    meaning->white = 0;
    meaning->bands = false;
    if (stage->shape.has_alpha) {
        const int32_t alpha = pxf_take_alpha(stage);
        pxf_insert_alpha(stage, stage->shape.channels, alpha);
    }
}

/* Gray becomes RGB on a background that has three values. */
static pxf_status flatten(pxf_lowering *stage, const pxf_value *background, pxf_error *error) {
    if (stage->shape.has_alpha && pxf_colour_count(&stage->shape) < pxf_value_channels(background)) {
        const int32_t alpha = pxf_take_alpha(stage);
        stage->pixel[1] = stage->pixel[2] = stage->pixel[0];
        stage->shape.channels = 3;
        pxf_insert_alpha(stage, 3, alpha);
    }
    return pxf_lower_flatten_onto(stage, background, error);
}

static pxf_status check_thumbnail(const pxf_value *args, pxf_error *error) {
    const int32_t count = pxf_value_channels(&args[ARG_BACKGROUND]);
    if (count != 1 && count != 3)
        return pxf_fail_at(error, args[ARG_BACKGROUND].span, "background has %d values, not 1 or 3", count);
    return PXF_OK;
}

static pxf_status lower_thumbnail(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_meaning *source = stage->graph->request->meaning;
    const pxf_value *size = &args[ARG_SIZE];
    PXF_TRY(pxf_lower_decode(stage, error));
    if (stage->lineage.changes.meaning.palette)
        PXF_TRY(pxf_lower_palette(stage, error));
    PXF_TRY(check_showable(stage, error));
    /* They are the same whether or not the size changes. */
    const unsigned effects = stage->effects;
    if (source && source->reduction.factor && stage->input == 0)
        PXF_TRY(fit_reduced(stage, args, &source->reduction, error));
    else if (pxf_is_masked(stage))
        PXF_TRY(fit_valid(stage, size, error));
    else
        PXF_TRY(pxf_lower_fit(stage, (int64_t)size->number, (int64_t)size->second, error));
    stage->effects = effects;
    lower_to_bytes(stage);
    return source && source->needs_opaque ? flatten(stage, &args[ARG_BACKGROUND], error) : PXF_OK;
}

static const pxf_op ops[] = {
    {.info = {.name = "thumbnail",
              .family = "geometry",
              .summary = "Shrink any picture to fit inside a size, for showing",
              .details = "As fit, but the result is u8 gray or RGB: a palette is applied, white becomes 255, and a "
                         "file's colours are converted to sRGB as it is read. Alpha is flattened if the output's "
                         "format cannot hold it. As the first stage on a JPEG file, it has that decoded at 1/2, 1/4 or "
                         "1/8 while at least twice the result's size remains. A photograph then agrees with fit to 40 "
                         "dB or better, but not to a level.",
              .example = "thumbnail 400x400"},
     .args = {{.name = "size",
               .accepts = "N or WxH, whole numbers from 1 to 2^30",
               .help = "the greatest width and height",
               .positional = true,
               .kind = PXF_ARG_PAIR,
               .low = 1,
               .high = PXF_MAX_SIDE,
               .step = 1},
              {.name = "background",
               .accepts = "a number from 0 to 255, or three in brackets",
               .help = "the gray or the colour that alpha is flattened on",
               .per_channel = true,
               .low = 0,
               .high = UINT8_MAX,
               PXF_DEFAULT(255)}},
     .effects = PXF_BLURS,
     .check = check_thumbnail,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_thumbnail,
     .asks = {.srgb = true, .reduction = most_reduction}},
};

const pxf_op_family pxf_thumbnail_ops = {ops, PXF_COUNT(ops)};

/* Stages that change an image's channels. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "ops/lowering.h"

pxf_status pxf_require_colour(const pxf_shape *shape, pxf_error *error) {
    if (pxf_colour_count(shape) == 0)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the image's only channel is alpha, which leaves no colour; 'channel 0' makes it gray");
    return PXF_OK;
}

int32_t pxf_take_alpha(pxf_lowering *stage) {
    pxf_shape *shape = &stage->shape;
    const int32_t alpha = stage->pixel[shape->alpha];
    shape->channels--;
    shape->has_alpha = false;
    for (int32_t c = shape->alpha; c < shape->channels; c++)
        stage->pixel[c] = stage->pixel[c + 1];
    return alpha;
}

void pxf_insert_alpha(pxf_lowering *stage, int32_t channel, int32_t value) {
    for (int32_t c = stage->shape.channels++; c > channel; c--)
        stage->pixel[c] = stage->pixel[c - 1];
    stage->pixel[channel] = value;
    stage->shape.has_alpha = true;
    stage->shape.alpha = channel;
}

static int32_t emit_gray(pxf_emitter *code, const int32_t *rgb, pxf_type type) {
    if (type != PXF_F32)
        return pxf_emit(code, (pxf_instruction){PXF_OP_GRAY, type, {rgb[0], rgb[1], rgb[2]}, .number = 0});
    int32_t sum = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, rgb[0], 0.299f);
    sum = pxf_emit_fma(code, rgb[1], pxf_emit_constant(code, 0.587f), sum);
    return pxf_emit_fma(code, rgb[2], pxf_emit_constant(code, 0.114f), sum);
}

pxf_status pxf_require_gray_or_rgb(const pxf_shape *shape, pxf_error *error) {
    const int32_t colours = pxf_colour_count(shape);
    if (colours != 1 && colours != 3)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "the image has %d colour channels, not 1 or 3; pick some with 'channel' first", colours);
    return PXF_OK;
}

/* From three colour channels to one, or from one to three. Alpha goes after them. */
static pxf_status recolour(pxf_lowering *stage, int32_t wanted, pxf_error *error) {
    const pxf_shape before = stage->shape;
    const int32_t colours = pxf_colour_count(&before);
    PXF_TRY(pxf_require_gray_or_rgb(&before, error));
    if (colours == wanted)
        return PXF_OK;
    const int32_t alpha = before.has_alpha ? pxf_take_alpha(stage) : -1;
    const int32_t gray = colours == 1 ? stage->pixel[0] : emit_gray(&stage->code, stage->pixel, before.type);
    stage->shape.channels = wanted;
    for (int32_t c = 0; c < wanted; c++)
        stage->pixel[c] = gray;
    if (before.has_alpha)
        pxf_insert_alpha(stage, wanted, alpha);
    return PXF_OK;
}

pxf_status pxf_lower_gray(pxf_lowering *stage, pxf_error *error) {
    return recolour(stage, 1, error);
}

static bool has_transparent_entry(const pxf_meaning *meaning) {
    for (int32_t i = 1; i <= meaning->palette_size; i++)
        if (meaning->palette[i * PXF_PALETTE_ENTRY - 1] != UINT16_MAX)
            return true;
    return false;
}

/* Values beyond the palette are opaque black. The image's own alpha goes before the palette's. */
pxf_status pxf_lower_palette(pxf_lowering *stage, pxf_error *error) {
    pxf_meaning *meaning = &stage->lineage.changes.meaning;
    const pxf_type type = stage->shape.type;
    const int32_t own_alpha = stage->shape.has_alpha ? pxf_take_alpha(stage) : -1, index = stage->pixel[0];
    int32_t looked_up[PXF_PALETTE_ENTRY];
    pxf_table table;
    PXF_TRY(pxf_table_create(type, type, &table, error));
    for (int32_t c = 0; c < PXF_PALETTE_ENTRY; c++) {
        for (int32_t i = 0; i < pxf_table_length(&table); i++) {
            const int beyond = c == 3 ? UINT16_MAX : 0;
            const int value = i < meaning->palette_size ? meaning->palette[i * PXF_PALETTE_ENTRY + c] : beyond;
            pxf_table_set(&table, i, (float)(type == PXF_U8 ? value >> 8 : value));
        }
        looked_up[c] = pxf_emit_lookup(&stage->code, index, &table);
    }
    free(table.entries);
    memcpy(stage->pixel, looked_up, sizeof looked_up);
    stage->shape.channels = 3;
    if (own_alpha >= 0 || has_transparent_entry(meaning))
        pxf_insert_alpha(stage, 3, own_alpha >= 0 ? own_alpha : looked_up[3]);
    *meaning = (pxf_meaning){0};
    memset(stage->lineage.changes.channels, -1, sizeof stage->lineage.changes.channels);
    stage->has_channel_origins = true;
    stage->effects = PXF_KEEPS_COLOURS;
    return PXF_OK;
}

/* Measured values are gray already, whatever table shows them. */
static pxf_status lower_gray(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    const pxf_meaning *meaning = &stage->lineage.changes.meaning;
    if (meaning->palette && meaning->classes)
        PXF_TRY(pxf_lower_palette(stage, error));
    if (pxf_colour_count(&stage->shape) > 1 && !stage->lineage.gray)
        stage->effects &= PXF_BLURS;
    return pxf_lower_gray(stage, error);
}

static pxf_status lower_rgb(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    if (stage->lineage.changes.meaning.palette)
        return pxf_lower_palette(stage, error);
    stage->lineage.changes.meaning.bands = false;
    stage->lineage.gray |= pxf_colour_count(&stage->shape) == 1;
    return recolour(stage, 3, error);
}

static void follow_picks(pxf_lowering *stage, const pxf_number_matrix *picks) {
    const pxf_changes before = stage->lineage.changes;
    bool in_order = true, all_one = true;
    for (int32_t c = 0; c < picks->columns; c++) {
        stage->lineage.changes.channels[c] = before.channels[(int32_t)picks->values[c]];
        in_order &= picks->values[c] == c;
        all_one &= picks->values[c] == picks->values[0];
    }
    stage->has_channel_origins = true;
    stage->effects |= in_order ? PXF_KEEPS_COLOURS : 0;
    stage->lineage.gray |= all_one;
    /* Alpha alone is no index. */
    if (all_one && pxf_is_alpha(&stage->shape, (int32_t)picks->values[0]))
        stage->lineage.changes.meaning = (pxf_meaning){0};
}

static pxf_status lower_channel(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_number_matrix *picks = &args[0].matrix;
    int32_t picked[PXF_MAX_CHANNELS] = {0}, alpha = -1;
    bool has_colour = false;
    for (int32_t c = 0; c < picks->columns; c++) {
        const int32_t pick = (int32_t)picks->values[c];
        if (pick >= stage->shape.channels)
            return pxf_fail_at(error, args[0].operands[c].span,
                               "there is no channel %d: the image has %d, numbered from 0", pick,
                               stage->shape.channels);
        picked[c] = stage->pixel[pick];
        if (!pxf_is_alpha(&stage->shape, pick))
            has_colour = true;
        else if (alpha < 0)
            alpha = c;
    }
    follow_picks(stage, picks);
    memcpy(stage->pixel, picked, sizeof picked);
    stage->shape.channels = picks->columns;
    stage->shape.has_alpha = has_colour && alpha >= 0;
    stage->shape.alpha = alpha;
    return PXF_OK;
}

pxf_status pxf_lower_flatten_onto(pxf_lowering *stage, const pxf_value *background, pxf_error *error) {
    if (!stage->shape.has_alpha)
        return PXF_OK;
    PXF_TRY(pxf_require_colour(&stage->shape, error));
    pxf_emitter *code = &stage->code;
    const pxf_type type = stage->shape.type;
    const int32_t cover = pxf_emit_convert(code, pxf_take_alpha(stage), type, PXF_F32);
    const int32_t uncovered = pxf_emit_binary(code, PXF_OP_SUBTRACT, pxf_emit_constant(code, 1), cover);
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const int32_t behind =
            pxf_emit_with_constant(code, PXF_OP_MULTIPLY, uncovered, (float)pxf_value_for_channel(background, c));
        const int32_t colour = pxf_emit_widen(code, stage->pixel[c], type);
        stage->pixel[c] = pxf_emit_narrow(code, pxf_emit_fma(code, colour, cover, behind), type);
    }
    return PXF_OK;
}

pxf_status pxf_lower_flatten(pxf_lowering *stage, double background, pxf_error *error) {
    return pxf_lower_flatten_onto(stage, &(pxf_value){.number = background}, error);
}

static pxf_status lower_flatten(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    const double max = pxf_type_max(type);
    const int32_t count = pxf_value_channels(&args[0]), colours = pxf_colour_count(&stage->shape);
    for (int32_t c = 0; type != PXF_F32 && c < count; c++) {
        const double background = pxf_value_for_channel(&args[0], c);
        if (background < 0 || background > max)
            return pxf_fail_at(error, args[0].span, "v must be from 0 to %d on a %s image, not %s", (int)max,
                               pxf_type_name(type), pxf_number_format(background).chars);
    }
    if (!stage->shape.has_alpha)
        stage->effects = PXF_PICKS;
    else if (count != 1 && count != colours)
        return pxf_fail_at(error, args[0].span, "v has %d values, but the image has %d colour channel%s", count,
                           colours, colours == 1 ? "" : "s");
    return args[0].given ? pxf_lower_flatten_onto(stage, &args[0], error) : pxf_lower_flatten(stage, max, error);
}

static const pxf_op ops[] = {
    {.info = {.name = "gray",
              .family = "tone",
              .summary = "Turn RGB into gray",
              .details = "0.299 R + 0.587 G + 0.114 B. A gray image passes through, and any number of colour channels "
                         "other than 1 or 3 is an error. Alpha is kept, after the new channels.",
              .example = "gray"},
     .ignores_size = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_gray},
    {.info = {.name = "rgb",
              .family = "tone",
              .summary = "Turn gray into RGB",
              .details = "Repeats a gray channel three times, or applies its palette. An RGB image passes through, and "
                         "any number of colour "
                         "channels other than 1 or 3 is an error. Alpha is kept, after the new channels.",
              .example = "rgb"},
     .ignores_size = true,
     .only_moves = true,
     .effects = PXF_PICKS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_rgb},
    {.info = {.name = "channel",
              .family = "tone",
              .summary = "Pick, reorder or repeat channels",
              .details = "The result has the listed channels, in that order. Alpha stays alpha if it is picked along "
                         "with a colour channel; picked alone it becomes a gray image.",
              .example = "channel 2 1 0"},
     .args = {{.name = "i",
               PXF_WHOLE_RANGE(0, 63),
               .help = "a channel of the input, counted from 0",
               .positional = true,
               .repeats = true,
               .sets_channels = true}},
     .ignores_size = true,
     .only_moves = true,
     .effects = PXF_PICKS & ~PXF_KEEPS_COLOURS,
     .missing = PXF_MISSING_MOVED,
     .lower = lower_channel},
    {.info = {.name = "flatten",
              .family = "tone",
              .summary = "Blend onto a plain background and drop alpha",
              .details = "colour * t + V * (1 - t), where t is alpha / max. An image without alpha passes through.",
              .example = "flatten 0"},
     .args = {{.name = "v",
               PXF_LEVEL_OF_TYPE,
               .default_text = "max",
               .help = "the background, in the image's own units, for all colours or for each",
               .positional = true}},
     .ignores_size = true,
     .effects = PXF_MIXES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_flatten},
};

const pxf_op_family pxf_channel_ops = {ops, PXF_COUNT(ops)};

/* Decoding and encoding. */
#include "ops/marks.h"

double pxf_nearest_held(pxf_type type, double value) {
    double sample;
    pxf_sample_put(type, &sample, value);
    return pxf_sample_get(type, &sample);
}

double pxf_beside_nodata(pxf_type type, double nodata) {
    const double towards = nodata == 0;
    if (type == PXF_F64)
        return nextafter(nodata, towards);
    if (type == PXF_F32)
        return nextafterf((float)nodata, (float)towards);
    if (type != PXF_F16)
        return nodata > 0 ? nodata - 1 : nodata + 1;
    const uint16_t bits = nodata == 0 ? 1 : (uint16_t)(pxf_sample_bits(type, nodata) - 1);
    return pxf_sample_get(type, &bits);
}

static int32_t emit_replaced(pxf_emitter *code, int32_t value, pxf_type type, double from, double to) {
    if (type != PXF_F32)
        return pxf_emit_choose(code, value, type, pxf_emit_differs(code, value, type, from), to);
    if (isnan(from) && isnan(to))
        return value;
    const int32_t replacement = pxf_emit_constant(code, (float)to);
    return isnan(from) ? pxf_emit_if_nan(code, value, replacement, value)
                       : pxf_emit_if_equal(code, value, (float)from, replacement, value);
}

int32_t pxf_emit_valid(pxf_lowering *stage, int32_t node, int32_t channel) {
    const pxf_node *input = &stage->graph->nodes[node];
    const pxf_meaning *meaning = &input->lineage.changes.meaning;
    const pxf_type type = input->shape.type;
    pxf_emitter *code = &stage->code;
    if (input->lineage.missing.is_decoded)
        return pxf_emit_differs(code, pxf_emit_decoded(code, node, channel), PXF_F32, NAN);
    if (meaning->has_nodata)
        return pxf_emit_differs(code, pxf_emit_read(code, node, channel, type), type, meaning->nodata);
    const int32_t mask = input->shape.channels - meaning->mask_channels + (meaning->mask_channels > 1 ? channel : 0);
    return pxf_emit_differs(code, pxf_emit_read(code, node, mask, type), type, 0);
}

/* A nodata value does not apply to alpha, which it would make missing wherever it is opaque, or transparent. */
static bool can_be_missing(const pxf_lowering *stage, int32_t channel) {
    return !stage->lineage.changes.meaning.has_nodata || !pxf_is_alpha(&stage->shape, channel);
}

static void clear_marks(pxf_lowering *stage) {
    pxf_meaning *meaning = &stage->lineage.changes.meaning;
    meaning->has_nodata = false;
    meaning->nodata = 0;
    meaning->mask_channels = 0;
    stage->lineage.missing = (pxf_missing){0};
    stage->sets_marks = true;
}

int32_t pxf_emit_with_nans(pxf_lowering *stage, int32_t node, int32_t channel) {
    const pxf_node *from = &stage->graph->nodes[node];
    const pxf_meaning *meaning = &from->lineage.changes.meaning;
    const pxf_type type = from->shape.type;
    const bool is_alpha = pxf_is_alpha(&from->shape, channel);
    pxf_emitter *code = &stage->code;
    if (from->lineage.missing.is_decoded)
        return pxf_emit_decoded(code, node, channel);
    const int32_t value = (is_alpha && pxf_is_wide_type(type) ? pxf_emit_convert : pxf_emit_cast)(
        code, pxf_emit_read(code, node, channel, type), type, PXF_F32);
    if (meaning->has_nodata && is_alpha)
        return value;
    if (meaning->has_nodata && !pxf_is_wide_type(type))
        return emit_replaced(code, value, PXF_F32, meaning->nodata, NAN);
    return pxf_emit_choose(code, value, PXF_F32, pxf_emit_valid(stage, node, channel), NAN);
}

void pxf_decode_pixel(pxf_lowering *stage) {
    const pxf_meaning meaning = stage->lineage.changes.meaning;
    const pxf_type type = stage->shape.type;
    stage->shape.channels -= meaning.mask_channels;
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_with_nans(stage, stage->input, c);
    clear_marks(stage);
    stage->shape.type = pxf_is_wide_type(type) ? PXF_F32 : type;
    stage->lineage.missing = (pxf_missing){.is_decoded = true,
                                           .by_pixel = meaning.mask_channels == 1 ||
                                                       (meaning.has_nodata && pxf_colour_count(&stage->shape) == 1),
                                           .has_nodata = meaning.has_nodata,
                                           .type = type,
                                           .nodata = meaning.nodata};
}

static int32_t emit_unmasked(pxf_lowering *stage, int32_t channel, double value) {
    const int32_t sample = stage->pixel[channel];
    if (stage->lineage.missing.is_decoded && stage->shape.type == PXF_F32)
        return emit_replaced(&stage->code, sample, PXF_F32, NAN, value);
    return pxf_emit_choose(&stage->code, sample, stage->shape.type, pxf_emit_valid(stage, stage->input, channel),
                           value);
}

/* Missing alpha is transparent. */
void pxf_unmask_pixel(pxf_lowering *stage, double value) {
    stage->shape.channels -= stage->lineage.changes.meaning.mask_channels;
    for (int32_t c = 0; pxf_has_missing(&stage->lineage) && c < stage->shape.channels; c++)
        if (can_be_missing(stage, c))
            stage->pixel[c] = emit_unmasked(stage, c, pxf_is_alpha(&stage->shape, c) ? 0 : value);
    clear_marks(stage);
}

pxf_status pxf_check_mask_room(int32_t channels, int32_t masks, pxf_error *error) {
    if (channels + masks <= PXF_MAX_CHANNELS)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_PIPELINE,
                    "%d channels are too many to keep track of missing samples here; pick some with 'channel', or "
                    "make those samples ordinary with 'unmask'",
                    channels);
}

/* A NaN may arise in one colour of a pixel that is valid. It stays a NaN. */
static int32_t emit_any_colour_valid(pxf_lowering *stage) {
    const pxf_node *input = &stage->graph->nodes[stage->input];
    pxf_emitter *code = &stage->code;
    int32_t valid = -1;
    for (int32_t c = 0; c < input->shape.channels - input->lineage.changes.meaning.mask_channels; c++) {
        if (pxf_is_alpha(&input->shape, c) && input->shape.channels > 1)
            continue;
        if (input->shape.type != PXF_F32)
            return pxf_emit_valid(stage, stage->input, c);
        const int32_t sample = pxf_emit_decoded(code, stage->input, c);
        valid = valid < 0 ? sample : pxf_emit_if_nan(code, valid, sample, valid);
    }
    return pxf_emit_differs(code, valid, PXF_F32, NAN);
}

pxf_status pxf_append_masks(pxf_lowering *stage, int32_t count, pxf_error *error) {
    const int32_t channels = stage->shape.channels;
    const pxf_type type = stage->shape.type;
    pxf_emitter *code = &stage->code;
    PXF_TRY(pxf_check_mask_room(channels, count, error));
    for (int32_t c = 0; c < channels; c++) {
        const int32_t valid = count == 1 ? emit_any_colour_valid(stage) : pxf_emit_valid(stage, stage->input, c);
        stage->pixel[c] = pxf_emit_choose(code, stage->pixel[c], type, valid, 0);
        if (c < count)
            stage->pixel[channels + c] = pxf_emit_cast(code, valid, PXF_U8, type);
    }
    clear_marks(stage);
    stage->shape.channels += count;
    stage->lineage.changes.meaning.mask_channels = count;
    return PXF_OK;
}

pxf_status pxf_encode_pixel(pxf_lowering *stage, pxf_error *error) {
    const pxf_missing missing = stage->lineage.missing;
    const pxf_type type = stage->shape.type;
    if (!missing.has_nodata || (type != missing.type && type != PXF_F32))
        return pxf_append_masks(stage, missing.by_pixel ? 1 : stage->shape.channels, error);
    const double nodata = pxf_type_holds(type, missing.nodata) ? missing.nodata : NAN;
    for (int32_t c = 0; !isnan(nodata) && c < stage->shape.channels; c++)
        if (!pxf_is_alpha(&stage->shape, c))
            stage->pixel[c] =
                emit_replaced(&stage->code, stage->pixel[c], type, nodata, pxf_beside_nodata(type, nodata));
    pxf_unmask_pixel(stage, nodata);
    stage->lineage.changes.meaning.has_nodata = true;
    stage->lineage.changes.meaning.nodata = nodata;
    return PXF_OK;
}

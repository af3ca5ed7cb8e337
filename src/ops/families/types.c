/* Stages that change an image's type. */
#include "ops/lowering.h"

/* Dividing, rather than multiplying by a reciprocal, makes white exactly 1. */
int32_t pxf_emit_convert(pxf_emitter *code, int32_t value, pxf_type from, pxf_type to) {
    double from_max = pxf_type_max(from);
    const double to_max = pxf_type_max(to);
    if (from_max == to_max)
        return pxf_emit_cast(code, value, from, to);
    value = pxf_emit_cast(code, value, from, PXF_F32);
    if (from_max != 1 && (to == PXF_F32 || pxf_is_storage_type(to))) {
        value = pxf_emit_with_constant(code, PXF_OP_DIVIDE, value, (float)from_max);
        from_max = 1;
    }
    if (to_max != 1)
        value = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, value, (float)(to_max / from_max));
    return pxf_emit_cast(code, value, PXF_F32, to);
}

static void change_type(pxf_lowering *stage, pxf_type to, bool keep_values) {
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        const bool kept = keep_values && !pxf_is_alpha(&stage->shape, c);
        stage->pixel[c] =
            (kept ? pxf_emit_cast : pxf_emit_convert)(&stage->code, stage->pixel[c], stage->shape.type, to);
    }
    stage->shape.type = to;
}

void pxf_lower_storage(pxf_lowering *stage, pxf_type to) {
    change_type(stage, to, true);
}

static void flip_signs(pxf_lowering *stage, pxf_type to) {
    for (int32_t c = 0; c < stage->shape.channels; c++)
        stage->pixel[c] = pxf_emit_unary(&stage->code, PXF_OP_FLIP_SIGN, PXF_U16, stage->pixel[c], 0);
    stage->shape.type = to;
}

bool pxf_lower_unsigned(pxf_lowering *stage, float *fill) {
    if (stage->shape.type != PXF_I16)
        return false;
    flip_signs(stage, PXF_U16);
    for (int32_t c = 0; fill && c < PXF_MAX_CHANNELS; c++)
        fill[c] -= INT16_MIN;
    return true;
}

void pxf_lower_signed(pxf_lowering *stage) {
    flip_signs(stage, PXF_I16);
}

static pxf_status lower_convert(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)error;
    const pxf_type to = (pxf_type)args[0].number;
    double *white = &stage->lineage.changes.meaning.white;
    if (to == stage->shape.type)
        stage->effects = PXF_PICKS;
    else if (*white > 0)
        *white *= pxf_type_max(to) / pxf_type_max(stage->shape.type);
    change_type(stage, to, false);
    return PXF_OK;
}

/* Whether `to` has the range of `from`. f16 holds the whole numbers only up to 2048. */
static bool has_range_of(pxf_type to, pxf_type from) {
    if (pxf_is_float_type(to))
        return to != PXF_F16 || from == PXF_U8 || from == PXF_F16;
    return !pxf_is_float_type(from) && pxf_type_min(to) <= pxf_type_min(from) && pxf_type_max(to) >= pxf_type_max(from);
}

static pxf_status lower_cast(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)error;
    const pxf_type to = (pxf_type)args[0].number;
    /* A narrower type clips, unless the samples only go back to one that they came in. */
    if (!has_range_of(to, stage->shape.type) && !has_range_of(to, stage->graph->nodes[0].shape.type))
        stage->effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO;
    pxf_lower_storage(stage, to);
    return PXF_OK;
}

#define PICTURE_TYPES [PXF_U8] = "u8", [PXF_U16] = "u16", [PXF_F32] = "f32", [PXF_F16] = "f16"
static const char *const picture_types[] = {PICTURE_TYPES, NULL};
static const char *const all_types[] = {
    PICTURE_TYPES, [PXF_I16] = "i16", [PXF_I32] = "i32", [PXF_U32] = "u32", [PXF_F64] = "f64", NULL};

#define TYPE_ARG(words, names)                                                                                       \
    {                                                                                                                \
        .name = "type", .accepts = (words), .help = "the result's type", .positional = true, .kind = PXF_ARG_CHOICE, \
        .choices = (names)                                                                                           \
    }

static const pxf_op ops[] = {
    {.info = {.name = "convert",
              .family = "tone",
              .summary = "Change the type, keeping the picture",
              .details = "Scales values so that max (255, 65535 or 1) becomes the new type's max. Start with "
                         "'convert f32' to keep the precision between stages.",
              .example = "convert f32"},
     .args = {TYPE_ARG("u8, u16, f32 or f16", picture_types)},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_convert},
    {.info = {.name = "cast",
              .family = "tone",
              .summary = "Change the type, keeping the values",
              .details =
                  "200 stays 200. Integers are rounded to nearest, halves up, and saturated, and a NaN becomes 0. "
                  "A value that the new type holds is kept exactly. Alpha is scaled as "
                  "by convert, so what was opaque stays opaque. f16 is rounded to nearest even, and is an "
                  "infinity from 65520 on.",
              .example = "cast f32"},
     .args = {TYPE_ARG("u8, u16, i16, i32, u32, f16, f32 or f64", all_types)},
     .ignores_size = true,
     .takes = PXF_TAKES_ALL,
     .effects = PXF_MIXES | PXF_KEEPS_VALUES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_cast},
};

const pxf_op_family pxf_type_ops = {ops, PXF_COUNT(ops)};

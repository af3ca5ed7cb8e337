/* Stages that map each colour sample by itself. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "ops/lowering.h"

enum {
    GAMMA_G
};

enum {
    RANGE_LO,
    RANGE_HI
};

/* Emits the f32 result for one sample, given as f32. */
typedef int32_t (*sample_code)(pxf_emitter *code, int32_t value, const pxf_value *args, pxf_type type);
/* The exact result for one integer sample. */
typedef double (*sample_curve)(double value, const pxf_value *args, double max);

static pxf_status map_by_code(pxf_lowering *stage, const pxf_value *args, sample_code map) {
    const pxf_type type = stage->shape.type;
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        if (pxf_is_alpha(&stage->shape, c))
            continue;
        const int32_t value = pxf_emit_widen(&stage->code, stage->pixel[c], type);
        stage->pixel[c] = pxf_emit_narrow(&stage->code, map(&stage->code, value, args, type), type);
    }
    return PXF_OK;
}

float pxf_nearest_sample(double value, pxf_type type) {
    return (float)(type == PXF_F32 ? value : round(fmin(fmax(value, 0), pxf_type_max(type))));
}

static pxf_status map_by_table(pxf_lowering *stage, const pxf_value *args, sample_curve curve, pxf_error *error) {
    const double max = pxf_type_max(stage->shape.type);
    pxf_table table;
    PXF_TRY(pxf_table_create(stage->shape.type, stage->shape.type, &table, error));
    for (int32_t value = 0; value < pxf_table_length(&table); value++)
        pxf_table_set(&table, value, pxf_nearest_sample(curve(value, args, max), table.type));
    for (int32_t c = 0; c < stage->shape.channels; c++)
        if (!pxf_is_alpha(&stage->shape, c))
            stage->pixel[c] = pxf_emit_lookup(&stage->code, stage->pixel[c], &table);
    free(table.entries);
    return PXF_OK;
}

static double gamma_curve(double value, const pxf_value *args, double max) {
    return max * pow(value / max, args[GAMMA_G].number);
}

static int32_t gamma_code(pxf_emitter *code, int32_t value, const pxf_value *args, pxf_type type) {
    const float exponent = fmaxf((float)args[GAMMA_G].number, FLT_MIN);
    return exponent == 1 ? value : pxf_emit_unary(code, PXF_OP_POWER, type, value, exponent);
}

static pxf_status lower_gamma(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    if (stage->shape.type == PXF_F32)
        return map_by_code(stage, args, gamma_code);
    return map_by_table(stage, args, gamma_curve, error);
}

static int32_t invert_code(pxf_emitter *code, int32_t value, const pxf_value *args, pxf_type type) {
    (void)args;
    return pxf_emit_binary(code, PXF_OP_SUBTRACT, pxf_emit_constant(code, (float)pxf_type_max(type)), value);
}

static pxf_status lower_invert(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)error;
    return map_by_code(stage, args, invert_code);
}

static pxf_status fail_order(const pxf_value *args, const char *relation, pxf_error *error) {
    return pxf_fail_at(error, args[RANGE_HI].span, "hi (%s) must be %s lo (%s)",
                       pxf_number_format(args[RANGE_HI].number).chars, relation,
                       pxf_number_format(args[RANGE_LO].number).chars);
}

/* A share of white and a level can be compared only once the image is known. */
static bool in_one_unit(const pxf_value *args) {
    return args[RANGE_LO].is_percent == args[RANGE_HI].is_percent;
}

static pxf_status check_levels(const pxf_value *args, pxf_error *error) {
    return !in_one_unit(args) || args[RANGE_LO].number < args[RANGE_HI].number ? PXF_OK
                                                                               : fail_order(args, "above", error);
}

/* Multiplying first keeps an exact half exact. */
static double levels_curve(double value, const pxf_value *args, double max) {
    return (value - args[RANGE_LO].number) * max / (args[RANGE_HI].number - args[RANGE_LO].number);
}

/* `low` is subtracted in two parts, since a narrow range far from 0 would magnify its rounding.
 * Where a difference could overflow, everything is halved first. */
int32_t pxf_emit_rescale(pxf_emitter *code, int32_t value, double low, double range) {
    const double scale = fabs(low) < 0x1p100 ? 1 : 0.5;
    const float parts[] = {(float)(low * scale), (float)(low * scale - (float)(low * scale))};
    if (scale != 1)
        value = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, value, (float)scale);
    for (size_t i = 0; i < PXF_COUNT(parts) && parts[i] != 0; i++)
        value = pxf_emit_with_constant(code, PXF_OP_SUBTRACT, value, parts[i]);
    return pxf_emit_with_constant(code, PXF_OP_DIVIDE, value, (float)(range * scale));
}

static int32_t levels_code(pxf_emitter *code, int32_t value, const pxf_value *args, pxf_type type) {
    (void)type;
    return pxf_emit_rescale(code, value, args[RANGE_LO].number, args[RANGE_HI].number - args[RANGE_LO].number);
}

static pxf_status lower_levels(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    if (stage->shape.type != PXF_F32)
        return map_by_table(stage, args, levels_curve, error);
    const double low = args[RANGE_LO].number, high = args[RANGE_HI].number;
    if (isinf((float)low) || isinf((float)high) || high - low < FLT_MIN)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "on an f32 image, lo and hi must lie between -3.4e38 and 3.4e38, at least 1.2e-38 apart");
    return map_by_code(stage, args, levels_code);
}

static pxf_status check_clamp(const pxf_value *args, pxf_error *error) {
    return !in_one_unit(args) || args[RANGE_LO].number <= args[RANGE_HI].number ? PXF_OK
                                                                                : fail_order(args, "at least", error);
}

/* Rounding is monotonic, so rounding the bounds is the same as rounding the result. */
static int32_t clamp_code(pxf_emitter *code, int32_t value, const pxf_value *args, pxf_type type) {
    value = pxf_emit_with_constant(code, PXF_OP_MAXIMUM, value, pxf_nearest_sample(args[RANGE_LO].number, type));
    return pxf_emit_with_constant(code, PXF_OP_MINIMUM, value, pxf_nearest_sample(args[RANGE_HI].number, type));
}

static pxf_status lower_clamp(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)error;
    return map_by_code(stage, args, clamp_code);
}

#define BOUND(key, about) \
    { .name = (key), .help = (about), .positional = true, PXF_ANY_LEVEL }

static const pxf_op ops[] = {
    {.info = {.name = "gamma",
              .family = "tone",
              .summary = "Brighten or darken by a power law",
              .details = "max * (v / max)^G, so a G below 1 brightens. This is scikit-image's convention; "
                         "ImageMagick's is 1/G. A negative f32 value keeps its sign. Alpha is copied.",
              .example = "gamma 0.4"},
     .args = {[GAMMA_G] = {.name = "g", PXF_ABOVE_ZERO(100), .help = "the exponent", .positional = true}},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | PXF_USES_MAX,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_gamma},
    {.info = {.name = "invert",
              .family = "tone",
              .summary = "Make a negative",
              .details = "max - v. Alpha is copied.",
              .example = "invert"},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_BILEVEL | PXF_USES_MAX,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_invert},
    {.info = {.name = "levels",
              .family = "tone",
              .summary = "Stretch a range of values to black and white",
              .details = "max * (v - LO) / (HI - LO), with LO and HI in the image's own units. Integers saturate; "
                         "f32 values outside the range go below 0 or above 1. Alpha is copied.",
              .example = "levels 16 235"},
     .args = {[RANGE_LO] = BOUND("lo", "the value that becomes 0"),
              [RANGE_HI] = BOUND("hi", "the value that becomes max; above LO")},
     .check = check_levels,
     .ignores_size = true,
     .effects = PXF_STRETCHES,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_levels},
    {.info = {.name = "clamp",
              .family = "tone",
              .summary = "Clip values to a range",
              .details = "Values below LO become LO and values above HI become HI, in the image's own units and "
                         "rounded to its type. A NaN stays a NaN. Alpha is copied.",
              .example = "clamp 16 235"},
     .args = {[RANGE_LO] = BOUND("lo", "the least value kept"),
              [RANGE_HI] = BOUND("hi", "the greatest value kept; at least LO")},
     .check = check_clamp,
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_clamp},
};

const pxf_op_family pxf_tone_ops = {ops, PXF_COUNT(ops)};

/* Stages that map each colour sample, as a share of max, to f32. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "ops/lowering.h"

enum {
    NORMALIZE_MEAN,
    NORMALIZE_STD
};

/* IEC 61966-2-1: a straight line up to a knee, and a shifted power beyond. */
static const double encoded_knee = 0.04045, linear_knee = 0.0031308, slope = 12.92, shift = 0.055, exponent = 2.4;

/* `colour` counts the channels without alpha. */
typedef struct mapping {
    double (*exact)(double share, const pxf_value *args, int32_t colour);
    int32_t (*emit)(pxf_emitter *code, int32_t share, const pxf_value *args, int32_t colour);
} mapping;

static pxf_status map_to_floats(pxf_lowering *stage, const pxf_value *args, mapping map, pxf_error *error) {
    const pxf_type type = stage->shape.type;
    pxf_table table = {0};
    if (type != PXF_F32)
        PXF_TRY(pxf_table_create(type, PXF_F32, &table, error));
    for (int32_t c = 0, colour = 0; c < stage->shape.channels; c++) {
        int32_t *value = &stage->pixel[c];
        if (pxf_is_alpha(&stage->shape, c)) {
            *value = pxf_emit_convert(&stage->code, *value, type, PXF_F32);
            continue;
        }
        for (int32_t v = 0; table.entries && v < pxf_table_length(&table); v++)
            pxf_table_set(&table, v, (float)map.exact(v / pxf_type_max(type), args, colour));
        *value = table.entries ? pxf_emit_lookup(&stage->code, *value, &table)
                               : map.emit(&stage->code, *value, args, colour);
        colour++;
    }
    free(table.entries);
    stage->shape.type = PXF_F32;
    return PXF_OK;
}

static int32_t emit_within(pxf_emitter *code, int32_t value, double knee) {
    value = pxf_emit_with_constant(code, PXF_OP_MAXIMUM, value, (float)-knee);
    return pxf_emit_with_constant(code, PXF_OP_MINIMUM, value, (float)knee);
}

/* `curve` where `value` is not its own `within`, and `line` where it is. The line is of `within`, and so is finite. */
static int32_t emit_either(pxf_emitter *code, int32_t value, int32_t within, int32_t line, int32_t curve) {
    const int32_t beyond = pxf_emit_binary(code, PXF_OP_SUBTRACT, value, within);
    const int32_t gap = pxf_emit_binary(code, PXF_OP_GATE, pxf_emit_binary(code, PXF_OP_SUBTRACT, line, curve), beyond);
    return pxf_emit_binary(code, PXF_OP_SUBTRACT, line, gap);
}

static double linear_exact(double share, const pxf_value *args, int32_t colour) {
    (void)args, (void)colour;
    return share <= encoded_knee ? share / slope : pow((share + shift) / (1 + shift), exponent);
}

/* Beyond the knee, within / knee is the value's sign. */
static int32_t linear_code(pxf_emitter *code, int32_t share, const pxf_value *args, int32_t colour) {
    (void)args, (void)colour;
    const int32_t within = emit_within(code, share, encoded_knee);
    const int32_t line = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, within, (float)(1 / slope));
    const int32_t shifted = pxf_emit_fma(code, within, pxf_emit_constant(code, (float)(shift / encoded_knee)), share);
    const int32_t base = pxf_emit_with_constant(code, PXF_OP_DIVIDE, shifted, (float)(1 + shift));
    return emit_either(code, share, within, line, pxf_emit_unary(code, PXF_OP_POWER, PXF_F32, base, (float)exponent));
}

static pxf_status lower_linear(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    stage->lineage.linearised++;
    return map_to_floats(stage, args, (mapping){linear_exact, linear_code}, error);
}

static double srgb_exact(double share, const pxf_value *args, int32_t colour) {
    (void)args, (void)colour;
    return share <= linear_knee ? share * slope : (1 + shift) * pow(share, 1 / exponent) - shift;
}

/* The curve is written as root + shift * (root - sign), so that white stays exactly 1. */
static int32_t srgb_code(pxf_emitter *code, int32_t share, const pxf_value *args, int32_t colour) {
    (void)args, (void)colour;
    const int32_t within = emit_within(code, share, linear_knee);
    const int32_t line = pxf_emit_with_constant(code, PXF_OP_MULTIPLY, within, (float)slope);
    const int32_t root = pxf_emit_unary(code, PXF_OP_POWER, PXF_F32, share, (float)(1 / exponent));
    const int32_t excess = pxf_emit_fma(code, within, pxf_emit_constant(code, (float)(-1 / linear_knee)), root);
    return emit_either(code, share, within, line,
                       pxf_emit_fma(code, excess, pxf_emit_constant(code, (float)shift), root));
}

static pxf_status lower_srgb(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    stage->lineage.linearised--;
    return map_to_floats(stage, args, (mapping){srgb_exact, srgb_code}, error);
}

static int32_t count_of(const pxf_value *numbers) {
    return numbers->matrix.rows * numbers->matrix.columns;
}

static double number_for(const pxf_value *numbers, int32_t colour) {
    return numbers->matrix.values[count_of(numbers) == 1 ? 0 : colour];
}

static double normalize_exact(double share, const pxf_value *args, int32_t colour) {
    return (share - number_for(&args[NORMALIZE_MEAN], colour)) / number_for(&args[NORMALIZE_STD], colour);
}

static int32_t normalize_code(pxf_emitter *code, int32_t share, const pxf_value *args, int32_t colour) {
    return pxf_emit_rescale(code, share, number_for(&args[NORMALIZE_MEAN], colour),
                            number_for(&args[NORMALIZE_STD], colour));
}

static pxf_status check_sizes(const pxf_value *numbers, double least, const char *rule, pxf_error *error) {
    for (int32_t i = 0; i < count_of(numbers); i++)
        if (fabs(number_for(numbers, i)) < least || fabs(number_for(numbers, i)) > FLT_MAX)
            return pxf_fail_at(error, numbers->span, "%s in size, not %s", rule,
                               pxf_number_format(number_for(numbers, i)).chars);
    return PXF_OK;
}

static pxf_status check_normalize(const pxf_value *args, pxf_error *error) {
    PXF_TRY(check_sizes(&args[NORMALIZE_MEAN], 0, "mean must be at most 3.4e38", error));
    return check_sizes(&args[NORMALIZE_STD], FLT_MIN, "std must be from 1.2e-38 to 3.4e38", error);
}

static pxf_status lower_normalize(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const int32_t colours = pxf_colour_count(&stage->shape);
    for (int i = NORMALIZE_MEAN; i <= NORMALIZE_STD; i++)
        if (count_of(&args[i]) != 1 && count_of(&args[i]) != colours)
            return pxf_fail_at(error, args[i].span,
                               "there are %d values for %d colour channel%s; give one for each, or one for all",
                               count_of(&args[i]), colours, colours == 1 ? "" : "s");
    return map_to_floats(stage, args, (mapping){normalize_exact, normalize_code}, error);
}

#define NUMBERS(key, about)                                                                               \
    {                                                                                                     \
        .name = (key), .accepts = "a number, or a row with one for each colour channel", .help = (about), \
        .positional = true, .kind = PXF_ARG_NUMBERS, PXF_UNBOUNDED                                        \
    }

static const pxf_op ops[] = {
    {.info = {.name = "linear",
              .family = "tone",
              .summary = "Turn sRGB into linear light",
              .details = "With s = v / max: s / 12.92 up to 0.04045, and ((s + 0.055) / 1.055)^2.4 above, as f32. A "
                         "negative value keeps its sign. Alpha's max becomes 1.",
              .example = "linear | gaussian 2 | srgb | convert u8"},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | PXF_USES_MAX,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_linear},
    {.info = {.name = "srgb",
              .family = "tone",
              .summary = "Turn linear light into sRGB",
              .details = "With s = v / max: 12.92 * s up to 0.0031308, and 1.055 * s^(1/2.4) - 0.055 above, as f32. A "
                         "negative value keeps its sign. Alpha's max becomes 1.",
              .example = "srgb | convert u8"},
     .ignores_size = true,
     .effects = PXF_KEEPS_COLOURS | PXF_KEEPS_ZERO | PXF_USES_MAX,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_srgb},
    {.info = {.name = "normalize",
              .family = "tone",
              .summary = "Prepare a model's input",
              .details = "(v / max - MEAN) / STD, as f32. Alpha's max becomes 1.",
              .example = "normalize [0.485 0.456 0.406] [0.229 0.224 0.225]"},
     .args = {[NORMALIZE_MEAN] = NUMBERS("mean", "what is subtracted, as a share of max"),
              [NORMALIZE_STD] = NUMBERS("std", "what the difference is divided by; not 0")},
     .check = check_normalize,
     .ignores_size = true,
     .effects = PXF_USES_MAX,
     .missing = PXF_MISSING_BY_SAMPLE,
     .lower = lower_normalize},
};

const pxf_op_family pxf_light_ops = {ops, PXF_COUNT(ops)};

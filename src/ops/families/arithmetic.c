/* Arithmetic between two operands. */
#include <math.h>
#include <stdlib.h>

#include "ops/operand.h"
#include "ops/two_floats.h"

enum {
    ARG_A,
    ARG_B,
    ARG_SCALE,
    ARG_OFFSET
};

/* The error allowed before rounding to an integer, which leaves a margin for rounding the result to float. */
static const double integer_levels = 0.49;
/* Up to this scale, a sum of two samples is too small for its rounding to matter, whatever the offset cancels. */
static const double harmless_scale = 16;

/* (a opcode b) * scale + offset, or the same of its magnitude. */
typedef struct formula {
    pxf_opcode opcode;
    bool magnitude;
    pxf_branch a, b;
    double scale, offset;
    const pxf_value *numbers; /* the operand that is no image, if there is one */
} formula;

static double exact_integer_result(const formula *f, double a, double b) {
    switch (f->opcode) {
    case PXF_OP_ADD:
        return (a + b) * f->scale + f->offset;
    case PXF_OP_SUBTRACT:
        return (f->magnitude ? fabs(a - b) : a - b) * f->scale + f->offset;
    case PXF_OP_MULTIPLY:
        return a * b * f->scale + f->offset;
    case PXF_OP_DIVIDE:
        return b == 0 ? f->offset : a * f->scale / b + f->offset;
    default:
        return (f->opcode == PXF_OP_MINIMUM ? fmin(a, b) : fmax(a, b)) * f->scale + f->offset;
    }
}

static void fill_table(const formula *f, double number, pxf_table *table) {
    for (int32_t v = 0; v < pxf_table_length(table); v++) {
        const double exact = exact_integer_result(f, f->a.is_image ? v : number, f->b.is_image ? v : number);
        pxf_table_set(table, v, pxf_nearest_sample(exact, table->type));
    }
}

/* An integer image and numbers. */
static pxf_status combine_by_table(pxf_lowering *stage, const formula *f, pxf_error *error) {
    pxf_table table;
    PXF_TRY(pxf_table_create(stage->shape.type, stage->shape.type, &table, error));
    for (int32_t c = 0; c < stage->shape.channels; c++) {
        if (c < pxf_value_channels(f->numbers))
            fill_table(f, pxf_value_for_channel(f->numbers, c), &table);
        stage->pixel[c] =
            pxf_emit_lookup(&stage->code, pxf_emit_colour(&stage->code, f->a.is_image ? &f->a : &f->b, c), &table);
    }
    free(table.entries);
    return PXF_OK;
}

/* The worst error before rounding to an integer. It is relative to (a opcode b) * scale, which matters only while the
 * result does not saturate, so it grows with the offset and not with the scale. */
static double integer_error(const formula *f, pxf_type type) {
    const double reach = pxf_type_max(type) + 1 + fabs(f->offset);
    if (!f->a.is_image || !f->b.is_image)
        return 2 * DBL_EPSILON * reach;
    double share = f->scale == 0 ? 0 : fabs((float)f->scale / f->scale - 1);
    if (f->opcode == PXF_OP_DIVIDE)
        share += FLT_EPSILON;
    if (f->opcode == PXF_OP_MULTIPLY && type == PXF_U16)
        share += FLT_EPSILON / 2;
    return share * reach + fabs((float)f->offset - f->offset);
}

static int32_t emit_scaled(pxf_emitter *code, int32_t value, double scale, double offset) {
    if (offset == 0)
        return scale == 1 ? value : pxf_emit_with_constant(code, PXF_OP_MULTIPLY, value, (float)scale);
    if (scale == 1)
        return pxf_emit_with_constant(code, PXF_OP_ADD, value, (float)offset);
    const int32_t factor = pxf_emit_constant(code, (float)scale);
    return pxf_emit_fma(code, value, factor, pxf_emit_constant(code, (float)offset));
}

/* Multiplying first keeps an exact half exact. */
static int32_t emit_integer_quotient(pxf_emitter *code, const formula *f, int32_t a, int32_t b) {
    const int32_t quotient = pxf_emit_binary(code, PXF_OP_DIVIDE, emit_scaled(code, a, f->scale, 0), b);
    return emit_scaled(code, pxf_emit_binary(code, PXF_OP_GATE, quotient, b), 1, f->offset);
}

static bool offset_may_cancel(const formula *f) {
    const bool stays_small = f->opcode != PXF_OP_MULTIPLY && f->opcode != PXF_OP_DIVIDE && f->a.is_image &&
                             f->b.is_image && fabs(f->scale) <= harmless_scale;
    return f->offset != 0 && !stays_small;
}

static pxf_two_floats emit_operand(pxf_emitter *code, const formula *f, const pxf_branch *branch, int32_t colour) {
    if (!branch->is_image)
        return pxf_two_floats_constant(code, pxf_value_for_channel(f->numbers, colour));
    return (pxf_two_floats){pxf_emit_widen(code, pxf_emit_colour(code, branch, colour), branch->shape.type),
                            PXF_NO_LOW};
}

static int32_t emit_formula(pxf_emitter *code, const formula *f, int32_t colour, pxf_type type) {
    const pxf_two_floats a = emit_operand(code, f, &f->a, colour), b = emit_operand(code, f, &f->b, colour);
    if (type != PXF_F32 && f->opcode == PXF_OP_DIVIDE)
        return emit_integer_quotient(code, f, a.high, b.high);
    pxf_two_floats value = pxf_two_floats_apply(code, f->opcode, a, b);
    if (f->magnitude)
        value = pxf_two_floats_magnitude(code, value);
    if (type == PXF_F32 && offset_may_cancel(f))
        return pxf_two_floats_finish(code, value, f->scale, f->offset);
    return emit_scaled(code, value.high, f->scale, f->offset);
}

static pxf_status combine(pxf_lowering *stage, const pxf_value *args, formula f, pxf_error *error) {
    f.scale = args[ARG_SCALE].number;
    f.offset = args[ARG_OFFSET].number;
    PXF_TRY(pxf_lower_operand(stage, args[ARG_A].operands, &f.a, error));
    PXF_TRY(pxf_lower_operand(stage, args[ARG_B].operands, &f.b, error));
    f.numbers = &args[f.a.is_image ? ARG_B : ARG_A];
    const int32_t of_a = f.a.is_image ? pxf_colour_count(&f.a.shape) : pxf_value_channels(f.numbers);
    const int32_t of_b = f.b.is_image ? pxf_colour_count(&f.b.shape) : pxf_value_channels(f.numbers);
    if (of_a != of_b && of_a != 1 && of_b != 1)
        return pxf_fail_at(
            error, args[ARG_B].operands->span,
            "the operands have %d and %d colour channels; they must have the same number, or one of them 1", of_a,
            of_b);
    const pxf_type type = pxf_wider_type(f.a.shape.type, f.b.shape.type);
    if (type != PXF_F32 && integer_error(&f, type) > integer_levels)
        return pxf_fail_at(
            error, args[ARG_OFFSET].span,
            "the offset is too large for a result within 1 level on %s; put 'cast f32' before this stage",
            pxf_type_name(type));
    stage->shape.type = type;
    stage->shape.channels = of_a > of_b ? of_a : of_b;
    if (type != PXF_F32 && (!f.a.is_image || !f.b.is_image)) {
        PXF_TRY(combine_by_table(stage, &f, error));
    } else {
        for (int32_t c = 0; c < stage->shape.channels; c++)
            stage->pixel[c] = pxf_emit_narrow(&stage->code, emit_formula(&stage->code, &f, c, type), type);
    }
    return pxf_lower_input_alpha(stage, error);
}

static pxf_status check_formula(const pxf_value *args, pxf_error *error) {
    if (args[ARG_A].given && !args[ARG_A].operands->pipeline && !args[ARG_B].operands->pipeline)
        return pxf_fail_at(error, args[ARG_B].span,
                           "both operands are numbers; leave one out, or write () for the input");
    for (int i = ARG_A; i <= ARG_SCALE; i++) {
        for (int32_t c = 0; c < pxf_value_channels(&args[i]); c++) {
            const double number = pxf_value_for_channel(&args[i], c);
            if (number != 0 && fabs(number) < FLT_MIN)
                return pxf_fail_at(error, args[i].span, "%s is too close to 0 for a float, whose least size is 1.2e-38",
                                   pxf_number_format(number).chars);
        }
    }
    return PXF_OK;
}

#define LOWERING(name, ...)                                                                \
    static pxf_status name(pxf_lowering *stage, const pxf_value *args, pxf_error *error) { \
        return combine(stage, args, (formula){__VA_ARGS__}, error);                        \
    }

LOWERING(lower_add, .opcode = PXF_OP_ADD)
LOWERING(lower_sub, .opcode = PXF_OP_SUBTRACT)
LOWERING(lower_mul, .opcode = PXF_OP_MULTIPLY)
LOWERING(lower_div, .opcode = PXF_OP_DIVIDE)
LOWERING(lower_min, .opcode = PXF_OP_MINIMUM)
LOWERING(lower_max, .opcode = PXF_OP_MAXIMUM)
LOWERING(lower_absdiff, .opcode = PXF_OP_SUBTRACT, .magnitude = true)

#define OPERAND              \
    PXF_OPERAND,             \
        .per_channel = true, \
        .accepts =           \
            "a number up to 3.4e38 in size, one for each colour channel in brackets, or a pipeline in parentheses"

#define TERM(key, usual, about)                                                                         \
    {                                                                                                   \
        .name = (key), .accepts = "a number up to 3.4e38 in size", PXF_DEFAULT(usual), .help = (about), \
        .low = -FLT_MAX, .high = FLT_MAX                                                                \
    }

#define OPERATION(key, about, result, remark, use)                                                                    \
    {                                                                                                                 \
        .info = {.name = #key,                                                                                        \
                 .family = "arithmetic",                                                                              \
                 .summary = (about),                                                                                  \
                 .details = result " * scale + offset, rounded once. " remark                                         \
                                   "One channel stands for all, and operands of different types keep their values "   \
                                   "and give the wider type. Alpha is copied from the input.",                        \
                 .example = (use)},                                                                                   \
        .args = {[ARG_A] = {.name = "a", .default_text = "the input", .help = "the first operand", OPERAND},          \
                 [ARG_B] = {.name = "b", .help = "the second operand", OPERAND},                                      \
                 [ARG_SCALE] = TERM("scale", 1, "what the result is multiplied by"),                                  \
                 [ARG_OFFSET] = TERM("offset", 0, "added after scaling, in the image's own units")},                  \
        .ignores_size = true, .effects = PXF_KEEPS_COLOURS, .missing = PXF_MISSING_BY_SAMPLE, .check = check_formula, \
        .lower = lower_##key                                                                                          \
    }

static const pxf_op ops[] = {
    OPERATION(add, "Add an image or a number", "(A + B)", "", "add (gaussian 8) scale=0.5"),
    OPERATION(sub, "Subtract an image or a number", "(A - B)", "", "sub (gaussian 1) (gaussian 3) offset=128"),
    OPERATION(mul, "Multiply by an image or a number", "A * B", "", "mul 1.5"),
    OPERATION(div, "Divide by an image or a number", "A / B",
              "Where B is 0, an integer result is the offset, and an f32 one is an infinity or a NaN. ",
              "div (gaussian 50) scale=200"),
    OPERATION(min, "Take the lesser of two", "min(A, B)", "A NaN in either gives a NaN, and -0 is below +0. ",
              "min (gaussian 2)"),
    OPERATION(max, "Take the greater of two", "max(A, B)", "A NaN in either gives a NaN, and -0 is below +0. ",
              "max (channel 0) (channel 1)"),
    OPERATION(absdiff, "Take the size of a difference", "abs(A - B)", "", "absdiff (gaussian 2) scale=4"),
};

const pxf_op_family pxf_arithmetic_ops = {ops, PXF_COUNT(ops)};

#include "ops/two_floats.h"

static int32_t negate(pxf_emitter *code, int32_t value) {
    return value == PXF_NO_LOW ? value : pxf_emit_with_constant(code, PXF_OP_MULTIPLY, value, -1);
}

static int32_t subtract(pxf_emitter *code, int32_t a, int32_t b) {
    return pxf_emit_binary(code, PXF_OP_SUBTRACT, a, b);
}

static int32_t add_lows(pxf_emitter *code, int32_t a, int32_t b) {
    if (a == PXF_NO_LOW || b == PXF_NO_LOW)
        return a == PXF_NO_LOW ? b : a;
    return pxf_emit_binary(code, PXF_OP_ADD, a, b);
}

/* low * factor + sum */
static int32_t add_product(pxf_emitter *code, int32_t low, int32_t factor, int32_t sum) {
    return low == PXF_NO_LOW ? sum : pxf_emit_fma(code, low, factor, sum);
}

pxf_two_floats pxf_two_floats_constant(pxf_emitter *code, double number) {
    const float high = (float)number, low = (float)(number - high);
    const int32_t first = pxf_emit_constant(code, high);
    return (pxf_two_floats){first, low == 0 ? PXF_NO_LOW : pxf_emit_constant(code, low)};
}

/* Knuth's exact sum, or difference. */
static pxf_two_floats exact_sum(pxf_emitter *code, pxf_opcode opcode, int32_t a, int32_t b) {
    const int32_t high = pxf_emit_binary(code, opcode, a, b), step = subtract(code, high, a);
    const int32_t lost_of_a = subtract(code, a, subtract(code, high, step));
    const int32_t lost_of_b = pxf_emit_binary(code, opcode == PXF_OP_ADD ? PXF_OP_SUBTRACT : PXF_OP_ADD, b, step);
    return (pxf_two_floats){high, pxf_emit_binary(code, opcode, lost_of_a, lost_of_b)};
}

/* The highs may cancel, so the lows count towards the result's high. */
static pxf_two_floats sum(pxf_emitter *code, pxf_opcode opcode, pxf_two_floats a, pxf_two_floats b) {
    const pxf_two_floats highs = exact_sum(code, opcode, a.high, b.high);
    const int32_t lows = add_lows(code, a.low, opcode == PXF_OP_ADD ? b.low : negate(code, b.low));
    if (lows == PXF_NO_LOW)
        return highs;
    const pxf_two_floats all = exact_sum(code, PXF_OP_ADD, highs.high, lows);
    return (pxf_two_floats){all.high, add_lows(code, all.low, highs.low)};
}

pxf_two_floats pxf_two_floats_apply(pxf_emitter *code, pxf_opcode opcode, pxf_two_floats a, pxf_two_floats b) {
    if (opcode == PXF_OP_ADD || opcode == PXF_OP_SUBTRACT)
        return sum(code, opcode, a, b);
    const int32_t high = pxf_emit_binary(code, opcode, a.high, b.high);
    if (opcode == PXF_OP_MINIMUM || opcode == PXF_OP_MAXIMUM) {
        const int32_t past_a = add_lows(code, subtract(code, a.high, high), a.low);
        const int32_t past_b = add_lows(code, subtract(code, b.high, high), b.low);
        return (pxf_two_floats){high, pxf_emit_binary(code, opcode, past_a, past_b)};
    }
    const int32_t negative = negate(code, high);
    if (opcode == PXF_OP_MULTIPLY) {
        const int32_t lost = pxf_emit_fma(code, a.high, b.high, negative);
        return (pxf_two_floats){high, add_product(code, a.low, b.high, add_product(code, b.low, a.high, lost))};
    }
    const int32_t remainder = add_product(code, b.low, negative, pxf_emit_fma(code, negative, b.high, a.high));
    return (pxf_two_floats){high, pxf_emit_binary(code, PXF_OP_DIVIDE, add_lows(code, remainder, a.low), b.high)};
}

pxf_two_floats pxf_two_floats_magnitude(pxf_emitter *code, pxf_two_floats value) {
    const int32_t high = negate(code, value.high);
    return pxf_two_floats_apply(code, PXF_OP_MAXIMUM, value, (pxf_two_floats){high, negate(code, value.low)});
}

/* Beside an infinity the correction is a NaN or an infinity, and is left out. */
int32_t pxf_two_floats_finish(pxf_emitter *code, pxf_two_floats value, double scale, double offset) {
    const pxf_two_floats factor = pxf_two_floats_constant(code, scale), start = pxf_two_floats_constant(code, offset);
    int32_t correction = start.low == PXF_NO_LOW ? pxf_emit_constant(code, 0) : start.low;
    correction = add_product(code, value.low, factor.high, add_product(code, factor.low, value.high, correction));
    const int32_t finite = pxf_emit_unary(code, PXF_OP_ABOVE, PXF_U8, subtract(code, correction, correction), -1);
    correction = pxf_emit_binary(code, PXF_OP_GATE, correction, pxf_emit_widen(code, finite, PXF_U8));
    return pxf_emit_binary(code, PXF_OP_ADD, pxf_emit_fma(code, value.high, factor.high, start.high), correction);
}

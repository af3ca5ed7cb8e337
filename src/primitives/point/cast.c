/* Emitting the instructions on samples of any type. */
#include "primitives/point/emit.h"

static int32_t emit_conversion(pxf_emitter *emitter, int32_t value, pxf_type from, pxf_type to) {
    return pxf_emit(emitter,
                    (pxf_instruction){PXF_OP_CAST, pxf_carrier_type(to), {value, -1, -1}, .from = from, .to = to});
}

int32_t pxf_emit_cast(pxf_emitter *emitter, int32_t value, pxf_type from, pxf_type to) {
    if (from == to)
        return value;
    if (pxf_is_wide_type(from) && pxf_is_wide_type(to))
        return emit_conversion(emitter, value, from, to);
    /* Through f32, a number just below a half would be rounded twice. */
    if (from == PXF_F64 && !pxf_is_float_type(to)) {
        value = emit_conversion(emitter, value, from, PXF_I32);
        from = PXF_I32;
    }
    value = pxf_is_storage_type(from) ? emit_conversion(emitter, value, from, PXF_F32)
                                      : pxf_emit_widen(emitter, value, from);
    return pxf_is_storage_type(to) ? emit_conversion(emitter, value, PXF_F32, to) : pxf_emit_narrow(emitter, value, to);
}

static pxf_instruction with_sample(pxf_instruction instruction, pxf_type type, double sample) {
    const uint64_t bits = pxf_sample_bits(type, sample);
    instruction.bits[0] = (uint32_t)bits;
    instruction.bits[1] = (uint32_t)(bits >> 32);
    return instruction;
}

int32_t pxf_emit_differs(pxf_emitter *emitter, int32_t value, pxf_type type, double sample) {
    /* An f16 has several NaNs and two zeros, which its carrier would tell apart. */
    if (type == PXF_F16) {
        value = pxf_emit_cast(emitter, value, type, PXF_F32);
        type = PXF_F32;
    }
    return pxf_emit(emitter,
                    with_sample((pxf_instruction){PXF_OP_DIFFERS, PXF_U8, {value, -1, -1}, .number = 0}, type, sample));
}

int32_t pxf_emit_choose(pxf_emitter *emitter, int32_t value, pxf_type type, int32_t keeps, double sample) {
    const pxf_instruction choice = {PXF_OP_CHOOSE, pxf_carrier_type(type), {value, keeps, -1}, .number = 0};
    return pxf_emit(emitter, with_sample(choice, type, sample));
}

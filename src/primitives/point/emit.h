/* Writing point programs. Each call returns the index of a value, which is an earlier one if that computes the same.
 * A failure sets `status` and makes later calls do nothing, so one check at the end covers them all. Start from {0}. */
#ifndef PXF_PRIMITIVES_POINT_EMIT_H
#define PXF_PRIMITIVES_POINT_EMIT_H

#include "primitives/point/point.h"

typedef struct pxf_emitter {
    pxf_point_program program;
    int32_t capacity;
    pxf_status status;
} pxf_emitter;

int32_t pxf_emit(pxf_emitter *emitter, pxf_instruction instruction);
/* `image` joins the program's sources if it is not among them. */
int32_t pxf_emit_read(pxf_emitter *emitter, int32_t image, int32_t channel, pxf_type type);
/* Copies the table, unless the program has an equal one. */
int32_t pxf_emit_lookup(pxf_emitter *emitter, int32_t index, const pxf_table *table);
/* Repeats an instruction of another program. `renamed` says what the values before it have become. */
int32_t pxf_emit_copy(pxf_emitter *emitter, const pxf_point_program *from, int32_t index, const int32_t *renamed);

/* Moves the program out, or releases it and reports the failure. The emitter is empty afterwards. */
pxf_status pxf_emit_finish(pxf_emitter *emitter, pxf_point_program *program, pxf_error *error);
void pxf_point_release(pxf_point_program *program);
/* Whatever their sources. */
bool pxf_point_equal(const pxf_point_program *a, const pxf_point_program *b);
bool pxf_point_equal_but_for_data(const pxf_point_program *a, const pxf_point_program *b);
/* Takes the number of a constant that is data, if the program has that datum. */
void pxf_point_set_datum(pxf_point_program *program, const pxf_instruction *constant);

static inline int32_t pxf_emit_constant(pxf_emitter *emitter, float number) {
    return pxf_emit(emitter, (pxf_instruction){PXF_OP_CONSTANT, PXF_F32, {-1, -1, -1}, .number = number});
}

static inline int32_t pxf_emit_binary(pxf_emitter *emitter, pxf_opcode opcode, int32_t a, int32_t b) {
    return pxf_emit(emitter, (pxf_instruction){opcode, PXF_F32, {a, b, -1}, .number = 0});
}

static inline int32_t pxf_emit_with_constant(pxf_emitter *emitter, pxf_opcode opcode, int32_t a, float b) {
    return pxf_emit_binary(emitter, opcode, a, pxf_emit_constant(emitter, b));
}

static inline int32_t pxf_emit_fma(pxf_emitter *emitter, int32_t a, int32_t b, int32_t c) {
    return pxf_emit(emitter, (pxf_instruction){PXF_OP_FMA, PXF_F32, {a, b, c}, .number = 0});
}

static inline int32_t pxf_emit_unary(pxf_emitter *emitter, pxf_opcode opcode, pxf_type type, int32_t a, float number) {
    return pxf_emit(emitter, (pxf_instruction){opcode, type, {a, -1, -1}, .number = number});
}

/* From u8, u16 or f32 to f32, and back. */
static inline int32_t pxf_emit_widen(pxf_emitter *emitter, int32_t value, pxf_type type) {
    return type == PXF_F32 ? value : pxf_emit_unary(emitter, PXF_OP_WIDEN, PXF_F32, value, 0);
}

static inline int32_t pxf_emit_narrow(pxf_emitter *emitter, int32_t value, pxf_type type) {
    return type == PXF_F32 ? value : pxf_emit_unary(emitter, PXF_OP_ROUND, type, value, 0);
}

/* These three take values of any type, each in its pxf_carrier_type. A cast keeps the value, rounded and saturated. */
int32_t pxf_emit_cast(pxf_emitter *emitter, int32_t value, pxf_type from, pxf_type to);
/* A u8: 0 where the value is `sample`, which the type holds and may be NaN, and else 255. */
int32_t pxf_emit_differs(pxf_emitter *emitter, int32_t value, pxf_type type, double sample);
/* The value where the u8 `keeps` is not 0, and else the type's nearest to `sample`. */
int32_t pxf_emit_choose(pxf_emitter *emitter, int32_t value, pxf_type type, int32_t keeps, double sample);

/* A table's entries, as floats, which hold every u8 and u16 exactly. */
static inline int32_t pxf_table_length(const pxf_table *table) {
    return table->index_type == PXF_U8 ? 256 : 65536;
}

float pxf_table_get(const pxf_table *table, int32_t index);
void pxf_table_set(pxf_table *table, int32_t index, float value);
/* Whether the entries go from `first` by steps of `step`. */
bool pxf_table_is_ramp(const pxf_table *table, float first, float step);
/* Cleared, and released by free(table->entries). */
pxf_status pxf_table_create(pxf_type index_type, pxf_type type, pxf_table *table, pxf_error *error);

#endif

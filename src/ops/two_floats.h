/* Point arithmetic that keeps what each rounding loses, for where an offset may cancel all the rest. */
#ifndef PXF_OPS_TWO_FLOATS_H
#define PXF_OPS_TWO_FLOATS_H

#include "primitives/point/emit.h"

enum {
    PXF_NO_LOW = -1
};

/* Two f32 values that stand for their sum. `high` alone is within two roundings of it, and right about NaNs, infinities
 * and the sign of 0. Where `low` goes unused, planning drops its instructions. */
typedef struct pxf_two_floats {
    int32_t high, low; /* `low` may be PXF_NO_LOW */
} pxf_two_floats;

pxf_two_floats pxf_two_floats_constant(pxf_emitter *code, double number);
/* `opcode` is ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM or MAXIMUM. */
pxf_two_floats pxf_two_floats_apply(pxf_emitter *code, pxf_opcode opcode, pxf_two_floats a, pxf_two_floats b);
pxf_two_floats pxf_two_floats_magnitude(pxf_emitter *code, pxf_two_floats value);
/* value * scale + offset, as one f32. */
int32_t pxf_two_floats_finish(pxf_emitter *code, pxf_two_floats value, double scale, double offset);

#endif

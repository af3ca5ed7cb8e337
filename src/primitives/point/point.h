/* The point program: the primitive that computes each output pixel from the same pixel of its sources.
 *
 * A program is a list of instructions, each of which defines one typed value from earlier ones. A value is one
 * channel of the pixel, so picking, reordering and copying channels take no instructions. The functions named below
 * are in primitives/point/sample_math.h, and every back end must match them bit for bit. */
#ifndef PXF_PRIMITIVES_POINT_POINT_H
#define PXF_PRIMITIVES_POINT_POINT_H

#include "core/image.h"

typedef enum pxf_opcode {
    PXF_OP_READ,     /* channel `channel` of source `source`; has that source's pxf_carrier_type */
    PXF_OP_CONSTANT, /* f32: `number` */
    PXF_OP_TABLE,    /* any type: tables[`table`][a], where a is u8 or u16 */
    PXF_OP_ABOVE,    /* u8: a > `number` ? 255 : 0. For an integer a, `number` is whole and from -1 to a's max */
    PXF_OP_GRAY,     /* u8 or u16, as a, b and c are: pxf_gray(a, b, c) */
    PXF_OP_WIDEN,    /* f32: the integer a, exactly */
    /* The carrier of `to`: a, a sample of `from`, converted as pxf_sample_put does. The pairs are PXF_CASTS. */
    PXF_OP_CAST,
    PXF_OP_FLIP_SIGN, /* u16: a ^ 0x8000, between an i16 and the u16 that has its place in the order */
    PXF_OP_DIFFERS,   /* u8: 0 if a equals the sample `bits` of its type, or both are NaN; else 255 */
    PXF_OP_CHOOSE,    /* a's type: b != 0 ? a : the sample `bits`, where b is u8 */
    PXF_OP_ROUND,     /* u8 or u16: pxf_round(a, the type's max), where a is f32 */
    /* The colour of a = colour * alpha and b = alpha, both f32. u8 or u16: pxf_colour_of(a, b, the type's max).
     * f32: b != 0 ? a / b : +0 */
    PXF_OP_COLOUR,
    /* The rest take and give f32. Each rounds once, to nearest even, and keeps subnormals. */
    PXF_OP_ADD,
    PXF_OP_SUBTRACT,
    PXF_OP_MULTIPLY,
    PXF_OP_DIVIDE,
    PXF_OP_FMA,      /* a * b + c */
    PXF_OP_MINIMUM,  /* pxf_minimum(a, b) */
    PXF_OP_MAXIMUM,  /* pxf_maximum(a, b) */
    PXF_OP_POWER,    /* pxf_power(a, `number`) */
    PXF_OP_IF_NAN,   /* a is NaN ? b : c */
    PXF_OP_IF_EQUAL, /* a == `number` ? b : c */
    PXF_OP_GATE      /* b != 0 ? a : +0 */
} pxf_opcode;

/* X(from, to) for each conversion that is one instruction. pxf_emit_cast makes the others of these. */
/* clang-format off */
#define PXF_CASTS(X) \
    X(F16, F32) X(F32, F16) X(I16, F32) X(F32, I16) X(I32, F32) X(F32, I32) X(U32, F32) X(F32, U32) \
    X(F64, F32) X(F32, F64) X(I32, U32) X(U32, I32) X(I32, F64) X(F64, I32) X(U32, F64) X(F64, U32)
/* clang-format on */

typedef struct pxf_instruction {
    pxf_opcode opcode;
    pxf_type type;       /* of the value that it defines: a pxf_carrier_type. A u32 or an f64 is only bits */
    int32_t operands[3]; /* a, b and c: earlier instructions, or -1 */
    int32_t source, channel, table;
    float number;
    /* Unless it is 0, a CONSTANT is data: nothing is folded with it, and binding gives it a new number. It then counts
     * such constants through the graph. */
    int32_t datum;
    pxf_type from, to;
    uint32_t bits[2]; /* the low word first */
} pxf_instruction;

static inline uint64_t pxf_instruction_bits(const pxf_instruction *instruction) {
    return instruction->bits[0] | (uint64_t)instruction->bits[1] << 32;
}

typedef struct pxf_table {
    pxf_type index_type; /* u8 for 256 entries, u16 for 65536 */
    pxf_type type;       /* of the entries */
    void *entries;       /* followed by 4 readable bytes, so that a 32-bit gather may fetch the last one */
} pxf_table;

enum {
    PXF_MAX_SOURCES = 2
};

typedef struct pxf_point_program {
    pxf_instruction *instructions;
    int32_t instruction_count;
    pxf_table *tables;
    int32_t table_count;

    int32_t source_count;
    int32_t sources[PXF_MAX_SOURCES]; /* in a schedule: buffers, or PXF_FILTER_RESULT */

    /* The instruction that gives each channel of the result. They all have the same type. */
    int32_t output_count;
    int32_t outputs[PXF_MAX_CHANNELS];

    /* Set where the one source's channels are all treated alike and stay in place. The program then reads channel 0
     * and has one output, and is run on every sample as if it were a pixel of a one-channel image. */
    bool per_sample;
} pxf_point_program;

/* A point pass is its store program. Pixel (x, y) of that goes to (x + roll_x, y + roll_y), around the edges. */
typedef struct pxf_point {
    int32_t roll_x, roll_y; /* from 0 to the side - 1 */
} pxf_point, pxf_point_spec;

static inline pxf_type pxf_point_type(const pxf_point_program *program) {
    return program->instructions[program->outputs[0]].type;
}

/* Whether the result is simply the first source. */
static inline bool pxf_point_is_copy(const pxf_point_program *program) {
    return program->per_sample && program->instructions[program->outputs[0]].opcode == PXF_OP_READ;
}

static inline size_t pxf_table_bytes(const pxf_table *table) {
    return (table->index_type == PXF_U8 ? 256 : 65536) * pxf_type_size(table->type);
}

#endif

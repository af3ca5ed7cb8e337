/* What the stages with operands share: lowering them, reading their colour, and the input's alpha. */
#ifndef PXF_OPS_OPERAND_H
#define PXF_OPS_OPERAND_H

#include <float.h>

#include "ops/lowering.h"

/* The fields of an argument that takes an operand. */
#define PXF_OPERAND .positional = true, .kind = PXF_ARG_OPERAND, .low = -FLT_MAX, .high = FLT_MAX

/* An operand, lowered. */
typedef struct pxf_branch {
    bool is_image;
    double number;
    int32_t node;
    pxf_shape shape; /* a number has one channel of u8, which gives way to any other */
} pxf_branch;

/* As pxf_lower_branch. An `operand` of NULL is the stage's input. All images among a stage's operands must have one
 * size, which becomes the stage's. */
pxf_status pxf_lower_operand(pxf_lowering *stage, const pxf_operand *operand, pxf_branch *branch, pxf_error *error);

static inline pxf_type pxf_wider_type(pxf_type a, pxf_type b) {
    return pxf_type_size(a) > pxf_type_size(b) ? a : b;
}

/* Reads an image's colour channel, counted without alpha. A single one stands for all. */
int32_t pxf_emit_colour(pxf_emitter *code, const pxf_branch *branch, int32_t colour);

/* Adds the alpha of the stage's input, if it has one, to a pixel of colour. */
pxf_status pxf_lower_input_alpha(pxf_lowering *stage, pxf_error *error);

#endif

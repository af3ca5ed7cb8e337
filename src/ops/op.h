/* The table of operations. Each file in families/ holds some rows and their lowerings; the parser, the builder calls
 * and pxf_op_at know an operation only by its row. */
#ifndef PXF_OPS_OP_H
#define PXF_OPS_OP_H

#include <pixfuse/pipeline.h>

#include "core/number.h"
#include "lang/matrix.h"
#include "lang/picture.h"
#include "ops/effects.h"

enum {
    PXF_MAX_ARGS = 9,
    PXF_WHEN = PXF_MAX_ARGS - 1 /* the place of when=, which every stage takes and no row lists */
};

typedef enum pxf_arg_kind {
    PXF_ARG_NUMBER,
    PXF_ARG_WHOLE, /* with info.repeats, up to PXF_MAX_CHANNELS of them */
    PXF_ARG_PAIR,  /* XxY, or one number for both */
    PXF_ARG_CHOICE,
    PXF_ARG_VECTOR,  /* a matrix of one row or one column */
    PXF_ARG_NUMBERS, /* such a vector, or one number */
    PXF_ARG_MATRIX,
    PXF_ARG_PICTURE, /* kept as shades of gray */
    PXF_ARG_IMAGE,   /* kept as it is */
    PXF_ARG_OPERAND  /* with info.repeats, up to PXF_MAX_CHANNELS of them */
} pxf_arg_kind;

typedef struct pxf_arg {
    pxf_arg_info info;
    pxf_arg_kind kind;
    double low, high;           /* the range of a number, both included */
    const char *const *choices; /* ends with NULL */
    bool stands_alone;          /* a first argument that is passed over if several values come by position */
    bool is_sample;             /* a level that an integer image must hold, so a share of white is rounded */
    bool sets_channels;         /* of the result, so it cannot be a parameter */
    double fallback;            /* the number, or the index of the choice, where none is given */
} pxf_arg;

/* Bytes of a pipeline's text. Empty for what a call added. */
typedef struct pxf_text_span {
    int32_t offset, length;
} pxf_text_span;

/* A number, or a pipeline that starts from its stage's input. */
typedef struct pxf_operand {
    pxf_text_span span;
    double number;
    pxf_pipeline *pipeline; /* NULL for a number. It has stages, but no text or path of its own */
} pxf_operand;

/* An argument's value in one stage. */
typedef struct pxf_value {
    bool given;
    bool is_percent;     /* the number is a share of white, until the stage is lowered */
    bool has_parameters; /* among its own numbers, or as its image, whose parameter is in `number` */
    pxf_text_span span;
    double number;            /* a number, the index of a choice, or a pair's X */
    double second;            /* a pair's Y */
    pxf_number_matrix matrix; /* also the values of an argument that repeats, as a row */
    pxf_picture picture;
    pxf_image image;       /* gapless, with a file's pages as its batch */
    pxf_meaning *meaning;  /* of that file, or NULL */
    char *path;            /* of the file that the value was read from, or NULL */
    pxf_operand *operands; /* also the values of an argument that repeats, for their spans */
    int32_t operand_count;
} pxf_value;

/* `args` follow the order of the row's. Messages leave out the operation's name, which the caller puts in front. */
typedef struct pxf_op {
    pxf_op_info info;
    pxf_arg args[PXF_MAX_ARGS]; /* up to the first without a name */
    bool starts;                /* it takes no input, so no stage may come before it */
    bool ignores_size; /* unless it has a pipeline as an operand, it is one point program for any width and height */
    unsigned effects;  /* see ops/effects.h */
    /* What holds between the arguments whatever the image, so that parsing can report it. May be NULL. */
    pxf_status (*check)(const pxf_value *args, pxf_error *error);
    pxf_status (*lower)(pxf_lowering *stage, const pxf_value *args, pxf_error *error);
} pxf_op;

typedef struct pxf_op_family {
    const pxf_op *ops;
    size_t count;
} pxf_op_family;

extern const pxf_op_family pxf_tone_ops, pxf_light_ops, pxf_channel_ops, pxf_stack_ops, pxf_binarise_ops,
    pxf_window_ops, pxf_arithmetic_ops, pxf_transform_ops, pxf_frequency_filter_ops;
extern const pxf_op_family pxf_weight_ops, pxf_rank_ops;
extern const pxf_op_family pxf_histogram_ops, pxf_load_ops;
extern const pxf_op_family pxf_resize_ops, pxf_move_ops;

/* The fields of a pxf_arg that takes any number. */
#define PXF_ANY_NUMBER .info.accepts = "a number", .low = -PXF_MAX_NUMBER, .high = PXF_MAX_NUMBER
/* And those of one that takes a level, in the image's own units or as a share of white. */
#define PXF_ANY_LEVEL                                                                                           \
    .info.accepts = "a number, or a share of white such as 50%", .info.is_level = true, .low = -PXF_MAX_NUMBER, \
    .high = PXF_MAX_NUMBER

pxf_status pxf_op_lookup(pxf_word name, const pxf_op **op, pxf_error *error);
pxf_status pxf_op_lookup_arg(const pxf_op *op, pxf_word key, size_t *index, pxf_error *error);
/* Without when=. */
size_t pxf_op_arg_count(const pxf_op *op);
/* For any index below PXF_MAX_ARGS. Those that the row does not use have no name. */
const pxf_arg *pxf_op_arg(const pxf_op *op, size_t index);

/* Makes the error, which may be NULL, point at `span`. Returns `status`. */
static inline pxf_status pxf_error_at(pxf_error *error, pxf_text_span span, pxf_status status) {
    if (error && status != PXF_OK) {
        error->offset = span.offset;
        error->length = span.length;
    }
    return status;
}

#define pxf_fail_at(error, span, ...) pxf_error_at((error), (span), pxf_fail((error), PXF_ERROR_PIPELINE, __VA_ARGS__))

#endif

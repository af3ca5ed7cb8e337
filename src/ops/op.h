/* The table of operations. Each file in families/ holds some rows and their lowerings; the parser, the builder calls
 * and pxf_op_at know an operation only by its row. */
#ifndef PXF_OPS_OP_H
#define PXF_OPS_OP_H

#include <float.h>

#include "core/number.h"
#include "lang/value.h"
#include "ops/effects.h"

enum {
    PXF_MAX_ARGS = 9,
    PXF_WHEN = PXF_MAX_ARGS - 1 /* the place of when=, which every stage takes and no row lists */
};

/* `args` follow the order of the row's. Messages leave out the operation's name, which the caller puts in front. */
typedef struct pxf_op {
    pxf_op_info info;
    pxf_arg_info args[PXF_MAX_ARGS]; /* up to the first without a name */
    bool ignores_size; /* unless it has a pipeline as an operand, it is one point program for any width and height */
    bool only_moves;   /* it moves or picks samples, and takes every storage type */
    unsigned takes;    /* 1 << type for each storage type that its lowering gets as it is, and not as f32 */
    unsigned effects;  /* see ops/effects.h */
    pxf_missing_rule missing;
    bool marks_missing;  /* it changes no sample, but says that some are missing */
    const char *reports; /* the name of the value that it reports, if that is not its own */
    /* What holds between the arguments whatever the image, beyond what their fields say, so that parsing can report it.
     * May be NULL. */
    pxf_status (*check)(const pxf_value *args, pxf_error *error);
    pxf_status (*lower)(pxf_lowering *stage, const pxf_value *args, pxf_error *error);
    /* What it asks of a file that the pipeline reads; see run/source.h. */
    struct {
        bool srgb;
        /* As the first stage: up to how many times smaller the picture may come. Its lowering then heeds the reduction
         * in the request's meaning. May be NULL. */
        int64_t (*reduction)(const pxf_value *args, const pxf_shape *full);
    } asks;
} pxf_op;

#define PXF_TAKES_ALL (~0U)

/* The type in which a stage's lowering finds an image, be that its input or an operand. */
static inline pxf_type pxf_type_taken(const pxf_op *op, pxf_type type) {
    return op->only_moves || op->takes >> type & 1 ? type : pxf_computed_type(type);
}

typedef struct pxf_op_family {
    const pxf_op *ops;
    size_t count;
} pxf_op_family;

extern const pxf_op_family pxf_tone_ops, pxf_light_ops, pxf_channel_ops, pxf_type_ops, pxf_stack_ops, pxf_binarise_ops,
    pxf_window_ops, pxf_arithmetic_ops, pxf_transform_ops, pxf_frequency_filter_ops;
extern const pxf_op_family pxf_weight_ops, pxf_rank_ops;
extern const pxf_op_family pxf_colour_ops, pxf_histogram_ops, pxf_local_tone_ops, pxf_document_ops, pxf_load_ops,
    pxf_nodata_ops, pxf_object_ops;
extern const pxf_op_family pxf_resize_ops, pxf_thumbnail_ops, pxf_move_ops, pxf_warp_ops, pxf_projection_ops;

/* Fields of an argument, each set with the words that describe it. */
#define PXF_DEFAULT(number) .default_text = #number, .default_number = (number), .has_default_number = true
#define PXF_RANGE(least, most) .accepts = "a number from " #least " to " #most, .low = (least), .high = (most)
#define PXF_WHOLE_RANGE(least, most) \
    .accepts = "a whole number from " #least " to " #most, .low = (least), .high = (most), .step = 1
#define PXF_ABOVE_ZERO(most) .accepts = "a number above 0, up to " #most, .low = DBL_TRUE_MIN, .high = (most)
#define PXF_UNBOUNDED .low = -PXF_MAX_NUMBER, .high = PXF_MAX_NUMBER
#define PXF_ANY_NUMBER .accepts = "a number", PXF_UNBOUNDED
/* A level is in the image's own units, or a share of white. */
#define PXF_ANY_LEVEL .accepts = "a number, or a share of white such as 50%", .is_level = true, PXF_UNBOUNDED
#define PXF_LEVEL_OF_TYPE                                                                                             \
    .accepts = "a number that the image's type can hold, a share of white such as 50%, or a number for each channel " \
               "in brackets",                                                                                         \
    .is_level = true, .per_channel = true, .low = -FLT_MAX, .high = FLT_MAX

pxf_status pxf_op_lookup(pxf_word name, const pxf_op **op, pxf_error *error);
pxf_status pxf_op_lookup_arg(const pxf_op *op, pxf_word key, size_t *index, pxf_error *error);
/* Without when=. */
size_t pxf_op_arg_count(const pxf_op *op);
/* For any index below PXF_MAX_ARGS. Those that the row does not use have no name. */
const pxf_arg_info *pxf_op_arg(const pxf_op *op, size_t index);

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

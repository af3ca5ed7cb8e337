/* What an operation's lowering works with. It finds its input's pixel as values of a point program, emits
 * instructions, and leaves the result's pixel in their place. A filter on the way ends one program and starts another.
 */
#ifndef PXF_OPS_LOWERING_H
#define PXF_OPS_LOWERING_H

#include "ops/graph.h"
#include "ops/op.h"
#include "primitives/point/emit.h"

struct pxf_lowering {
    pxf_emitter code;
    pxf_shape shape;
    int32_t pixel[PXF_MAX_CHANNELS]; /* a value of `code`, of the shape's type, for each channel */
    int32_t input;                   /* the node that the stage starts from */
    int32_t start;                   /* the first node that the stage makes */
    bool has_operand_size;           /* an operand has set the shape's width and height */
    pxf_lineage lineage;             /* that of the stage's input, which becomes that of its result */
    unsigned effects;                /* the row's, to start with */
    bool has_channel_origins;        /* the lowering has set the lineage's `channels` itself */
    bool sets_marks;                 /* and how the result marks missing samples; see ops/marks.h */
    double tolerance_share;          /* of a weighted sum's usual tolerance, what it is allowed here */
    int32_t filters_before;          /* the graph's count at the stage's start */
    const pxf_stage *stage;
    pxf_graph *graph;
};

/* Puts the pixel through a filter, of which `node` gives the kind, the result's shape and the kind's own part. Takes
 * what the node owns even if it fails. Values emitted before are no longer valid, but the stage's input can be read
 * again. */
pxf_status pxf_lower_node(pxf_lowering *stage, pxf_node *node, pxf_error *error);
/* The same for a linear filter. */
pxf_status pxf_lower_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error);
/* The same for the Fourier primitive, which leaves f32. The pixel has no alpha, and channels that suit the mode. */
pxf_status pxf_lower_transform(pxf_lowering *stage, const pxf_fourier_spec *transform, pxf_error *error);
/* The same for a histogram, whose spec lacks its shape. It skips missing samples. */
pxf_status pxf_lower_histogram(pxf_lowering *stage, pxf_histogram histogram, pxf_type result, pxf_error *error);
/* Moves the pixel by no more than the image's sides, around the edges. The stage's input cannot be read again. */
pxf_status pxf_lower_roll(pxf_lowering *stage, int64_t right, int64_t down, pxf_error *error);

/* Puts the image that `node` gives the shape and the source of in the place of the pixel. */
pxf_status pxf_lower_image(pxf_lowering *stage, pxf_node node, pxf_error *error);

/* Lowers a pipeline from the stage's input, and says which node is its result. What the graph has already is not made
 * again. Empties the pixel and its program, so it comes before anything is emitted. */
pxf_status pxf_lower_branch(pxf_lowering *stage, const pxf_pipeline *pipeline, int32_t *node, pxf_error *error);
/* Lets the program read `node` too, by ending it and starting another if it has no room. Only the pixel stays valid. */
pxf_status pxf_lower_make_room(pxf_lowering *stage, int32_t node, pxf_error *error);

/* Ends the program. The pixel is then read from `*node`, which later programs of the stage may read too. */
pxf_status pxf_lower_keep(pxf_lowering *stage, int32_t *node, pxf_error *error);
/* Drops the program, and makes the pixel that of an earlier node. */
pxf_status pxf_lower_from(pxf_lowering *stage, int32_t node, pxf_error *error);
/* Takes back all that the stage has done. */
pxf_status pxf_lower_again(pxf_lowering *stage, pxf_error *error);

/* Moves `node` on to its decoded image, if it marks missing samples. */
pxf_status pxf_add_decoding(pxf_graph *graph, int32_t *node, pxf_error *error);
/* If the stage's input marks missing samples, it is decoded and becomes the input. This comes before all else. */
pxf_status pxf_lower_decode(pxf_lowering *stage, pxf_error *error);
/* Keeps a pixel of f32, which is NaN where missing and else a value of `type`, as a decoded node of that type. The
 * node takes the lineage's `missing`. */
pxf_status pxf_lower_decoded(pxf_lowering *stage, pxf_type type, pxf_error *error);

/* Emits a constant that comes from the stage's arguments. Where those have parameters it is data, so that a new value
 * is no new variant of the program. */
int32_t pxf_lower_number(pxf_lowering *stage, double number);

/* Rounded and saturated. */
float pxf_nearest_sample(double value, pxf_type type);
/* (value - low) / range, on f32. */
int32_t pxf_emit_rescale(pxf_emitter *code, int32_t value, double low, double range);
/* Maps max to max. */
int32_t pxf_emit_convert(pxf_emitter *code, int32_t value, pxf_type from, pxf_type to);

/* The stage `cast`, between any two types. */
void pxf_lower_storage(pxf_lowering *stage, pxf_type to);
/* For filters that only compare samples. If the pixel is i16, it becomes the u16 that has its place in the order, and
 * so does `fill`, which may be NULL. Says whether it did, and pxf_lower_signed is then the way back. */
bool pxf_lower_unsigned(pxf_lowering *stage, float *fill);
void pxf_lower_signed(pxf_lowering *stage);

/* The `gray` and `flatten` stages, for others to start with. */
pxf_status pxf_lower_gray(pxf_lowering *stage, pxf_error *error);
pxf_status pxf_lower_flatten(pxf_lowering *stage, double background, pxf_error *error);
/* The same with an argument that has one value, or one for each colour. */
pxf_status pxf_lower_flatten_onto(pxf_lowering *stage, const pxf_value *background, pxf_error *error);
/* Turns indices into the colours of the palette that the image has. */
pxf_status pxf_lower_palette(pxf_lowering *stage, pxf_error *error);
/* What every binariser starts with: alpha is flattened on white, and RGB goes through `gray`. */
pxf_status pxf_lower_flatten_to_gray(pxf_lowering *stage, pxf_error *error);

/* Fails if the shape is beyond the limits of an image. */
pxf_status pxf_check_result(const pxf_shape *shape, pxf_error *error);
/* Fails if the image is alpha alone. */
pxf_status pxf_require_colour(const pxf_shape *shape, pxf_error *error);
pxf_status pxf_require_gray_or_rgb(const pxf_shape *shape, pxf_error *error);

/* Removes the alpha channel from the pixel, which has one, and puts a channel back as alpha. */
int32_t pxf_take_alpha(pxf_lowering *stage);
void pxf_insert_alpha(pxf_lowering *stage, int32_t channel, int32_t value);

static inline bool pxf_is_alpha(const pxf_shape *shape, int32_t channel) {
    return shape->has_alpha && shape->alpha == channel;
}

static inline int32_t pxf_colour_count(const pxf_shape *shape) {
    return shape->channels - shape->has_alpha;
}

#endif

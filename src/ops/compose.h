/* For a stage that is a whole graph of filters: short names for building that, one image after another. */
#ifndef PXF_OPS_COMPOSE_H
#define PXF_OPS_COMPOSE_H

#include <string.h>

#include "ops/geometry.h"
#include "ops/window.h"

/* A lowering that remembers its first failure, after which its calls do nothing. Images are nodes of the graph. */
typedef struct builder {
    pxf_lowering *stage;
    int64_t width, height; /* of the stage's input */
    pxf_error *error;
    pxf_status status;
} builder;

/* Arithmetic on the f32 values of the current point program. */

/* The program's result takes the size of the images that it reads. */
static inline int32_t sample(builder *b, int32_t image, int32_t channel) {
    const pxf_shape *shape = &b->stage->graph->nodes[image].shape;
    b->stage->shape.width = shape->width;
    b->stage->shape.height = shape->height;
    return pxf_emit_widen(&b->stage->code, pxf_emit_read(&b->stage->code, image, channel, shape->type), shape->type);
}

static inline int32_t current(builder *b, int32_t channel) {
    return pxf_emit_widen(&b->stage->code, b->stage->pixel[channel], b->stage->shape.type);
}

static inline int32_t combine(builder *b, pxf_opcode opcode, int32_t x, int32_t y) {
    return pxf_emit_binary(&b->stage->code, opcode, x, y);
}

static inline int32_t number(builder *b, float value) {
    return pxf_emit_constant(&b->stage->code, value);
}

static inline int32_t scaled(builder *b, int32_t x, float factor, int32_t addend) {
    return pxf_emit_fma(&b->stage->code, x, number(b, factor), addend);
}

static inline int32_t linear(builder *b, int32_t x, float factor, float addend) {
    return scaled(b, x, factor, number(b, addend));
}

static inline int32_t within(builder *b, int32_t x, float low, float high) {
    const int32_t raised = combine(b, PXF_OP_MAXIMUM, x, number(b, low));
    return combine(b, PXF_OP_MINIMUM, raised, number(b, high));
}

/* 255 or 0. */
static inline int32_t exceeds(builder *b, int32_t x, int32_t y) {
    const int32_t above = pxf_emit_unary(&b->stage->code, PXF_OP_ABOVE, PXF_U8, combine(b, PXF_OP_SUBTRACT, x, y), 0);
    return pxf_emit_widen(&b->stage->code, above, PXF_U8);
}

/* 0 where both are. */
static inline int32_t ratio(builder *b, int32_t x, int32_t y) {
    return combine(b, PXF_OP_DIVIDE, x, linear(b, y, 1, 1e-12f));
}

/* The pixel, and filters that it goes through. */

static inline void set(builder *b, pxf_type type, int32_t channels, const int32_t values[]) {
    b->stage->shape.type = type;
    b->stage->shape.channels = channels;
    for (int32_t c = 0; c < channels; c++)
        b->stage->pixel[c] = pxf_emit_narrow(&b->stage->code, values[c], type);
}

/* Ends the point program with the pixel as its result, and returns that image. The next program starts empty. */
static inline int32_t keep(builder *b) {
    int32_t image = 0;
    if (b->status == PXF_OK)
        b->status = pxf_lower_keep(b->stage, &image, b->error);
    pxf_point_release(&b->stage->code.program);
    b->stage->code = (pxf_emitter){.status = b->status};
    return image;
}

static inline int32_t keep_value(builder *b, pxf_type type, int32_t value) {
    set(b, type, 1, &value);
    return keep(b);
}

/* Makes one channel of an image the pixel. What follows is lowered, and fused, as a stage with that input would be. */
static inline void take(builder *b, int32_t image, int32_t channel) {
    b->stage->input = image;
    b->stage->start = b->stage->graph->node_count;
    pxf_shape *shape = &b->stage->shape;
    *shape = b->stage->graph->nodes[image].shape;
    shape->channels = 1;
    b->stage->pixel[0] = pxf_emit_read(&b->stage->code, image, channel, shape->type);
}

/* The stage of that name, with `first` as its first argument. */
static inline void apply(builder *b, const char *name, double first) {
    const pxf_op *op = NULL;
    if (b->status == PXF_OK)
        b->status = pxf_op_lookup((pxf_word){name, strlen(name)}, &op, b->error);
    if (b->status != PXF_OK)
        return;
    pxf_value args[PXF_MAX_ARGS] = {0};
    for (size_t i = 0; i < PXF_MAX_ARGS; i++)
        args[i].number = args[i].second = i ? op->args[i].default_number : first;
    b->status = op->lower(b->stage, args, b->error);
}

static inline void scale(builder *b, pxf_scaling_filter filter, int64_t width, int64_t height) {
    if (b->status == PXF_OK)
        b->status =
            pxf_lower_scaling(b->stage, filter, pxf_window_tolerance(b->stage->shape.type), width, height, b->error);
}

/* The value of a small image, at the input's size. */
static inline int32_t enlarged(builder *b, int32_t image) {
    take(b, image, 0);
    scale(b, PXF_SCALING_LINEAR, b->width, b->height);
    return current(b, 0);
}

/* Adds so many pixels on each side, which repeat the edge. A negative margin cuts them off. */
static inline void extend(builder *b, int64_t margin) {
    const int64_t width = b->stage->shape.width, height = b->stage->shape.height;
    const pxf_remap remap = {
        .window.border = PXF_BORDER_NEAREST, .x = {0, width, -margin, 1, 1}, .y = {0, height, -margin, 1, 1}};
    if (b->status == PXF_OK)
        b->status = pxf_lower_remap(b->stage, &remap, width + 2 * margin, height + 2 * margin, b->error);
}

/* The value that a histogram of each slice gives the pixel's first channel, as f32. */
static inline int32_t mapped(builder *b, pxf_histogram histogram) {
    histogram.shape = b->stage->shape;
    histogram.by_slice = true;
    pxf_node node = {.kind = PXF_KIND_HISTOGRAM, .shape = b->stage->shape, .spec.histogram = histogram};
    node.shape.type = PXF_F32;
    if (b->status == PXF_OK)
        b->status = pxf_lower_node(b->stage, &node, b->error);
    return current(b, 0);
}

/* The value that is the pixel's mean over the image. */
static inline int32_t mean(builder *b) {
    return mapped(b, (pxf_histogram){.mode = PXF_HISTOGRAM_MEAN});
}

/* The value that is 255 in the pixel's objects that weigh `least` or more. */
static inline int32_t heavy(builder *b, pxf_object_weight weight, int64_t least) {
    const pxf_object_rule rule = {.diagonal = true, .weight = weight, .least = least};
    pxf_node node = {.kind = PXF_KIND_COMPONENTS, .shape = b->stage->shape, .spec.components = {rule, false}};
    if (b->status == PXF_OK)
        b->status = pxf_lower_node(b->stage, &node, b->error);
    return current(b, 0);
}

/* Hysteresis: the value that is 255 in each connected set of candidates with a seed among them. */
static inline int32_t seeded(builder *b, int32_t is_candidate, int32_t is_seed) {
    take(b, keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, linear(b, is_seed, 1, 1), is_candidate)), 0);
    return heavy(b, PXF_WEIGH_SEEDS, 1);
}

#endif

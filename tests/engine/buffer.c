#include "buffer.h"

#include <inttypes.h>

#include "content.h"
#include "support/unit.h"

enum {
    AXES = 4
};

typedef struct axis {
    int64_t length, *stride;
} axis;

static void list_axes(pxf_image *view, axis axes[AXES]) {
    axes[0] = (axis){view->shape.channels, &view->stride_channel};
    axes[1] = (axis){view->shape.width, &view->stride_x};
    axes[2] = (axis){view->shape.height, &view->stride_y};
    axes[3] = (axis){view->shape.batch, &view->stride_batch};
}

static void swap_axes(axis axes[AXES], int a, int b) {
    const axis held = axes[a];
    axes[a] = axes[b];
    axes[b] = held;
}

/* The bytes to leave after each step of the axis at `depth`, whose steps hold `span` bytes. */
static int64_t draw_gap(layout kind, int depth, int64_t span, int64_t sample, rng *random) {
    if (kind == LAYOUT_ALIGNED && depth >= 2)
        return (16 - span % 16) % 16 + 16 * rng_between(random, 0, 3);
    if ((kind == LAYOUT_RAGGED || kind == LAYOUT_FLIPPED) && depth >= 2)
        return sample * rng_between(random, 0, 19);
    if (kind == LAYOUT_SPACED && depth == 1)
        return sample * rng_between(random, 1, 3);
    return kind == LAYOUT_SHUFFLED ? sample * rng_one_in(random, 3) : 0;
}

static int64_t draw_slack(layout kind, int64_t sample, rng *random) {
    if (kind == LAYOUT_GAPLESS || kind == LAYOUT_FLIPPED)
        return 0;
    if (kind == LAYOUT_ALIGNED)
        return 64;
    return kind == LAYOUT_RAGGED || rng_one_in(random, 2) ? sample * rng_between(random, 1, 40) : 0;
}

/* Sets the strides and the offset, and returns the size of the block. */
static size_t arrange(pxf_image *view, layout kind, rng *random) {
    const int64_t sample = (int64_t)pxf_type_size(view->shape.type);
    axis axes[AXES];
    list_axes(view, axes);
    if (kind == LAYOUT_PLANAR) {
        swap_axes(axes, 0, 1);
        swap_axes(axes, 1, 2);
    }
    for (int i = 1; kind == LAYOUT_SHUFFLED && i < AXES; i++)
        swap_axes(axes, i, rng_between(random, 0, i));

    const int64_t slack = draw_slack(kind, sample, random);
    int64_t span = sample;
    view->offset = slack;
    for (int depth = 0; depth < AXES; depth++) {
        const int64_t step = span + draw_gap(kind, depth, span, sample, random),
                      reach = (axes[depth].length - 1) * step;
        const bool backwards = kind == LAYOUT_FLIPPED ? depth >= 2 : kind == LAYOUT_SHUFFLED && rng_one_in(random, 2);
        *axes[depth].stride = backwards ? -step : step;
        view->offset += backwards ? reach : 0;
        span += reach;
    }
    return (size_t)(span + 2 * slack);
}

/* Where the sample lies that a gapless image has at `index`. */
static int64_t locate(const pxf_image *view, int64_t index) {
    const pxf_shape *shape = &view->shape;
    const int64_t pixel = index / shape->channels, row = pixel / shape->width;
    return view->offset + index % shape->channels * view->stride_channel + pixel % shape->width * view->stride_x +
           row % shape->height * view->stride_y + row / shape->height * view->stride_batch;
}

static void transfer(const pxf_image *view, char *gapless, bool into_view) {
    const pxf_shape *shape = &view->shape;
    const int64_t sample = (int64_t)pxf_type_size(shape->type), row_length = shape->width * shape->channels;
    const bool is_packed = view->stride_channel == sample && view->stride_x == sample * shape->channels;
    const int64_t run = is_packed ? row_length : 1;
    for (int64_t i = 0, count = sample_count(shape); i < count; i += run) {
        char *placed = (char *)view->data + locate(view, i), *plain = gapless + i * sample;
        memcpy(into_view ? placed : plain, into_view ? plain : placed, (size_t)(run * sample));
    }
}

buffer buffer_create(const pxf_image *image, layout kind, rng *random) {
    buffer b = {.view = *image};
    b.size = arrange(&b.view, kind, random);
    b.view.data = memset(allocate(b.size), GUARD_BYTE, b.size);
    transfer(&b.view, image->data, true);
    return b;
}

void buffer_broadcast(buffer *input, rng *random) {
    axis axes[AXES];
    list_axes(&input->view, axes);
    *RNG_PICK(random, axes).stride = 0;
}

void buffer_read(const buffer *from, const pxf_image *image) {
    transfer(&from->view, image->data, false);
}

void buffer_write(const buffer *to, const pxf_image *image) {
    transfer(&to->view, image->data, true);
}

void buffer_print(const char *role, const buffer *b) {
    const pxf_image *view = &b->view;
    print_error("  %s: %" PRId64 " of %" PRId64 "x%" PRId64 ", %s x%d, alpha %d; strides x %" PRId64 ", y %" PRId64
                ", channel %" PRId64 ", batch %" PRId64 "; at %" PRId64 " of %zu bytes\n",
                role, view->shape.batch, view->shape.width, view->shape.height, pxf_type_name(view->shape.type),
                view->shape.channels, format_of_shape(&view->shape).alpha, view->stride_x, view->stride_y,
                view->stride_channel, view->stride_batch, view->offset, b->size);
}

static void print_sample(const char *role, const char *sample, pxf_type type) {
    uint32_t bits = 0;
    memcpy(&bits, sample, pxf_type_size(type));
    print_error(" %s %.9g (0x%" PRIX32 ")", role, sample_get(sample, type, 0), bits);
}

void buffer_print_difference(const buffer *expected, const void *block) {
    const pxf_shape *shape = &expected->view.shape;
    const char *wanted = expected->view.data, *got = block;
    int64_t differing = 0;
    for (int64_t i = 0, count = sample_count(shape); i < count; i++) {
        const int64_t at = locate(&expected->view, i), pixel = i / shape->channels, row = pixel / shape->width;
        if (memcmp(wanted + at, got + at, pxf_type_size(shape->type)) == 0 || differing++ > 0)
            continue;
        print_error("  first at x %" PRId64 ", y %" PRId64 ", channel %" PRId64 ", image %" PRId64 ":",
                    pixel % shape->width, row % shape->height, i % shape->channels, row / shape->height);
        print_sample("got", got + at, shape->type);
        print_sample("expected", wanted + at, shape->type);
    }
    if (differing) {
        print_error("; %" PRId64 " of %" PRId64 " samples differ\n", differing, sample_count(shape));
        return;
    }
    size_t at = 0;
    while (wanted[at] == got[at])
        at++;
    print_error("  the samples are right, but byte %zu, outside them, was overwritten\n", at);
}

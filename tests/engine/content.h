/* Gapless host images, what to fill them with, and their float64 twins. Release an image's data with free(). */
#ifndef TESTS_ENGINE_CONTENT_H
#define TESTS_ENGINE_CONTENT_H

#include <pixfuse/image.h>

#include "reference/reference.h"
#include "support/random.h"

typedef enum content {
    CONTENT_NOISE,
    CONTENT_SPECIALS, /* noise, on f32 with a few NaNs, infinities, negative zeros and subnormals in it */
    CONTENT_EXTREMES, /* 0 and max alone: the worst case for quantised weights, and for alpha */
    CONTENT_SMOOTH,   /* a bright, gentle ramp: weights that cancel leave little but their error */
    CONTENT_WIDE,     /* on f32, both signs and far beyond 1; on integers, dark */
    CONTENT_CONSTANT,
    CONTENT_TINY, /* on f32, subnormals and their neighbours; on integers, the lowest levels */
    CONTENT_COUNT,

    /* Noise leaves the result of a large window flat. These have a structure in two dimensions. */
    CONTENT_TERRAIN = CONTENT_COUNT, /* slopes with a little noise, and rare spikes that show a window's shape */
    CONTENT_PATCHES,                 /* flat rectangles; on f32, some of them zeros and infinities of either sign */
    CONTENT_TIES,                    /* a few levels, which lie on both sides of a carry; on f32, both zeros */
    CONTENT_BRIGHT,                  /* max, with a few holes: the largest sums */
    CONTENT_STRUCTURED_COUNT
} content;

/* While it is not 0, the batch of every image is so many volumes. Each case starts with 0. */
extern int64_t volume_count;

static inline int64_t depth_of(const pxf_shape *shape) {
    return volume_count ? shape->batch / volume_count : 0;
}

pxf_type library_type(ref_type type);
pxf_shape shape_of_format(ref_format format, int64_t width, int64_t height, int64_t batch);
ref_format format_of_shape(const pxf_shape *shape);
int64_t sample_count(const pxf_shape *shape);

/* Cleared. */
pxf_image image_create(const pxf_shape *shape);
void image_fill(const pxf_image *image, content kind, rng *random);
ref_image image_to_reference(const pxf_image *image);

double sample_get(const void *samples, pxf_type type, int64_t index);
void sample_set(void *samples, pxf_type type, int64_t index, double value);

#endif

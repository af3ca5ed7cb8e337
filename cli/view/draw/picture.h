/* An image in the view: where it lies, and how its samples become colours. */
#ifndef PIXFUSE_CLI_VIEW_PICTURE_H
#define PIXFUSE_CLI_VIEW_PICTURE_H

#include <math.h>

#include "canvas.h"

/* A rectangle in the input's pixels. */
typedef struct extent {
    double x, y, width, height;
} extent;

/* The point of the input in the middle of every panel, and the screen's pixels to one of the input's. */
typedef struct camera {
    double x, y, zoom;
} camera;

typedef struct range {
    double black, white;
} range;

typedef enum range_rule {
    RANGE_AUTOMATIC,
    RANGE_FULL,
    RANGE_STRETCHED,
    RANGE_RULES
} range_rule;

/* Three colour channels in a row, or any one channel as gray. An image that lacks them shows its first ones. */
typedef struct band_choice {
    int32_t first;
    bool single;
} band_choice;

typedef struct display {
    int32_t channels[4]; /* one or three colours, and then alpha if it is shown */
    int32_t colours;
    bool transparent;
    bool by_palette; /* its one channel is shown in the palette's colours */
    bool as_labels;  /* or each number in a colour of its own */
    range levels;
} display;

/* Start from {0}. */
typedef struct picture {
    pxf_image volume; /* gapless: all its slices, or the one of a flat picture */
    pxf_image image;  /* the slice that is shown, in that memory */
    int64_t slice;
    owned_meaning meaning;
    pxf_image coloured; /* by its palette or its labels, once that has been shown */
    extent place;
    bool is_upright; /* it was only cut, padded or scaled on its way from the picture before it */
    char title[64];
    display shown;
    /* What a panel last showed of it, which spares most redraws the work. */
    canvas layer;
    camera layer_camera;
    bool layer_is_current;
} picture;

void picture_free(picture *which);
/* Shows the slice at this share of the depth, from 0 to below 1. */
void picture_show_slice(picture *which, double share);

/* Without the channels of a mask. */
static inline pxf_shape shape_of_samples(const picture *which) {
    pxf_shape shape = which->image.shape;
    shape.channels -= which->meaning.of_samples.mask_channels;
    return shape;
}

static inline bool marks_missing(const picture *which) {
    return which->meaning.of_samples.has_nodata || which->meaning.of_samples.mask_channels;
}

/* `pixel` counts those of the slice that is shown. */
bool is_missing(const picture *which, int64_t pixel, int32_t channel);

static inline int32_t colour_count(const pxf_shape *shape) {
    return shape->channels - shape->has_alpha;
}

static inline float white_of(pxf_type type) {
    static const float whites[] = {[PXF_U8] = UINT8_MAX,
                                   [PXF_U16] = UINT16_MAX,
                                   [PXF_F32] = 1,
                                   [PXF_F16] = 1,
                                   [PXF_I16] = INT16_MAX,
                                   [PXF_I32] = (float)INT32_MAX,
                                   [PXF_U32] = (float)UINT32_MAX,
                                   [PXF_F64] = 1};
    return whites[type];
}

/* As the type's, unless the samples have fewer bits. */
static inline float own_white(const picture *which) {
    const double white = which->meaning.of_samples.white;
    return white > 0 ? (float)white : white_of(which->image.shape.type);
}

static inline float value_of_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float finite = ldexpf((float)(exponent ? 1024 + fraction : 2 * fraction), exponent - 25);
    const float magnitude = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

/* `index` counts samples from the start of a gapless image. */
static inline double exact_sample_at(const pxf_image *image, int64_t index) {
    if (image->shape.type == PXF_U8)
        return ((const uint8_t *)image->data)[index];
    if (image->shape.type == PXF_U16)
        return ((const uint16_t *)image->data)[index];
    if (image->shape.type == PXF_F16)
        return value_of_half(((const uint16_t *)image->data)[index]);
    if (image->shape.type == PXF_I16)
        return ((const int16_t *)image->data)[index];
    if (image->shape.type == PXF_I32)
        return ((const int32_t *)image->data)[index];
    if (image->shape.type == PXF_U32)
        return ((const uint32_t *)image->data)[index];
    return image->shape.type == PXF_F64 ? ((const double *)image->data)[index] : ((const float *)image->data)[index];
}

static inline float sample_at(const pxf_image *image, int64_t index) {
    return (float)exact_sample_at(image, index);
}

/* The choice after (1) or before (-1) this one, among those that the shape allows. */
band_choice next_bands(band_choice now, const pxf_shape *shape, int direction);

/* Three colours or one, with any alpha, from 0 to the type's max. */
display plain_display(const pxf_shape *shape);

/* `input` is NULL, or the picture that this one was made from, whose range it shares if that suits it. */
void choose_display(picture *which, band_choice bands, range_rule rule, const picture *input);

/* "512x512 u16, shown 12 to 4095, bands 0 1 2 of 8" */
void describe_picture(const picture *which, char *text, size_t size);

/* Brings the layer up to date for a panel of that size. `cpu` shrinks the visible part. */
pxf_status draw_layer(picture *which, pxf_device *cpu, const camera *eye, int width, int height, pxf_error *error);

/* "x 12 y 40: 255 128 0" for a point that is counted from the panel's corner, or "" off the image. */
void describe_pixel(const picture *which, const camera *eye, box panel, int x, int y, char *text, size_t size);

#endif

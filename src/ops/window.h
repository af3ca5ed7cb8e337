/* What the stages with a window share: their border, their promise and their ways with alpha. */
#ifndef PXF_OPS_WINDOW_H
#define PXF_OPS_WINDOW_H

#include <float.h>

#include "ops/lowering.h"

extern const char *const pxf_border_names[];

#define PXF_BORDER_FIELDS(usual)                                                                        \
    .name = "border", .accepts = "mirror, reflect, nearest, wrap or constant", .default_text = (usual), \
    .help = "how the image goes on past its edges", .kind = PXF_ARG_CHOICE, .choices = pxf_border_names
#define PXF_BORDER_ARG(usual) PXF_BORDER_FIELDS(usual), .default_number = PXF_BORDER_MIRROR
#define PXF_FILL_ARG                                                                                                \
    .name = "fill", PXF_LEVEL_OF_TYPE, PXF_DEFAULT(0), .help = "the value outside the image, with border=constant", \
    .is_sample = true

/* Two arguments, which the calls below take as `border[0]` and `border[1]`. */
#define PXF_BORDER_ARGS                          \
    {PXF_BORDER_ARG("mirror")}, {                \
        PXF_FILL_ARG, .needs_choice = "constant" \
    }

/* The first argument of a stage whose window is centred. */
#define PXF_SIZE_ARG                                                                                            \
    {                                                                                                           \
        .name = "size", .accepts = "an odd number from 1 to 511, or two as WxH",                                \
        .help = "the window's width and height, in pixels", .positional = true, .kind = PXF_ARG_PAIR, .low = 1, \
        .high = PXF_MAX_WINDOW, .step = 2                                                                       \
    }

/* The same for one that may look along Z. */
#define PXF_VOLUME_SIZE_ARG                                                                                   \
    {                                                                                                         \
        .name = "size", .accepts = "an odd number from 1 to 511, two as WxH, or for a volume three as WxHxD", \
        .help = "the window's sides, in pixels", .positional = true, .kind = PXF_ARG_PAIR, .low = 1,          \
        .high = PXF_MAX_WINDOW, .step = 2, .takes_z = true                                                    \
    }

/* Gives PXF_MAX_CHANNELS values. Where there is one for each colour only, alpha is opaque. */
pxf_status pxf_window_fill(const pxf_value *border, const pxf_shape *shape, float *fill, pxf_error *error);
pxf_status pxf_exact_fill(const pxf_value *border, const pxf_shape *shape, double *fill, pxf_error *error);

/* The error allowed to a filter on this type, as pxf_linear_filter has it. */
double pxf_window_tolerance(pxf_type type);
/* Sets the border, the fill and the tolerance for an image of this shape, with no weights, no divisor and no offset. */
pxf_status pxf_window_start(const pxf_value *border, const pxf_shape *shape, pxf_linear_filter *filter,
                            pxf_error *error);
/* Zeros, centred as for correlate. On failure the filter holds nothing. */
pxf_status pxf_filter_allocate(pxf_linear_filter *filter, int32_t width, int32_t height, pxf_error *error);

/* A centred window, but for its shape. */
pxf_status pxf_window_centred(const pxf_value *size, const pxf_value *border, const pxf_shape *shape,
                              pxf_window *window, pxf_error *error);

static inline int32_t pxf_window_area(const pxf_window *window) {
    return window->width * window->height;
}

/* Puts the pixel through a node of sums, a median, an extreme or a cuboid, which lacks only its shapes. */
pxf_status pxf_lower_window(pxf_lowering *stage, pxf_node node, pxf_error *error);
/* The mean of f32 samples, with no regard to alpha. */
pxf_status pxf_lower_float_mean(pxf_lowering *stage, const pxf_window *window, pxf_error *error);
/* The mean of alpha, and of colour weighted by it. */
pxf_status pxf_lower_box(pxf_lowering *stage, const pxf_window *window, int32_t depth, pxf_error *error);

/* Leaves the pixel and a fill their colour, for pxf_lower_input_alpha to complete later. False if there is none, and
 * alpha stays. */
bool pxf_keep_colour(pxf_lowering *stage, float *fill);

/* Whether the image has alpha, and colour to weight by it. */
bool pxf_weights_colour(const pxf_shape *shape);
/* Turns the pixel, and a fill for each of its channels, into alpha and colour times alpha, as f32. */
void pxf_premultiply(pxf_lowering *stage, float *fill);
/* The way back, for an alpha no greater than the type's max. */
void pxf_unpremultiply(pxf_lowering *stage, pxf_type type);

/* Like pxf_lower_filter, these take the filter's weights even if they fail. */

/* Filters colour, and copies alpha from the stage's input. */
pxf_status pxf_lower_colour_filter(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error);
/* Filters alpha, and colour weighted by it. The weights are those of a blur: none negative, and 1 in all. */
pxf_status pxf_lower_blur(pxf_lowering *stage, pxf_linear_filter *filter, pxf_error *error);

#endif

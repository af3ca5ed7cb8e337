/* What the stages with a window share: their border, their promise and their ways with alpha. */
#ifndef PXF_OPS_WINDOW_H
#define PXF_OPS_WINDOW_H

#include <float.h>

#include "ops/lowering.h"

extern const char *const pxf_border_names[];

/* Two arguments, which the calls below take as `border[0]` and `border[1]`. */
#define PXF_BORDER_ARGS                                                        \
    {.info = {.name = "border",                                                \
              .accepts = "mirror, reflect, nearest, wrap or constant",         \
              .default_text = "mirror",                                        \
              .help = "how the image goes on past its edges"},                 \
     .kind = PXF_ARG_CHOICE,                                                   \
     .choices = pxf_border_names,                                              \
     .fallback = PXF_BORDER_MIRROR},                                           \
    {                                                                          \
        .info = {.name = "fill",                                               \
                 .accepts = "a number that the image's type can hold",         \
                 .default_text = "0",                                          \
                 .help = "the value outside the image, with border=constant"}, \
        .low = -FLT_MAX, .high = FLT_MAX                                       \
    }

pxf_status pxf_window_check(const pxf_value *border, pxf_error *error);
pxf_status pxf_window_check_fill(const pxf_value *border, pxf_type type, pxf_error *error);

/* Sets the border, the fill and the tolerance for an image of this type, with no weights, no divisor and no offset. */
pxf_status pxf_window_start(const pxf_value *border, pxf_type type, pxf_filter *filter, pxf_error *error);

/* Like pxf_lower_filter, these take the filter's weights even if they fail. */

/* Filters colour, and copies alpha from the stage's input. */
pxf_status pxf_lower_colour_filter(pxf_lowering *stage, pxf_filter *filter, pxf_error *error);
/* Filters alpha, and colour weighted by it. The weights are those of a blur: none negative, and 1 in all. */
pxf_status pxf_lower_blur(pxf_lowering *stage, pxf_filter *filter, pxf_error *error);

#endif

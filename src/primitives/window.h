/* What the primitives share that compute each pixel from a window around it. All treat each channel alone and alike. */
#ifndef PXF_PRIMITIVES_WINDOW_H
#define PXF_PRIMITIVES_WINDOW_H

#include <pixfuse/index.h>

#include "core/image.h"

enum {
    /* Of a side, for sums, medians and extremes. With this, the squared deviations of u8 sum within 32 bits. */
    PXF_MAX_WINDOW = 511
};

/* Pixel (x, y) of the result is made from `width` by `height` pixels of the input, from (x - anchor_x, y - anchor_y)
 * on, extended by the border rule. Only linear filters have even sides, or an anchor other than the centre. */
typedef struct pxf_window {
    pxf_shape shape; /* of the input */
    int32_t width, height, anchor_x, anchor_y;
    pxf_border border;
    float fill[PXF_MAX_CHANNELS]; /* values that the type holds exactly */
} pxf_window;

#endif

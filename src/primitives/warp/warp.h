/* The warp primitive: each pixel of the result is interpolated at the position in the input that a matrix gives it.
 * Channels are treated alone and alike. warp_math.h defines the positions and the interpolation, and skew_math.h how a
 * page's angle is found. */
#ifndef PXF_PRIMITIVES_WARP_WARP_H
#define PXF_PRIMITIVES_WARP_WARP_H

#include "primitives/window.h"

/* The value is how many pixels it takes each way. */
typedef enum pxf_warp_filter {
    PXF_WARP_NEAREST = 1,
    PXF_WARP_LINEAR = 2,
    PXF_WARP_CUBIC = 4
} pxf_warp_filter;

/* Its result has its input's type and channels. */
typedef struct pxf_warp {
    pxf_window window;             /* of one pixel: the input's shape and the border */
    double fill[PXF_MAX_CHANNELS]; /* in place of the window's, which lacks the digits of a storage type */
    pxf_warp_filter filter;        /* only the nearest takes a storage type */
    /* From (x, y, 1) of the result to the input, with pixels' centres at whole numbers. */
    double matrix[3][3];
    bool is_projective; /* else the last row is 0 0 1 */
    /* Above 0, each image is turned so that its lines of text are level, by at most so many degrees. The matrix is then
     * the identity, and the fill is the image's own paper. */
    double skew_limit;

    /* A spec need not have the rest, nor its window's shape and size. */
    int64_t source_width, source_height;            /* of the whole input */
    int64_t source_x, source_y, result_x, result_y; /* where the parts that the pass runs on start */
} pxf_warp, pxf_warp_spec;

#endif

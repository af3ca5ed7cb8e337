/* The Fourier primitive: a real two-dimensional transform of each channel of each image, and what is done with it.
 *
 * Back ends choose their own order of operations, so their results agree within the promised bounds and not to the bit.
 * A NaN or an infinity spoils its own channel of its own image, and no other. */
#ifndef PXF_PRIMITIVES_FOURIER_FOURIER_H
#define PXF_PRIMITIVES_FOURIER_FOURIER_H

#include <pixfuse/index.h>

#include "core/image.h"
#include "primitives/fourier/transform.h"

enum {
    PXF_MAX_FOURIER_SIDE = 1 << 24 /* padding included; up to here a float holds every frequency's number */
};

/* Real, and the same at (kx, ky) as at (-kx, -ky), so only columns 0 to width / 2 are given. The factor
 * 1 / (width * height) of the inverse transform is not in it. Tables are in NumPy's order: zero frequency first. */
typedef struct pxf_response {
    pxf_response_shape shape;
    int32_t term_count; /* 1 or 2; 0 for a mask */
    float mix[4], order;
    float *across[2]; /* for each term, width / 2 + 1 numbers */
    float *down[2];   /* for each term, `height` numbers */
    float *mask;      /* the gain at [kx * height + ky] */
} pxf_response;

typedef struct pxf_fourier {
    pxf_fourier_mode mode;
    pxf_shape input, result; /* without alpha */
    /* The transform's own size. In a FILTER the image lies at (left, top) within it, and `border` gives the rest; in
     * the other modes it is the image's size. */
    int32_t width, height, left, top;
    pxf_border border;
    float fill[PXF_MAX_CHANNELS];
    pxf_response response; /* FILTER */
} pxf_fourier;

/* The real planes that each image is transformed as. */
static inline int32_t pxf_fourier_planes(const pxf_fourier *fourier) {
    return fourier->mode == PXF_FOURIER_INVERSE ? fourier->result.channels : fourier->input.channels;
}

#endif

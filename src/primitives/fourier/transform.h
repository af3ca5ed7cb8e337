/* What a frequency stage asks of the Fourier primitive, in exact numbers. The planner pads and tabulates it. */
#ifndef PXF_PRIMITIVES_FOURIER_TRANSFORM_H
#define PXF_PRIMITIVES_FOURIER_TRANSFORM_H

#include <pixfuse/index.h>

#include "core/image.h"
#include "primitives/fourier/response_math.h"

/* The input is of any type and is taken at its own values. The result is f32, of the input's width and height. */
typedef enum pxf_fourier_mode {
    PXF_FOURIER_FORWARD, /* NumPy's fft2: channel c becomes a real channel 2c and an imaginary one 2c + 1 */
    PXF_FOURIER_INVERSE, /* the real part of NumPy's ifft2, from any such pairs */
    /* fftshift(log(1 + |fft2|)), each channel of each image scaled so that its largest finite value is 255, or left
     * at 0 if that is 0 */
    PXF_FOURIER_SPECTRUM,
    PXF_FOURIER_FILTER /* pad, fft2, multiply by the gain, ifft2, and cut the padding off */
} pxf_fourier_mode;

/* 1 at the frequency (fx, fy), and falling off around it. Only a Gaussian lies anywhere but at zero. */
typedef struct pxf_term {
    double cutoff, fx, fy;
} pxf_term;

typedef struct pxf_gain {
    pxf_response_shape shape;
    int32_t term_count;
    pxf_term terms[2];
    float mix[4]; /* as pxf_response_gain takes it */
    double order;
    pxf_picture mask; /* of the image's size. Its samples are the pipeline's own */
} pxf_gain;

typedef struct pxf_fourier_spec {
    pxf_fourier_mode mode;
    pxf_border border; /* wrap, unless it is a FILTER with terms */
    float fill[PXF_MAX_CHANNELS];
    pxf_gain gain; /* FILTER */
} pxf_fourier_spec;

#endif

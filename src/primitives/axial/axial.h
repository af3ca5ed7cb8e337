/* The axial primitive, which works along Z: each sample comes from those at its own place in some slices of its volume.
 * With a 2-D filter after it, it makes the blurs, boxes and resizes of three dimensions. */
#ifndef PXF_PRIMITIVES_AXIAL_AXIAL_H
#define PXF_PRIMITIVES_AXIAL_AXIAL_H

#include "primitives/resample/resample.h"

/* With v[k] for the sample in the k-th of those slices: */
typedef enum pxf_axial_operation {
    /* f32, from u8, u16 or f32. In the arithmetic's type, and for k = 0, 1, ... in that order,
     *     sum = fma(weight[k], v[k], sum), from +0
     * The result is sum / divisor, rounded to float. */
    PXF_AXIAL_SUM,
    /* The input's type. Any NaN gives a NaN, and -0 is below +0. A window takes u8, u16 and f32, a projection any type
     * but i16 and f16, and a scaling, which picks one slice, any. */
    PXF_AXIAL_LEAST,
    PXF_AXIAL_GREATEST
} pxf_axial_operation;

typedef enum pxf_axial_span {
    PXF_AXIAL_WINDOW,    /* the same taps around every slice, with the border rule */
    PXF_AXIAL_SCALING,   /* taps for each slice of the result, all inside the volume */
    PXF_AXIAL_PROJECTION /* all slices, with weights of 1 */
} pxf_axial_span;

typedef struct pxf_axial_spec {
    pxf_window window; /* its border and fill */
    pxf_axial_operation operation;
    pxf_axial_span span;
    pxf_exact_taps taps;       /* of a window, with weights only for a sum */
    pxf_scaling_filter filter; /* PXF_SCALING_NEAREST goes with an extreme, of one slice */
    bool averages;             /* a projection's sum is divided by the depth */
    double tolerance;          /* as a pxf_linear_filter's. A sum in double is taken whatever it is */
} pxf_axial_spec;

typedef struct pxf_axial {
    pxf_window window; /* of one pixel */
    pxf_axial_operation operation;
    pxf_axial_span span;
    pxf_arithmetic arithmetic; /* FIXED for an extreme */
    int32_t taps, anchor;      /* the most slices that any result has; a window's own slice among them */
    pxf_reach *reaches;        /* of a scaling: for each slice of the whole result */
    void *weights;             /* of a sum, but for a projection */
    int32_t pitch;             /* from the weights of one slice to those of the next; 0 for a window */
    double divisor;
} pxf_axial;

/* Whether an extreme's samples are not in the order of their bits, or have NaNs to be made canonical. */
static inline bool pxf_axial_has_keys(const pxf_axial *axial) {
    const pxf_type type = axial->window.shape.type;
    return axial->operation != PXF_AXIAL_SUM &&
           (type == PXF_F32 || (axial->span == PXF_AXIAL_PROJECTION && (type == PXF_I32 || type == PXF_F64)));
}

#endif

/* The complex transform of lines of one length, in place and unscaled. Going forward leaves the frequencies in a
 * scrambled order, which is the one that going backward takes, so nothing is ever sorted. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_AXIS_H
#define PXF_PRIMITIVES_FOURIER_CPU_AXIS_H

#include "primitives/fourier/cpu/kernels.h"

enum {
    PXF_MOST_BUTTERFLY_STAGES = 26 /* of at least two, for a length of up to 4 * PXF_MAX_FOURIER_SIDE */
};

typedef struct pxf_fft_axis {
    const pxf_fourier_kernels *kernels;
    int64_t length;
    int32_t *places;      /* the item of each frequency */
    int32_t *frequencies; /* the frequency of each item */

    /* The stages are for `length`, or else for the convolution of Bluestein's method. */
    int64_t staged_length;
    int32_t stage_count;
    pxf_butterflies stages[PXF_MOST_BUTTERFLY_STAGES];
    pxf_complex *twiddles;
    pxf_complex *chirp, *response; /* NULL without Bluestein's method */
} pxf_fft_axis;

/* Free the axis even if this fails. */
pxf_status pxf_axis_init(pxf_fft_axis *axis, int64_t length, const pxf_fourier_kernels *kernels, pxf_error *error);
void pxf_axis_free(pxf_fft_axis *axis);

static inline int64_t pxf_item_floats(const pxf_fft_axis *axis) {
    return 2 * (int64_t)axis->kernels->lanes;
}

/* The memory that the two functions below need as `spare`. */
static inline int64_t pxf_axis_spare_bytes(const pxf_fft_axis *axis) {
    return axis->chirp ? axis->staged_length * pxf_item_floats(axis) * (int64_t)sizeof(float) : 0;
}

void pxf_axis_transform(const pxf_fft_axis *axis, pxf_direction direction, float *line, float *spare);
/* Forward, times the gains, and backward. */
void pxf_axis_filter(const pxf_fft_axis *axis, const pxf_strip_gains *gains, float *line, float *spare);

#endif

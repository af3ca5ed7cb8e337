/* What the transforms of every back end are planned from. All of it is computed in double. */
#ifndef PXF_PRIMITIVES_FOURIER_FOURIER_TABLES_H
#define PXF_PRIMITIVES_FOURIER_FOURIER_TABLES_H

#include <pixfuse/base.h>

typedef struct pxf_complex {
    float re, im;
} pxf_complex;

/* The least product of 2s, 3s and 5s from `length` up. */
int64_t pxf_smooth_length(int64_t length);

/* exp(-2 pi i * k / n) */
pxf_complex pxf_root_of_unity(int64_t k, int64_t n);

/* Bluestein's method turns a transform of any `length` into a circular convolution of a smooth length `padded`, which
 * is at least 2 * length - 1. With F the forward transform of that length, and x * chirp filled up with zeros:
 *     DFT(x) = chirp * conj(F(conj(F(x * chirp) * response)))
 * `chirp` takes `length` numbers, and `response` takes `padded`. */
pxf_status pxf_bluestein_tables(int64_t length, int64_t padded, pxf_complex *chirp, pxf_complex *response,
                                pxf_error *error);

#endif

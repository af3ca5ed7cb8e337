/* Shared between the reference's files for the frequency stages. */
#ifndef TESTS_REFERENCE_FREQUENCY_H
#define TESTS_REFERENCE_FREQUENCY_H

#include <complex.h>

#include "internal.h"

double complex *ref_allocate_complex(int64_t count);
/* NumPy's fft2 and ifft2, in place. */
void ref_dft(double complex *plane, int64_t width, int64_t height);
void ref_inverse_dft(double complex *plane, int64_t width, int64_t height);

/* The gain of each bin of a transform of that size, in NumPy's order, to be freed. `mask` is for fftmask alone. */
double *ref_gains(const char *stage, const ref_image *mask, int64_t width, int64_t height);
/* How far a filter pads an axis before its first sample. */
int64_t ref_margin(const char *stage, int64_t length);

#endif

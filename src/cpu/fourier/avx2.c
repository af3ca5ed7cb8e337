/* The Fourier kernels, compiled for AVX2 and FMA. */
#include "cpu/simd/avx2.h"

#include "cpu/fourier/lanes_vector.h"

const pxf_fourier_kernels pxf_avx2_fourier_kernels = PXF_FOURIER_KERNELS;

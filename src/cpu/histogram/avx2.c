/* The kernels of histograms, compiled for AVX2. */
#include "cpu/simd/avx2.h"

#include "cpu/histogram/vector.h"

const pxf_histogram_kernels pxf_avx2_histogram_kernels = {widen_range, find_bins, find_shares};

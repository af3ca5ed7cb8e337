/* The kernels of medians and extremes, compiled for AVX2. */
#include "cpu/simd/avx2.h"

#include "cpu/rank/vector.h"

const pxf_rank_kernels pxf_avx2_rank_kernels = PXF_RANK_KERNELS;

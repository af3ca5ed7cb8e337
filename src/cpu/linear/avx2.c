/* The kernels of matrices and window sums, compiled for AVX2 and FMA. */
#include "cpu/simd/avx2.h"

#include "cpu/linear/vector_fixed_matrix.h"
#include "cpu/linear/vector_float_spread.h"
#include "cpu/linear/vector_real_matrix.h"
#include "cpu/linear/vector_statistics.h"
#include "cpu/linear/vector_totals.h"

const pxf_linear_kernels pxf_avx2_linear_kernels = PXF_LINEAR_KERNELS;

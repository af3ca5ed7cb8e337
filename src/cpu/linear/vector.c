/* The kernels of matrices and window sums on vectors. */
#include "cpu/simd/set.h"

#include "cpu/linear/vector_fixed_matrix.h"
#include "cpu/linear/vector_float_spread.h"
#include "cpu/linear/vector_real_matrix.h"
#include "cpu/linear/vector_small_box.h"
#include "cpu/linear/vector_statistics.h"
#include "cpu/linear/vector_totals.h"

const pxf_linear_kernels OF_SET(linear_kernels) = PXF_LINEAR_KERNELS;

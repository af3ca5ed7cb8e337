/* The kernels of matrices and window sums on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/matrix/cpu/vector_fixed_matrix.h"
#include "primitives/matrix/cpu/vector_real_matrix.h"
#include "primitives/sums/cpu/vector_float_spread.h"
#include "primitives/sums/cpu/vector_small_box.h"
#include "primitives/sums/cpu/vector_statistics.h"
#include "primitives/sums/cpu/vector_totals.h"

const pxf_linear_kernels OF_SET(linear_kernels) = PXF_LINEAR_KERNELS;

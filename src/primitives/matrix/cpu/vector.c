/* The kernels of matrices on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/matrix/cpu/vector_fixed_matrix.h"
#include "primitives/matrix/cpu/vector_real_matrix.h"

const pxf_matrix_kernels OF_SET(matrix_kernels) = {{enter_fixed, apply_fixed}, {enter_real, apply_real}};

/* The separable kernels on vectors. */
#include "backends/cpu/simd/set.h"

#include "primitives/separable/cpu/vector_fixed.h"
#include "primitives/separable/cpu/vector_pairing.h"
#include "primitives/separable/cpu/vector_real.h"

const pxf_separable_kernels OF_SET(separable_kernels) = PXF_SEPARABLE_KERNELS;

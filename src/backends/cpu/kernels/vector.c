/* The kernels of point programs and layouts on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_layout.h"
#include "primitives/point/cpu/vector_point.h"
#include "primitives/point/cpu/vector_storage.h"

const pxf_kernels OF_SET(kernels) = PXF_COMMON_KERNELS;

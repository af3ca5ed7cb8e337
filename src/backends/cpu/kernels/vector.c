/* The kernels of point programs and layouts on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/instruction_set.h"
#include "backends/cpu/kernels/vector_layout.h"
#include "primitives/point/cpu/vector_point.h"

void OF_SET(install)(pxf_kernels *kernels) {
    PXF_POINT_KERNEL_LIST(PXF_INSTALL)
    PXF_LAYOUT_KERNEL_LIST(PXF_INSTALL)
}

/* The row kernels on vectors, and the table of all that an instruction set has. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/instruction_set.h"
#include "backends/cpu/kernels/vector_layout.h"
#include "primitives/point/cpu/vector_point.h"
#include "primitives/separable/cpu/vector_fixed.h"
#include "primitives/separable/cpu/vector_pairing.h"
#include "primitives/separable/cpu/vector_real.h"

extern const pxf_fourier_kernels OF_SET(fourier_kernels);
extern const pxf_geometry_kernels OF_SET(geometry_kernels);
extern const pxf_histogram_kernels OF_SET(histogram_kernels);
extern const pxf_linear_kernels OF_SET(linear_kernels);
extern const pxf_rank_kernels OF_SET(rank_kernels);

void OF_SET(install)(pxf_kernels *kernels) {
    PXF_POINT_KERNEL_LIST(PXF_INSTALL)
    PXF_LAYOUT_KERNEL_LIST(PXF_INSTALL)
    PXF_REAL_FILTER_KERNEL_LIST(PXF_INSTALL)
    kernels->filter[PXF_ARITHMETIC_FIXED] = (pxf_filter_kernels){widen_fixed, rows_fixed, columns_fixed};
    kernels->unpair = unpair;
    kernels->fourier = &OF_SET(fourier_kernels);
    kernels->geometry = &OF_SET(geometry_kernels);
    kernels->histogram = &OF_SET(histogram_kernels);
    kernels->linear = &OF_SET(linear_kernels);
    kernels->rank = &OF_SET(rank_kernels);
}

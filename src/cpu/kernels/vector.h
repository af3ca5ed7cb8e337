/* Every vector kernel. An instruction set's file includes its header from simd/, then this. */
#ifndef PXF_CPU_KERNELS_VECTOR_H
#define PXF_CPU_KERNELS_VECTOR_H

#include "cpu/kernels/vector_fixed.h"
#include "cpu/kernels/vector_layout.h"
#include "cpu/kernels/vector_pairing.h"
#include "cpu/kernels/vector_point.h"
#include "cpu/kernels/vector_real.h"

static void install_vector_kernels(pxf_kernels *kernels) {
    PXF_POINT_KERNEL_LIST(PXF_INSTALL)
    PXF_LAYOUT_KERNEL_LIST(PXF_INSTALL)
    PXF_REAL_FILTER_KERNEL_LIST(PXF_INSTALL)
    kernels->filter[PXF_ARITHMETIC_FIXED] = (pxf_filter_kernels){widen_fixed, rows_fixed, columns_fixed};
    kernels->unpair = unpair;
}

#endif

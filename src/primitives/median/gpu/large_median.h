/* Medians of any size, for what does not fit a strip. */
#ifndef PXF_PRIMITIVES_MEDIAN_GPU_LARGE_MEDIAN_H
#define PXF_PRIMITIVES_MEDIAN_GPU_LARGE_MEDIAN_H

#include "backends/gpu/window/large_launch.h"

pxf_filter_adder pxf_add_large_median;

/* SKIPS_MISSING and NODATA, for the kernels of small medians too. */
void pxf_define_missing(pxf_kernel_builder *builder, const pxf_median *median);

#endif

/* The routes that take any pass of their kind, whatever its size, type, channels and programs. */
#ifndef PXF_BACKENDS_GPU_WINDOW_LARGE_WINDOWS_H
#define PXF_BACKENDS_GPU_WINDOW_LARGE_WINDOWS_H

#include "backends/gpu/recipe_parts.h"

pxf_pass_adder pxf_add_large_median;
pxf_pass_adder pxf_add_large_extreme;
pxf_pass_adder pxf_add_large_matrix;
/* PXF_KIND_SUMS on f32 only. */
pxf_pass_adder pxf_add_float_sums;

#endif

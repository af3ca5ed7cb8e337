/* Extremes under a shape of any size, for what does not fit a strip. */
#ifndef PXF_PRIMITIVES_EXTREME_GPU_LARGE_EXTREME_H
#define PXF_PRIMITIVES_EXTREME_GPU_LARGE_EXTREME_H

#include "backends/gpu/window/large_launch.h"

pxf_pass_adder pxf_add_large_extreme;

#endif

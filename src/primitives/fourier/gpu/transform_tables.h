/* The tables at the ends of a sweep. Each call adds to a kernel's constants, and says in `plan` where. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_TABLES_H
#define PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_TABLES_H

#include "backends/gpu/kernel_source.h"
#include "primitives/fourier/gpu/transform_launch.h"

void pxf_add_sweep_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_sweep_kind kind,
                          pxf_transform_plan *plan);
void pxf_add_unfold_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_transform_plan *plan);

#endif

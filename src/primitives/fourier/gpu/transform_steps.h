/* The steps by which kernels/transform.cl transforms a line, and their tables. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_STEPS_H
#define PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_STEPS_H

#include "backends/gpu/kernel_source.h"
#include "primitives/fourier/gpu/transform_lines.h"

typedef struct pxf_line_job {
    bool forward, backward; /* with both, the gain comes between them */
    bool reports;
} pxf_line_job;

/* Adds the steps and their tables to the kernel, and fills in what `plan` says of them. It has its `block_lines`. */
void pxf_kernel_add_steps(pxf_kernel_builder *builder, const pxf_line_plan *line, pxf_line_job job,
                          pxf_transform_plan *plan);

#endif

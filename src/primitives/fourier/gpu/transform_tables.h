/* A Fourier pass is sweeps over a work buffer. Here are their plans, and the tables at their ends. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_TABLES_H
#define PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_TABLES_H

#include "backends/gpu/kernel_source.h"
#include "primitives/fourier/gpu/transform_lines.h"

typedef enum pxf_sweep_kind {
    PXF_SWEEP_ROWS,
    PXF_SWEEP_COLUMNS,
    PXF_SWEEP_ROWS_BACKWARD,
    PXF_SWEEP_KINDS
} pxf_sweep_kind;

typedef struct pxf_sweeps {
    const pxf_gpu_traits *traits;
    const pxf_fourier *fourier;
    pxf_line_plan row, column;
    pxf_transform_plan plans[PXF_SWEEP_KINDS]; /* without their tables */
    pxf_line_blocks blocks[PXF_SWEEP_KINDS];
    int32_t tile_columns; /* of the half spectrum */
    int64_t work_bytes;
} pxf_sweeps;

/* Each adds to a kernel's constants, and says in `plan` where. */
void pxf_add_sweep_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_sweep_kind kind,
                          pxf_transform_plan *plan);
void pxf_add_unfold_tables(pxf_kernel_builder *builder, const pxf_sweeps *sweeps, pxf_transform_plan *plan);

#endif

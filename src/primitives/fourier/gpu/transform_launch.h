/* A Fourier pass is sweeps over a work buffer. */
#ifndef PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_LAUNCH_H
#define PXF_PRIMITIVES_FOURIER_GPU_TRANSFORM_LAUNCH_H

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

pxf_sweeps pxf_sweeps_of(const pxf_gpu_traits *traits, const pxf_pass *pass);

/* These fill a cleared launch, but for its buffers. A sweep that meets an image takes its program, and the shape of
 * that program's first source; the others take NULL. A store program here takes one sample at a time. */
pxf_status pxf_transform_launch(pxf_launch *launch, const pxf_sweeps *sweeps, pxf_sweep_kind kind,
                                const pxf_point_program *program, const pxf_shape *source, pxf_error *error);
/* Turns the half spectrum that the rows and the columns leave into the result of FORWARD or SPECTRUM. */
pxf_status pxf_unfold_launch(pxf_launch *launch, const pxf_sweeps *sweeps, const pxf_point_program *store,
                             pxf_error *error);

#endif

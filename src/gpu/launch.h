/* The kinds of launch that a recipe is made of. Each call fills a cleared launch, but for its buffers. */
#ifndef PXF_GPU_LAUNCH_H
#define PXF_GPU_LAUNCH_H

#include "gpu/recipe.h"

/* `source` is the shape of the program's first source. */
pxf_status pxf_point_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_program *program,
                            const pxf_shape *source, pxf_error *error);

/* A filter of any length takes two launches, with a buffer of middles between them. */
pxf_image pxf_long_middle_layout(const pxf_separable *filter);
pxf_status pxf_long_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_separable *filter,
                           bool along_rows, pxf_error *error);

/* A Fourier transform is sweeps over a work buffer. Those that meet an image take its program, and the shape of that
 * program's first source; the others take NULL. A store program here takes one sample at a time. */
typedef enum pxf_transform_sweep {
    PXF_SWEEP_ROWS,
    PXF_SWEEP_COLUMNS,
    PXF_SWEEP_ROWS_BACKWARD
} pxf_transform_sweep;

int64_t pxf_transform_work_bytes(const pxf_gpu_traits *traits, const pxf_fourier *fourier);
pxf_status pxf_transform_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_fourier *fourier,
                                pxf_transform_sweep kind, const pxf_program *program, const pxf_shape *source,
                                pxf_error *error);
/* Turns the half spectrum that the rows and the columns leave into the result of FORWARD or SPECTRUM. */
pxf_status pxf_unfold_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_fourier *fourier,
                             const pxf_program *store, pxf_error *error);

#endif

/* The kinds of launch that a recipe is made of. Each call fills a cleared launch, but for its buffers. */
#ifndef PXF_BACKENDS_GPU_LAUNCH_H
#define PXF_BACKENDS_GPU_LAUNCH_H

#include "backends/gpu/recipe.h"

/* `source` is the shape of the program's first source. */
pxf_status pxf_point_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_point_program *program,
                            const pxf_shape *source, pxf_error *error);

/* A filter of any length takes two launches, with a buffer of middles between them. */
pxf_image pxf_long_middle_layout(const pxf_separable *filter);
pxf_status pxf_long_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_separable *filter,
                           bool along_rows, pxf_error *error);

#endif

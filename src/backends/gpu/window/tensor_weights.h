/* A filter's weights as the banded matrices that kernels/tensor.h multiplies by. */
#ifndef PXF_BACKENDS_GPU_WINDOW_TENSOR_WEIGHTS_H
#define PXF_BACKENDS_GPU_WINDOW_TENSOR_WEIGHTS_H

#include "backends/gpu/kernel_source.h"

enum {
    PXF_SLAB = 2 * PXF_STEP,                 /* the inputs of one matrix product */
    PXF_SLAB_BYTES = 2 * PXF_STEP * PXF_SLAB /* the weights' high bytes, then their low ones */
};

/* For so many times PXF_STEP inputs. The last may be short. */
static inline int32_t pxf_slabs(int32_t steps) {
    return (steps + 1) / 2;
}

/* `first_tap` is how many samples into its first slab the window of a tile's first column starts. The weights of the
 * row and of the column are multiplied by their `scales`. */
void pxf_kernel_add_separable_slabs(pxf_kernel_builder *builder, const pxf_separable *filter, int32_t first_tap,
                                    int32_t row_steps, int32_t window_steps, const int32_t scales[2]);
/* A row after another. Weights that all fit a byte become high bytes. */
void pxf_kernel_add_matrix_slabs(pxf_kernel_builder *builder, const pxf_matrix *matrix, int32_t first_tap,
                                 int32_t row_steps);

#endif

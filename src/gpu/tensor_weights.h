/* A filter's weights as the banded matrices that kernels/tensor_filter.h multiplies by. */
#ifndef PXF_GPU_TENSOR_WEIGHTS_H
#define PXF_GPU_TENSOR_WEIGHTS_H

#include "gpu/kernel_source.h"

enum {
    PXF_SLAB = 32,                           /* the inputs of one matrix product */
    PXF_SLAB_BYTES = 2 * PXF_STEP * PXF_SLAB /* the weights' high bytes, then their low ones */
};

/* `first_tap` is how many samples into its first slab the window of a tile's first column starts. */
void pxf_kernel_add_tensor_weights(pxf_kernel_builder *builder, const pxf_separable *filter, int32_t first_tap,
                                   int32_t row_slabs, int32_t column_slabs);

#endif

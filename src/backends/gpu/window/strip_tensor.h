/* Host code for kernels/tensor.h, and of kernels/tensor_filter.h, which filters along rows and then columns. */
#ifndef PXF_BACKENDS_GPU_WINDOW_STRIP_TENSOR_H
#define PXF_BACKENDS_GPU_WINDOW_STRIP_TENSOR_H

#include "backends/gpu/window/strip.h"

enum {
    PXF_SLAB = 2 * PXF_STEP,                 /* the inputs of one matrix product */
    PXF_SLAB_BYTES = 2 * PXF_STEP * PXF_SLAB /* the weights' high bytes, then their low ones */
};

/* For so many times PXF_STEP inputs. The last may be short. */
static inline int32_t pxf_slabs(int32_t steps) {
    return (steps + 1) / 2;
}

/* The weights along the window's row and down its column, and what each are to be multiplied by. */
typedef struct pxf_tensor_taps {
    const int16_t *row, *column;
    int32_t row_scale, column_scale;
    bool is_blur;
} pxf_tensor_taps;

/* For any filter on tensor cores. */
void pxf_size_tensor_row(pxf_strip *strip);
void pxf_add_tensor_row(pxf_kernel_builder *builder, const pxf_strip *strip, int32_t slabs, pxf_kernel_arguments *a);
/* For tensor_filter.h. */
bool pxf_size_tensor_filter(pxf_strip *strip, int attempt);
void pxf_add_tensor_filter(pxf_kernel_builder *builder, const pxf_strip *strip, const pxf_tensor_taps *taps,
                           pxf_kernel_arguments *a);

/* Add weights as banded matrices: those of a row and a column, or a weight for each pixel of the window, row by row. */
void pxf_add_filter_slabs(pxf_kernel_builder *builder, const pxf_strip *strip, const pxf_tensor_taps *taps);
void pxf_add_window_slabs(pxf_kernel_builder *builder, const pxf_strip *strip, const int16_t *weights, int32_t scale);

#endif

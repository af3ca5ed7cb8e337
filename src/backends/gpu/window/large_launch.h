/* What the launches for windows of any size share; kernels/large_window.h is the device code. */
#ifndef PXF_BACKENDS_GPU_WINDOW_LARGE_LAUNCH_H
#define PXF_BACKENDS_GPU_WINDOW_LARGE_LAUNCH_H

#include "backends/gpu/kernel_source.h"

/* Adds the launches of a pass's filter alone, between two buffers. It may use PXF_WORK_SLOT. */
typedef pxf_status pxf_filter_adder(pxf_recipe *recipe, const pxf_pass *pass, int32_t from, int32_t to,
                                    pxf_error *error);

/* The same with a launch for each of the pass's programs that is not a copy. A large window is limited by arithmetic,
 * so running them apart costs little. */
pxf_status pxf_add_between_programs(pxf_recipe *recipe, const pxf_pass *pass, pxf_filter_adder *add_filter,
                                    pxf_error *error);

/* Describes the window to a launch and its kernel. */
void pxf_large_describe(pxf_launch *launch, pxf_kernel_builder *builder, const pxf_window *window);
/* Gives the launch a block for each tile of `width` by `height` pixels in each channel. */
void pxf_large_cut(pxf_launch *launch, int64_t width, int64_t height, int32_t tile_width, int32_t tile_height);

/* A plane for each channel, with one row more than the image for the fill. */
pxf_image pxf_large_planes(const pxf_shape *shape, int64_t sample_bytes, int64_t row_bytes);

/* Weights as kernels/taps.h takes them. */
void pxf_kernel_add_taps(pxf_kernel_builder *builder, const char *macro, const void *weights, size_t count,
                         pxf_arithmetic arithmetic);

/* A launch's `adjust` that swaps the rows and the columns of its source and its target. */
void pxf_adjust_transposed(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *arguments);

#endif

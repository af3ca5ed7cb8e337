/* The host's half of kernels/long_filter.cl. */
#include <string.h>

#include "backends/gpu/kernel_source.h"
#include "backends/gpu/launch.h"
#include "backends/gpu/window/large_launch.h"
#include "core/memory.h"

enum {
    THREADS = PXF_MIN_THREADS,
    BLOCK_POSITIONS = THREADS / PXF_LONG_LINES * PXF_STEP
};

pxf_image pxf_long_middle_layout(const pxf_separable *filter) {
    pxf_image layout = {.shape = filter->window.shape,
                        .stride_channel = (int64_t)pxf_arithmetic_size(filter->arithmetic)};
    layout.stride_x = layout.stride_channel * filter->window.shape.channels;
    layout.stride_y = layout.stride_x * filter->window.shape.width;
    layout.stride_batch = layout.stride_y * (filter->window.shape.height + 1);
    return layout;
}

static void transpose(pxf_kernel_view *view) {
    const pxf_index stride_x = view->stride_x;
    view->stride_x = view->stride_y;
    view->stride_y = stride_x;
}

void pxf_bind_transposed(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
    (void)launch, (void)images;
    transpose(&a->source);
    transpose(&a->target);
}

void pxf_kernel_add_taps(pxf_kernel_builder *builder, const char *macro, const void *weights, size_t count,
                         pxf_arithmetic arithmetic) {
    const size_t bytes = count * (arithmetic == PXF_ARITHMETIC_DOUBLE ? 8 : 4);
    void *taps = pxf_kernel_constants(builder, macro, bytes);
    if (taps && arithmetic != PXF_ARITHMETIC_FIXED)
        memcpy(taps, weights, bytes);
    else if (taps)
        for (size_t k = 0; k < count; k++)
            ((int32_t *)taps)[k] = ((const int16_t *)weights)[k];
}

pxf_status pxf_long_launch(pxf_launch *launch, const pxf_gpu_traits *traits, const pxf_separable *filter,
                           bool along_rows, pxf_error *error) {
    const pxf_taps *taps = along_rows ? &filter->row : &filter->column;
    pxf_kernel_arguments *a = &launch->arguments;
    launch->bind = along_rows ? NULL : pxf_bind_transposed;
    a->width = along_rows ? filter->window.shape.width : filter->window.shape.height;
    a->height = (int)(along_rows ? filter->window.shape.height : filter->window.shape.width);
    a->channels = filter->window.shape.channels;
    a->taps = taps->count;
    a->anchor = taps->anchor;
    a->blocks_across = (unsigned)pxf_divide_up(a->width, BLOCK_POSITIONS);
    a->blocks_down = (unsigned)pxf_divide_up(((int64_t)a->height + along_rows) * a->channels, PXF_LONG_LINES);

    pxf_kernel_builder builder = {0};
    pxf_kernel_add_window(&builder, &filter->window, a);
    pxf_kernel_add_separable(&builder, filter, a);
    pxf_kernel_add_taps(&builder, "WEIGHTS_AT", taps->weights, (size_t)taps->count, filter->arithmetic);
    pxf_kernel_define(&builder, "ALONG_ROWS", along_rows);
    pxf_kernel_define(&builder, "BYTE_SAMPLES", along_rows && filter->arithmetic == PXF_ARITHMETIC_FIXED);
    /* The tile stays within PXF_MIN_LOCAL_BYTES, and has no more positions than the block has threads. */
    pxf_kernel_define(&builder, "CHUNK_TAPS", filter->arithmetic == PXF_ARITHMETIC_DOUBLE ? 48 : 64);
    const char *const files[] = {pxf_text_of_filter_math_h, pxf_text_of_taps_h, pxf_text_of_long_filter_cl, NULL};
    return pxf_kernel_finish(&builder, traits, THREADS, 4, files, launch, error);
}

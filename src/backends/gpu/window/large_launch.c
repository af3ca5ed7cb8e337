#include "backends/gpu/window/large_launch.h"

#include <string.h>

#include "core/memory.h"

pxf_status pxf_add_between_programs(pxf_recipe *recipe, const pxf_pass *pass, pxf_filter_adder *add_filter,
                                    pxf_error *error) {
    int32_t from = pass->load.sources[0];
    if (!pxf_point_is_copy(&pass->load)) {
        pxf_shape loaded = *pxf_recipe_shape(recipe, from);
        loaded.has_alpha = false;
        loaded.alpha = 0;
        loaded.type = pxf_point_type(&pass->load);
        loaded.channels = pass->load.per_sample ? loaded.channels : pass->load.output_count;
        from = pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&loaded), PXF_IMAGE_SLOT);
        PXF_TRY(pxf_recipe_add_point(recipe, &pass->load, pass->load.sources[0], from, error));
    }
    if (pxf_point_is_copy(&pass->store))
        return add_filter(recipe, pass, from, pass->target, error);
    const int32_t to = pxf_recipe_add_buffer(recipe, pxf_scratch_layout(&pass->filtered), PXF_SECOND_IMAGE_SLOT);
    PXF_TRY(add_filter(recipe, pass, from, to, error));
    return pxf_recipe_add_point(recipe, &pass->store, to, pass->target, error);
}

void pxf_large_describe(pxf_launch *launch, pxf_kernel_builder *builder, const pxf_window *window) {
    pxf_kernel_arguments *a = &launch->arguments;
    pxf_kernel_add_window(builder, window, a);
    a->width = window->shape.width;
    a->height = (int)window->shape.height;
    a->channels = window->shape.channels;
    a->own.large = (pxf_large_window){
        .width = window->width, .height = window->height, .anchor_x = window->anchor_x, .anchor_y = window->anchor_y};
}

void pxf_large_cut(pxf_launch *launch, int64_t width, int64_t height, int32_t tile_width, int32_t tile_height) {
    pxf_kernel_arguments *a = &launch->arguments;
    pxf_large_window *large = &a->own.large;
    large->tile_width = tile_width;
    large->tile_height = tile_height;
    large->tiles_across = (unsigned)pxf_divide_up(width, tile_width);
    large->tiles_down = (unsigned)pxf_divide_up(height, tile_height);
    a->blocks_across = large->tiles_across * (unsigned)a->channels;
    a->blocks_down = large->tiles_down;
}

pxf_image pxf_large_planes(const pxf_shape *shape, int64_t sample_bytes, int64_t row_bytes) {
    const int64_t plane_bytes = row_bytes * (shape->height + 1);
    return (pxf_image){.shape = *shape,
                       .stride_x = sample_bytes,
                       .stride_y = row_bytes,
                       .stride_channel = plane_bytes,
                       .stride_batch = plane_bytes * shape->channels};
}

static void transpose(pxf_kernel_view *view) {
    const pxf_index stride_x = view->stride_x;
    view->stride_x = view->stride_y;
    view->stride_y = stride_x;
}

void pxf_adjust_transposed(const pxf_launch *launch, const pxf_launch_images *images, pxf_kernel_arguments *a) {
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

#include "backends/gpu/enqueue.h"

#include "core/memory.h"

static pxf_image image_of(const pxf_gpu_state *s, int32_t buffer) {
    if (s->recipe->buffers[buffer].slot < 0)
        return s->images[buffer];
    pxf_image image = s->recipe->buffers[buffer].layout;
    image.data = s->slots[s->recipe->buffers[buffer].slot].memory;
    return image;
}

static pxf_image cut(pxf_image image, pxf_image_range images, const pxf_launch_part *part, int64_t x, int64_t y) {
    if (images.count) {
        image.shape.batch = images.count;
        image.offset += images.first * image.stride_batch;
    }
    if (part->width) {
        image.shape.width = part->width;
        image.shape.height = part->height;
        image.offset += x * image.stride_x + y * image.stride_y;
    }
    return image;
}

pxf_kernel_view pxf_kernel_view_of(const pxf_image *image) {
    return (pxf_kernel_view){image->offset, image->stride_x, image->stride_y, image->stride_channel,
                             image->stride_batch};
}

pxf_status pxf_launch_arguments(const pxf_launch *launch, const pxf_launch_images *whole, pxf_image_range images,
                                pxf_kernel_arguments *a, uint32_t *blocks, pxf_error *error) {
    const pxf_launch_part *part = &launch->part;
    const pxf_image source = cut(*whole->source, images, part, part->from_x, part->from_y);
    const pxf_image side = cut(*whole->side, images, part, part->from_x, part->from_y);
    const pxf_image target = cut(*whole->target, images, part, part->to_x, part->to_y);
    *a = launch->arguments;
    a->source = pxf_kernel_view_of(&source);
    a->side = pxf_kernel_view_of(&side);
    a->target = pxf_kernel_view_of(&target);
    a->source_packed = pxf_image_rows_packed(&source);
    a->target_packed = pxf_image_rows_packed(&target);
    a->batch = source.shape.batch;
    if (launch->adjust)
        launch->adjust(launch, &(pxf_launch_images){&source, &side, &target}, a);
    const int64_t count = (int64_t)a->blocks_across * a->blocks_down * a->batch;
    if (count > INT32_MAX)
        return pxf_fail(error, PXF_ERROR_DEVICE, "the batch is too large for one launch; run it in parts");
    *blocks = (uint32_t)count;
    return PXF_OK;
}

static pxf_status set_up_launch(const pxf_gpu_state *s, int32_t index, pxf_image_range images, pxf_error *error) {
    const pxf_launch *launch = &s->recipe->launches[index];
    const pxf_image source = image_of(s, launch->source), side = image_of(s, launch->side);
    const pxf_image target = image_of(s, launch->target);
    pxf_ready_launch *ready = &s->launches[index];
    ready->launch = launch;
    ready->buffers[PXF_SOURCE_PARAMETER] = source.data;
    ready->buffers[PXF_SIDE_PARAMETER] = side.data;
    ready->buffers[PXF_TARGET_PARAMETER] = target.data;
    ready->buffers[PXF_WORK_PARAMETER] = image_of(s, launch->work).data;
    return pxf_launch_arguments(launch, &(pxf_launch_images){&source, &side, &target}, images, &ready->arguments,
                                &ready->blocks, error);
}

/* A chain has each launch once. */
static bool is_chain(const pxf_gpu_state *s) {
    return s->gpu->driver->launch_chain && !s->skips_chain && s->recipe->launch_count > 1 &&
           !pxf_recipe_has_sub_batches(s->recipe, 0);
}

pxf_status pxf_gpu_enqueue(pxf_gpu_state *s, void *stream, pxf_error *error) {
    pxf_gpu *gpu = s->gpu;
    const int32_t count = s->recipe->launch_count;
    const bool chained = is_chain(s);
    s->skips_chain = false;
    for (int32_t i = 0, end = 0; i < count; i = end) {
        const pxf_sub_batches sub_batches = s->recipe->launches[i].sub_batches;
        const int64_t batch = s->recipe->buffers[s->recipe->launches[i].source].layout.shape.batch;
        end = i + (sub_batches.launches ? sub_batches.launches : 1);
        for (int64_t first = 0; first < batch; first += sub_batches.images ? sub_batches.images : batch) {
            for (int32_t k = i; k < end; k++) {
                PXF_TRY(
                    set_up_launch(s, k, (pxf_image_range){first, pxf_min(sub_batches.images, batch - first)}, error));
                if (!chained)
                    PXF_TRY(gpu->driver->launch(gpu, &s->launches[k], stream, error));
            }
        }
    }
    return chained ? gpu->driver->launch_chain(gpu, &s->chain, s->launches, count, stream, error) : PXF_OK;
}

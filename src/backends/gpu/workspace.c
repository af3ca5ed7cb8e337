#include "backends/gpu/workspace.h"

#include <stdlib.h>

#include "backends/gpu/enqueue.h"
#include "backends/gpu/kernel_store.h"
#include "backends/gpu/transfer.h"
#include "core/clock.h"
#include "core/memory.h"

pxf_status pxf_gpu_create_state(pxf_device *device, void **state, pxf_error *error) {
    pxf_gpu_state *s = *state = calloc(1, sizeof *s);
    if (!s)
        return pxf_fail_memory(error, "a workspace");
    s->gpu = (pxf_gpu *)device;
    return PXF_OK;
}

static void release_block(pxf_gpu_state *s, pxf_gpu_block *block) {
    if (!block->memory)
        return;
    /* By now the caller's stream may be gone, so it cannot be that one alone that is waited for. */
    if (s->may_be_running && s->gpu->driver->finish)
        s->gpu->driver->finish(s->gpu);
    s->may_be_running = false;
    s->gpu->driver->deallocate(s->gpu, block->memory);
    *block = (pxf_gpu_block){0};
}

static void release_chain(pxf_gpu_state *s) {
    if (s->chain)
        s->gpu->driver->destroy_chain(s->gpu, s->chain);
    s->chain = NULL;
}

void pxf_gpu_destroy_state(void *state) {
    pxf_gpu_state *s = state;
    for (int32_t i = 0; i < s->launch_room; i++)
        release_block(s, &s->constants[i]);
    for (int32_t i = 0; i < s->buffer_room; i++) {
        release_block(s, &s->slots[i]);
        release_block(s, &s->mirrors[i]);
    }
    release_chain(s);
    free(s->launches);
    free(s->constants);
    free(s->slots);
    free(s->mirrors);
    free(s->images);
    free(s->staging);
    free(s);
}

static bool make_room(pxf_gpu_state *s, size_t launches, size_t buffers) {
    const size_t launch_room = (size_t)s->launch_room, buffer_room = (size_t)s->buffer_room;
    if (launches > launch_room) {
        if (!pxf_grow_array(&s->launches, launch_room, launches, sizeof *s->launches) ||
            !pxf_grow_array(&s->constants, launch_room, launches, sizeof *s->constants))
            return false;
        s->launch_room = (int32_t)launches;
    }
    if (buffers > buffer_room) {
        if (!pxf_grow_array(&s->slots, buffer_room, buffers, sizeof *s->slots) ||
            !pxf_grow_array(&s->mirrors, buffer_room, buffers, sizeof *s->mirrors) ||
            !pxf_grow_array(&s->images, buffer_room, buffers, sizeof *s->images))
            return false;
        s->buffer_room = (int32_t)buffers;
    }
    return true;
}

pxf_status pxf_gpu_attach(void *state, const void *recipe, pxf_error *error) {
    pxf_gpu_state *s = state;
    release_chain(s);
    s->skips_chain = s->recipe != NULL;
    s->recipe = recipe;
    s->ready_launches = 0;
    const int64_t buffers = pxf_max(s->recipe->slot_count, pxf_given_images(s->recipe->schedule));
    return make_room(s, (size_t)s->recipe->launch_count, (size_t)buffers) ? PXF_OK
                                                                          : pxf_fail_memory(error, "a workspace");
}

/* `contents` are uploaded, if they are not NULL, unless the block has them. */
static pxf_status grow(pxf_gpu_state *s, pxf_gpu_block *block, size_t bytes, const void *contents, pxf_error *error) {
    if (block->memory && bytes <= block->bytes && contents == block->contents)
        return PXF_OK;
    release_block(s, block);
    PXF_TRY(s->gpu->driver->allocate(s->gpu, bytes, contents, &block->memory, error));
    *block = (pxf_gpu_block){block->memory, bytes, contents};
    return PXF_OK;
}

/* Constants that fit are overwritten on the stream, behind any run that still reads the old ones. */
static pxf_status ready_launches(pxf_gpu_state *s, void *stream, pxf_error *error) {
    for (; s->ready_launches < s->recipe->launch_count; s->ready_launches++) {
        const pxf_launch *launch = &s->recipe->launches[s->ready_launches];
        pxf_ready_launch *ready = &s->launches[s->ready_launches];
        pxf_gpu_block *block = &s->constants[s->ready_launches];
        PXF_TRY(pxf_gpu_get_first_kernel(s->gpu, launch, s->recipe->launch_count - s->ready_launches, &ready->kernel,
                                         error));
        if (!block->memory || launch->constant_bytes > block->bytes)
            PXF_TRY(grow(s, block, launch->constant_bytes, launch->constants, error));
        else if (launch->constants)
            PXF_TRY(s->gpu->driver->upload(s->gpu, launch->constants, block->memory, 0, launch->constant_bytes, stream,
                                           error));
        ready->buffers[PXF_CONSTANTS_PARAMETER] = block->memory;
    }
    return PXF_OK;
}

/* An image that stands for each of a batch crosses to the device once. */
static pxf_image without_repeats(pxf_image image) {
    if (image.stride_batch == 0)
        image.shape.batch = 1;
    return image;
}

static pxf_status make_resident(pxf_gpu_state *s, int32_t index, const pxf_image *image, pxf_error *error) {
    pxf_image *resident = &s->images[index];
    *resident = *image;
    if (image->memory != PXF_MEMORY_HOST)
        return PXF_OK;
    const pxf_shape shape = without_repeats(*image).shape;
    PXF_TRY(grow(s, &s->mirrors[index], pxf_shape_bytes(&shape), NULL, error));
    *resident = pxf_image_wrap(&image->shape, s->mirrors[index].memory);
    resident->memory = s->gpu->device.record.info.memory;
    if (shape.batch != image->shape.batch)
        resident->stride_batch = 0;
    return PXF_OK;
}

static pxf_status allocate_images(pxf_gpu_state *s, const pxf_image images[], pxf_error *error) {
    const pxf_recipe *recipe = s->recipe;
    for (int32_t i = 0; i < pxf_given_images(recipe->schedule); i++)
        PXF_TRY(make_resident(s, i, &images[i], error));
    for (int32_t i = 0; !s->ready_launches && i < recipe->slot_count; i++)
        if (recipe->slot_bytes[i])
            PXF_TRY(
                grow(s, &s->slots[i], (size_t)recipe->slot_bytes[i], pxf_slot_contents(recipe->schedule, i), error));
    return PXF_OK;
}

static pxf_status set_up(pxf_gpu_state *s, const pxf_image images[], void *stream, pxf_error *error) {
    static const char *const roles[] = {"the input", "the output", "an operand"};
    double bytes = 0;
    for (int32_t i = 0; i < pxf_given_images(s->recipe->schedule); i++) {
        PXF_TRY(pxf_gpu_check_resident(s->gpu, &images[i], roles[pxf_min(i, PXF_FIRST_OPERAND_BUFFER)], error));
        bytes += (double)pxf_shape_bytes(&images[i].shape);
    }
    const pxf_status status = allocate_images(s, images, error);
    if (status == PXF_ERROR_MEMORY)
        pxf_error_prefix(
            error, "this takes %.1f MB of the device's %.1f; use a smaller image or batch, or the device cpu: ",
            (bytes + (double)pxf_recipe_bytes(s->recipe)) / 1e6, (double)s->gpu->device.record.info.memory_bytes / 1e6);
    return status == PXF_OK ? ready_launches(s, stream, error) : status;
}

/* The time since `*since`, which moves on to now. */
static double lap(double *since) {
    const double start = *since;
    *since = pxf_now_ms();
    return *since - start;
}

pxf_status pxf_gpu_run(void *state, const pxf_image images[], void *stream, double phase_ms[PXF_PHASE_COUNT],
                       pxf_error *error) {
    pxf_gpu_state *s = state;
    pxf_gpu *gpu = s->gpu;
    double clock = pxf_now_ms();
    PXF_TRY(set_up(s, images, stream, error));
    phase_ms[PXF_PHASE_STARTUP] = lap(&clock);

    const bool downloads = images[PXF_OUTPUT_BUFFER].memory == PXF_MEMORY_HOST;
    bool waits = downloads;
    for (int32_t i = 0; i < pxf_given_images(s->recipe->schedule); i++) {
        if (i == PXF_OUTPUT_BUFFER || images[i].memory != PXF_MEMORY_HOST)
            continue;
        const pxf_image from = without_repeats(images[i]);
        PXF_TRY(pxf_gpu_transfer(gpu, &from, &s->images[i], &s->staging, stream, error));
        phase_ms[PXF_PHASE_UPLOAD] += lap(&clock);
        waits = true;
    }
    s->may_be_running |= !waits;
    PXF_TRY(pxf_gpu_enqueue(s, stream, error));
    if (waits) {
        PXF_TRY(gpu->driver->synchronize(gpu, stream, error));
        phase_ms[PXF_PHASE_COMPUTE] = lap(&clock);
    }
    if (downloads) {
        PXF_TRY(pxf_gpu_transfer(gpu, &s->images[PXF_OUTPUT_BUFFER], &images[PXF_OUTPUT_BUFFER], &s->staging, stream,
                                 error));
        phase_ms[PXF_PHASE_DOWNLOAD] = lap(&clock);
    }
    return PXF_OK;
}

/* No row of up to 64 floats is padded. */
pxf_status pxf_gpu_read_report(void *state, int32_t buffer, float *numbers, pxf_error *error) {
    const pxf_gpu_state *s = state;
    const pxf_gpu_buffer *report = &s->recipe->buffers[buffer];
    return s->gpu->driver->download(s->gpu, numbers, s->slots[report->slot].memory, 0,
                                    pxf_shape_bytes(&report->layout.shape), NULL, error);
}

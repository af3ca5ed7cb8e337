/* A wave's memory, which only grows, and its way to the device and back. */
#include <stdlib.h>

#include "backends/gpu/ragged/wave_parts.h"
#include "core/memory.h"

pxf_status pxf_wave_create(pxf_device *device, pxf_wave **wave, pxf_error *error) {
    pxf_wave *made = *wave = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a batch");
    made->gpu = (pxf_gpu *)device;
    made->pinned_limit = PXF_WAVE_PINNED_BYTES;
    made->device_limit =
        pxf_min((int64_t)PXF_WAVE_DEVICE_MEBIBYTES << 20, made->gpu->driver->free_bytes(made->gpu) / 4);
    pthread_mutex_init(&made->lock, NULL);
    return PXF_OK;
}

static pxf_status wait_for_table(pxf_wave *wave, int32_t turn, pxf_error *error) {
    void *event = wave->tables[turn].event;
    return event ? wave->gpu->driver->wait_for_event(wave->gpu, event, error) : PXF_OK;
}

static pxf_status wait_for_all(pxf_wave *wave, pxf_error *error) {
    PXF_TRY(wait_for_table(wave, 0, error));
    return wait_for_table(wave, 1, error);
}

static void unpin(pxf_wave *wave, pxf_pinned *pinned) {
    if (pinned->data)
        wave->gpu->driver->free_pinned(&wave->gpu->device, pinned);
    *pinned = (pxf_pinned){0};
}

static pxf_status pin_anew(pxf_wave *wave, pxf_pinned *pinned, int64_t bytes, pxf_error *error) {
    unpin(wave, pinned);
    pxf_pinned made = {0};
    PXF_TRY(wave->gpu->driver->allocate_pinned(&wave->gpu->device, (size_t)bytes, &made, error));
    *pinned = made;
    return PXF_OK;
}

static void release_block(pxf_wave *wave, pxf_gpu_block *block) {
    if (block->memory)
        wave->gpu->driver->deallocate(wave->gpu, block->memory);
    *block = (pxf_gpu_block){0};
}

void pxf_wave_destroy(pxf_wave *wave) {
    if (!wave)
        return;
    wait_for_all(wave, NULL);
    for (int32_t turn = 0; turn < 2; turn++) {
        unpin(wave, &wave->tables[turn].memory);
        if (wave->tables[turn].event)
            wave->gpu->driver->destroy_event(wave->gpu, wave->tables[turn].event);
    }
    unpin(wave, &wave->results);
    for (int32_t area = 0; area < PXF_WAVE_BLOCKS; area++)
        release_block(wave, &wave->blocks[area]);
    for (int32_t entry = 0; entry < PXF_WAVE_ENTRIES; entry++) {
        free(wave->members[entry].steps);
        free(wave->members[entry].places);
    }
    pxf_ragged_kernels_free(&wave->kernels);
    pthread_mutex_destroy(&wave->lock);
    free((void *)wave->order);
    free(wave);
}

/* The next batch has other sizes, and should fit too. */
static int64_t with_headroom(int64_t bytes, int64_t limit) {
    return pxf_max(bytes, pxf_min(bytes + bytes / 2, limit));
}

static pxf_status grow_tables(pxf_wave *wave, int64_t bytes, pxf_error *error) {
    PXF_TRY(wait_for_all(wave, error));
    wave->table_bytes = 0;
    for (int32_t turn = 0; turn < 2; turn++)
        PXF_TRY(pin_anew(wave, &wave->tables[turn].memory, bytes, error));
    wave->table_bytes = bytes;
    return PXF_OK;
}

static pxf_status grow_block(pxf_wave *wave, pxf_wave_area area, int64_t bytes, pxf_error *error) {
    pxf_gpu_block *block = &wave->blocks[area];
    if ((size_t)bytes <= block->bytes)
        return PXF_OK;
    PXF_TRY(wait_for_all(wave, error));
    release_block(wave, block);
    PXF_TRY(wave->gpu->driver->allocate(wave->gpu, (size_t)bytes, NULL, &block->memory, error));
    block->bytes = (size_t)bytes;
    return PXF_OK;
}

pxf_status pxf_wave_begin(pxf_wave *wave, pxf_error *error) {
    const int64_t wanted = pxf_table_bytes_for(&wave->wanted);
    for (int32_t entry = 0; entry < PXF_WAVE_ENTRIES; entry++)
        pxf_wave_remove(wave, entry);
    wave->taken = wave->wanted = (pxf_wave_amount){0};
    wave->is_full = false;
    if (wanted > wave->table_bytes)
        return grow_tables(wave, with_headroom(wanted, wave->pinned_limit), error);
    return wait_for_table(wave, wave->turn, error);
}

bool pxf_wave_is_full(const pxf_wave *wave) {
    return wave->is_full;
}

void pxf_wave_remove(pxf_wave *wave, int32_t entry) {
    wave->members[entry].step_count = 0;
}

static pxf_status make_room(pxf_wave *wave, pxf_error *error) {
    PXF_TRY(grow_block(wave, PXF_IN_TABLE, wave->table_bytes, error));
    for (pxf_wave_area area = PXF_IN_SCRATCH; area < PXF_WAVE_BLOCKS; area++)
        if ((size_t)wave->taken.areas[area] > wave->blocks[area].bytes)
            PXF_TRY(grow_block(wave, area, with_headroom(wave->wanted.areas[area], wave->device_limit), error));
    if (wave->taken.areas[PXF_IN_RESULTS] <= wave->result_bytes)
        return PXF_OK;
    const int64_t bytes = with_headroom(wave->wanted.areas[PXF_IN_RESULTS], wave->pinned_limit);
    wave->result_bytes = 0;
    PXF_TRY(pin_anew(wave, &wave->results, bytes, error));
    wave->result_bytes = bytes;
    return PXF_OK;
}

pxf_status pxf_wave_enqueue(pxf_wave *wave, void *stream, pxf_error *error) {
    pxf_gpu *gpu = wave->gpu;
    if (!wave->taken.descriptors)
        return PXF_OK;
    PXF_TRY(make_room(wave, error));
    pxf_status status = pxf_wave_launch(wave, stream, error);
    if (status == PXF_OK)
        status = gpu->driver->record_event(gpu, &wave->tables[wave->turn].event, stream, error);
    /* No event then tells when the table is free again. */
    if (status != PXF_OK) {
        gpu->driver->synchronize(gpu, stream, NULL);
        return status;
    }
    wave->turn = !wave->turn;
    const size_t bytes = (size_t)wave->taken.areas[PXF_IN_RESULTS];
    return bytes ? gpu->driver->download(gpu, wave->results.data, wave->blocks[PXF_IN_RESULTS].memory, 0, bytes, stream,
                                         error)
                 : PXF_OK;
}

pxf_status pxf_wave_precede(pxf_wave *wave, void *stream, pxf_error *error) {
    void *event = wave->tables[!wave->turn].event;
    return event ? wave->gpu->driver->follow_event(wave->gpu, event, stream, error) : PXF_OK;
}

void pxf_wave_deliver(const pxf_wave *wave, int32_t entry, const pxf_image *output) {
    const pxf_image result =
        pxf_image_wrap(&output->shape, (char *)wave->results.data + wave->members[entry].result_at);
    pxf_image_copy_host(&result, output);
}

/* A batch on a GPU, in waves. One takes all of an ordinary batch. Further ones take what exceeded its limits on memory,
 * and the JPEGs that the GPU's decoder gave up on. */
#include <stdlib.h>

#include "backends/gpu/workspace.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "run/batch/entry.h"
#include "run/files/gpu_codecs.h"

enum {
    /* An entry keeps no larger file's memory for the next. */
    KEPT_FILE_BYTES = 256 << 10
};

pxf_status pxf_batch_waves_create(pxf_device *device, pxf_batch_waves **waves, pxf_error *error) {
    pxf_batch_waves *made = *waves = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory(error, "a batch");
    made->decodes_jpegs = pxf_gpu_codecs_suit(device);
    made->least_group_entries = PXF_LEAST_GROUP_ENTRIES;
    made->least_narrowed_pixels = PXF_LEAST_NARROWED_PIXELS;
    made->decoding_limit = pxf_min((int64_t)PXF_DECODING_MEBIBYTES << 20, device->backend->free_bytes(device) / 4);
    return pxf_wave_create(device, &made->wave, error);
}

void pxf_batch_waves_destroy(pxf_batch_waves *waves) {
    if (!waves)
        return;
    pxf_wave_destroy(waves->wave);
    for (int32_t g = 0; g < PXF_DECODING_GROUPS; g++)
        pxf_group_release(&waves->groups[g]);
    for (int32_t i = 0; i < PXF_WAVE_ENTRIES; i++)
        free(waves->entries[i].file);
    free(waves);
}

/* CUDA's check of an address takes a lock that all threads share. Slices of one tensor, which abut, need only one. */
static bool are_reachable_together(const pxf_batch *batch, const pxf_image *outputs) {
    uintptr_t start = 0, next = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->items[i].failed || outputs[i].memory != PXF_MEMORY_CUDA ||
            pxf_image_check(&outputs[i], "the output", NULL) != PXF_OK)
            return false;
        int64_t first, end;
        pxf_image_extent(&outputs[i], &first, &end);
        if (i == 0)
            start = next = (uintptr_t)outputs[i].data + (uintptr_t)first;
        if ((uintptr_t)outputs[i].data + (uintptr_t)first != next)
            return false;
        next += (uintptr_t)(end - first);
    }
    if (!batch->count || batch->device->record.info.memory != PXF_MEMORY_CUDA)
        return false;
    /* Its first and its last byte. */
    const pxf_image ends = {pxf_shape_of(2, 1, 1, PXF_U8), PXF_MEMORY_CUDA, outputs[0].data,
                            (int64_t)(start - (uintptr_t)outputs[0].data), .stride_x = (int64_t)(next - start) - 1};
    return pxf_gpu_check_resident((pxf_gpu *)batch->device, &ends, "the output", NULL) == PXF_OK;
}

/* Items before `*first` are done. */
static void entry_items(pxf_batch *batch, size_t *first) {
    pxf_batch_waves *waves = batch->waves;
    waves->entry_count = 0;
    for (size_t i = *first; i < batch->count && waves->entry_count < PXF_WAVE_ENTRIES; i++)
        if (!batch->items[i].failed && !batch->items[i].is_done)
            waves->entries[waves->entry_count++].item = i;
    *first = waves->entry_count ? waves->entries[0].item : batch->count;
}

static void route_task(void *context, int64_t task, int32_t slot) {
    const pxf_wave_entry_group *group = context;
    pxf_wave_entry_choose_route(group->batch, &group->batch->workers[slot], group->first + (int32_t)task);
}

static void join_task(void *context, int64_t task, int32_t slot) {
    pxf_batch *batch = context;
    pxf_wave_entry_join(batch, &batch->workers[slot], (int32_t)task);
}

static void form_groups(pxf_batch *batch) {
    pxf_batch_waves *waves = batch->waves;
    int32_t files = 0;
    for (int32_t i = 0; waves->decodes_jpegs && i < waves->entry_count; i++)
        files += batch->items[waves->entries[i].item].kind != PXF_ITEM_IMAGE;
    waves->group_count = (int32_t)pxf_max(pxf_min(files / waves->least_group_entries, PXF_DECODING_GROUPS), 1);
    for (int32_t g = 0; g < waves->group_count; g++) {
        pxf_wave_entry_group *group = &waves->groups[g];
        group->batch = batch;
        group->first = waves->entry_count * g / waves->group_count;
        group->count = waves->entry_count * (g + 1) / waves->group_count - group->first;
    }
}

static void deliver_task(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const pxf_batch *batch = context;
    const pxf_wave_entry *entry = &batch->waves->entries[task];
    const pxf_image *output = &batch->waves->outputs[entry->item];
    if (pxf_wave_entry_has_joined(batch, entry) && output->memory == PXF_MEMORY_HOST)
        pxf_wave_deliver(batch->waves->wave, (int32_t)task, output);
}

/* An item that no wave takes runs on this thread, since a stream may be a thread's own. */
static void empty_entries(pxf_batch *batch, void *stream) {
    pxf_batch_waves *waves = batch->waves;
    bool delivers = false;
    for (pxf_wave_entry *entry = waves->entries; entry < waves->entries + waves->entry_count; entry++) {
        pxf_item *item = &batch->items[entry->item];
        if (entry->file_room > KEPT_FILE_BYTES) {
            free(entry->file);
            entry->file = NULL;
            entry->file_room = 0;
        }
        item->is_done = entry->admission != PXF_DEFERRED;
        delivers |= pxf_wave_entry_has_joined(batch, entry) && waves->outputs[entry->item].memory == PXF_MEMORY_HOST;
        if (!item->failed && entry->admission == PXF_REFUSED)
            pxf_item_run(batch, &batch->workers[0], entry->item, &waves->outputs[entry->item], stream);
    }
    if (delivers)
        pxf_pool_run(batch->pool, waves->entry_count, deliver_task, batch);
}

/* The GPU decodes JPEGs while the host binds all items and decodes the other files. */
static pxf_status run_wave(pxf_batch *batch, void *stream, pxf_error *error) {
    pxf_batch_waves *waves = batch->waves;
    PXF_TRY(pxf_wave_begin(waves->wave, error));
    waves->decoding_bytes = 0;
    form_groups(batch);
    for (pxf_wave_entry_group *group = waves->groups; group < waves->groups + waves->group_count; group++) {
        pxf_pool_run(batch->pool, group->count, route_task, group);
        PXF_TRY(pxf_group_start_decoding(group, stream, error));
    }
    pxf_pool_run(batch->pool, waves->entry_count, join_task, batch);
    PXF_TRY(pxf_check_interrupt(error));
    PXF_TRY(pxf_wave_enqueue(waves->wave, stream, error));
    for (int32_t g = 0; g < waves->group_count; g++)
        PXF_TRY(pxf_group_finish_decoding(&waves->groups[g], error));
    empty_entries(batch, stream);
    return PXF_OK;
}

pxf_status pxf_batch_run_waves(pxf_batch *batch, const pxf_image *outputs, void *stream, pxf_error *error) {
    batch->waves->outputs = outputs;
    batch->waves->outputs_are_reachable = are_reachable_together(batch, outputs);
    size_t first = 0;
    for (entry_items(batch, &first); batch->waves->entry_count; entry_items(batch, &first))
        PXF_TRY(run_wave(batch, stream, error));
    return pxf_check_interrupt(error);
}

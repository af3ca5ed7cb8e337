/* Decoding the JPEGs of a group of entries on the GPU. */
#include "backends/gpu/gpu.h"
#include "run/batch/entry.h"

static pxf_gpu *gpu_of(const pxf_wave_entry_group *group) {
    return (pxf_gpu *)group->batch->device;
}

void pxf_group_release(pxf_wave_entry_group *group) {
    pxf_gpu_jpeg_decoder_destroy(group->decoder);
    if (group->decoded)
        gpu_of(group)->driver->destroy_event(gpu_of(group), group->decoded);
    if (group->stream)
        gpu_of(group)->driver->destroy_stream(group->batch->device, group->stream);
}

static void list_jpegs(pxf_wave_entry_group *group) {
    pxf_batch_waves *waves = group->batch->waves;
    group->jpeg_count = 0;
    for (int32_t i = group->first; i < group->first + group->count; i++) {
        if (waves->entries[i].route == PXF_ROUTE_DECODER) {
            waves->jpegs[group->first + group->jpeg_count] = waves->entries[i].jpeg;
            waves->jpeg_entries[group->first + group->jpeg_count++] = i;
        }
    }
}

static void stage_task(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const pxf_wave_entry_group *group = context;
    pxf_gpu_jpeg_stage(group->decoder, group->batch->waves->jpegs + group->first, (int32_t)task);
}

pxf_status pxf_group_start_decoding(pxf_wave_entry_group *group, void *stream, pxf_error *error) {
    pxf_batch_waves *waves = group->batch->waves;
    pxf_gpu *gpu = gpu_of(group);
    list_jpegs(group);
    if (!group->jpeg_count)
        return PXF_OK;
    if (!group->stream)
        PXF_TRY(gpu->driver->create_stream(&gpu->device, &group->stream, error));
    if (!group->decoder)
        PXF_TRY(pxf_gpu_jpeg_decoder_create(&gpu->device, &group->decoder, error));
    /* The last wave may still be reading the decoder's images. */
    PXF_TRY(pxf_wave_precede(waves->wave, group->stream, error));
    PXF_TRY(pxf_gpu_jpeg_begin(group->decoder, waves->jpegs + group->first, group->jpeg_count, error));
    pxf_pool_run(group->batch->pool, group->jpeg_count, stage_task, group);
    for (int32_t k = group->first; k < group->first + group->jpeg_count; k++)
        waves->entries[waves->jpeg_entries[k]].jpeg.image = waves->jpegs[k].image;
    PXF_TRY(pxf_gpu_jpeg_enqueue(group->decoder, group->stream, error));
    PXF_TRY(gpu->driver->record_event(gpu, &group->decoded, group->stream, error));
    return gpu->driver->follow_event(gpu, group->decoded, stream, error);
}

/* What the wave makes of a file that was not decoded is overwritten by a later one. */
pxf_status pxf_group_finish_decoding(pxf_wave_entry_group *group, pxf_error *error) {
    pxf_batch_waves *waves = group->batch->waves;
    if (group->jpeg_count)
        PXF_TRY(pxf_gpu_jpeg_wait(group->decoder, error));
    for (int32_t k = 0; k < group->jpeg_count; k++) {
        pxf_wave_entry *entry = &waves->entries[waves->jpeg_entries[group->first + k]];
        if (entry->route != PXF_ROUTE_DECODER || pxf_gpu_jpeg_succeeded(group->decoder, k))
            continue;
        entry->admission = PXF_DEFERRED;
        group->batch->items[entry->item].needs_reader = true;
    }
    return PXF_OK;
}

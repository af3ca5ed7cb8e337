/* A batch on a GPU, in waves. One takes all of an ordinary batch. Further ones take what exceeded its limits on memory,
 * and the JPEGs that the GPU's decoder gave up on. */
#include <stdlib.h>

#include "backends/gpu/workspace.h"
#include "core/interrupt.h"
#include "run/batch/seat.h"

enum {
    /* A seat keeps no larger file's memory for the next. */
    KEPT_FILE_BYTES = 256 << 10
};

static pxf_status create_waves(pxf_batch *batch, pxf_error *error) {
    if (!batch->waves)
        batch->waves = calloc(1, sizeof *batch->waves);
    if (!batch->waves)
        return pxf_fail_memory(error, "a batch");
    return batch->waves->wave ? PXF_OK : pxf_wave_create(batch->device, &batch->waves->wave, error);
}

void pxf_batch_waves_destroy(pxf_batch_waves *waves) {
    if (!waves)
        return;
    pxf_wave_destroy(waves->wave);
    pxf_gpu_jpeg_decoder_destroy(waves->decoder);
    for (int32_t i = 0; i < PXF_WAVE_SEATS; i++)
        free(waves->seats[i].file);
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
static void seat_items(pxf_batch *batch, size_t *first) {
    pxf_batch_waves *waves = batch->waves;
    waves->seat_count = 0;
    for (size_t i = *first; i < batch->count && waves->seat_count < PXF_WAVE_SEATS; i++)
        if (!batch->items[i].failed && !batch->items[i].is_done)
            waves->seats[waves->seat_count++].item = i;
    *first = waves->seat_count ? waves->seats[0].item : batch->count;
}

static void join_task(void *context, int64_t task, int32_t slot) {
    pxf_batch *batch = context;
    pxf_seat_join(batch, &batch->workers[slot], (int32_t)task);
}

static bool has_joined(const pxf_batch *batch, const pxf_seat *seat) {
    return !batch->items[seat->item].failed && seat->admission == PXF_JOINED;
}

static void stage_task(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const pxf_batch_waves *waves = context;
    pxf_gpu_jpeg_stage(waves->decoder, waves->jpegs, (int32_t)task);
}

static pxf_status start_decoding(pxf_batch *batch, void *stream, pxf_error *error) {
    pxf_batch_waves *waves = batch->waves;
    waves->jpeg_count = 0;
    for (int32_t i = 0; i < waves->seat_count; i++) {
        if (has_joined(batch, &waves->seats[i]) && waves->seats[i].is_jpeg) {
            waves->jpegs[waves->jpeg_count] = waves->seats[i].jpeg;
            waves->jpeg_seats[waves->jpeg_count++] = i;
        }
    }
    if (!waves->jpeg_count)
        return PXF_OK;
    if (!waves->decoder)
        PXF_TRY(pxf_gpu_jpeg_decoder_create(batch->device, &waves->decoder, error));
    PXF_TRY(pxf_gpu_jpeg_begin(waves->decoder, waves->jpegs, waves->jpeg_count, error));
    pxf_pool_run(batch->pool, waves->jpeg_count, stage_task, waves);
    for (int32_t k = 0; k < waves->jpeg_count; k++)
        pxf_wave_place_input(waves->wave, waves->jpeg_seats[k], &waves->jpegs[k].image);
    return pxf_gpu_jpeg_enqueue(waves->decoder, stream, error);
}

/* What the wave makes of a file that was not decoded is overwritten by a later one. */
static pxf_status finish_decoding(pxf_batch *batch, pxf_error *error) {
    pxf_batch_waves *waves = batch->waves;
    if (waves->jpeg_count)
        PXF_TRY(pxf_gpu_jpeg_wait(waves->decoder, error));
    for (int32_t k = 0; k < waves->jpeg_count; k++) {
        if (pxf_gpu_jpeg_succeeded(waves->decoder, k))
            continue;
        pxf_seat *seat = &waves->seats[waves->jpeg_seats[k]];
        seat->admission = PXF_DEFERRED;
        batch->items[seat->item].needs_reader = true;
    }
    return PXF_OK;
}

static void deliver_task(void *context, int64_t task, int32_t slot) {
    (void)slot;
    const pxf_batch *batch = context;
    const pxf_seat *seat = &batch->waves->seats[task];
    const pxf_image *output = &batch->waves->outputs[seat->item];
    if (has_joined(batch, seat) && output->memory == PXF_MEMORY_HOST)
        pxf_wave_deliver(batch->waves->wave, (int32_t)task, output);
}

/* An item that no wave takes runs on this thread, since a stream may be a thread's own. */
static void empty_seats(pxf_batch *batch, void *stream) {
    pxf_batch_waves *waves = batch->waves;
    bool delivers = false;
    for (pxf_seat *seat = waves->seats; seat < waves->seats + waves->seat_count; seat++) {
        pxf_item *item = &batch->items[seat->item];
        if (seat->file_room > KEPT_FILE_BYTES) {
            free(seat->file);
            seat->file = NULL;
            seat->file_room = 0;
        }
        item->is_done = seat->admission != PXF_DEFERRED;
        delivers |= has_joined(batch, seat) && waves->outputs[seat->item].memory == PXF_MEMORY_HOST;
        if (!item->failed && seat->admission == PXF_REFUSED)
            pxf_item_run(batch, &batch->workers[0], seat->item, &waves->outputs[seat->item], stream);
    }
    if (delivers)
        pxf_pool_run(batch->pool, waves->seat_count, deliver_task, batch);
}

static pxf_status run_wave(pxf_batch *batch, void *stream, pxf_error *error) {
    pxf_batch_waves *waves = batch->waves;
    PXF_TRY(pxf_wave_begin(waves->wave, error));
    pxf_pool_run(batch->pool, waves->seat_count, join_task, batch);
    PXF_TRY(pxf_check_interrupt(error));
    PXF_TRY(start_decoding(batch, stream, error));
    PXF_TRY(pxf_wave_enqueue(waves->wave, stream, error));
    PXF_TRY(finish_decoding(batch, error));
    empty_seats(batch, stream);
    return PXF_OK;
}

pxf_status pxf_batch_run_waves(pxf_batch *batch, const pxf_image *outputs, void *stream, pxf_error *error) {
    PXF_TRY(create_waves(batch, error));
    batch->waves->outputs = outputs;
    batch->waves->outputs_are_reachable = are_reachable_together(batch, outputs);
    size_t first = 0;
    for (seat_items(batch, &first); batch->waves->seat_count; seat_items(batch, &first))
        PXF_TRY(run_wave(batch, stream, error));
    return pxf_check_interrupt(error);
}

/* Sorting a wave's steps into launches. All first steps come before any second, which keeps each member's in order. */
#include <stdlib.h>

#include "backends/gpu/ragged/wave_parts.h"
#include "core/memory.h"

enum {
    KEY_LENGTH = 3 + PXF_CONSTANTS_PARAMETER
};

typedef struct launch_key {
    uintptr_t values[KEY_LENGTH];
} launch_key;

/* What the steps of a launch share. CUDA's memory is all one buffer, in which a step has its `at` alone. */
static launch_key key_of(const pxf_wave_step *step) {
    launch_key key = {{(uintptr_t)step->number, (uintptr_t)step->kernel, (uintptr_t)step->sized_local_bytes}};
    for (int i = 0; i < PXF_CONSTANTS_PARAMETER; i++)
        key.values[3 + i] = (uintptr_t)step->buffers[i].memory;
    return key;
}

static int compare_launches(const pxf_wave_step *a, const pxf_wave_step *b) {
    const launch_key first = key_of(a), second = key_of(b);
    for (int i = 0; i < KEY_LENGTH; i++)
        if (first.values[i] != second.values[i])
            return first.values[i] < second.values[i] ? -1 : 1;
    return 0;
}

/* Within a launch the largest comes first. */
static int compare_steps(const void *left, const void *right) {
    const pxf_wave_step *a = *(pxf_wave_step *const *)left, *b = *(pxf_wave_step *const *)right;
    const int order = compare_launches(a, b);
    return order ? order : (a->blocks < b->blocks) - (a->blocks > b->blocks);
}

static void find_memory(const pxf_wave *wave, pxf_wave_place *place) {
    if (place->area < PXF_WAVE_BLOCKS)
        place->memory = wave->blocks[place->area].memory;
    if (wave->gpu->device.record.info.memory != PXF_MEMORY_CUDA)
        return;
    void *origin = wave->blocks[PXF_IN_TABLE].memory;
    place->at += (int64_t)((uintptr_t)place->memory - (uintptr_t)origin);
    place->memory = origin;
}

static pxf_status sort_steps(pxf_wave *wave, size_t *count, pxf_error *error) {
    const size_t most = (size_t)wave->taken.descriptors / sizeof(pxf_descriptor);
    if (most > wave->order_room) {
        if (!pxf_grow_array((void *)&wave->order, wave->order_room, 2 * most, sizeof(pxf_wave_step *)))
            return pxf_fail_memory(error, "a batch");
        wave->order_room = 2 * most;
    }
    *count = 0;
    for (pxf_wave_member *member = wave->members; member < wave->members + PXF_WAVE_ENTRIES; member++) {
        for (int32_t k = 0; k < member->step_count; k++) {
            for (int i = 0; i < PXF_CONSTANTS_PARAMETER; i++)
                find_memory(wave, &member->steps[k].buffers[i]);
            wave->order[(*count)++] = &member->steps[k];
        }
    }
    qsort((void *)wave->order, *count, sizeof(pxf_wave_step *), compare_steps);
    return PXF_OK;
}

static pxf_descriptor descriptor_of(const pxf_wave_step *step) {
    pxf_descriptor descriptor = {
        .constants_at = step->constants_at, .arguments_at = step->arguments_at, .blocks = step->blocks};
    for (int i = 0; i < PXF_CONSTANTS_PARAMETER; i++)
        descriptor.buffers_at[i] = step->buffers[i].at;
    return descriptor;
}

/* How many of the steps go with the first. */
static size_t launch_length(pxf_wave_step *const *steps, size_t count) {
    size_t length = 1;
    for (int64_t idle = 0; length < count && compare_launches(steps[0], steps[length]) == 0; length++) {
        idle += steps[0]->blocks - steps[length]->blocks;
        if (idle > PXF_WAVE_IDLE_BLOCKS && steps[length]->blocks < steps[0]->blocks / 4)
            break;
    }
    return length;
}

static pxf_status launch_steps(pxf_wave *wave, size_t first, size_t count, void *stream, pxf_error *error) {
    const pxf_wave_step *step = wave->order[first];
    const pxf_launch launch = {.threads = step->threads, .sized_local_bytes = step->sized_local_bytes};
    pxf_ready_launch ready = {.launch = &launch,
                              .kernel = step->kernel,
                              .blocks = step->blocks,
                              .further_grid_rows = (uint32_t)count - 1,
                              .arguments.start =
                                  wave->taken.areas[PXF_IN_TABLE] + (int64_t)(first * sizeof(pxf_descriptor))};
    for (int i = 0; i < PXF_CONSTANTS_PARAMETER; i++)
        ready.buffers[i] = step->buffers[i].memory;
    ready.buffers[PXF_CONSTANTS_PARAMETER] = wave->blocks[PXF_IN_TABLE].memory;
    return wave->gpu->driver->launch(wave->gpu, &ready, stream, error);
}

pxf_status pxf_wave_launch(pxf_wave *wave, void *stream, pxf_error *error) {
    size_t count = 0;
    PXF_TRY(sort_steps(wave, &count, error));
    pxf_descriptor *descriptors = (pxf_descriptor *)(void *)(pxf_wave_table(wave) + wave->taken.areas[PXF_IN_TABLE]);
    for (size_t i = 0; i < count; i++)
        descriptors[i] = descriptor_of(wave->order[i]);
    PXF_TRY(wave->gpu->driver->start_upload(wave->gpu, pxf_wave_table(wave), wave->blocks[PXF_IN_TABLE].memory, 0,
                                            (size_t)pxf_table_bytes_for(&wave->taken), stream, error));
    for (size_t first = 0, length = 0; first < count; first += length) {
        length = launch_length(wave->order + first, count - first);
        PXF_TRY(launch_steps(wave, first, length, stream, error));
    }
    return PXF_OK;
}

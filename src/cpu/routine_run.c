/* Running a routine over spans, chunk by chunk. */
#include "core/memory.h"
#include "cpu/routine.h"

/* Where one chunk's areas are. */
typedef struct chunk {
    const pxf_routine *routine;
    char *slots, *sources[PXF_MAX_SOURCES], *target;
    int64_t pixels;
} chunk;

static inline void *locate(const chunk *at, pxf_place place) {
    switch (place.area) {
    case PXF_AREA_SLOT:
        return at->slots + place.index * at->routine->slot_bytes;
    case PXF_AREA_CONSTANT:
        return &at->routine->constants[place.index];
    case PXF_AREA_SOURCE:
        return at->sources[place.index];
    case PXF_AREA_TARGET:
        return at->target;
    default:
        return NULL;
    }
}

static void locate_planes(const chunk *at, const pxf_place places[], int32_t channels, void *planes[]) {
    for (int32_t c = 0; c < channels; c++)
        planes[c] = locate(at, places[c]);
}

static void run_step(const chunk *at, const pxf_step *step) {
    pxf_operands operands = {.table = step->table, .number = step->number};
    for (int k = 0; k < 3; k++) {
        operands.values[k] = locate(at, step->operands[k]);
        operands.masks[k] = step->operands[k].area == PXF_AREA_CONSTANT ? 0 : -1;
    }
    step->kernel(locate(at, step->result), &operands, at->pixels * at->routine->samples_per_pixel);
}

static void run_chunk(const chunk *at, const pxf_span sources[], const pxf_span *target) {
    const pxf_routine *routine = at->routine;
    void *planes[PXF_MAX_CHANNELS];
    for (int32_t s = 0; s < routine->source_count; s++)
        if (routine->splits[s]) {
            locate_planes(at, routine->source_planes[s], sources[s].channels, planes);
            routine->kernels->split[sources[s].type](planes, at->sources[s], sources[s].channels, at->pixels);
        }
    for (int32_t i = 0; i < routine->step_count; i++)
        run_step(at, &routine->steps[i]);
    if (routine->merges) {
        locate_planes(at, routine->result_planes, target->channels, planes);
        routine->kernels->merge[target->type](at->target, (const void *const *)planes, target->channels, at->pixels);
    }
}

void pxf_routine_run(const pxf_routine *routine, char *scratch, const pxf_span sources[], const pxf_span *target,
                     int64_t pixels) {
    char *staging = scratch + routine->slot_count * routine->slot_bytes;
    const bool stages_target = !pxf_span_is_packed(target);
    chunk at = {.routine = routine, .slots = scratch};
    for (int64_t first = 0; first < pixels; first += routine->chunk_pixels) {
        at.pixels = pxf_min(routine->chunk_pixels, pixels - first);
        for (int32_t s = 0; s < routine->source_count; s++) {
            at.sources[s] = sources[s].data + first * sources[s].pixel_step;
            if (!pxf_span_is_packed(&sources[s])) {
                at.sources[s] = staging + (s + 1) * routine->staging_bytes;
                pxf_span_pack(routine->kernels, &sources[s], first, at.pixels, at.sources[s]);
            }
        }
        at.target = stages_target ? staging : target->data + first * target->pixel_step;
        run_chunk(&at, sources, target);
        if (stages_target)
            pxf_span_unpack(routine->kernels, target, first, at.pixels, staging);
    }
}

/* Running a routine over spans, chunk by chunk. */
#include "core/memory.h"
#include "primitives/point/cpu/routine.h"

/* The part of a span's next chunk that is yet to be prefetched. */
typedef struct lookahead {
    const char *chunk;
    int64_t done, bytes, share;
} lookahead;

typedef struct chunk {
    const pxf_routine *routine;
    char *areas[PXF_AREA_COUNT];
    int64_t strides[PXF_AREA_COUNT];
    int64_t pixels;
    bool streams;
    char *planes; /* the chunk's part of the first, if steps write a planar target's planes */
    int64_t plane_step;
    lookahead sources_ahead[PXF_MAX_SOURCES], target_ahead;
} chunk;

static inline void *locate(const chunk *at, pxf_place place) {
    return (void *)((uintptr_t)at->areas[place.area] + place.index * at->strides[place.area]);
}

static void locate_planes(const chunk *at, const pxf_place places[], int32_t channels, void *planes[]) {
    for (int32_t c = 0; c < channels; c++)
        planes[c] = locate(at, places[c]);
}

/* Most steps touch no image. A share of the next chunk is prefetched before each, to keep the memory busy. */
static lookahead look_ahead(const pxf_routine *routine, const pxf_pixel_run *span, int64_t first, int64_t pixels) {
    if (!routine->prefetches || pixels <= 0 || !pxf_pixel_run_is_packed(span))
        return (lookahead){0};
    const int64_t bytes = pixels * span->pixel_step;
    return (lookahead){span->data + first * span->pixel_step, 0, bytes, bytes / pxf_max(routine->step_count, 1)};
}

static inline void prefetch_share(lookahead *ahead) {
    for (const int64_t end = pxf_min(ahead->done + ahead->share, ahead->bytes); ahead->done < end;
         ahead->done += PXF_CACHE_LINE)
        __builtin_prefetch(ahead->chunk + ahead->done, 0, 2);
}

static void run_step(chunk *at, const pxf_routine_call *step) {
    for (int32_t s = 0; s < at->routine->source_count; s++)
        prefetch_share(&at->sources_ahead[s]);
    prefetch_share(&at->target_ahead);
    const bool gives_plane = at->planes && step->gives_plane;
    pxf_operands operands = {.table = step->table,
                             .bits = step->bits,
                             .number = step->number,
                             .streams = at->streams && (gives_plane || step->result.area == PXF_AREA_TARGET)};
    for (int k = 0; k < 3; k++) {
        operands.values[k] = locate(at, step->operands[k]);
        operands.masks[k] = -(step->operands[k].area != PXF_AREA_CONSTANT);
    }
    void *result = gives_plane ? at->planes + step->channel * at->plane_step : locate(at, step->result);
    step->kernel(result, &operands, at->pixels * at->routine->samples_per_pixel);
}

static char *plane_of(const pxf_pixel_run *span, int64_t first, int32_t channel) {
    return span->data + first * span->pixel_step + channel * span->channel_step;
}

/* Gives the steps their pixels or planes. Planes are copied as they are, unless a step wants them interleaved. */
static void take_source(chunk *at, int32_t s, const pxf_pixel_run *source, int64_t first, char *staging) {
    const pxf_routine *routine = at->routine;
    const bool copies_planes = routine->splits[s] && !routine->reads_pixels && pxf_pixel_run_is_planar(source);
    char **packed = &at->areas[PXF_AREA_SOURCE + s];
    *packed = plane_of(source, first, 0);
    if (!copies_planes && !pxf_pixel_run_is_packed(source)) {
        *packed = staging;
        pxf_pixel_run_pack(routine->kernels, source, first, at->pixels, staging);
    }
    if (!routine->splits[s])
        return;
    void *planes[PXF_MAX_CHANNELS];
    locate_planes(at, routine->source_planes[s], source->channels, planes);
    if (!copies_planes)
        routine->kernels->split[source->type](planes, *packed, source->channels, at->pixels);
    for (int32_t c = 0; copies_planes && c < source->channels; c++)
        if (planes[c])
            memcpy(planes[c], plane_of(source, first, c), (size_t)(at->pixels * source->pixel_step));
}

static void give_result(const chunk *at, const pxf_pixel_run *target, int64_t first) {
    const pxf_routine *routine = at->routine;
    void *planes[PXF_MAX_CHANNELS];
    if (routine->merges)
        locate_planes(at, routine->result_planes, target->channels, planes);
    if (routine->merges && at->planes) {
        for (int32_t c = 0; c < target->channels; c++)
            if (!routine->is_given[c])
                memcpy(plane_of(target, first, c), planes[c], (size_t)(at->pixels * target->pixel_step));
        return;
    }
    char *packed = at->areas[PXF_AREA_TARGET];
    if (routine->merges)
        routine->kernels->merge[target->type](packed, (const void *const *)planes, target->channels, at->pixels);
    if (!pxf_pixel_run_is_packed(target))
        pxf_pixel_run_unpack(routine->kernels, target, first, at->pixels, packed);
    else if (routine->merges && at->streams)
        routine->kernels->copy[PXF_U8](plane_of(target, first, 0), &(pxf_operands){{packed}, {-1}, .streams = true},
                                       at->pixels * target->pixel_step);
}

/* One kernel straight from the sources to the target has no temporaries to keep in cache, and needs no chunks. */
static bool is_direct(const pxf_routine *routine, const pxf_pixel_run sources[], const pxf_pixel_run *target) {
    bool direct = !routine->slot_count && !routine->merges && pxf_pixel_run_is_packed(target);
    for (int32_t s = 0; s < routine->source_count; s++)
        direct = direct && pxf_pixel_run_is_packed(&sources[s]);
    return direct;
}

/* Whether the planes, or the pixels that they are merged to, go past the caches. Only whole cache lines do, so all
 * planes must start at the same place in one. */
static bool streams_chunks(const pxf_routine *routine, const pxf_pixel_run *target, int64_t pixels) {
    if (!routine->streams || !routine->merges ||
        pxf_min(pixels, routine->chunk_pixels) * target->pixel_step < PXF_STREAMED_CHUNK_BYTES)
        return false;
    return pxf_pixel_run_is_planar(target) ? target->channel_step % PXF_CACHE_LINE == 0
                                           : pxf_pixel_run_is_packed(target);
}

/* The first pixel that starts a cache line, or 0 if none does. */
static int64_t first_aligned(const pxf_pixel_run *span) {
    int64_t x = PXF_CACHE_LINE - 1;
    while (x > 0 && ((uintptr_t)span->data + (uintptr_t)(x * span->pixel_step)) % PXF_CACHE_LINE)
        x--;
    return x;
}

/* Member by member: clearing the whole would take as long as a short row does. */
static void start(chunk *at, const pxf_routine *routine, char *scratch) {
    at->routine = routine;
#pragma GCC unroll 8
    for (int area = 0; area < PXF_AREA_COUNT; area++) {
        at->areas[area] = NULL;
        at->strides[area] = 0;
    }
    at->areas[PXF_AREA_SLOT] = scratch;
    at->strides[PXF_AREA_SLOT] = routine->slot_bytes;
    at->areas[PXF_AREA_CONSTANT] = (char *)routine->constants;
    at->strides[PXF_AREA_CONSTANT] = sizeof(pxf_constant);
}

void pxf_routine_run(const pxf_routine *routine, char *scratch, const pxf_pixel_run sources[],
                     const pxf_pixel_run *target, int64_t pixels) {
    if (routine->of_pixels.kernel && pxf_pixel_run_is_packed(&sources[0]) && pxf_pixel_run_is_packed(target)) {
        const pxf_operands operands = {{sources[0].data}, {-1}, routine->of_pixels.table, .streams = routine->streams};
        routine->of_pixels.kernel(target->data, &operands, pixels * target->channels);
        return;
    }
    char *staging = scratch + routine->slot_count * routine->slot_bytes;
    const bool direct = is_direct(routine, sources, target), streamed = streams_chunks(routine, target, pixels);
    const bool stages_target = streamed || !pxf_pixel_run_is_packed(target);
    const bool to_planes = routine->merges && pxf_pixel_run_is_planar(target);
    const int64_t usual_pixels = routine->prefetches && !streamed ? routine->fetched_pixels : routine->chunk_pixels;
    const int64_t chunk_pixels = direct ? pixels : usual_pixels, head = streamed ? first_aligned(target) : 0;
    chunk at;
    start(&at, routine, scratch);
    at.streams = streamed || (direct && routine->streams);
    at.plane_step = target->channel_step;
    for (int64_t first = 0; first < pixels; first += at.pixels) {
        at.pixels = pxf_min(first < head ? head : chunk_pixels, pixels - first);
        at.planes = to_planes ? plane_of(target, first, 0) : NULL;
        const int64_t next = first + at.pixels, next_pixels = pxf_min(chunk_pixels, pixels - next);
        at.target_ahead = look_ahead(routine, target, next, streamed ? 0 : next_pixels);
        for (int32_t s = 0; s < routine->source_count; s++) {
            at.sources_ahead[s] = look_ahead(routine, &sources[s], next, next_pixels);
            take_source(&at, s, &sources[s], first, staging + (s + 1) * routine->staging_bytes);
        }
        at.areas[PXF_AREA_TARGET] = stages_target ? staging : plane_of(target, first, 0);
        for (int32_t i = 0; i < routine->step_count; i++)
            run_step(&at, &routine->steps[i]);
        give_result(&at, target, first);
    }
}

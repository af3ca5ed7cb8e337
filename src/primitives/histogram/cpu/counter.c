/* The histogram primitive as statistics. Its sweeps find the range, on f32, and then count. */
#include <pixfuse/parts.h>

#include <stdlib.h>
#include <string.h>

#include "backends/cpu/instruction_set.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "primitives/histogram/cpu/histogram_pass.h"

enum {
    CHUNK_SAMPLES = 16384,
    /* Recent counts have 32 bits. */
    MOST_RECENT_SAMPLES = 1 << 30
};

typedef struct pxf_counter {
    pxf_histogram histogram;
    pxf_kernels kernels;
    int32_t planes, bins;
    int64_t recent_samples;
    pxf_curve curves[PXF_MAX_CHANNELS];
    float split[CHUNK_SAMPLES], mapped[CHUNK_SAMPLES]; /* room for a chunk's planes, of any type */
    /* The bins of each plane; then the recent counts of each; then the one table that any curve can need. */
    pxf_index totals[];
} pxf_counter;

static int64_t recent_counts(const pxf_histogram *histogram) {
    return (int64_t)pxf_histogram_bins(histogram) * pxf_histogram_copies(pxf_histogram_bins(histogram));
}

static int64_t state_bytes(const pxf_pass *pass) {
    const pxf_histogram *histogram = &pass->histogram;
    const int64_t bins = pxf_histogram_bins(histogram);
    const int64_t plane = bins * (int64_t)sizeof(pxf_index) + recent_counts(histogram) * (int64_t)sizeof(uint32_t);
    return (int64_t)sizeof(pxf_counter) + pxf_histogram_planes(histogram) * plane + (bins + 1) * (int64_t)sizeof(float);
}

static pxf_status create(const pxf_pass *pass, void **state, pxf_error *error) {
    pxf_counter *counter = *state = calloc(1, (size_t)state_bytes(pass));
    if (!counter)
        return pxf_fail_memory(error, "a histogram");
    counter->histogram = pass->histogram;
    counter->planes = pxf_histogram_planes(&pass->histogram);
    counter->bins = pxf_histogram_bins(&pass->histogram);
    const char *instruction_set;
    return pxf_choose_kernels(getenv("PIXFUSE_CPU"), &counter->kernels, &instruction_set, error);
}

static pxf_index *totals_of(pxf_counter *counter, int32_t plane) {
    return counter->totals + (int64_t)plane * counter->bins;
}

static uint32_t *recent_of(pxf_counter *counter, int32_t plane) {
    return (uint32_t *)totals_of(counter, counter->planes) + plane * recent_counts(&counter->histogram);
}

/* `count` samples of each plane, from number `first` of that plane. */
typedef struct counter_chunk {
    int64_t first, count;
    void *planes[PXF_MAX_CHANNELS];
} counter_chunk;

static char *chunk_start(const pxf_counter *counter, const pxf_image *image, const counter_chunk *at) {
    return pxf_image_row(image, 0, 0) + at->first * counter->planes * (int64_t)pxf_type_size(image->shape.type);
}

static void place_planes(const pxf_counter *counter, float *room, void *only, void *planes[]) {
    for (int32_t c = 0; c < counter->planes; c++)
        planes[c] = counter->planes == 1 ? only : room + (ptrdiff_t)c * (CHUNK_SAMPLES / counter->planes);
}

/* `at` starts from {0}. An interrupt ends the part early. */
static bool next_chunk(pxf_counter *counter, const pxf_image *part, counter_chunk *at) {
    const pxf_shape *shape = &part->shape;
    at->first += at->count;
    at->count = pxf_min(shape->width * shape->height * shape->batch * shape->channels / counter->planes - at->first,
                        CHUNK_SAMPLES / counter->planes);
    place_planes(counter, counter->split, chunk_start(counter, part, at), at->planes);
    if (counter->planes > 1)
        counter->kernels.split[shape->type](at->planes, chunk_start(counter, part, at), counter->planes, at->count);
    return at->count > 0 && !pxf_is_interrupted();
}

static void widen_range(pxf_counter *counter, const pxf_image *part) {
    for (counter_chunk at = {0}; next_chunk(counter, part, &at);)
        for (int32_t c = 0; c < counter->planes; c++)
            counter->curves[c].decision.range =
                pxf_histogram_kernels_of(&counter->kernels)
                    ->widen_range(counter->curves[c].decision.range, at.planes[c], at.count);
}

static void add_up_recent(pxf_counter *counter) {
    for (int32_t c = 0; c < counter->planes; c++) {
        uint32_t *recent = recent_of(counter, c);
        for (int64_t i = counter->bins; i < recent_counts(&counter->histogram); i++)
            recent[i % counter->bins] += recent[i];
        for (int32_t bin = 0; bin < counter->bins; bin++)
            totals_of(counter, c)[bin] += recent[bin];
        memset(recent, 0, (size_t)recent_counts(&counter->histogram) * sizeof *recent);
    }
    counter->recent_samples = 0;
}

static void count(pxf_counter *counter, const pxf_image *part) {
    for (counter_chunk at = {0}; next_chunk(counter, part, &at);) {
        for (int32_t c = 0; c < counter->planes; c++)
            pxf_count_samples(&counter->histogram, &counter->kernels, counter->curves[c].decision.range,
                              recent_of(counter, c), at.planes[c], at.count);
        counter->recent_samples += at.count;
        if (counter->recent_samples > MOST_RECENT_SAMPLES)
            add_up_recent(counter);
    }
}

static int32_t sweeps(const pxf_pass *pass) {
    return pxf_histogram_has_range(&pass->histogram) ? 2 : 1;
}

static void gather(void *state, int32_t sweep, const pxf_image *part) {
    pxf_counter *counter = state;
    (sweep == 0 && pxf_histogram_has_range(&counter->histogram) ? widen_range : count)(counter, part);
}

static void decide(void *state) {
    pxf_counter *counter = state;
    add_up_recent(counter);
    void *table = recent_of(counter, counter->planes);
    for (int32_t c = 0; c < counter->planes; c++) {
        counter->curves[c].table = table;
        pxf_decide_curve(&counter->histogram, totals_of(counter, c), 0, counter->bins, &counter->curves[c].decision,
                         table);
    }
}

static void map(void *state, const pxf_image *part, const pxf_image *result) {
    pxf_counter *counter = state;
    const pxf_kernels *kernels = &counter->kernels;
    for (counter_chunk at = {0}; next_chunk(counter, part, &at);) {
        void *planes[PXF_MAX_CHANNELS];
        place_planes(counter, counter->mapped, chunk_start(counter, result, &at), planes);
        for (int32_t c = 0; c < counter->planes; c++)
            pxf_map_samples(&counter->histogram, kernels, &counter->curves[c], planes[c], at.planes[c], at.count,
                            false);
        if (counter->planes > 1)
            kernels->merge[result->shape.type](chunk_start(counter, result, &at), (const void *const *)planes,
                                               counter->planes, at.count);
    }
}

static void report(const void *state, float *levels) {
    const pxf_counter *counter = state;
    for (int32_t c = 0; c < counter->planes; c++)
        levels[c] = counter->curves[c].decision.level;
}

/* A tally has two entries for the range of each possible plane, and then the counts. */
_Static_assert(PXF_TALLY_RANGE_LENGTH == 2 * PXF_MAX_CHANNELS, "a range has two entries for each channel");

static size_t tally_length(const pxf_pass *pass) {
    return PXF_TALLY_RANGE_LENGTH +
           (size_t)pxf_histogram_planes(&pass->histogram) * (size_t)pxf_histogram_bins(&pass->histogram);
}

static void load(void *state, const int64_t *tally) {
    pxf_counter *counter = state;
    for (int64_t c = 0; c < counter->planes; c++)
        counter->curves[c].decision.range = (pxf_range){(unsigned)tally[2 * c], (unsigned)tally[2 * c + 1]};
    memcpy(counter->totals, tally + PXF_TALLY_RANGE_LENGTH,
           sizeof *tally * (size_t)counter->planes * (size_t)counter->bins);
}

static void save(void *state, int64_t *tally) {
    pxf_counter *counter = state;
    add_up_recent(counter);
    for (int64_t c = 0; c < counter->planes; c++) {
        tally[2 * c] = counter->curves[c].decision.range.greatest;
        tally[2 * c + 1] = counter->curves[c].decision.range.least;
    }
    memcpy(tally + PXF_TALLY_RANGE_LENGTH, counter->totals,
           sizeof *tally * (size_t)counter->planes * (size_t)counter->bins);
}

static void merge(const pxf_pass *pass, int64_t *tally, const int64_t *other) {
    for (size_t i = 0, length = tally_length(pass); i < length; i++)
        tally[i] = i < PXF_TALLY_RANGE_LENGTH ? pxf_max(tally[i], other[i])
                                              : (int64_t)((uint64_t)tally[i] + (uint64_t)other[i]);
}

/* Deciding divides by a histogram's total, and multiplies it by a bin. */
static pxf_status check_tally(const pxf_pass *pass, const int64_t *tally, pxf_error *error) {
    const pxf_histogram *histogram = &pass->histogram;
    const int64_t *counts = tally + PXF_TALLY_RANGE_LENGTH;
    for (int32_t plane = 0; plane < pxf_histogram_planes(histogram); plane++) {
        int64_t total = 0;
        for (int32_t bin = 0; bin < pxf_histogram_bins(histogram); bin++, counts++) {
            if (*counts < 0 || *counts > PXF_MAX_COUNTED_SAMPLES - total)
                return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally has a negative count, or over 2^46 samples");
            total += *counts;
        }
        if (total == 0 && histogram->shape.type != PXF_F32)
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "the tally is empty; count every part first");
    }
    return PXF_OK;
}

const pxf_statistics pxf_histogram_statistics = {sweeps, state_bytes,  create, gather, decide, map,
                                                 report, tally_length, load,   save,   merge,  check_tally};

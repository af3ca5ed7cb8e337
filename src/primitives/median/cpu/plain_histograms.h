/* The kernels of large medians in plain C. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_PLAIN_HISTOGRAMS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_PLAIN_HISTOGRAMS_H

#include <string.h>

#include "primitives/median/cpu/kernels.h"

enum {
    BINS = 16,
    COARSE = BINS /* the set of bins that counts each of the others */
};

typedef struct column_histogram {
    uint16_t sets[COARSE + 1][BINS];
} column_histogram;

static void count_row(const pxf_histograms *histograms, const uint8_t *row, int change) {
    column_histogram *columns = histograms->memory;
    for (int32_t x = 0; x < histograms->count + histograms->width - 1; x++) {
        columns[x].sets[COARSE][row[x] / BINS] += change;
        columns[x].sets[row[x] / BINS][row[x] % BINS] += change;
    }
}

static void start_histograms(const pxf_histograms *histograms, const uint8_t *rows, int64_t pitch) {
    memset(histograms->memory, 0, (size_t)(histograms->count + histograms->width - 1) * sizeof(column_histogram));
    for (int32_t y = 0; y < histograms->height; y++)
        count_row(histograms, rows + y * pitch, 1);
}

static void slide_histograms(const pxf_histograms *histograms, const uint8_t *entering, const uint8_t *leaving) {
    count_row(histograms, entering, 1);
    count_row(histograms, leaving, -1);
}

/* One set of bins, summed over the columns from `first` to before `end`. */
typedef struct window_bins {
    uint32_t counts[BINS];
    int32_t first, end;
} window_bins;

/* Moves the sums to the window at x, finds the bin that has the sample of `rank`, and gives its rank there. */
static int search_set(const pxf_histograms *histograms, int set, window_bins *sums, int32_t x, uint32_t *rank) {
    const column_histogram *columns = histograms->memory;
    if (x - sums->first > sums->end - x)
        *sums = (window_bins){.first = x, .end = x};
    for (; sums->first < x; sums->first++)
        for (int b = 0; b < BINS; b++)
            sums->counts[b] -= columns[sums->first].sets[set][b];
    for (; sums->end < x + histograms->width; sums->end++)
        for (int b = 0; b < BINS; b++)
            sums->counts[b] += columns[sums->end].sets[set][b];
    int bin = 0;
    for (; bin < BINS - 1 && *rank >= sums->counts[bin]; bin++)
        *rank -= sums->counts[bin];
    return bin;
}

static void find_levels(const pxf_histograms *histograms, uint8_t levels[], uint32_t before[], bool wants_before) {
    window_bins sums[COARSE + 1] = {0};
    for (int32_t x = 0; x < histograms->count; x++) {
        before[x] = wants_before ? before[x] : (uint32_t)(histograms->width * histograms->height / 2);
        const int set = search_set(histograms, COARSE, &sums[COARSE], x, &before[x]);
        levels[x] = (uint8_t)(set * BINS + search_set(histograms, set, &sums[set], x, &before[x]));
    }
}

static void place_buckets(const pxf_buckets *buckets, int32_t count) {
    uint16_t(*places)[2] = buckets->places;
    for (int32_t i = 0; i < count; i++) {
        places[i][0] = (uint16_t)(buckets->order[i] & ((1U << buckets->shift) - 1));
        places[i][1] = (uint16_t)(buckets->order[i] >> buckets->shift);
    }
}

static void pick_ranks(const pxf_buckets *buckets, const pxf_histograms *histograms, int32_t y, const uint8_t levels[],
                       uint32_t before[]) {
    uint16_t(*places)[2] = buckets->places;
    for (int32_t x = 0; x < histograms->count; x++) {
        uint32_t end = (uint32_t)(levels[x] * buckets->size);
        for (uint32_t left = before[x] + 1; left > 0; end++) {
            left -= ((uint16_t)(places[end][0] - x) < histograms->width) &
                    ((uint16_t)(places[end][1] - y) < histograms->height);
            if (buckets->is_flat[levels[x]])
                left = 0;
        }
        before[x] = end - 1;
    }
}

#endif

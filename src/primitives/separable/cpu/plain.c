/* The separable kernels in plain C. FIXED sums are kept for a block of samples, so that compilers can vectorise
 * across it. */
#include "backends/cpu/kernels/numbers.h"
#include "primitives/separable/cpu/kernels.h"

enum {
    BLOCK = PXF_CACHE_LINE / 4 /* the pairs that lie together in an entry */
};

static void widen_fixed(const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {
    const int64_t channels = filter->separable.window.shape.channels;
    const uint8_t *restrict from = samples;
    int16_t *restrict to = line;
    if (channels == 1) {
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i];
        return;
    }
    for (int64_t c = 0; c < channels; c++)
        for (int64_t i = 0; i < count; i += 2 * channels) {
            to[i + 2 * c] = from[i + c];
            to[i + 2 * c + 1] = from[i + channels + c];
        }
}

static void unpair(const pxf_arranged_filter *filter, uint8_t *samples, const uint8_t *paired, int64_t count) {
    const int64_t channels = filter->separable.window.shape.channels;
    for (int64_t odd = 0; odd < 2; odd++)
        for (int64_t c = 0; c < channels; c++)
            for (int64_t i = 0; i + odd * channels < count; i += 2 * channels)
                samples[i + odd * channels + c] = paired[i + 2 * c + odd];
}

/* The sums for the first and the second result of each of a block's pairs. */
typedef struct block_sums {
    int32_t of[2][BLOCK];
} block_sums;

static void start(block_sums *block, int32_t value) {
    for (int i = 0; i < BLOCK; i++)
        block->of[0][i] = block->of[1][i] = value;
}

static void accumulate(block_sums *restrict block, const int16_t *restrict pairs, pxf_tap_pair taps, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        block->of[0][i] += pairs[2 * i] * taps.even[0] + pairs[2 * i + 1] * taps.even[1];
        block->of[1][i] += pairs[2 * i] * taps.odd[0] + pairs[2 * i + 1] * taps.odd[1];
    }
}

/* `pairs` pairs of results, from pair `first` on. */
static void filter_line(const pxf_arranged_filter *filter, char *intermediates, const void *line, int64_t first,
                        int64_t pairs) {
    const int16_t *values = (const int16_t *)line + 2 * first;
    int16_t widened[2 * (BLOCK + PXF_MOST_BYTE_PAIRS)];
    if (filter->takes_samples) {
        widen_fixed(filter, widened, (const uint8_t *)line + 2 * first, 2 * (pairs + filter->row.pair_count - 1));
        values = widened;
    }
    block_sums block;
    start(&block, filter->row.bias);
    for (int64_t k = 0; k < filter->row.pair_count; k++)
        accumulate(&block, values + 2 * k * filter->separable.window.shape.channels, filter->row.pairs[k], pairs);
    for (int half = 0; half < 2; half++) {
        int16_t *to = (int16_t *)(intermediates + half * PXF_CACHE_LINE + pxf_woven(filter->weave_bytes, 4 * first));
        for (int64_t i = 0; i < pairs; i++)
            to[2 * i] = (int16_t)(block.of[half][i] >> filter->row.shift);
    }
}

static void rows_fixed(const pxf_arranged_filter *filter, char *entry, const void *const lines[2], int64_t count,
                       const pxf_upcoming *upcoming) {
    (void)upcoming;
    for (int64_t first = 0; first < count / 2; first += BLOCK)
        for (int row = 0; row < 2; row++)
            filter_line(filter, entry + row * sizeof(int16_t), lines[row], first, pxf_min(BLOCK, count / 2 - first));
}

/* `count` results of each row, at every other place from `first`. */
static void filter_half(const pxf_arranged_filter *filter, void *const results[2], char *const window[], int64_t first,
                        int64_t count) {
    const int64_t offset = first % 2 * PXF_CACHE_LINE + pxf_woven(filter->weave_bytes, first / 2 * 4);
    const int32_t shift = filter->column.shift;
    block_sums block;
    start(&block, filter->column.bias);
    for (int32_t k = 0; k < filter->column.pair_count; k++)
        accumulate(&block, (const int16_t *)(window[k] + offset), filter->column.pairs[k], count);
    for (int row = 0; row < 2; row++) {
        uint8_t *to = (uint8_t *)results[row] + first;
        for (int64_t i = 0; i < count; i++)
            to[2 * i] = (uint8_t)pxf_min(pxf_max(block.of[row][i] >> shift, 0), 255);
    }
}

static void columns_fixed(const pxf_arranged_filter *filter, void *const results[2], char *const window[],
                          int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    for (int half = 0; half < 2; half++)
        for (int64_t first = half; first < count; first += 2 * (int64_t)BLOCK)
            filter_half(filter, results, window, first, pxf_min(BLOCK, (count - first + 1) / 2));
}

/* FLOAT and DOUBLE. */

/* The numbers that lie together in an entry. */
PXF_INLINE int64_t block_of(bool wide) {
    return PXF_CACHE_LINE / (int64_t)(wide ? sizeof(double) : sizeof(float));
}

PXF_INLINE void widen(bool wide, const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {
    pxf_widen_samples(wide, filter->separable.window.shape.type, line, samples, count);
}

PXF_INLINE void rows(bool wide, const pxf_arranged_filter *filter, char *entry, const void *const lines[2],
                     int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    for (int64_t first = 0; first < count; first += block_of(wide), entry += filter->weave_bytes) {
        memset(entry, 0, (size_t)2 * PXF_CACHE_LINE);
        for (int row = 0; row < 2; row++)
            for (int64_t k = 0; k < separable->row.count; k++)
                pxf_accumulate(wide, entry + row * PXF_CACHE_LINE, pxf_get_number(wide, separable->row.weights, k),
                               lines[row], first + k * separable->window.shape.channels, block_of(wide));
    }
}

PXF_INLINE void columns(bool wide, const pxf_arranged_filter *filter, void *const results[2], char *const window[],
                        int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    float floats[PXF_CACHE_LINE / sizeof(float)];
    double doubles[PXF_CACHE_LINE / sizeof(double)];
    void *sums = wide ? (void *)doubles : floats;
    for (int row = 0; row < 2; row++)
        for (int64_t first = 0, at = 0; first < count; first += block_of(wide), at += filter->weave_bytes) {
            for (int64_t i = 0; i < block_of(wide); i++)
                pxf_put_number(wide, sums, i, separable->offset);
            for (int64_t k = 0; k < separable->column.count; k++)
                pxf_accumulate(wide, sums, pxf_get_number(wide, separable->column.weights, k),
                               pxf_window_row(window, PXF_CACHE_LINE, row + k) + at, 0, block_of(wide));
            for (int64_t i = 0; i < pxf_min(block_of(wide), count - first); i++)
                pxf_put_real(separable->window.shape.type, results[row], first + i,
                             (float)pxf_get_number(wide, sums, i));
        }
}

PXF_REAL_FILTER_KERNELS(float, false)
PXF_REAL_FILTER_KERNELS(double, true)

const pxf_separable_kernels pxf_plain_separable_kernels = PXF_SEPARABLE_KERNELS;

/* Sliding histograms with vectors. A set of 16 bins is cumulative, so one comparison finds the bin of a rank. There are
 * 16 fine sets and a coarse one, each with all its columns side by side. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_VECTOR_HISTOGRAMS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_VECTOR_HISTOGRAMS_H

#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"
#include "primitives/median/cpu/kernels.h"

enum {
    BINS = 16,
    COARSE = BINS,
    /* Up to this width it costs less to add a window's columns anew for each pixel than to keep sums. */
    WIDEST_BYTE_WINDOW = 31,
    BYTE_RUN = 64,
    /* Every fine set that a run of this many windows needs is slid along all of them, which saves branches. */
    RUN = 16
};

/* How many bits a window's counts need. Columns have bytes for the first, and 16 bits for the others. */
typedef enum count_size {
    BYTE_COUNTS,
    SHORT_COUNTS,
    LONG_COUNTS
} count_size;

static count_size count_size_of(const pxf_histograms *histograms) {
    const int32_t area = histograms->width * histograms->height;
    if (area <= UINT8_MAX && histograms->width <= WIDEST_BYTE_WINDOW)
        return BYTE_COUNTS;
    return area <= UINT16_MAX ? SHORT_COUNTS : LONG_COUNTS;
}

/* Row k has a 1 in each bin from k on. */
#define FROM(k)                                                                                                        \
    {                                                                                                                  \
        (k) <= 0, (k) <= 1, (k) <= 2, (k) <= 3, (k) <= 4, (k) <= 5, (k) <= 6, (k) <= 7, (k) <= 8, (k) <= 9, (k) <= 10, \
            (k) <= 11, (k) <= 12, (k) <= 13, (k) <= 14, 1                                                              \
    }
#define STAIRS                                                                                                        \
    {                                                                                                                 \
        FROM(0), FROM(1), FROM(2), FROM(3), FROM(4), FROM(5), FROM(6), FROM(7), FROM(8), FROM(9), FROM(10), FROM(11), \
            FROM(12), FROM(13), FROM(14), FROM(15)                                                                    \
    }
static const u8x16 byte_stairs[BINS] = STAIRS;
static const u16x16 short_stairs[BINS] = STAIRS;

PXF_INLINE void count_row(bool in_bytes, const pxf_histograms *histograms, const uint8_t *entering,
                          const uint8_t *leaving) {
    const size_t pitch = (size_t)pxf_histogram_pitch(histograms->width, histograms->count);
    const size_t columns = (size_t)(histograms->count + histograms->width - 1);
    u8x16 *bytes = histograms->memory;
    u16x16 *shorts = histograms->memory;
    for (size_t x = 0; x < columns; x++, bytes++, shorts++) {
        const size_t in = entering[x], out = leaving ? leaving[x] : 0;
        if (in_bytes) {
            bytes[COARSE * pitch] += byte_stairs[in / BINS] - (leaving ? byte_stairs[out / BINS] : (u8x16){0});
            bytes[in / BINS * pitch] += byte_stairs[in % BINS];
            if (leaving)
                bytes[out / BINS * pitch] -= byte_stairs[out % BINS];
        } else {
            shorts[COARSE * pitch] += short_stairs[in / BINS] - (leaving ? short_stairs[out / BINS] : (u16x16){0});
            shorts[in / BINS * pitch] += short_stairs[in % BINS];
            if (leaving)
                shorts[out / BINS * pitch] -= short_stairs[out % BINS];
        }
    }
}

static void start_histograms(const pxf_histograms *histograms, const uint8_t *rows, int64_t pitch) {
    const bool in_bytes = count_size_of(histograms) == BYTE_COUNTS;
    const int64_t bytes = pxf_histogram_pitch(histograms->width, histograms->count) * PXF_HISTOGRAM_BYTES;
    memset(histograms->memory, 0, (size_t)(in_bytes ? bytes / 2 : bytes));
    for (int32_t y = 0; y < histograms->height; y++)
        if (in_bytes)
            count_row(true, histograms, rows + y * pitch, NULL);
        else
            count_row(false, histograms, rows + y * pitch, NULL);
}

__attribute__((nonnull)) static void slide_histograms(const pxf_histograms *histograms, const uint8_t *entering,
                                                      const uint8_t *leaving) {
    if (count_size_of(histograms) == BYTE_COUNTS)
        count_row(true, histograms, entering, leaving);
    else
        count_row(false, histograms, entering, leaving);
}

/* The bin that has the sample of `rank`. */
PXF_INLINE size_t bin_among_bytes(u8x16 sums, uint8_t rank) {
    return (size_t)__builtin_popcount(signs_of_16((u8x16)(sums <= rank)));
}

PXF_INLINE u8x16 sum_bytes(const u8x16 *columns, int32_t width) {
    union {
        u8x32 both;
        u8x16 each[2];
    } sums = {{0}};
    for (int32_t x = 0; x + 1 < width; x += 2) {
        u8x32 pair;
        memcpy(&pair, columns + x, sizeof pair);
        sums.both += pair;
    }
    return sums.each[0] + sums.each[1] + columns[width - 1];
}

/* A rank, less the count up to each bin. counts[BINS - 1 + bin] is thus its rank within that bin. */
typedef union ranks_left {
    u8x16 sets[2];
    uint8_t counts[2 * BINS];
} ranks_left;

/* Each loop reads only what the one before it stored a while ago, which keeps the chains of dependence short. */
PXF_INLINE void find_by_bytes(const pxf_histograms *histograms, int32_t width, uint8_t *restrict levels,
                              uint32_t *restrict before, bool wants_before) {
    const size_t pitch = (size_t)pxf_histogram_pitch(width, histograms->count);
    const u8x16 *fine = histograms->memory;
    const uint8_t middle = (uint8_t)(width * histograms->height / 2);
    ranks_left in_coarse[BYTE_RUN], in_fine[BYTE_RUN];
    uint32_t sets[BYTE_RUN];
    for (size_t i = 0; i < BYTE_RUN; i++)
        in_coarse[i].counts[BINS - 1] = middle;
    u8x16 sums = sum_bytes(fine + COARSE * pitch, width);
    for (size_t x = 0; x < (size_t)histograms->count; x += BYTE_RUN) {
        const size_t count = (size_t)pxf_min(BYTE_RUN, histograms->count - (int64_t)x);
        const u8x16 *coarse = fine + COARSE * pitch + x;
#pragma GCC unroll 2
        for (size_t i = 0; i < count; i++) {
            const uint8_t rank = wants_before ? (uint8_t)before[x + i] : middle;
            if (wants_before)
                in_coarse[i].counts[BINS - 1] = rank;
            sets[i] = (uint32_t)bin_among_bytes(sums, rank);
            in_coarse[i].sets[1] = rank - sums;
            sums += coarse[i + (size_t)width] - coarse[i];
        }
        for (size_t i = 0; i < count; i++) {
            const size_t set = sets[i];
            const uint8_t rank = in_coarse[i].counts[BINS - 1 + set];
            const u8x16 counts = sum_bytes(fine + set * pitch + x + i, width);
            levels[x + i] = (uint8_t)(set * BINS + bin_among_bytes(counts, rank));
            if (wants_before) {
                in_fine[i].counts[BINS - 1] = rank;
                in_fine[i].sets[1] = rank - counts;
            }
        }
        for (size_t i = 0; wants_before && i < count; i++)
            before[x + i] = in_fine[i].counts[BINS - 1 + levels[x + i] % BINS];
    }
}

/* A set of bins summed over a window. Long counts are in two parts: the even bins and the odd ones. */
typedef struct window_sums {
    u16x16 shorts;
    i32x8 even, odd;
} window_sums;

/* `change` is within the range of int16_t. */
PXF_INLINE void add_to_sums(bool is_long, window_sums *sums, u16x16 change) {
    if (is_long) {
        sums->even += (i32x8)((u32x8)change << 16) >> 16;
        sums->odd += (i32x8)change >> 16;
    } else
        sums->shorts += change;
}

PXF_INLINE window_sums sum_columns(bool is_long, const u16x16 *columns, int32_t width) {
    enum {
        AT_ONCE = INT16_MAX / PXF_MAX_WINDOW
    };
    window_sums sums = {0};
    for (int32_t x = 0; x < width;) {
        u16x16 part = {0};
#pragma GCC unroll 4
        for (const int32_t end = is_long ? (int32_t)pxf_min(x + AT_ONCE, width) : width; x < end; x++)
            part += columns[x];
        add_to_sums(is_long, &sums, part);
    }
    return sums;
}

/* Sums in memory, in which any one can be looked up. */
typedef union kept_sums {
    u16x16 shorts;
    i32x8 longs[2];
    uint16_t short_counts[BINS];
    uint32_t long_counts[2][BINS / 2];
} kept_sums;

/* Keeps the sums of `count` windows from that at `columns` on, and moves on to the next. */
PXF_INLINE void slide_sums(bool is_long, window_sums *sums, const u16x16 *columns, int32_t width, int32_t count,
                           kept_sums kept[]) {
#pragma GCC unroll 4
    for (int32_t x = 0; x < count; x++) {
        if (kept && is_long) {
            kept[x].longs[0] = sums->even;
            kept[x].longs[1] = sums->odd;
        } else if (kept)
            kept[x].shorts = sums->shorts;
        add_to_sums(is_long, sums, columns[x + width] - columns[x]);
    }
}

/* Gives the bin that has the sample of `rank`, and makes that its rank within the bin. */
PXF_INLINE uint32_t search_sums(bool is_long, const kept_sums *sums, uint32_t *rank) {
    uint32_t bin = 0;
    if (is_long) {
        const u8x32 ranks = (u8x32)(*rank + (u32x8){0});
        const i32x8 even = (i32x8)less_in_32(4, ranks, (u8x32)sums->longs[0]);
        const i32x8 odd = (i32x8)less_in_32(4, ranks, (u8x32)sums->longs[1]);
        bin = BINS - (uint32_t)__builtin_popcount(signs_of_32((u8x32)((even & 0xFFFF) | (odd & ~0xFFFF)))) / 2;
    } else
        bin = (uint32_t)__builtin_popcount(signs_of_32(at_most_in_32(sums->shorts, (uint16_t)*rank))) / 2;
    const uint32_t lower = (bin - 1) % BINS;
    *rank -= (is_long ? sums->long_counts[lower % 2][lower / 2] : sums->short_counts[lower]) & -(uint32_t)(bin > 0);
    return bin;
}

PXF_INLINE void find_by_sums(bool is_long, const pxf_histograms *histograms, uint8_t *restrict levels,
                             uint32_t *restrict before, bool wants_before) {
    const int32_t width = histograms->width, pitch = pxf_histogram_pitch(width, histograms->count);
    const uint32_t middle = (uint32_t)(width * histograms->height / 2);
    const u16x16 *columns = histograms->memory;
    window_sums coarse = sum_columns(is_long, columns + COARSE * pitch, width), fine[BINS];
    int32_t reached[BINS];
    for (int set = 0; set < BINS; set++)
        reached[set] = -width;
    kept_sums kept[BINS][RUN + 1];
    for (int32_t x = 0, count = 0; x < histograms->count; x += count, levels += count, before += count) {
        count = (int32_t)pxf_min(RUN, histograms->count - x);
        uint32_t needed = 0;
        slide_sums(is_long, &coarse, columns + COARSE * pitch + x, width, count, kept[0]);
        for (int32_t i = 0; i < count; i++) {
            uint32_t rank = wants_before ? before[i] : middle;
            levels[i] = (uint8_t)search_sums(is_long, &kept[0][i], &rank);
            before[i] = rank;
            needed |= 1U << levels[i];
        }
        for (; needed; needed &= needed - 1) {
            const int set = __builtin_ctz(needed);
            const u16x16 *here = columns + set * pitch + x;
            const int32_t behind = x - reached[set];
            window_sums sums = 2 * behind > width ? sum_columns(is_long, here, width) : fine[set];
            if (2 * behind <= width)
                slide_sums(is_long, &sums, here - behind, width, behind, NULL);
            slide_sums(is_long, &sums, here, width, count, kept[set]);
            fine[set] = sums;
            reached[set] = x + count;
        }
        for (int32_t i = 0; i < count; i++) {
            uint32_t rank = before[i];
            levels[i] = (uint8_t)(levels[i] * BINS + search_sums(is_long, &kept[levels[i]][i], &rank));
            if (wants_before)
                before[i] = rank;
        }
    }
}

PXF_INLINE void find_any(const pxf_histograms *histograms, uint8_t levels[], uint32_t before[], bool wants_before) {
    const count_size size = count_size_of(histograms);
    if (size == LONG_COUNTS)
        find_by_sums(true, histograms, levels, before, wants_before);
    else if (size == SHORT_COUNTS)
        find_by_sums(false, histograms, levels, before, wants_before);
    else if (histograms->width == 9)
        find_by_bytes(histograms, 9, levels, before, wants_before);
    else if (histograms->width == 11)
        find_by_bytes(histograms, 11, levels, before, wants_before);
    else if (histograms->width == 13)
        find_by_bytes(histograms, 13, levels, before, wants_before);
    else if (histograms->width == 15)
        find_by_bytes(histograms, 15, levels, before, wants_before);
    else
        find_by_bytes(histograms, histograms->width, levels, before, wants_before);
}

static void find_levels(const pxf_histograms *histograms, uint8_t levels[], uint32_t before[], bool wants_before) {
    if (wants_before)
        find_any(histograms, levels, before, true);
    else
        find_any(histograms, levels, before, false);
}

#endif

/* Finding the n-th of a bucket's samples that lies in a window, with vectors. */
#ifndef PXF_PRIMITIVES_MEDIAN_CPU_VECTOR_BUCKETS_H
#define PXF_PRIMITIVES_MEDIAN_CPU_VECTOR_BUCKETS_H

#include "primitives/median/cpu/kernels.h"

enum {
    GROUP = PXF_PLACE_GROUP,
    MOST_NARROW_GROUPS = PXF_NARROW_SIDE * PXF_NARROW_SIDE / PXF_LEVELS / GROUP /* in a bucket */
};

typedef struct narrow_group {
    u8x32 x, y;
} narrow_group;

/* The samples of even rank, then those of odd rank. */
typedef struct wide_group {
    u16x16 x[2], y[2];
} wide_group;

static void place_buckets(const pxf_buckets *buckets, int32_t count) {
    const uint32_t *restrict order = buckets->order;
    const uint32_t shift = (uint32_t)buckets->shift, mask = (1U << shift) - 1;
    const bool is_narrow = buckets->is_narrow;
    uint8_t *restrict bytes = buckets->places;
    uint16_t *restrict shorts = buckets->places;
    for (int32_t i = 0; i < count; i += GROUP, order += GROUP, bytes += 2 * GROUP, shorts += 2 * GROUP) {
        for (int k = 0; is_narrow && k < GROUP; k++) {
            bytes[k] = (uint8_t)(order[k] & mask);
            bytes[GROUP + k] = (uint8_t)(order[k] >> shift);
        }
        for (int k = 0; !is_narrow && k < GROUP / 2; k++) {
            shorts[k] = (uint16_t)(order[2 * k] & mask);
            shorts[GROUP / 2 + k] = (uint16_t)(order[2 * k + 1] & mask);
            shorts[GROUP + k] = (uint16_t)(order[2 * k] >> shift);
            shorts[GROUP + GROUP / 2 + k] = (uint16_t)(order[2 * k + 1] >> shift);
        }
    }
}

/* A window, in 8-bit or 16-bit lanes. Its corner and sides are offset by half their range, for signed comparisons. */
typedef struct frame {
    u8x32 x, y, width, height;
} frame;

PXF_INLINE u8x32 offset_splat(bool is_narrow, int32_t value) {
    return is_narrow ? (uint8_t)(value + 0x80) + (u8x32){0} : (u8x32)((uint16_t)(value + 0x8000) + (u16x16){0});
}

PXF_INLINE u16x16 inside_wide(const wide_group *group, int part, const frame *window) {
    return (u16x16)(less_in_32(2, (u8x32)(group->x[part] - (u16x16)window->x), window->width) &
                    less_in_32(2, (u8x32)(group->y[part] - (u16x16)window->y), window->height));
}

/* A bit for each of a group's samples that is in the window. */
PXF_INLINE uint32_t inside(bool is_narrow, const void *places, size_t index, const frame *window) {
    if (is_narrow) {
        const narrow_group *group = (const narrow_group *)places + index;
        return signs_of_32(less_in_32(1, group->x - window->x, window->width) &
                           less_in_32(1, group->y - window->y, window->height));
    }
    const wide_group *group = (const wide_group *)places + index;
    return signs_of_32((u8x32)(inside_wide(group, 0, window) >> 8 | inside_wide(group, 1, window) << 8));
}

/* Place of the set bit that has `rank` others below it. */
PXF_INLINE uint32_t nth_bit(uint32_t bits, uint32_t rank) {
    const uint64_t ones = 0x0101010101010101U, tops = ones << 7;
    const uint32_t skipped = 8 * ((rank >= (uint32_t)__builtin_popcount(bits & 0xFF)) +
                                  (rank >= (uint32_t)__builtin_popcount(bits & 0xFFFF)) +
                                  (rank >= (uint32_t)__builtin_popcount(bits & 0xFFFFFF)));
    const uint32_t left = rank - (uint32_t)__builtin_popcount(bits & ((1U << skipped) - 1));
    /* The byte that has it is spread over eight, and a product sums them up to each. */
    const uint64_t spread = ((((bits >> skipped & 0xFF) * ones & 0x8040201008040201U) + (tops - ones)) & tops) >> 7;
    return skipped + (uint32_t)__builtin_ctzll((spread + 127 - left) * ones & tops) / 8;
}

/* Goes over all of a small bucket, since a branch that leaves early would be mispredicted. */
PXF_INLINE uint32_t pick_from_all(const void *places, size_t first, size_t groups, const frame *window, uint32_t rank) {
    uint32_t masks[MOST_NARROW_GROUPS], ranks[MOST_NARROW_GROUPS];
    size_t passed = 0;
    int32_t left = (int32_t)rank;
#pragma GCC unroll 8
    for (size_t g = 0; g < groups; g++) {
        masks[g] = inside(true, places, first + g, window);
        ranks[g] = (uint32_t)left;
        left -= __builtin_popcount(masks[g]);
        passed += g + 1 < groups && left >= 0;
    }
    return (uint32_t)(first + passed) * GROUP + nth_bit(masks[passed], ranks[passed]);
}

PXF_INLINE uint32_t pick_by_scan(const void *places, size_t group, const frame *window, uint32_t rank) {
    for (;; group++) {
        const uint32_t mask = inside(false, places, group, window), count = (uint32_t)__builtin_popcount(mask);
        if (rank < count)
            return (uint32_t)group * GROUP + nth_bit(mask, rank);
        rank -= count;
    }
}

PXF_INLINE void pick_row(bool is_narrow, size_t groups, const pxf_buckets *buckets, const pxf_histograms *histograms,
                         int32_t y, const uint8_t *restrict levels, uint32_t *restrict before) {
    frame window = {offset_splat(is_narrow, 0), offset_splat(is_narrow, y), offset_splat(is_narrow, histograms->width),
                    offset_splat(is_narrow, histograms->height)};
    const void *places = buckets->places;
    for (int32_t x = 0, count = histograms->count; x < count; x++) {
        const size_t first = levels[x] * groups;
        if (is_narrow)
            before[x] = pick_from_all(places, first, groups, &window, before[x]);
        else if (buckets->is_flat[levels[x]])
            before[x] = (uint32_t)first * GROUP;
        else
            before[x] = pick_by_scan(places, first, &window, before[x]);
        window.x = is_narrow ? window.x + 1 : (u8x32)((u16x16)window.x + 1);
    }
}

static void pick_ranks(const pxf_buckets *buckets, const pxf_histograms *histograms, int32_t y, const uint8_t levels[],
                       uint32_t before[]) {
    const size_t groups = (size_t)buckets->size / GROUP;
    if (!buckets->is_narrow)
        pick_row(false, groups, buckets, histograms, y, levels, before);
    else if (groups == 1)
        pick_row(true, 1, buckets, histograms, y, levels, before);
    else if (groups == 2)
        pick_row(true, 2, buckets, histograms, y, levels, before);
    else if (groups == MOST_NARROW_GROUPS)
        pick_row(true, MOST_NARROW_GROUPS, buckets, histograms, y, levels, before);
    else
        pick_row(true, groups, buckets, histograms, y, levels, before);
}

#endif

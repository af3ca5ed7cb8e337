#include "primitives/median/cpu/ranks.h"

#include <string.h>

#include "core/memory.h"

int32_t pxf_bucket_size(int32_t samples) {
    return (int32_t)pxf_round_up(pxf_divide_up(samples, PXF_LEVELS), PXF_PLACE_GROUP);
}

/* About as many tallies as samples cost less than a further pass. */
static int32_t widest_digit(int32_t samples) {
    return (int32_t)pxf_min(pxf_max(pxf_bits_in((uint32_t)samples), 8), 16);
}

int32_t pxf_tally_count(int32_t samples) {
    return 1 << widest_digit(samples);
}

/* The part of the keys that one pass of the radix sort orders by. */
typedef struct digit {
    uint32_t least, shift, mask;
} digit;

static inline uint32_t digit_of(digit part, uint32_t key) {
    return (key - part.least) >> part.shift & part.mask;
}

/* Makes each tally the place of the first key with its digit. */
static void tally(const pxf_key_block *block, digit part) {
    uint32_t *restrict tallies = block->tallies;
    memset(tallies, 0, (part.mask + 1) * sizeof *tallies);
    for (int32_t y = 0; y < block->height; y++) {
        const uint32_t *row = block->keys + (y << block->shift);
#pragma GCC unroll 4
        for (int32_t x = 0, width = block->width; x < width; x++)
            tallies[digit_of(part, row[x])]++;
    }
    for (uint32_t d = 0, sum = 0; d <= part.mask; d++) {
        const uint32_t count = tallies[d];
        tallies[d] = sum;
        sum += count;
    }
}

static void deal_block(const pxf_key_block *block, digit part, uint32_t *restrict to) {
    uint32_t *restrict tallies = block->tallies;
    const uint32_t *keys = block->keys;
    for (int32_t y = 0; y < block->height; y++) {
        const uint32_t first = (uint32_t)y << block->shift, end = first + (uint32_t)block->width;
#pragma GCC unroll 4
        for (uint32_t position = first; position < end; position++)
            to[tallies[digit_of(part, keys[position])]++] = position;
    }
}

static void deal_order(const pxf_key_block *block, digit part, const uint32_t *from, uint32_t *restrict to) {
    uint32_t *restrict tallies = block->tallies;
    const uint32_t *keys = block->keys;
#pragma GCC unroll 4
    for (int32_t i = 0, count = block->width * block->height; i < count; i++)
        to[tallies[digit_of(part, keys[from[i]])]++] = from[i];
}

/* Into the first order. Only the bits in which the block's keys differ take passes. */
static uint32_t sort_block(const pxf_key_block *block) {
    uint32_t least = PXF_HIGHEST_KEY, greatest = 0;
    for (int32_t y = 0; y < block->height; y++)
        for (int32_t x = 0; x < block->width; x++) {
            const uint32_t key = block->keys[(y << block->shift) + x];
            least = key < least ? key : least;
            greatest = key > greatest ? key : greatest;
        }
    const int64_t bits = pxf_max(pxf_bits_in(greatest - least), 1);
    const int64_t passes = pxf_divide_up(bits, widest_digit(block->width * block->height));
    const int64_t digit_bits = pxf_divide_up(bits, passes);
    for (int64_t pass = 0; pass < passes; pass++) {
        const digit part = {least, (uint32_t)(pass * digit_bits), (1U << digit_bits) - 1};
        const int64_t target = (passes - 1 - pass) % 2;
        tally(block, part);
        if (pass == 0)
            deal_block(block, part, block->orders[target]);
        else
            deal_order(block, part, block->orders[1 - target], block->orders[target]);
    }
    return greatest;
}

uint32_t pxf_rank_block(const pxf_median_kernels *kernels, const pxf_key_block *block, pxf_buckets *buckets) {
    const uint32_t greatest = sort_block(block), *order = block->orders[0];
    const int32_t count = block->width * block->height, size = pxf_bucket_size(count);
    *buckets = (pxf_buckets){.order = order,
                             .shift = block->shift,
                             .size = size,
                             .is_narrow = block->width <= PXF_NARROW_SIDE && block->height <= PXF_NARROW_SIDE,
                             .places = block->orders[1]};
    uint8_t *levels = block->levels;
    for (int32_t level = 0; level * size < count; level++) {
        const int32_t first = level * size, end = (int32_t)pxf_min(first + size, count);
#pragma GCC unroll 4
        for (int32_t i = first; i < end; i++)
            levels[order[i]] = (uint8_t)level;
        buckets->is_flat[level] = block->keys[order[first]] == block->keys[order[end - 1]];
    }
    kernels->place(buckets, count);
    return greatest;
}

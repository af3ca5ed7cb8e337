/* The FIXED filter on vectors. kernels.h describes its paired order. */
#ifndef PXF_CPU_KERNELS_VECTOR_FIXED_H
#define PXF_CPU_KERNELS_VECTOR_FIXED_H

#include "cpu/kernels/vector_point.h"

enum {
    /* The samples that one block yields when it is shuffled into a vector of 16-bit values. */
    WIDENED_BLOCK = BLOCK_BYTES < VECTOR_BYTES / 2 ? BLOCK_BYTES : VECTOR_BYTES / 2
};

/* LANES channels of one pair of pixels, from channel c. */
PXF_INLINE void pair_channels(int16_t *paired, const uint8_t *pixels, int64_t channels, int64_t c) {
    store(paired + 2 * c, (u8v)(load_u8_as_i32(pixels + c) | load_u8_as_i32(pixels + channels + c) << 16));
}

PXF_INLINE void unpair_channels(uint8_t *pixels, const uint8_t *paired, int64_t channels, int64_t c) {
    const i32v pairs = load_u16_as_i32(paired + 2 * c);
    store_i32_as_u8(pixels + c, pairs & 0xFF);
    store_i32_as_u8(pixels + channels + c, pairs >> 8);
}

static void widen_fixed(const pxf_filter *filter, void *line, const void *samples, int64_t count) {
    const int32_t channels = filter->separable.shape.channels;
    const uint8_t *from = samples;
    int16_t *to = line;
    int64_t done = 0;
    if (channels == 1 && count >= VECTOR_BYTES / 2) {
        SWEEP(count, VECTOR_BYTES / 2, store(to + i, (u8v)load_u8_as_i16(from + i)));
        return;
    }
    if (2 * channels <= WIDENED_BLOCK) {
        const u8v order = load(filter->pairing);
        const int64_t step = WIDENED_BLOCK - WIDENED_BLOCK % (2 * channels);
#pragma GCC unroll 4
        for (; done + BLOCK_BYTES <= count; done += step)
            store(to + done, shuffle(load_block_splat(from + done), order));
    } else if (channels >= LANES) {
        for (; done < count; done += 2 * channels)
            SWEEP(channels, LANES, pair_channels(to + done, from + done, channels, i));
    }
    if (done < count)
        pxf_plain_kernels()->filter[PXF_ARITHMETIC_FIXED].widen(filter, to + done, from + done, count - done);
}

static void unpair(const pxf_filter *filter, uint8_t *samples, const uint8_t *paired, int64_t count) {
    const int32_t channels = filter->separable.shape.channels;
    int64_t done = 0;
    if (2 * channels <= BLOCK_BYTES) {
        const u8v order = load(filter->unpairing);
        const int64_t step = BLOCK_BYTES - BLOCK_BYTES % (2 * channels);
#pragma GCC unroll 2
        for (; done + (BLOCKS - 1) * step + BLOCK_BYTES <= count; done += BLOCKS * step)
            store_blocks((char *)samples + done, step, shuffle(load_blocks((const char *)paired + done, step), order));
    } else if (channels >= LANES) {
        for (; done + 2 * channels <= count; done += 2 * channels)
            SWEEP(channels, LANES, unpair_channels(samples + done, paired + done, channels, i));
    }
    if (done < count)
        pxf_plain_kernels()->unpair(filter, samples + done, paired + done, count - done);
}

/* The sums for the first and the second result, from two vectors at each of two places: in the two lines, or in the
 * two halves of entries. */
typedef struct pair_sums {
    u32v of[2][2][2]; /* by result, place and vector; unsigned, as sums over the slack may overflow */
} pair_sums;

PXF_INLINE pair_sums start_sums(int32_t value) {
    const u32v all = (u32v)splat_i32(value);
    return (pair_sums){{{{all, all}, {all, all}}, {{all, all}, {all, all}}}};
}

PXF_INLINE void add_pairs(pair_sums *sums, const pxf_tap_pair *taps, const char *first, const char *second) {
    const i16v even = (i16v)load_splat(taps->even), odd = (i16v)load_splat(taps->odd);
    UNROLL
    for (int k = 0; k < 4; k++) {
        const i16v pairs = (i16v)load((k / 2 ? second : first) + k % 2 * VECTOR_BYTES);
        sums->of[0][k / 2][k % 2] += (u32v)dot_pairs(pairs, even);
        sums->of[1][k / 2][k % 2] += (u32v)dot_pairs(pairs, odd);
    }
}

static void rows_fixed(const pxf_filter *filter, char *entry, void *const lines[2], int64_t count) {
    const pxf_tap_pair *taps = filter->row_pairs;
    const int64_t pair_count = pxf_pair_count(&filter->separable.row), half_bytes = filter->half_bytes;
    const int64_t pair_bytes = 4 * (int64_t)filter->separable.shape.channels;
    const int32_t rounding = 1 << filter->separable.row_shift >> 1;
    const i32v shift = splat_i32(filter->separable.row_shift);
    const char *upper = lines[0], *lower = lines[1];
    for (int64_t at = 0; at < 2 * count; at += 2 * VECTOR_BYTES) {
        pair_sums sums = start_sums(rounding);
        for (int64_t k = 0; k < pair_count; k++)
            add_pairs(&sums, &taps[k], upper + at + k * pair_bytes, lower + at + k * pair_bytes);
        UNROLL
        for (int k = 0; k < 4; k++) {
            const i32v above = shift_right((i32v)sums.of[k / 2][0][k % 2], shift);
            const u32v below = (u32v)shift_right((i32v)sums.of[k / 2][1][k % 2], shift) << 16;
            store(entry + k / 2 * half_bytes + at + k % 2 * VECTOR_BYTES,
                  (u8v)blend_even_odd((i16v)above, (i16v)below));
        }
    }
}

PXF_INLINE u8v finish_sums(const pair_sums *sums, int row, i32v shift) {
    i16v halves[2];
    UNROLL
    for (int half = 0; half < 2; half++)
        halves[half] = pack_i16(shift_right((i32v)sums->of[row][half][0], shift),
                                shift_right((i32v)sums->of[row][half][1], shift));
    const u8v place = block_places();
    return order_halves(shuffle(pack_u8(halves[0], halves[1]), place / 2 + place % 2 * 8));
}

static void columns_fixed(const pxf_filter *filter, void *const results[2], char *const window[], int64_t count) {
    const pxf_tap_pair *taps = filter->column_pairs;
    const int64_t pair_count = pxf_pair_count(&filter->separable.column), half_bytes = filter->half_bytes;
    const int32_t bias = filter->separable.bias;
    const i32v shift = splat_i32(filter->separable.column_shift);
    char *const rows[2] = {results[0], results[1]};
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        pair_sums sums = start_sums(bias);
        for (int64_t k = 0; k < pair_count; k++)
            add_pairs(&sums, &taps[k], window[k] + 2 * i, window[k] + 2 * i + half_bytes);
        UNROLL
        for (int row = 0; row < 2; row++) {
            const u8v bytes = finish_sums(&sums, row, shift);
            if (i + VECTOR_BYTES <= count) {
                store(rows[row] + i, bytes);
            } else {
                const u8v tail = bytes;
                memcpy(rows[row] + i, &tail, (size_t)(count - i));
            }
        }
    }
}

#endif

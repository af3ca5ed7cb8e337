/* Into and out of the FIXED filter's paired order, on vectors. */
#ifndef PXF_CPU_KERNELS_VECTOR_PAIRING_H
#define PXF_CPU_KERNELS_VECTOR_PAIRING_H

#include "cpu/kernels/vector_sweep.h"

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
    const int32_t channels = filter->separable.window.shape.channels;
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
    const int32_t channels = filter->separable.window.shape.channels;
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

#endif

/* Into and out of the FIXED filter's paired order, on vectors. */
#ifndef PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_PAIRING_H
#define PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_PAIRING_H

#include "backends/cpu/kernels/vector_sweep.h"
#include "primitives/separable/cpu/kernels.h"

/* LANES channels of one pair of pixels, from channel c. */
PXF_INLINE void pair_channels(int16_t *paired, const uint8_t *pixels, int64_t channels, int64_t c) {
    store(paired + 2 * c, (u8v)(load_u8_as_i32(pixels + c) | load_u8_as_i32(pixels + channels + c) << 16));
}

PXF_INLINE void unpair_channels(uint8_t *pixels, const uint8_t *paired, int64_t channels, int64_t c) {
    const i32v pairs = load_u16_as_i32(paired + 2 * c);
    store_i32_as_u8(pixels + c, pairs & 0xFF);
    store_i32_as_u8(pixels + channels + c, pairs >> 8);
}

static void widen_fixed(const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {
    const int32_t channels = filter->separable.window.shape.channels;
    const uint8_t *from = samples;
    int16_t *to = line;
    int64_t done = 0;
    if (channels == 1 && count >= VECTOR_BYTES / 2) {
        SWEEP(count, VECTOR_BYTES / 2, store(to + i, (u8v)load_u8_as_i16(from + i)));
        return;
    }
    if (channels <= LANES) {
        const u16v order = (u16v)load(filter->pairing);
        const int64_t step = 2 * (int64_t)(LANES - LANES % channels);
#pragma GCC unroll 4
        for (; done + 2 * LANES <= count; done += step)
            store(to + done, (u8v)load_ordered_u8_as_i16(from + done, order));
    } else {
        for (; done < count; done += 2 * channels)
            SWEEP(channels, LANES, pair_channels(to + done, from + done, channels, i));
    }
    if (done < count)
        pxf_plain_separable_kernels.filter[PXF_ARITHMETIC_FIXED].widen(filter, to + done, from + done, count - done);
}

static void unpair(const pxf_arranged_filter *filter, uint8_t *samples, const uint8_t *paired, int64_t count) {
    const int32_t channels = filter->separable.window.shape.channels;
    int64_t done = 0;
    if (2 * channels <= RUN_BYTES) {
        const u8v order = load(filter->unpairing);
        const int64_t step = RUN_BYTES - RUN_BYTES % (2 * channels), runs = VECTOR_BYTES / RUN_BYTES;
#pragma GCC unroll 2
        for (; done + (runs - 1) * step + RUN_BYTES <= count; done += runs * step)
            copy_ordered_runs((char *)samples + done, (const char *)paired + done, step, order);
    } else {
        for (; done + 2 * channels <= count; done += 2 * channels)
            SWEEP(channels, LANES, unpair_channels(samples + done, paired + done, channels, i));
    }
    if (done < count)
        pxf_plain_separable_kernels.unpair(filter, samples + done, paired + done, count - done);
}

#endif

/* The means of 2x2 pixels on vectors. A block holds as many whole pairs of pixels as fit. Where they do not fill it,
 * its loads and stores run into the pixels that follow, so a few at the end are left to plain C. */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_HALVING_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_HALVING_H

#include "backends/cpu/kernels/vector_math.h"
#include "core/memory.h"
#include "primitives/resample/cpu/kernels.h"

/* Where the lines lie in an image, the next two follow as far apart. Elsewhere this does no harm. */
PXF_INLINE void fetch_next_lines(const char *upper, const char *lower, int64_t at) {
    const uintptr_t apart = (uintptr_t)lower - (uintptr_t)upper, next = (uintptr_t)lower + apart + (uintptr_t)at;
    UNROLL
    for (int line = 0; line < 2 * VECTOR_BYTES; line += PXF_CACHE_LINE) {
        __builtin_prefetch((const void *)(next + line), 0, 2);
        __builtin_prefetch((const void *)(next + line + apart), 0, 2);
    }
}

/* Where the last step can start, overlapping the one before it, or -1 if there is no room for any. */
PXF_INLINE int64_t last_step(int pixel, int64_t used, int64_t bytes) {
    const int64_t room = bytes - (BLOCKS - 1) * used - BLOCK_BYTES;
    return room < 0 ? -1 : room - room % pixel;
}

/* In lanes of twice the `size`, from samples that lie beside their partners. */
PXF_INLINE u8v mean_of_pairs(int size, u8v upper, u8v lower) {
    if (size == 1) {
        const i8v ones = 1 + (i8v){0};
        return (u8v)((dot_byte_pairs(upper, ones) + dot_byte_pairs(lower, ones) + 2) >> 2);
    }
    const u32v a = (u32v)upper, b = (u32v)lower;
    return (u8v)(((a & 0xFFFF) + (a >> 16) + (b & 0xFFFF) + (b >> 16) + 2) >> 2);
}

/* Gives how many of `bytes` it has filled. */
PXF_INLINE int64_t halve_blocks(int size, int pixel, char *to, const char *upper, const char *lower, int64_t bytes) {
    const int64_t used = BLOCK_BYTES - BLOCK_BYTES % (2 * pixel);
    const u8v place = block_places(), pair = place / (uint8_t)(2 * pixel) * (uint8_t)(2 * pixel);
    const u8v pairing = pair + place / (uint8_t)size % 2 * (uint8_t)pixel +
                        (place - pair) / (uint8_t)(2 * size) * (uint8_t)size + place % (uint8_t)size;
    const u8v closing = place + ((u8v)(place >= (uint8_t)(used / 2)) & (uint8_t)((BLOCK_BYTES - used) / 2));
    int64_t done = 0;
    for (const int64_t last = last_step(pixel, used, bytes); last >= 0 && done < last + BLOCKS * used;
         done += BLOCKS * used) {
        done = pxf_min(done, last);
        fetch_next_lines(upper, lower, 2 * done);
        u8v means[2];
        UNROLL
        for (int k = 0; k < 2; k++)
            means[k] = mean_of_pairs(size, shuffle(load_blocks(upper + 2 * done + k * used, 2 * used), pairing),
                                     shuffle(load_blocks(lower + 2 * done + k * used, 2 * used), pairing));
        const u8v packed =
            size == 1 ? pack_u8((i16v)means[0], (i16v)means[1]) : (u8v)pack_u16((i32v)means[0], (i32v)means[1]);
        store_blocks(to + done, used, shuffle(packed, closing));
    }
    return done;
}

PXF_INLINE f32v mean_of_two(f32v a, f32v b) {
    return fma_f32(splat(0.5f), b, fma_f32(splat(0.5f), a, splat(0)));
}

/* The same for floats. Two blocks hold the pixels of one block of results. */
PXF_INLINE int64_t halve_floats(int channels, char *to, const char *upper, const char *lower, int64_t bytes) {
    const int64_t used = channels == 3 ? 3 * sizeof(float) : BLOCK_BYTES;
    const int rounds = channels == 1 ? 2 : channels == 2;
    int64_t done = 0;
    for (const int64_t last = last_step(channels * (int)sizeof(float), used, bytes);
         last >= 0 && done < last + BLOCKS * used; done += BLOCKS * used) {
        done = pxf_min(done, last);
        fetch_next_lines(upper, lower, 2 * done);
        u8v sides[2];
        UNROLL
        for (int k = 0; k < 2; k++)
            sides[k] = (u8v)mean_of_two((f32v)load_blocks(upper + 2 * done + k * used, 2 * used),
                                        (f32v)load_blocks(lower + 2 * done + k * used, 2 * used));
        /* Parts the left pixels from the right ones, where a block has several. Two channels end up out of order. */
        UNROLL
        for (int round = 0; round < rounds; round++) {
            const u8v low = interleave(sizeof(float), false, sides[0], sides[1]);
            sides[1] = interleave(sizeof(float), true, sides[0], sides[1]);
            sides[0] = low;
        }
        const u8v means = (u8v)canonical(mean_of_two((f32v)sides[0], (f32v)sides[1])), place = block_places();
        store_blocks(to + done, used,
                     channels == 2 ? shuffle(means, (place & 3) | (place & 4) << 1 | (place & 8) >> 1) : means);
    }
    return done;
}

PXF_INLINE int64_t halve_pixels(pxf_type type, int channels, char *to, const char *const lines[2], int64_t bytes) {
    if (type == PXF_F32)
        return halve_floats(channels, to, lines[0], lines[1], bytes);
    return type == PXF_U8 ? halve_blocks(1, channels, to, lines[0], lines[1], bytes)
                          : halve_blocks(2, 2 * channels, to, lines[0], lines[1], bytes);
}

static void halve(const pxf_shape *format, char *to, const char *const lines[2], int64_t count) {
    const int64_t pixel_bytes = pxf_pixel_bytes(format);
    int64_t done = 0;
    UNROLL
    for (int channels = 1; channels <= PXF_MOST_HALVED_CHANNELS; channels++)
        if (format->channels == channels)
            done = halve_pixels(format->type, channels, to, lines, count * pixel_bytes);
    const char *const rest[2] = {lines[0] + 2 * done, lines[1] + 2 * done};
    pxf_plain_resample_kernels.halve(format, to + done, rest, count - done / pixel_bytes);
}

#endif

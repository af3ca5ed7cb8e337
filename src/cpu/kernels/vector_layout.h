/* Between interleaved pixels and planes, on vectors. With C channels, C blocks of pixels hold one block of each plane,
 * and each block of either kind is put together from a shuffle of each block of the other. */
#ifndef PXF_CPU_KERNELS_VECTOR_LAYOUT_H
#define PXF_CPU_KERNELS_VECTOR_LAYOUT_H

#include "cpu/kernels/lists.h"
#include "cpu/kernels/vector_sweep.h"

enum {
    MOST_SHUFFLED_CHANNELS = 4
};

PXF_INLINE void split_step(uint8_t size, uint8_t channels, char *const planes[], const char *pixels, int64_t offset) {
    const u8v place = block_places();
    u8v blocks[MOST_SHUFFLED_CHANNELS];
    UNROLL
    for (int b = 0; b < channels; b++)
        blocks[b] = load_blocks(pixels + offset * channels + b * BLOCK_BYTES, channels * BLOCK_BYTES);
    UNROLL
    for (uint8_t c = 0; c < channels; c++) {
        const u8v source = (place / size * channels + c) * size + place % size;
        u8v plane = {0};
        UNROLL
        for (uint8_t b = 0; b < channels; b++)
            plane |= shuffle(blocks[b], source % BLOCK_BYTES | (u8v)(source / BLOCK_BYTES != b));
        if (planes[c])
            store(planes[c] + offset, plane);
    }
}

PXF_INLINE void merge_step(uint8_t size, uint8_t channels, char *pixels, const char *const planes[], int64_t offset) {
    u8v blocks[MOST_SHUFFLED_CHANNELS];
    UNROLL
    for (int c = 0; c < channels; c++)
        blocks[c] = load(planes[c] + offset);
    UNROLL
    for (int b = 0; b < channels; b++) {
        const u8v place = block_places() + (uint8_t)(b * BLOCK_BYTES), sample = place / size;
        u8v merged = {0};
        UNROLL
        for (uint8_t c = 0; c < channels; c++)
            merged |= shuffle(blocks[c], (sample / channels * size + place % size) | (u8v)(sample % channels != c));
        store_blocks(pixels + offset * channels + b * BLOCK_BYTES, channels * BLOCK_BYTES, merged);
    }
}

/* The planes are copied so that stores cannot alias them. */
PXF_INLINE void split_all(uint8_t size, uint8_t channels, void *const planes[], const char *pixels, int64_t count) {
    char *own[MOST_SHUFFLED_CHANNELS];
    memcpy(own, planes, channels * sizeof *own);
    SWEEP(count * size, VECTOR_BYTES, split_step(size, channels, own, pixels, i));
}

PXF_INLINE void merge_all(uint8_t size, uint8_t channels, char *pixels, const void *const planes[], int64_t count) {
    const char *own[MOST_SHUFFLED_CHANNELS];
    memcpy(own, planes, channels * sizeof *own);
    SWEEP(count * size, VECTOR_BYTES, merge_step(size, channels, pixels, own, i));
}

PXF_INLINE bool can_shuffle(uint8_t size, int32_t channels, int64_t count) {
    return channels >= 2 && channels <= MOST_SHUFFLED_CHANNELS && count * size >= VECTOR_BYTES;
}

PXF_INLINE pxf_type type_of_size(uint8_t size) {
    return size == 1 ? PXF_U8 : (size == 2 ? PXF_U16 : PXF_F32);
}

PXF_INLINE void split(uint8_t size, void *const planes[], const char *pixels, int32_t channels, int64_t count) {
    if (!can_shuffle(size, channels, count))
        pxf_plain_kernels()->split[type_of_size(size)](planes, pixels, channels, count);
    else if (channels == 2)
        split_all(size, 2, planes, pixels, count);
    else if (channels == 3)
        split_all(size, 3, planes, pixels, count);
    else
        split_all(size, 4, planes, pixels, count);
}

PXF_INLINE void merge(uint8_t size, char *pixels, const void *const planes[], int32_t channels, int64_t count) {
    if (!can_shuffle(size, channels, count))
        pxf_plain_kernels()->merge[type_of_size(size)](pixels, planes, channels, count);
    else if (channels == 2)
        merge_all(size, 2, pixels, planes, count);
    else if (channels == 3)
        merge_all(size, 3, pixels, planes, count);
    else
        merge_all(size, 4, pixels, planes, count);
}

PXF_LAYOUT_KERNELS(u8, 1)
PXF_LAYOUT_KERNELS(u16, 2)
PXF_LAYOUT_KERNELS(f32, 4)

#endif

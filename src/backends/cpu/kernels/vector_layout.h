/* Between interleaved pixels and planes, on vectors. With C channels, C blocks of pixels hold one block of each plane,
 * and each block of either kind is put together from a shuffle of each block of the other. Four channels take fewer
 * steps as a transposition, and more channels go through transpositions of as many as fill a block. */
#ifndef PXF_BACKENDS_CPU_KERNELS_VECTOR_LAYOUT_H
#define PXF_BACKENDS_CPU_KERNELS_VECTOR_LAYOUT_H

#include "backends/cpu/kernels/lists.h"
#include "backends/cpu/kernels/vector_sweep.h"
#include "core/memory.h"

enum {
    MOST_SHUFFLED_CHANNELS = 4,
    QUARTERS = 4
};

/* The shuffles that gather each of four channels in a quarter of a block, and spread them again. */
PXF_INLINE u8v by_quarters(uint8_t size) {
    const u8v place = block_places();
    return place % 4 / size * (uint8_t)(4 * size) + place / 4 * size + place % size;
}

PXF_INLINE u8v from_quarters(uint8_t size) {
    const u8v place = block_places();
    return place / size % 4 * 4 + place / (uint8_t)(4 * size) * size + place % size;
}

PXF_INLINE void split_step(uint8_t size, uint8_t channels, char *const planes[], const char *pixels, int64_t offset) {
    const u8v place = block_places();
    u8v blocks[MOST_SHUFFLED_CHANNELS];
    UNROLL
    for (int b = 0; b < channels; b++)
        blocks[b] = load_blocks(pixels + offset * channels + b * BLOCK_BYTES, channels * BLOCK_BYTES);
    if (channels == QUARTERS) {
        UNROLL
        for (int b = 0; b < QUARTERS; b++)
            blocks[b] = size == 4 ? blocks[b] : shuffle(blocks[b], by_quarters(size));
        transpose_blocks(QUARTERS, blocks);
    }
    UNROLL
    for (uint8_t c = 0; c < channels; c++) {
        const u8v source = (place / size * channels + c) * size + place % size;
        u8v plane = {0};
        UNROLL
        for (uint8_t b = 0; b < channels; b++)
            plane |= shuffle(blocks[b], source % BLOCK_BYTES | (u8v)(source / BLOCK_BYTES != b));
        if (planes[c])
            store(planes[c] + offset, channels == QUARTERS ? blocks[c] : plane);
    }
}

PXF_INLINE void merge_step(uint8_t size, uint8_t channels, char *pixels, const char *const planes[], int64_t offset) {
    u8v blocks[MOST_SHUFFLED_CHANNELS];
    UNROLL
    for (int c = 0; c < channels; c++)
        blocks[c] = load(planes[c] + offset);
    if (channels == QUARTERS)
        transpose_blocks(QUARTERS, blocks);
    UNROLL
    for (int b = 0; b < channels; b++) {
        const u8v place = block_places() + (uint8_t)(b * BLOCK_BYTES), sample = place / size;
        u8v merged = {0};
        UNROLL
        for (uint8_t c = 0; c < channels; c++)
            merged |= shuffle(blocks[c], (sample / channels * size + place % size) | (u8v)(sample % channels != c));
        if (channels == QUARTERS)
            merged = size == 4 ? blocks[b] : shuffle(blocks[b], from_quarters(size));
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

/* A vector of each of the planes from channel `first` on that fit a block, from pixel x. */
PXF_INLINE void split_group(uint8_t size, void *const planes[], const char *pixels, int32_t channels, int32_t first,
                            int64_t x) {
    const int side = BLOCK_BYTES / size;
    const int64_t step = (int64_t)channels * size;
    u8v square[BLOCK_BYTES];
    UNROLL
    for (int k = 0; k < side; k++)
        square[k] = load_blocks(pixels + (x + k) * step + first * size, side * step);
    transpose_blocks(side, square);
    UNROLL
    for (int k = 0; k < side; k++)
        if (first + k < channels && planes[first + k])
            store((char *)planes[first + k] + x * size, square[k]);
}

/* A block may run on into the next pixels, so those are stored after it. */
PXF_INLINE void merge_group(uint8_t size, char *pixels, const void *const planes[], int32_t channels, int32_t first,
                            int64_t x) {
    const int side = BLOCK_BYTES / size;
    u8v square[BLOCK_BYTES];
    UNROLL
    for (int k = 0; k < side; k++)
        square[k] = load((const char *)planes[pxf_min(first + k, channels - 1)] + x * size);
    transpose_blocks(side, square);
    UNROLL
    for (int k = 0; k < BLOCKS * side; k++)
        store_block(pixels + ((x + k) * channels + first) * size, square[k % side], k / side);
}

/* A quarter of a block has no room for a sample of 8 bytes. */
PXF_INLINE int32_t most_shuffled(uint8_t size) {
    return size > BLOCK_BYTES / QUARTERS ? QUARTERS - 1 : MOST_SHUFFLED_CHANNELS;
}

/* The pixels that groups can take without running over the end. Plain C has the rest. */
PXF_INLINE int64_t grouped_pixels(uint8_t size, int32_t channels, int64_t count) {
    const int64_t pixels = count - pxf_divide_up(BLOCK_BYTES, (int64_t)channels * size);
    return channels > most_shuffled(size) && pixels * size >= VECTOR_BYTES ? pixels : 0;
}

PXF_INLINE bool can_shuffle(uint8_t size, int32_t channels, int64_t count) {
    return channels >= 2 && channels <= most_shuffled(size) && count * size >= VECTOR_BYTES;
}

PXF_INLINE pxf_type type_of_size(uint8_t size) {
    return size == 1 ? PXF_U8 : (size == 2 ? PXF_U16 : (size == 4 ? PXF_F32 : PXF_F64));
}

PXF_INLINE void split_many(uint8_t size, void *const planes[], const char *pixels, int32_t channels, int64_t count) {
    int32_t wanted = 0;
    for (int32_t c = 0; c < channels; c++)
        wanted += planes[c] != NULL;
    /* One plane is quicker picked sample by sample. */
    const int64_t grouped = wanted > 1 ? grouped_pixels(size, channels, count) : 0, step = VECTOR_BYTES / size;
    for (int64_t x = 0; x < grouped; x += step)
        for (int32_t first = 0; first < channels; first += BLOCK_BYTES / size)
            split_group(size, planes, pixels, channels, first, pxf_min(x, grouped - step));
    void *rest[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < channels; c++)
        rest[c] = planes[c] ? (char *)planes[c] + grouped * size : NULL;
    pxf_plain_kernels.split[type_of_size(size)](rest, pixels + grouped * channels * size, channels, count - grouped);
}

/* The last channels go first, since they run on into the next pixel's first. */
PXF_INLINE void merge_many(uint8_t size, char *pixels, const void *const planes[], int32_t channels, int64_t count) {
    const int64_t grouped = grouped_pixels(size, channels, count), step = VECTOR_BYTES / size;
    const int32_t side = BLOCK_BYTES / size;
    for (int64_t x = 0; x < grouped; x += step)
        for (int32_t first = (channels - 1) / side * side; first >= 0; first -= side)
            merge_group(size, pixels, planes, channels, first, pxf_min(x, grouped - step));
    const void *rest[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < channels; c++)
        rest[c] = (const char *)planes[c] + grouped * size;
    pxf_plain_kernels.merge[type_of_size(size)](pixels + grouped * channels * size, rest, channels, count - grouped);
}

PXF_INLINE void split(uint8_t size, void *const planes[], const char *pixels, int32_t channels, int64_t count) {
    if (!can_shuffle(size, channels, count))
        split_many(size, planes, pixels, channels, count);
    else if (channels == 2)
        split_all(size, 2, planes, pixels, count);
    else if (channels == 3)
        split_all(size, 3, planes, pixels, count);
    else
        split_all(size, 4, planes, pixels, count);
}

PXF_INLINE void merge(uint8_t size, char *pixels, const void *const planes[], int32_t channels, int64_t count) {
    if (!can_shuffle(size, channels, count))
        merge_many(size, pixels, planes, channels, count);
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
PXF_LAYOUT_KERNELS(f64, 8)

#endif

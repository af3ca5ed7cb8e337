/* Running sums on vectors. The totals are prefix sums along the line, each channel apart, and a prefix sum is linear:
 * moving the window down adds that of the entering line less the leaving one. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_VECTOR_TOTALS_H
#define PXF_PRIMITIVES_SUMS_CPU_VECTOR_TOTALS_H

#include "backends/cpu/window/vector_results.h"
#include "primitives/sums/cpu/kernels.h"

enum {
    VECTORS_PER_SLIDE = 4,
    BLOCK_LEVELS = BLOCKS / 2 /* log2 of 1, 2 or 4 */
};

/* What is summed, and in how many bytes. */
typedef struct summand {
    pxf_type type;
    bool of_squares;
    int bytes;
} summand;

PXF_INLINE u8v add_lanes(summand kind, u8v a, u8v b) {
    if (kind.bytes == 2)
        return (u8v)((u16v)a + (u16v)b);
    return kind.bytes == 4 ? (u8v)((u32v)a + (u32v)b) : (u8v)((u64v)a + (u64v)b);
}

PXF_INLINE u8v load_lanes(summand kind, const char *line, int64_t i) {
    if (kind.bytes == 2)
        return (u8v)load_u8_as_i16(line + i);
    return kind.bytes == 4 ? (u8v)load_integers(kind.type, line, i) : (u8v)load_u16_as_u64(line + 2 * i);
}

/* A difference of squares is the sum times the difference. */
PXF_INLINE u8v change(summand kind, u8v gained, u8v lost) {
    if (kind.bytes == 2)
        return (u8v)((i16v)gained - (i16v)lost);
    const i32v sum = (i32v)gained + (i32v)lost, difference = (i32v)gained - (i32v)lost;
    if (!kind.of_squares)
        return (u8v)difference;
    return kind.bytes == 4 ? (u8v)dot_pairs((i16v)sum, (i16v)difference)
                           : (u8v)multiply_low_halves((u64v)sum, (u64v)difference);
}

/* What a vector of columns gains, from sample i. */
PXF_INLINE u8v change_at(summand kind, const pxf_slide *lines, int64_t i) {
    return change(kind, load_lanes(kind, lines->entering, i), load_lanes(kind, lines->leaving, i));
}

PXF_INLINE void add_at(summand kind, char *totals, int64_t i, u8v values) {
    store(totals + i * kind.bytes, add_lanes(kind, load(totals + i * kind.bytes), values));
}

/* Runs `statement` for the vector from each sample i of the lines, and prefetches on the way. */
#define ALONG_LINES(kind, lines, statement)                                                                  \
    do {                                                                                                     \
        const int64_t lanes = VECTOR_BYTES / (kind).bytes;                                                   \
        prefetcher ahead = start_prefetching(&(lines)->upcoming, (lines)->count, VECTORS_PER_SLIDE * lanes); \
        for (int64_t first = 0; first < (lines)->count; first += VECTORS_PER_SLIDE * lanes) {                \
            prefetch_share(&ahead);                                                                          \
            UNROLL                                                                                           \
            for (int v = 0; v < VECTORS_PER_SLIDE; v++) {                                                    \
                const int64_t i = first + v * lanes;                                                         \
                (statement);                                                                                 \
            }                                                                                                \
        }                                                                                                    \
    } while (0)

/* Each step doubles the distance that has been summed: within blocks, between them, and at last from the previous
 * vector. Only that one waits for the vector before. */
typedef struct scan {
    u8v shifts[3], carries[BLOCK_LEVELS + 1];
    u8v previous[BLOCK_LEVELS + 1];
} scan;

PXF_INLINE u8v scan_vector(summand kind, int shift_count, scan *state, u8v sums) {
    UNROLL
    for (int k = 0; k < shift_count; k++)
        sums = add_lanes(kind, sums, shuffle(sums, state->shifts[k]));
    UNROLL
    for (int level = 0; level < BLOCK_LEVELS; level++) {
        const u8v before = blocks_before(state->previous[level], sums, 1 << level);
        state->previous[level] = sums;
        sums = add_lanes(kind, sums, shuffle(before, state->carries[level]));
    }
    sums = add_lanes(kind, sums, shuffle(state->previous[BLOCK_LEVELS], state->carries[BLOCK_LEVELS]));
    return state->previous[BLOCK_LEVELS] = sums;
}

PXF_INLINE void slide_small_pixels(summand kind, int shift_count, const pxf_running_sum *running, char *totals,
                                   const pxf_slide *lines) {
    scan state = {0};
    UNROLL
    for (int k = 0; k < shift_count; k++)
        state.shifts[k] = block_places() - (uint8_t)(running->channels * kind.bytes << k);
    UNROLL
    for (int level = 0; level <= BLOCK_LEVELS; level++)
        state.carries[level] = load_block_splat(running->carries[level]);
    ALONG_LINES(kind, lines,
                add_at(kind, totals, i, scan_vector(kind, shift_count, &state, change_at(kind, lines, i))));
}

/* A vector of channels at a time, pixel by pixel. The last channels go first, since they spill into the next pixel. */
PXF_INLINE void slide_large_pixels(summand kind, int64_t channels, char *totals, const pxf_slide *lines) {
    const int64_t step = VECTOR_BYTES / kind.bytes;
    for (int64_t c = (channels - 1) / step * step; c >= 0; c -= step) {
        u8v sums = {0};
        for (int64_t i = c; i < lines->count; i += channels) {
            sums = add_lanes(kind, sums, change_at(kind, lines, i));
            store(lines->spare + i * kind.bytes, sums);
        }
    }
    ALONG_LINES(kind, lines, add_at(kind, totals, i, load(lines->spare + i * kind.bytes)));
}

PXF_INLINE void slide_as(summand kind, const pxf_running_sum *running, char *totals, const pxf_slide *lines) {
    const pxf_slide copy = *lines; /* which the totals cannot alias */
    const int pixel_bytes = running->channels * kind.bytes;
    if (!copy.leaving)
        ALONG_LINES(kind, &copy, add_at(kind, totals, i, change(kind, load_lanes(kind, copy.entering, i), (u8v){0})));
    else if (pixel_bytes > BLOCK_BYTES)
        slide_large_pixels(kind, running->channels, totals, &copy);
    else if (kind.bytes < 4 && pixel_bytes < 4)
        slide_small_pixels(kind, 3, running, totals, &copy);
    else if (kind.bytes < 8 && pixel_bytes < 8)
        slide_small_pixels(kind, 2, running, totals, &copy);
    else if (pixel_bytes < BLOCK_BYTES)
        slide_small_pixels(kind, 1, running, totals, &copy);
    else
        slide_small_pixels(kind, 0, running, totals, &copy);
}

/* Once for a tile, so a sample at a time will do. */
static void settle(const pxf_running_sum *running, char *totals, int64_t count) {
    for (int64_t i = running->channels; i < count; i++)
        if (running->total_bytes == 2)
            ((uint16_t *)totals)[i] += ((uint16_t *)totals)[i - running->channels];
        else if (running->total_bytes == 4)
            ((uint32_t *)totals)[i] += ((uint32_t *)totals)[i - running->channels];
        else
            ((uint64_t *)totals)[i] += ((uint64_t *)totals)[i - running->channels];
}

static void slide(const pxf_running_sum *running, char *totals, const pxf_slide *lines) {
    if (running->total_bytes == 2)
        slide_as((summand){PXF_U8, false, 2}, running, totals, lines);
    else if (running->total_bytes == 8)
        slide_as((summand){PXF_U16, true, 8}, running, totals, lines);
    else if (running->of_squares)
        slide_as((summand){PXF_U8, true, 4}, running, totals, lines);
    else if (running->type == PXF_U8)
        slide_as((summand){PXF_U8, false, 4}, running, totals, lines);
    else
        slide_as((summand){PXF_U16, false, 4}, running, totals, lines);
}

#endif

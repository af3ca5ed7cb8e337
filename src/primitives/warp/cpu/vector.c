/* warp_math.h on vectors, with a pixel in each lane. Each pixel's taps are fetched by plain loads, which beat the
 * processors' own gathers: a word for gray bytes, and otherwise 16 bytes, which a transposition spreads over lanes. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/warp/cpu/kernels.h"

enum {
    BLOCK_WORDS = BLOCK_BYTES / 4
};

static void project(pxf_warp_row *row, const pxf_warp_cell *cell, int32_t first_i, int32_t j) {
    static const float lanes[PXF_WARP_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const f32v last = splat((float)(first_i + row->count - 1));
    f32v across[3], down[3], columns = (f32v)load(lanes) + (float)first_i;
    UNROLL
    for (int k = 0; k < 3; k++) {
        across[k] = splat(cell->across[k]);
        down[k] = splat(cell->down[k] * (float)j);
    }
    for (int32_t done = 0, count = row->count; done < count; done += LANES, columns += (float)LANES) {
        const f32v i = lesser_of(columns, last), excess = fma_f32(across[2], i, down[2]), square = excess * excess;
        const f32v first = 1.0f - excess, second = fma_f32(first, square, first);
        const f32v inverse = fma_f32(second, square * square, second), rounder = splat(PXF_WARP_ROUNDER);
        UNROLL
        for (int axis = 0; axis < 2; axis++)
            store(row->positions[axis] + done,
                  (u8v)((u32v)fma_f32(fma_f32(across[axis], i, down[axis]), inverse, rounder) - (u32v)rounder));
    }
}

static void pair_rows(char *to, const char *upper, const char *lower, int64_t count) {
    const int64_t step = VECTOR_BYTES / 2, last = count - step;
    if (last < 0) {
        NARROWER(warp_kernels).pair_rows(to, upper, lower, count);
        return;
    }
    for (int64_t done = 0; done < count; done += step) {
        const int64_t at = pxf_min(done, last);
        store(to + 2 * at, (u8v)((u16v)load_u8_as_i16(upper + at) | (u16v)load_u8_as_i16(lower + at) << 8));
    }
}

PXF_INLINE i32v positions_of(const pxf_warp_row *row, int axis, int32_t first) {
    return (i32v)load(row->positions[axis] + first) + row->shifts[axis];
}

PXF_INLINE i32v fractions_of(const pxf_warp_row *row, int axis, int32_t first) {
    return positions_of(row, axis, first) & (PXF_WARP_ONE - 1);
}

/* They go through memory, since a load is the cheapest way from a lane to an address. */
PXF_INLINE void find_offsets(const pxf_warp_row *row, int32_t step, uint32_t offsets[PXF_WARP_CELL]) {
    for (int32_t i = 0; i < row->count; i += LANES)
        store(offsets + i, (u8v)((positions_of(row, 1, i) >> PXF_WARP_BITS) * (int32_t)row->pitch +
                                 (positions_of(row, 0, i) >> PXF_WARP_BITS) * step));
}

/* Each is the low bytes of its lane. For one byte, the rest must be 0. */
PXF_INLINE void store_pixels(uint8_t size, void *to, u32v pixels) {
    const u8v place = block_places();
    if (size == 1)
        store_i32_as_u8(to, (i32v)pixels);
    else
        store_blocks(to, (int64_t)BLOCK_WORDS * size,
                     shuffle((u8v)pixels, (place / size * 4 + place % size) % BLOCK_BYTES));
}

PXF_INLINE void pick_words(uint8_t size, const pxf_warp_row *row, char *to) {
    uint32_t offsets[PXF_WARP_CELL];
    find_offsets(row, size, offsets);
    const char *patch = row->patch;
    for (int32_t i = 0, count = row->count; i < count; i += LANES, to += (int64_t)LANES * size)
        store_pixels(size, to, gather_words(patch, offsets + i) & (size == 1 ? UINT8_MAX : UINT32_MAX));
}

static void nearest(const pxf_warp_row *row, int64_t pixel_bytes, char *to) {
    if (pixel_bytes == 1)
        pick_words(1, row, to);
    else if (pixel_bytes == 2)
        pick_words(2, row, to);
    else if (pixel_bytes == 3)
        pick_words(3, row, to);
    else if (pixel_bytes == 4)
        pick_words(4, row, to);
    else
        pxf_plain_warp_kernels.nearest(row, pixel_bytes, to);
}

/* Lane i of words[k] is word k from offsets[i]. */
PXF_INLINE void gather_four(const char *patch, const uint32_t *offsets, u8v words[BLOCK_WORDS]) {
    UNROLL
    for (int k = 0; k < BLOCK_WORDS; k++)
        words[k] = gather_blocks(patch, offsets + k, BLOCK_WORDS);
    transpose_blocks(BLOCK_WORDS, words);
}

/* Each lane of quads[c] has channel c of the upper left, lower left, upper right and lower right pixel. */
PXF_INLINE void gather_quads(uint8_t channels, const char *patch, const uint32_t *offsets, u8v quads[BLOCK_WORDS]) {
    if (channels == 1) {
        quads[0] = (u8v)gather_words(patch, offsets);
        return;
    }
    const u8v place = block_places(), order = (place / 4 * 2 + place % 2 + (place & 2) * channels) % BLOCK_BYTES;
    UNROLL
    for (int k = 0; k < BLOCK_WORDS; k++)
        quads[k] = shuffle(gather_blocks(patch, offsets + k, BLOCK_WORDS), order);
    transpose_blocks(BLOCK_WORDS, quads);
}

PXF_INLINE void interpolate_bytes(uint8_t channels, const pxf_warp_row *row, uint8_t *to) {
    uint32_t offsets[PXF_WARP_CELL];
    find_offsets(row, 2 * channels, offsets);
    const char *patch = row->patch;
    for (int32_t i = 0, count = row->count; i < count; i += LANES, to += (int64_t)LANES * channels) {
        const i32v across = fractions_of(row, 0, i), down = fractions_of(row, 1, i);
        const i32v corner = dot_pairs((i16v)across, (i16v)down) >> PXF_WARP_BITS;
        const i32v lower = down - corner + (corner << 16), upper = PXF_WARP_ONE - across + (across << 16) - lower;
        u8v quads[BLOCK_WORDS];
        gather_quads(channels, patch, offsets + i, quads);
        u32v pixels = {0};
        UNROLL
        for (int c = 0; c < channels; c++) {
            u32v sum = (u32v)dot_pairs((i16v)((u16v)quads[c] & 0xFF), (i16v)upper) + PXF_WARP_ONE / 2;
            sum = add_dot_pairs(sum, (i16v)((u16v)quads[c] >> 8), (i16v)lower);
            pixels |= sum >> PXF_WARP_BITS << 8 * c;
        }
        store_pixels(channels, to, pixels);
    }
}

static void bytes(const pxf_warp_row *row, int32_t channels, uint8_t *to) {
    if (channels == 1)
        interpolate_bytes(1, row, to);
    else if (channels == 2)
        interpolate_bytes(2, row, to);
    else if (channels == PXF_RGB)
        interpolate_bytes(PXF_RGB, row, to);
    else if (channels == PXF_RGBA)
        interpolate_bytes(PXF_RGBA, row, to);
    else
        pxf_plain_warp_kernels.bytes(row, channels, to);
}

PXF_INLINE f32v between(const u8v values[], int taps, i32v fraction) {
    const f32v t = to_f32(fraction) * (1.0f / PXF_WARP_ONE), rest = 1.0f - t, own = (f32v)values[taps / 2 - 1];
    if (taps == PXF_WARP_LINEAR)
        return select_f32(fraction == 0, own, fma_f32(t, (f32v)values[1] - own, own));
    const f32v bow = t * rest * -0.5f;
    f32v change = bow * rest * ((f32v)values[0] - own);
    change = fma_f32(bow * t, (f32v)values[3] - own, change);
    change = fma_f32(t * fma_f32(t, fma_f32(t, splat(-1.5f), splat(2.0f)), splat(0.5f)), (f32v)values[2] - own, change);
    return select_f32(fraction == 0, own, own + change);
}

PXF_INLINE void interpolate_floats(int taps, const pxf_warp_row *row, float *to) {
    uint32_t offsets[PXF_WARP_CELL];
    find_offsets(row, sizeof(float), offsets);
    for (int32_t i = 0; i < row->count; i += LANES) {
        const i32v across = fractions_of(row, 0, i);
        u8v lines[PXF_WARP_CUBIC];
        UNROLL
        for (int k = 0; k < taps; k++) {
            u8v words[BLOCK_WORDS];
            gather_four(row->patch + k * row->pitch, offsets + i, words);
            lines[k] = (u8v)between(words, taps, across);
        }
        store_floats(to + i, between(lines, taps, fractions_of(row, 1, i)));
    }
}

static void floats(const pxf_warp_row *row, int32_t taps, float *to) {
    if (taps == PXF_WARP_LINEAR)
        interpolate_floats(PXF_WARP_LINEAR, row, to);
    else
        interpolate_floats(PXF_WARP_CUBIC, row, to);
}

static void levels(unsigned short *to, const float *sums, int64_t run, float gain, int64_t count) {
    uint32_t offsets[LANES];
    for (int64_t k = 0; k < LANES; k++)
        offsets[k] = (uint32_t)(k * run * (int64_t)sizeof *sums);
    int64_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        f32v sum = {0};
        for (int64_t k = 0; k < run; k++)
            sum += (f32v)gather_words((const char *)(sums + done * run + k), offsets);
        store_reals(PXF_U16, to, done, sum * gain);
    }
    pxf_plain_warp_kernels.levels(to + done, sums + done * run, run, gain, count - done);
}

static void accumulate(int32_t *sums, const int32_t *edges, int64_t count) {
    int64_t done = 0;
    for (; done + LANES <= count; done += LANES)
        store(sums + done, (u8v)((i32v)load(sums + done) + (i32v)load(edges + done)));
    NARROWER(warp_kernels).accumulate(sums + done, edges + done, count - done);
}

static int64_t squares(const int32_t *sums, int64_t count) {
    u64v totals = {0};
    int64_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        const u64v pairs = (u64v)load(sums + done);
        totals += multiply_low_halves(pairs, pairs) + multiply_low_halves(pairs >> 32, pairs >> 32);
    }
    int64_t total = pxf_plain_warp_kernels.squares(sums + done, count - done);
    for (int k = 0; k < LANES / 2; k++)
        total += (int64_t)totals[k];
    return total;
}

const pxf_warp_kernels OF_SET(warp_kernels) = {project, nearest, pair_rows, bytes, floats, levels, accumulate, squares};

/* The warp kernels in plain C. */
#include "primitives/remap/cpu/kernels.h"
#include "primitives/warp/cpu/kernels.h"
#include "primitives/warp/skew_math.h"

static void project(pxf_warp_row *row, const pxf_warp_cell *cell, int32_t first_i, int32_t j) {
    for (int32_t i = 0; i < row->count; i++)
        for (int axis = 0; axis < 2; axis++)
            row->positions[axis][i] = pxf_warp_from_centre(cell, axis, (float)(first_i + i), (float)j);
}

PXF_INLINE void pick_sized(const pxf_warp_row *restrict row, char *restrict to, int64_t size) {
#pragma GCC unroll 4
    for (int32_t i = 0; i < row->count; i++)
        memcpy(to + i * size, pxf_warp_row_address(row, i, size), (size_t)size);
}

static void nearest(const pxf_warp_row *row, int64_t pixel_bytes, char *to) {
    PXF_WITH_PIXEL_SIZE(size, pixel_bytes, pick_sized(row, to, size))
}

static void pair_rows(char *to, const char *upper, const char *lower, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        to[2 * i] = upper[i];
        to[2 * i + 1] = lower[i];
    }
}

static int32_t fraction_of(const pxf_warp_row *row, int axis, int32_t i) {
    return pxf_warp_row_position(row, axis, i) % PXF_WARP_ONE;
}

static void bytes(const pxf_warp_row *row, int32_t channels, uint8_t *to) {
    const int64_t step = 2 * (int64_t)channels;
    for (int32_t i = 0; i < row->count; i++) {
        const uint8_t *left = (const uint8_t *)pxf_warp_row_address(row, i, step), *right = left + step;
        const unsigned across = (unsigned)fraction_of(row, 0, i), down = (unsigned)fraction_of(row, 1, i);
        const unsigned upper = pxf_warp_byte_weights(across, down, 0), lower = pxf_warp_byte_weights(across, down, 1);
        for (int64_t k = 0; k < step; k += 2)
            *to++ = (uint8_t)(((upper & 0xFFFF) * left[k] + (upper >> 16) * right[k] + (lower & 0xFFFF) * left[k + 1] +
                               (lower >> 16) * right[k + 1] + PXF_WARP_ONE / 2) >>
                              PXF_WARP_BITS);
    }
}

static void floats(const pxf_warp_row *row, int32_t taps, float *to) {
    for (int32_t i = 0; i < row->count; i++) {
        const char *line = pxf_warp_row_address(row, i, sizeof(float));
        float lines[PXF_WARP_CUBIC] = {0};
        for (int32_t k = 0; k < taps; k++, line += row->pitch)
            lines[k] = pxf_warp_between((const float *)(const void *)line, taps, fraction_of(row, 0, i));
        to[i] = pxf_warp_between(lines, taps, fraction_of(row, 1, i));
    }
}

static void levels(unsigned short *to, const float *sums, int64_t run, float gain, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        float sum = 0;
        for (int64_t k = 0; k < run; k++)
            sum += sums[i * run + k];
        to[i] = pxf_skew_level(sum, gain);
    }
}

static void accumulate(int32_t *sums, const int32_t *edges, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sums[i] += edges[i];
}

static int64_t squares(const int32_t *sums, int64_t count) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        total += (int64_t)sums[i] * sums[i];
    return total;
}

const pxf_warp_kernels pxf_plain_warp_kernels = {project, nearest, pair_rows,  bytes,
                                                 floats,  levels,  accumulate, squares};

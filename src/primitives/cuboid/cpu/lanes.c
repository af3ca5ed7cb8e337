/* Medians in three dimensions, for plain C and for vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/window/lanes_keys.h"
#include "primitives/cuboid/cpu/kernels.h"

enum {
#ifdef VECTOR_BYTES
    BISECTED_AT_ONCE = 4
#else
    BISECTED_AT_ONCE = 1 /* GCC 12 for AArch64 vectorises the loop over several counts wrongly */
#endif
};

#ifdef VECTOR_BYTES
/* All ones where a >= b. */
PXF_INLINE lanes at_least(pxf_type type, lanes a, lanes b) {
    if (type == PXF_U8)
        return (lanes)(a >= b);
    return type == PXF_U16 ? (lanes)((u16v)a >= (u16v)b) : (lanes)((u32v)a >= (u32v)b);
}

PXF_INLINE lanes minus(pxf_type type, lanes a, lanes b) {
    if (type == PXF_U8)
        return a - b;
    return type == PXF_U16 ? (lanes)((u16v)a - (u16v)b) : (lanes)((u32v)a - (u32v)b);
}

PXF_INLINE lanes halved(lanes counts) {
    return (lanes)((u32v)counts >> 1);
}

/* The bits that are set in any lane. */
PXF_INLINE uint32_t any_bits(pxf_type type, lanes keys) {
    uint32_t bits = 0;
    for (int i = 0; i < LANES; i++)
        bits |= ((u32v)keys)[i];
    if (type == PXF_F32)
        return bits;
    bits = (bits | bits >> 16) & UINT16_MAX;
    return type == PXF_U16 ? bits : (bits | bits >> 8) & UINT8_MAX;
}
#else
#define at_least(type, a, b) ((a) >= (b) ? PXF_HIGHEST_KEY : 0)
#define minus(type, a, b) ((a) - (b))
#define halved(counts) ((counts) >> 1)
#define any_bits(type, keys) (keys)
#endif

typedef lanes median_value;
#define median_min(a, b) least_of((pxf_type)type, a, b)
#define median_max(a, b) sorted_higher((pxf_type)type, a, b)
#define median_sort3(a, b, c) sort_three((pxf_type)type, &(a), &(b), &(c))
#include "primitives/cuboid/cube_math.h"

PXF_INLINE void sort(pxf_type type, char *const lines[3], int64_t bytes) {
    char *const first = lines[0], *const second = lines[1], *const third = lines[2];
    for (int64_t i = 0; i < bytes; i += lanes_bytes(type)) {
        lanes low = load_lanes(type, first + i), middle = load_lanes(type, second + i);
        lanes high = load_lanes(type, third + i);
        sort_three(type, &low, &middle, &high);
        store_lanes(type, first + i, low);
        store_lanes(type, second + i, middle);
        store_lanes(type, third + i, high);
    }
}

PXF_INLINE void cube(pxf_type type, char *results, const pxf_cuboid_lines *window, int64_t bytes) {
    if (bytes < lanes_bytes(type)) {
        NARROWER(cuboid_kernels).of[type].cube(results, window, bytes);
        return;
    }
    const int64_t pixel_bytes = window->pixel_bytes;
    const char *lines[9];
    memcpy((void *)lines, (const void *)window->lines, sizeof lines);
    for (int64_t i = 0; i < bytes; i = next_offset(type, i, bytes)) {
        lanes v[27];
        UNROLL
        for (int k = 0; k < 27; k++)
            v[k] = load_lanes(type, lines[k / 9 * 3 + k % 3] + k / 3 % 3 * pixel_bytes + i);
        lanes lowest = v[0];
        UNROLL
        for (int k = 3; k < 27; k += 3)
            lowest = least_of(type, lowest, v[k]);
        const lanes median = median_of_cube((int)type, v);
        store_lanes(type, results + i,
                    type == PXF_F32 ? median & at_least(type, lowest, splat_lanes(type, 1)) : median);
    }
}

/* How many of each window's keys are at least its level. Also gathers the bits in which any differs from `first`,
 * unless that is NULL. */
PXF_INLINE void count_keys(pxf_type type, const pxf_cuboid_lines *window, int64_t offset, const lanes levels[],
                           lanes counts[], const lanes first[], lanes *differences) {
    UNROLL
    for (int v = 0; v < BISECTED_AT_ONCE; v++)
        counts[v] = splat_lanes(type, 0);
    for (int32_t line = 0; line < window->count; line++) {
        const char *at = window->lines[line] + offset;
        for (int32_t x = 0; x < window->width; x++, at += window->pixel_bytes) {
            UNROLL
            for (int v = 0; v < BISECTED_AT_ONCE; v++) {
                const lanes keys = load_lanes(type, at + v * lanes_bytes(type));
                counts[v] = minus(type, counts[v], at_least(type, keys, levels[v]));
                if (first)
                    *differences |= keys ^ first[v];
            }
        }
    }
}

/* The median is the highest level that more than half of the keys reach. It is found a bit at a time, and the bits
 * that all keys share cost nothing. */
PXF_INLINE void bisect_some(pxf_type type, char *results, const pxf_cuboid_lines *window, int64_t offset) {
    const lanes one = splat_lanes(type, 1), all = splat_lanes(type, (uint32_t)(window->count * window->width));
    const lanes half = splat_lanes(type, (uint32_t)(window->count * window->width / 2 + 1));
    lanes found[BISECTED_AT_ONCE], levels[BISECTED_AT_ONCE], counts[BISECTED_AT_ONCE], numbers[BISECTED_AT_ONCE];
    lanes differences = splat_lanes(type, 0);
    UNROLL
    for (int v = 0; v < BISECTED_AT_ONCE; v++) {
        found[v] = load_lanes(type, window->lines[0] + offset + v * lanes_bytes(type));
        levels[v] = one;
    }
    count_keys(type, window, offset, levels, numbers, found, &differences);
    uint32_t open_bits = any_bits(type, differences);
    UNROLL
    for (int v = 0; v < BISECTED_AT_ONCE; v++)
        found[v] &= splat_lanes(type, ~open_bits);
    while (open_bits) {
        const uint32_t bit = PXF_SIGN_BIT >> __builtin_clz(open_bits);
        open_bits ^= bit;
        UNROLL
        for (int v = 0; v < BISECTED_AT_ONCE; v++)
            levels[v] = found[v] | splat_lanes(type, bit);
        count_keys(type, window, offset, levels, counts, NULL, NULL);
        UNROLL
        for (int v = 0; v < BISECTED_AT_ONCE; v++)
            found[v] |=
                levels[v] & (type == PXF_F32 && window->skips_nan ? ~at_least(type, halved(numbers[v]), counts[v])
                                                                  : at_least(type, counts[v], half));
    }
    const bool spreads_nan = type == PXF_F32 && window->has_nans && !window->skips_nan;
    UNROLL
    for (int v = 0; v < BISECTED_AT_ONCE; v++)
        store_lanes(type, results + offset + v * lanes_bytes(type),
                    spreads_nan ? found[v] & at_least(type, numbers[v], all) : found[v]);
}

#define DEFINE_KERNELS(name, type)                                                             \
    static void sort_##name(char *const lines[3], int64_t bytes) {                             \
        sort(type, lines, bytes);                                                              \
    }                                                                                          \
    static void cube_##name(char *results, const pxf_cuboid_lines *window, int64_t bytes) {    \
        cube(type, results, window, bytes);                                                    \
    }                                                                                          \
    static void bisect_##name(char *results, const pxf_cuboid_lines *window, int64_t offset) { \
        for (int64_t i = 0; i < PXF_FILTER_SLACK; i += BISECTED_AT_ONCE * lanes_bytes(type))   \
            bisect_some(type, results, window, offset + i);                                    \
    }

DEFINE_KERNELS(u8, PXF_U8)
DEFINE_KERNELS(u16, PXF_U16)
DEFINE_KERNELS(f32, PXF_F32)

const pxf_cuboid_kernels OF_SET(cuboid_kernels) = {
    {{sort_u8, cube_u8, bisect_u8}, {sort_u16, cube_u16, bisect_u16}, {sort_f32, cube_f32, bisect_f32}}};

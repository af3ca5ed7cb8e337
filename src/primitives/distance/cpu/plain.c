/* The distance kernels in plain C, for squares of either size. */
#include "primitives/distance/cpu/kernels.h"

PXF_INLINE int64_t get(bool wide, const void *squares, int64_t i) {
    return wide ? ((const int64_t *)squares)[i] : ((const uint32_t *)squares)[i];
}

PXF_INLINE void put(bool wide, void *squares, int64_t i, int64_t square) {
    if (wide)
        ((int64_t *)squares)[i] = square;
    else
        ((uint32_t *)squares)[i] = (uint32_t)square;
}

static void mark(int32_t *restrict zeros, const uint8_t *samples, int64_t step, int place, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        zeros[i] |= (samples[i * step] == 0) << place;
}

PXF_INLINE void square_gaps(bool wide, void *squares, pxf_gap_band band, int place, int64_t infinity, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t gap = pxf_gap(band.zeros[i], band.before[i], band.after[i], place);
        put(wide, squares, i, gap < PXF_NO_GAP ? gap * gap : infinity);
    }
}

PXF_INLINE int64_t parabola(bool wide, const void *squares, int64_t apex, int64_t x) {
    return get(wide, squares, apex) + (x - apex) * (x - apex);
}

/* By the lower envelope of the parabolas, after Meijster, Roerdink and Hesselink: each in `apexes` is the lowest from
 * its place in `starts` on. */
PXF_INLINE void spread(bool wide, void *to, const void *from, int64_t infinity, int64_t count, int32_t *scratch) {
    int32_t *apexes = scratch, *starts = scratch + count;
    int64_t top = -1;
    for (int64_t x = 0; x < count; x++) {
        if (get(wide, from, x) == infinity)
            continue;
        while (top >= 0 && parabola(wide, from, apexes[top], starts[top]) > parabola(wide, from, x, starts[top]))
            top--;
        const int64_t start =
            top < 0 ? 0
                    : (parabola(wide, from, x, 0) - parabola(wide, from, apexes[top], 0)) / (2 * (x - apexes[top])) + 1;
        if (start < count) {
            apexes[++top] = (int32_t)x;
            starts[top] = (int32_t)start;
        }
    }
    for (int64_t x = count - 1; x >= 0; x--) {
        put(wide, to, x, top < 0 ? infinity : parabola(wide, from, apexes[top], x));
        top -= top > 0 && x == starts[top];
    }
}

PXF_INLINE void take_roots(bool wide, float *results, const void *squares, int64_t infinity, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        results[i] = get(wide, squares, i) == infinity ? INFINITY : sqrtf((float)get(wide, squares, i));
}

#define DEFINE_KERNELS(name, wide)                                                                                    \
    static void square_##name##_gaps(void *squares, pxf_gap_band band, int place, uint64_t infinity, int64_t count) { \
        square_gaps(wide, squares, band, place, (int64_t)infinity, count);                                            \
    }                                                                                                                 \
    static void spread_##name(void *to, void *from, uint64_t infinity, int64_t count, int32_t *scratch) {             \
        spread(wide, to, from, (int64_t)infinity, count, scratch);                                                    \
    }                                                                                                                 \
    static void take_##name##_roots(float *results, const void *squares, uint64_t infinity, int64_t count) {          \
        take_roots(wide, results, squares, (int64_t)infinity, count);                                                 \
    }                                                                                                                 \
    const pxf_distance_kernels pxf_##name##_distance_kernels = {mark, square_##name##_gaps, spread_##name,            \
                                                                take_##name##_roots}

DEFINE_KERNELS(plain, false);
DEFINE_KERNELS(wide, true);

/* The distance kernels on vectors, for squares of 32 bits. The README has the method. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/distance/cpu/kernels.h"

enum {
    SEGMENT = 16, /* from one anchor to the next */
    SEGMENT_VECTORS = SEGMENT / LANES
};

PXF_INLINE u32v places_from(int64_t first) {
    static const uint32_t places[] = {PLACES_IN_BLOCK};
    return (u32v)load(places) + (uint32_t)first;
}

PXF_INLINE u32v least(u32v a, u32v b) {
    return (u32v)least_unsigned(4, (u8v)a, (u8v)b);
}

PXF_INLINE u32v choose(i32v condition, u32v yes, u32v no) {
    return (u32v)select_f32(condition, (f32v)yes, (f32v)no);
}

static void mark(int32_t *zeros, const uint8_t *samples, int64_t step, int place, int64_t count) {
    int64_t i = 0;
    for (; step == 1 && i + LANES <= count; i += LANES)
        store(zeros + i, (u8v)((i32v)load(zeros + i) | ((load_u8_as_i32(samples + i) == 0) & 1 << place)));
    pxf_plain_distance_kernels.mark(zeros + i, samples + i * step, step, place, count - i);
}

PXF_INLINE u32v highest_bits(i32v bits) {
    return ((u32v)to_f32(bits) >> 23) - 127;
}

static void square_gaps(void *squares, pxf_gap_band band, int place, uint64_t infinity, int64_t count) {
    const uint32_t own = (uint32_t)place;
    for (int64_t i = 0; i < count; i += LANES) {
        const i32v zeros = (i32v)load(band.zeros + i), earlier = zeros & ((2 << place) - 1), later = zeros >> place;
        const u32v gaps = least(choose(earlier == 0, (u32v)load(band.before + i) + own, own - highest_bits(earlier)),
                                choose(later == 0, (u32v)load(band.after + i) - own, highest_bits(later & -later)));
        store((uint32_t *)squares + i,
              (u8v)choose((i32v)gaps < PXF_NO_GAP, gaps * gaps, (uint32_t)infinity + (u32v){0}));
    }
}

PXF_INLINE uint32_t least_lane(u32v values) {
    uint32_t lanes[LANES], result = UINT32_MAX;
    store(lanes, (u8v)values);
    /* Compilers make shuffles of this only while it is a loop. */
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++)
        result = lanes[lane] < result ? lanes[lane] : result;
    return result;
}

/* A place that gives x its least square, where one lies from `first` to `last`. `lifted` is f[j] + j^2, so that
 * f[j] + (x - j)^2 is that plus a term that is linear in j. Sums wrap around, but end within 32 bits. */
PXF_INLINE int32_t nearest_to(const uint32_t *lifted, uint32_t x, int32_t first, int32_t last) {
    if (lifted[x] == x * x)
        return (int32_t)x;
    if (first == last)
        return first;
    u32v places = places_from(first), term = x * x - 2 * x * places;
    u32v best = (u32v)load(lifted + first) + term, best_places = places;
    for (int32_t j = first + LANES; j <= last; j += LANES) {
        places += LANES;
        term -= 2 * x * LANES;
        const u32v lower = least(best, (u32v)load(lifted + j) + term);
        best_places = choose(lower == best, best_places, places);
        best = lower;
    }
    return (int32_t)least_lane(best_places | (u32v)(best != least_lane(best)));
}

/* Each anchor is found between two that are known. The last is at the line's last place. */
static void find_anchors(const uint32_t *lifted, int32_t count, int32_t last, int32_t *anchors) {
    anchors[0] = nearest_to(lifted, 0, 0, count - 1);
    anchors[last] = nearest_to(lifted, (uint32_t)count - 1, anchors[0], count - 1);
    for (int32_t step = 1 << (31 - __builtin_clz((unsigned)last)); step > 0; step /= 2)
        for (int32_t k = step; k < last; k += 2 * step)
            anchors[k] = nearest_to(lifted, (uint32_t)k * SEGMENT, anchors[k - step], anchors[pxf_min(k + step, last)]);
}

PXF_INLINE void spread_segment(uint32_t *to, const uint32_t *lifted, int32_t x, int32_t first, int32_t last) {
    u32v best[SEGMENT_VECTORS], terms[SEGMENT_VECTORS], steps[SEGMENT_VECTORS], own = {0};
    UNROLL
    for (int v = 0; v < SEGMENT_VECTORS; v++) {
        const u32v places = places_from(x + v * LANES);
        best[v] = (u32v)load(lifted + x + v * LANES) - places * places;
        own |= best[v];
        terms[v] = places * (places - 2 * (uint32_t)first);
        steps[v] = 2 * places;
    }
    /* Places beyond `last` do no harm, and fewer turns leave fewer branches to guess. */
    for (int32_t j = any_set(own != 0) ? first : last + 1; j <= last; j += 4) {
        UNROLL
        for (int i = 0; i < 4 * SEGMENT_VECTORS; i++) {
            const int v = i % SEGMENT_VECTORS;
            best[v] = least(best[v], terms[v] + lifted[j + i / SEGMENT_VECTORS]);
            terms[v] -= steps[v];
        }
    }
    UNROLL
    for (int v = 0; v < SEGMENT_VECTORS; v++)
        store(to + x + v * LANES, (u8v)best[v]);
}

static void spread(void *to, void *from, uint64_t infinity, int64_t count, int32_t *anchors) {
    uint32_t *lifted = from;
    const int32_t segments = (int32_t)pxf_divide_up(count, SEGMENT);
    for (int64_t i = count; i < count + SEGMENT; i++)
        lifted[i] = (uint32_t)infinity;
    for (int64_t i = 0; i < count + SEGMENT; i += LANES)
        store(lifted + i, (u8v)((u32v)load(lifted + i) + places_from(i) * places_from(i)));
    find_anchors(lifted, (int32_t)count, segments, anchors);
    for (int32_t k = 0; k < segments; k++)
        spread_segment(to, lifted, k * SEGMENT, anchors[k], anchors[k + 1]);
}

static void take_roots(float *results, const void *squares, uint64_t infinity, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        const u32v values = (u32v)load((const uint32_t *)squares + i);
        const f32v roots = square_root(__builtin_convertvector(values, f32v));
        store_floats(results + i, select_f32(values == (uint32_t)infinity, splat(INFINITY), roots));
    }
}

const pxf_distance_kernels OF_SET(distance_kernels) = {mark, square_gaps, spread, take_roots};

/* The kernels of histograms on vectors. What is left after whole vectors goes to plain C. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "primitives/histogram/cpu/kernels.h"

PXF_INLINE i32v finite_lanes(u8v samples) {
    return ((i32v)samples & INT32_MAX) < 0x7F800000;
}

PXF_INLINE f32v shares_of(u8v samples, pxf_scale scale) {
    return ((f32v)samples * scale.factor - scale.start) / scale.length;
}

static pxf_range widen_range(pxf_range range, const float *samples, int64_t count) {
    u8v greatest = {0}, least = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const i32v bits = (i32v)load(samples + i), finite = finite_lanes((u8v)bits);
        const i32v keys = bits ^ (bits >> 31 | INT32_MIN);
        greatest = greatest_unsigned(4, greatest, (u8v)(keys & finite));
        least = greatest_unsigned(4, least, (u8v)(~keys & finite));
    }
    for (int lane = 0; lane < LANES; lane++)
        range = pxf_merge_ranges(range, (pxf_range){((u32v)greatest)[lane], ((u32v)least)[lane]});
    return pxf_plain_histogram_kernels.widen_range(range, samples + i, count - i);
}

static uint32_t find_bins(uint16_t *found, const float *samples, int64_t count, const pxf_scale *scale, int32_t bins) {
    const pxf_scale own = *scale;
    i32v strays = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const u8v values = load(samples + i);
        const f32v place = limit(shares_of(values, own) * (float)bins, 0, (float)(bins - 1));
        store_i32_as_u16(found + i, truncate_f32(place) & finite_lanes(values));
        strays -= ~finite_lanes(values);
    }
    uint32_t total = pxf_plain_histogram_kernels.find_bins(found + i, samples + i, count - i, scale, bins);
    for (int lane = 0; lane < LANES; lane++)
        total += (uint32_t)strays[lane];
    return total;
}

static void find_shares(float *shares, const float *samples, int64_t count, const pxf_scale *scale) {
    const pxf_scale own = *scale;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(shares + i, (u8v)canonical(shares_of(load(samples + i), own)));
    pxf_plain_histogram_kernels.find_shares(shares + i, samples + i, count - i, scale);
}

const pxf_histogram_kernels OF_SET(histogram_kernels) = {widen_range, find_bins, find_shares};

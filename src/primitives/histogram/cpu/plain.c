/* The kernels of histograms in plain C. */
#include "primitives/histogram/cpu/kernels.h"

static pxf_range widen_range(pxf_range range, const float *samples, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        range = pxf_widen_range(range, samples[i]);
    return range;
}

static uint32_t find_bins(uint16_t *restrict found, const float *samples, int64_t count, const pxf_scale *scale,
                          int32_t bins) {
    uint32_t strays = 0;
    for (int64_t i = 0; i < count; i++) {
        const int finite = pxf_is_finite(samples[i]);
        found[i] = (uint16_t)(pxf_bin_of(samples[i], *scale, bins) & -finite);
        strays += (uint32_t)!finite;
    }
    return strays;
}

static void find_shares(float *restrict shares, const float *samples, int64_t count, const pxf_scale *scale) {
    for (int64_t i = 0; i < count; i++)
        shares[i] = pxf_canonical(pxf_share(samples[i], *scale));
}

const pxf_histogram_kernels pxf_plain_histogram_kernels = {widen_range, find_bins, find_shares};

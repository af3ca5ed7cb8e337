/* The one definition of the histogram primitive's formulas. It compiles as C, and as part of a kernel after
 * window_math.h. A function of the bins from `first` to `end` takes the tally of those before them, so that the bins
 * may be shared between threads. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_HISTOGRAM_MATH_H
#define PXF_PRIMITIVES_HISTOGRAM_HISTOGRAM_MATH_H

#ifdef PXF_KERNEL
#define PXF_GLOBAL GLOBAL
#define PXF_UNROLL UNROLL
#else
#include "primitives/window_math.h"

#define PXF_GLOBAL
#define PXF_UNROLL
#endif

#ifdef __OPENCL_VERSION__
typedef unsigned long pxf_two_digits;
#else
typedef unsigned long long pxf_two_digits;
#endif

enum {
    PXF_ALL_SAMPLES = 100000000, /* 100 percent */
    PXF_NO_BIN = -1
};

/* Of finite samples: the greatest key, and the greatest complement of a key. Both are 0 where there is none. */
typedef struct pxf_range {
    unsigned greatest, least;
} pxf_range;

/* Starts cleared. */
typedef struct pxf_decision {
    pxf_range range;
    int low_bin, high_bin; /* STRETCH */
    float level;           /* OTSU and MEAN */
} pxf_decision;

PXF_INLINE int pxf_is_finite(float value) {
    return (pxf_bits(value) & ~PXF_SIGN_BIT) < 0x7F800000U;
}

PXF_INLINE pxf_range pxf_merge_ranges(pxf_range a, pxf_range b) {
    const pxf_range both = {a.greatest > b.greatest ? a.greatest : b.greatest, a.least > b.least ? a.least : b.least};
    return both;
}

PXF_INLINE pxf_range pxf_widen_range(pxf_range range, float value) {
    const unsigned finite = pxf_is_finite(value) ? 0xFFFFFFFFU : 0, key = pxf_key_of(pxf_bits(value), 0);
    const pxf_range own = {key & finite, ~key & finite};
    return pxf_merge_ranges(range, own);
}

/* From `low` to `high`. Where a difference could overflow, everything is halved first. */
typedef struct pxf_scale {
    float low, high, factor, start, length;
} pxf_scale;

PXF_INLINE pxf_scale pxf_scale_between(float low, float high) {
    const float factor = low > -0x1p100f && high < 0x1p100f ? 1.0f : 0.5f, start = pxf_multiply(low, factor);
    const pxf_scale scale = {low, high, factor, start, pxf_multiply(high, factor) - start};
    return scale;
}

PXF_INLINE pxf_scale pxf_scale_of(pxf_range range) {
    if (!range.greatest)
        return pxf_scale_between(0.0f, 0.0f);
    return pxf_scale_between(pxf_from_bits(pxf_bits_of_key(~range.least)),
                             pxf_from_bits(pxf_bits_of_key(range.greatest)));
}

/* That of the bins. In 65536 of them from 0 to 65536, a whole number is its own bin. */
PXF_INLINE pxf_scale pxf_bin_scale(pxf_range range, int whole_max) {
    return whole_max ? pxf_scale_between(0.0f, 65536.0f) : pxf_scale_of(range);
}

/* 0 at `low` and 1 at `high`. */
PXF_INLINE float pxf_share(float value, pxf_scale scale) {
    return (pxf_multiply(value, scale.factor) - scale.start) / scale.length;
}

/* A valid bin for any value, and 0 if the scale has no length. */
PXF_INLINE int pxf_bin_of(float value, pxf_scale scale, int bins) {
    return (int)pxf_limit(pxf_multiply(pxf_share(value, scale), (float)bins), 0.0f, (float)(bins - 1));
}

/* Where `bin` starts. */
PXF_INLINE float pxf_bin_edge(float bin, pxf_scale scale, int bins) {
    if (bin == 0.0f || bin == (float)bins)
        return bin == 0.0f ? scale.low : scale.high;
    return pxf_fma(scale.length, bin / (float)bins, scale.start) / scale.factor;
}

/* Of some samples: how many, and the sum of their bins. */
typedef struct pxf_tally {
    pxf_index count, moment;
} pxf_tally;

PXF_INLINE pxf_tally pxf_tally_bin(pxf_tally tally, int bin, pxf_index count) {
    tally.count += count;
    tally.moment += count * bin;
    return tally;
}

PXF_INLINE pxf_tally pxf_tally_bins(PXF_GLOBAL const pxf_index *counts, int first, int end) {
    pxf_tally tally = {0, 0};
    for (int bin = first; bin < end; bin++)
        tally = pxf_tally_bin(tally, bin, counts[bin]);
    return tally;
}

/* The samples up to `bin` and those beyond. Its merit, which Otsu's method maximises, is the product of the two counts
 * and the square of the gap between the two means. That lies from `least` to `most`. */
typedef struct pxf_otsu_split {
    pxf_tally below;
    float least, most;
    int bin;
} pxf_otsu_split;

/* The slack is several times what all the roundings here come to, on any device. */
PXF_INLINE pxf_otsu_split pxf_split_at(int bin, pxf_tally below, pxf_tally all) {
    const float lower = (float)below.count, upper = (float)(all.count - below.count);
    const float upper_mean = (float)(all.moment - below.moment) / upper, slack = upper_mean * 0x1p-19f;
    const float gap = upper_mean - (float)below.moment / lower, weight = lower * upper;
    const pxf_otsu_split split = {below, weight * (gap - slack) * (gap - slack), weight * (gap + slack) * (gap + slack),
                                  bin};
    return split;
}

/* Wide numbers are arrays of 32-bit digits, the lowest first. */
PXF_INLINE void pxf_multiply_digits(const unsigned *a, int a_digits, const unsigned *b, int b_digits,
                                    unsigned *product) {
    PXF_UNROLL
    for (int i = 0; i < a_digits; i++) {
        pxf_two_digits carry = 0;
        PXF_UNROLL
        for (int j = 0; j < b_digits; j++) {
            carry += (pxf_two_digits)a[i] * b[j] + (i ? product[i + j] : 0);
            product[i + j] = (unsigned)carry;
            carry >>= 32;
        }
        product[i + b_digits] = (unsigned)carry;
    }
}

PXF_INLINE void pxf_multiply_counts(pxf_index a, pxf_index b, unsigned *four_digits) {
    const unsigned of_a[2] = {(unsigned)a, (unsigned)(a >> 32)}, of_b[2] = {(unsigned)b, (unsigned)(b >> 32)};
    pxf_multiply_digits(of_a, 2, of_b, 2, four_digits);
}

/* Returns the borrow, which is 1 if b is greater than a. */
PXF_INLINE unsigned pxf_subtract_digits(unsigned *a, const unsigned *b, int digits) {
    unsigned borrow = 0;
    PXF_UNROLL
    for (int i = 0; i < digits; i++) {
        const pxf_two_digits difference = (pxf_two_digits)a[i] - b[i] - borrow;
        a[i] = (unsigned)difference;
        borrow = (unsigned)(difference >> 63);
    }
    return borrow;
}

/* A split's merit is a fraction. This is its numerator times the denominator of another's. */
PXF_INLINE void pxf_cross_merit(pxf_tally below, pxf_tally other, pxf_tally all, unsigned *eleven_digits) {
    unsigned spread[4], less[4], square[8], weight[4];
    pxf_multiply_counts(all.moment, below.count, spread);
    pxf_multiply_counts(all.count, below.moment, less);
    pxf_subtract_digits(spread, less, 4);
    pxf_multiply_digits(spread, 4, spread, 4, square);
    pxf_multiply_counts(other.count, all.count - other.count, weight);
    pxf_multiply_digits(square, 8, weight, 3, eleven_digits);
}

/* The one of greater merit, exactly, and `lower` on a tie. Either may be pxf_no_split. */
PXF_INLINE pxf_otsu_split pxf_better_split(pxf_otsu_split lower, pxf_otsu_split higher, pxf_tally all) {
    if (higher.most <= lower.least)
        return lower;
    if (higher.least > lower.most)
        return higher;
    unsigned of_lower[11], of_higher[11];
    pxf_cross_merit(lower.below, higher.below, all, of_lower);
    pxf_cross_merit(higher.below, lower.below, all, of_higher);
    return pxf_subtract_digits(of_lower, of_higher, 11) ? higher : lower;
}

PXF_INLINE pxf_otsu_split pxf_no_split(void) {
    const pxf_otsu_split none = {{0, 0}, 0.0f, 0.0f, PXF_NO_BIN};
    return none;
}

/* A split at an empty bin ties with a lower one. */
PXF_INLINE pxf_otsu_split pxf_best_split(PXF_GLOBAL const pxf_index *counts, int first, int end, pxf_tally below,
                                         pxf_tally all) {
    pxf_otsu_split best = pxf_no_split();
    for (int bin = first; bin < end; bin++) {
        below = pxf_tally_bin(below, bin, counts[bin]);
        if (counts[bin] && below.count < all.count)
            best = pxf_better_split(best, pxf_split_at(bin, below, all), all);
    }
    return best;
}

/* On f32 the middle of the bin. A constant image has no split, and a level that makes it white unless it is 0. */
PXF_INLINE float pxf_otsu_level(int bin, pxf_range range, int on_floats) {
    if (!on_floats)
        return bin == PXF_NO_BIN ? 0.0f : (float)bin;
    const pxf_scale scale = pxf_scale_of(range);
    if (bin != PXF_NO_BIN)
        return pxf_bin_edge((float)bin + 0.5f, scale, 256);
    return scale.low < 0.0f ? pxf_from_bits(pxf_bits(scale.low) + 1) : 0.0f;
}

/* On f32 each sample counts as the middle of its bin. */
PXF_INLINE float pxf_mean_level(pxf_tally all, pxf_range range, int on_floats) {
    const float bin = all.count ? (float)all.moment / (float)all.count : 0.0f;
    return on_floats ? pxf_bin_edge(bin + 0.5f, pxf_scale_of(range), 65536) : bin;
}

/* Which sample is the percentile, counted from 1 in order. */
PXF_INLINE pxf_index pxf_rank_of(int share, pxf_index count) {
    const pxf_index rank =
        count / PXF_ALL_SAMPLES * share + (count % PXF_ALL_SAMPLES * share + PXF_ALL_SAMPLES - 1) / PXF_ALL_SAMPLES;
    return rank > 0 ? rank : 1;
}

/* Sets `found` if the percentile is in one of these bins. */
PXF_INLINE void pxf_find_percentile(PXF_GLOBAL const pxf_index *counts, int first, int end, pxf_tally below,
                                    pxf_tally all, int share, PXF_GLOBAL int *found) {
    pxf_index to_go = pxf_rank_of(share, all.count) - below.count;
    for (int bin = first; bin < end && to_go > 0; bin++) {
        to_go -= counts[bin];
        if (to_go <= 0)
            *found = bin;
    }
}

/* On f32, from the start of the low bin to the end of the high one. Equal percentiles change nothing. */
PXF_INLINE pxf_scale pxf_stretch_scale(pxf_decision decision, int whole_max) {
    if (whole_max)
        return decision.low_bin < decision.high_bin
                   ? pxf_scale_between((float)decision.low_bin, (float)decision.high_bin)
                   : pxf_scale_between(0.0f, (float)whole_max);
    const pxf_scale scale = pxf_scale_of(decision.range);
    const float low = pxf_bin_edge((float)decision.low_bin, scale, 65536);
    const float high = pxf_bin_edge((float)(decision.high_bin + 1), scale, 65536);
    const int changes = decision.low_bin < decision.high_bin && low < high;
    return pxf_scale_between(changes ? low : 0.0f, changes ? high : 1.0f);
}

/* The same on integers. */
typedef struct pxf_ramp {
    unsigned low, length, inverse, max;
} pxf_ramp;

PXF_INLINE pxf_ramp pxf_stretch_ramp(pxf_decision decision, unsigned max) {
    const int changes = decision.low_bin < decision.high_bin;
    const unsigned length = changes ? (unsigned)(decision.high_bin - decision.low_bin) : max;
    const pxf_ramp ramp = {changes ? (unsigned)decision.low_bin : 0, length, 0xFFFFFFFFU / length, max};
    return ramp;
}

/* max * (value - low) / length, rounded and saturated. Multiplying by the inverse falls short by at most 1. */
PXF_INLINE unsigned pxf_stretch_integer(unsigned value, pxf_ramp ramp) {
    const unsigned above = value > ramp.low ? value - ramp.low : 0;
    const unsigned scaled = (above < ramp.length ? above : ramp.length) * ramp.max + ramp.length / 2;
    const unsigned quotient = (unsigned)((pxf_two_digits)scaled * ramp.inverse >> 32);
    return quotient + (scaled - quotient * ramp.length >= ramp.length);
}

/* An entry, of `size` bytes, is max times the share of samples up to its bin. Only a table of bytes, which is read as a
 * whole, gets entries for empty bins. */
PXF_INLINE void pxf_equalize_bins(PXF_GLOBAL const pxf_index *counts, int first, int end, pxf_tally below,
                                  pxf_tally all, int size, PXF_GLOBAL void *table) {
    for (int bin = first; bin < end && all.count > 0; bin++) {
        if (!counts[bin] && size > 1)
            continue;
        below.count += counts[bin];
        if (size == 4)
            ((PXF_GLOBAL float *)table)[bin] = (float)below.count / (float)all.count;
        else if (size == 2)
            ((PXF_GLOBAL unsigned short *)table)[bin] =
                (unsigned short)((below.count * 65535 + all.count / 2) / all.count);
        else
            ((PXF_GLOBAL unsigned char *)table)[bin] = (unsigned char)((below.count * 255 + all.count / 2) / all.count);
    }
}

/* An infinity becomes 0 or 1, and a NaN stays. */
PXF_INLINE float pxf_equalize_float(float value, int bin, PXF_GLOBAL const float *table) {
    if (pxf_is_finite(value))
        return table[bin];
    return value == value ? pxf_limit(value, 0.0f, 1.0f) : pxf_canonical(value);
}

#endif

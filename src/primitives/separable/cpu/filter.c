/* Arranging a separable filter's weights for its kernels. */
#include <stdlib.h>

#include "core/error.h"
#include "primitives/separable/cpu/kernels.h"

enum {
    /* Below this, taking the sum and the difference apart again costs more than folding saves. */
    FEWEST_FOLDED_TAPS = 9,
    SHUFFLE_ZERO = 0x80
};

static int16_t tap(const pxf_taps *taps, int32_t k) {
    if (k < 0 || k >= taps->count)
        return 0;
    return ((const int16_t *)taps->weights)[k];
}

/* The largest magnitude of a sum over values from -`largest` to `largest`. */
static int64_t largest_sum(const pxf_taps *taps, int32_t bias, int64_t largest) {
    int64_t bound = llabs(bias);
    for (int32_t k = 0; k < taps->count; k++)
        bound += abs(tap(taps, k)) * largest;
    return bound;
}

/* Folded weights are sums of two, and folded sums are twice the results' own. */
static bool can_fold(const pxf_taps *taps, int32_t bias, int64_t largest) {
    for (int32_t k = 0; k < taps->count; k++)
        if (abs(tap(taps, k)) + abs(tap(taps, k + 1)) > INT16_MAX)
            return false;
    return taps->symmetric && taps->count >= FEWEST_FOLDED_TAPS && largest_sum(taps, bias, largest) <= INT32_MAX / 2;
}

static bool arrange(pxf_fixed_taps *fixed, const pxf_taps *taps, int32_t bias, int32_t shift, int64_t largest) {
    const int32_t count = pxf_pair_count(taps);
    *fixed = (pxf_fixed_taps){count, bias, shift, malloc(2 * (size_t)count * sizeof(pxf_tap_pair)), NULL};
    if (!fixed->pairs)
        return false;
    if (can_fold(taps, bias, largest))
        fixed->folded = fixed->pairs + count;
    for (int32_t k = 0; k < count; k++)
        for (int j = 0; j < 2; j++) {
            const int16_t even = tap(taps, 2 * k + j), odd = tap(taps, 2 * k + j - 1);
            fixed->pairs[k].even[j] = even;
            fixed->pairs[k].odd[j] = odd;
            if (fixed->folded) {
                fixed->folded[k].even[j] = (int16_t)(even + odd);
                fixed->folded[k].odd[j] = (int16_t)(even - odd);
            }
        }
    return true;
}

static void make_shuffles(pxf_arranged_filter *filter) {
    const int channels = filter->separable.window.shape.channels;
    for (int i = 0; i < PXF_WIDEST_VECTOR; i++) {
        const int paired = i / 2, from_pair = paired % (2 * channels);
        const int source = paired - from_pair + from_pair % 2 * channels + from_pair / 2;
        filter->pairing[i] = (uint8_t)(i % 2 ? SHUFFLE_ZERO : source);

        const int in_pair = i % (2 * channels);
        filter->unpairing[i] = (uint8_t)(i - in_pair + in_pair % channels * 2 + in_pair / channels);
    }
}

/* What to add to every intermediate value so that the columns need no bias, or 0. The rows add that with their own. */
static int32_t lift_of_intermediates(const pxf_separable *separable, int64_t largest_intermediate) {
    int64_t gain = 0;
    for (int32_t k = 0; k < separable->column.count; k++)
        gain += tap(&separable->column, k);
    if (gain <= 0 || separable->bias <= 0 || separable->bias % gain != 0)
        return 0;
    const int64_t lift = separable->bias / gain, largest = largest_intermediate + lift;
    const bool fits = largest <= PXF_MAX_INTERMEDIATE && (largest + 1) << separable->row_shift <= INT32_MAX / 2 &&
                      largest_sum(&separable->column, 0, largest) <= INT32_MAX;
    return fits ? (int32_t)lift : 0;
}

static bool needs_no_widening(const pxf_separable *separable) {
    if (separable->arithmetic == PXF_ARITHMETIC_FIXED)
        return separable->window.shape.channels == 1 && pxf_pair_count(&separable->row) <= PXF_MOST_BYTE_PAIRS;
    return separable->arithmetic == PXF_ARITHMETIC_FLOAT && separable->window.shape.type == PXF_F32;
}

pxf_status pxf_filter_init(pxf_arranged_filter *filter, const pxf_separable *separable, pxf_error *error) {
    *filter = (pxf_arranged_filter){.separable = *separable, .takes_samples = needs_no_widening(separable)};
    if (separable->arithmetic != PXF_ARITHMETIC_FIXED)
        return PXF_OK;
    make_shuffles(filter);
    const int32_t half = 1 << separable->row_shift >> 1;
    /* Rounding down takes no negative intermediate value further from 0 than it leaves the positive one. */
    const int64_t largest_intermediate = largest_sum(&separable->row, half, UINT8_MAX) >> separable->row_shift;
    const int32_t lift =
        separable->column.count < FEWEST_FOLDED_TAPS ? lift_of_intermediates(separable, largest_intermediate) : 0;
    if (!arrange(&filter->row, &separable->row, half + (lift << separable->row_shift), separable->row_shift,
                 UINT8_MAX) ||
        !arrange(&filter->column, &separable->column, lift ? 0 : separable->bias, separable->column_shift,
                 largest_intermediate + lift))
        return pxf_fail_memory(error, "a filter's weights");
    return PXF_OK;
}

void pxf_filter_free(pxf_arranged_filter *filter) {
    free(filter->row.pairs);
    free(filter->column.pairs);
}

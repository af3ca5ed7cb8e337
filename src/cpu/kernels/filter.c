/* Arranging a separable filter's weights for its kernels. */
#include <stdlib.h>

#include "core/error.h"
#include "cpu/kernels/kernels.h"

enum {
    SHUFFLE_BYTES = 16,
    SHUFFLE_ZERO = 0x80
};

static int16_t tap(const pxf_taps *taps, int32_t k) {
    if (k < 0 || k >= taps->count)
        return 0;
    return ((const int16_t *)taps->weights)[k];
}

static pxf_tap_pair *pair_taps(const pxf_taps *taps) {
    pxf_tap_pair *pairs = malloc((size_t)pxf_pair_count(taps) * sizeof *pairs);
    for (int32_t k = 0; pairs && k < pxf_pair_count(taps); k++)
        pairs[k] = (pxf_tap_pair){.even = {tap(taps, 2 * k), tap(taps, 2 * k + 1)},
                                  .odd = {tap(taps, 2 * k - 1), tap(taps, 2 * k)}};
    return pairs;
}

static void make_shuffles(pxf_filter *filter) {
    const int channels = filter->separable.shape.channels;
    for (int i = 0; i < PXF_WIDEST_VECTOR; i++) {
        const int paired = i / 2, from_pair = paired % (2 * channels);
        const int source = paired - from_pair + from_pair % 2 * channels + from_pair / 2;
        filter->pairing[i] = (uint8_t)(i % 2 || source >= SHUFFLE_BYTES ? SHUFFLE_ZERO : source);

        const int natural = i % SHUFFLE_BYTES, in_pair = natural % (2 * channels);
        filter->unpairing[i] = (uint8_t)(natural - in_pair + in_pair % channels * 2 + in_pair / channels);
    }
}

pxf_status pxf_filter_init(pxf_filter *filter, const pxf_separable *separable, pxf_error *error) {
    *filter = (pxf_filter){.separable = *separable};
    if (separable->arithmetic != PXF_ARITHMETIC_FIXED)
        return PXF_OK;
    make_shuffles(filter);
    filter->row_pairs = pair_taps(&separable->row);
    filter->column_pairs = pair_taps(&separable->column);
    return filter->row_pairs && filter->column_pairs ? PXF_OK : pxf_fail_memory(error, "a filter's weights");
}

void pxf_filter_free(pxf_filter *filter) {
    free(filter->row_pairs);
    free(filter->column_pairs);
}

/* Multiplying a strip by a filter's gains. The loops over lanes are left for the compiler to vectorise, so that
 * ops/response.h stays the one definition. */
#ifndef PXF_CPU_FOURIER_LANES_GAIN_H
#define PXF_CPU_FOURIER_LANES_GAIN_H

#include "core/memory.h"
#include "cpu/fourier/lanes_butterflies.h"

#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)

/* A Gaussian's tail would fill the spectrum with subnormals, which are slow. Dropping it here changes no result by more
 * than a rounding does, whereas having the processor flush them would ruin an image of tiny values. */
PXF_INLINE float without_tail(float gain) {
    return pxf_from_bits(pxf_bits(gain) & -(unsigned)((pxf_bits(gain) & ~PXF_SIGN_BIT) >= pxf_bits(0x1p-40f)));
}

PXF_INLINE float tabulated(int shape, const float *table, int64_t index) {
    return shape == PXF_RESPONSE_PRODUCT ? without_tail(table[index]) : table[index];
}

PXF_INLINE void apply(item *at, const float gains[LANES]) {
    f32v gain;
    memcpy(&gain, gains, sizeof gain);
    at->re *= gain;
    at->im *= gain;
}

PXF_INLINE void amplify_by_terms(int shape, int terms, const pxf_strip_gains *strip, const int32_t frequencies[],
                                 item *items, int64_t count) {
    const pxf_response response = *strip->response;
    float across[2][LANES], gains[LANES];
    for (int t = 0; t < terms; t++)
        for (int lane = 0; lane < LANES; lane++)
            across[t][lane] = tabulated(shape, response.across[t], pxf_min(strip->column + lane, strip->last_column));
    for (int64_t i = 0; i < count; i++) {
        const float down[] = {tabulated(shape, response.down[0], frequencies[i]),
                              tabulated(shape, response.down[terms - 1], frequencies[i])};
        EACH_LANE {
            const float first = pxf_response_term(shape, across[0][lane], down[0], response.order);
            const float second = terms == 2 ? pxf_response_term(shape, across[1][lane], down[1], response.order) : 0;
            gains[lane] = without_tail(pxf_response_gain(response.mix, first, second));
        }
        apply(&items[i], gains);
    }
}

PXF_INLINE void amplify_by_shape(int shape, const pxf_strip_gains *strip, const int32_t frequencies[], item *items,
                                 int64_t count) {
    if (strip->response->term_count == 1)
        amplify_by_terms(shape, 1, strip, frequencies, items, count);
    else
        amplify_by_terms(shape, 2, strip, frequencies, items, count);
}

static void amplify_by_mask(const pxf_strip_gains *strip, const int32_t frequencies[], item *items, int64_t count) {
    const float *columns[LANES];
    for (int lane = 0; lane < LANES; lane++)
        columns[lane] = strip->response->mask + pxf_min(strip->column + lane, strip->last_column) * strip->height;
    for (int64_t i = 0; i < count; i++) {
        float gains[LANES];
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            gains[lane] = columns[lane][frequencies[i]];
        apply(&items[i], gains);
    }
}

static void amplify(const pxf_strip_gains *gains, float *strip, int64_t first, int64_t count) {
    const int32_t *frequencies = gains->frequencies + first;
    item *items = (item *)strip + first;
    if (gains->response->shape == PXF_RESPONSE_PRODUCT)
        amplify_by_shape(PXF_RESPONSE_PRODUCT, gains, frequencies, items, count);
    else if (gains->response->shape == PXF_RESPONSE_BUTTERWORTH)
        amplify_by_shape(PXF_RESPONSE_BUTTERWORTH, gains, frequencies, items, count);
    else if (gains->response->shape == PXF_RESPONSE_IDEAL)
        amplify_by_shape(PXF_RESPONSE_IDEAL, gains, frequencies, items, count);
    else
        amplify_by_mask(gains, frequencies, items, count);
}

#endif

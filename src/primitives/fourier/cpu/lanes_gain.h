/* What is done to a strip's spectrum: multiplying it by a filter's gains, or taking its brightness. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_LANES_GAIN_H
#define PXF_PRIMITIVES_FOURIER_CPU_LANES_GAIN_H

#include "core/memory.h"
#include "primitives/fourier/cpu/lanes_butterflies.h"

PXF_INLINE f32v magnitude_of(f32v values) {
    return greater_of(values, -values);
}

/* A Gaussian's tail would fill the spectrum with subnormals, which are slow. Dropping it here changes no result by more
 * than a rounding does, whereas having the processor flush them would ruin an image of tiny values. */
PXF_INLINE f32v without_tail(f32v gain) {
    return select_f32(magnitude_of(gain) < splat(0x1p-40f), splat(0), gain);
}

/* pxf_response_term */
PXF_INLINE f32v term_of(pxf_response_shape shape, f32v across, f32v down, float order) {
    if (shape == PXF_RESPONSE_PRODUCT)
        return without_tail(across) * without_tail(down);
    if (shape == PXF_RESPONSE_IDEAL)
        return select_f32(down <= across, splat(1), splat(0));
    const f32v sum = across + down;
    return 1.0f / (1.0f + (order == 2 ? sum * sum : power_of(sum, order)));
}

/* For each lane, the table's entry at `step` times its column. */
PXF_INLINE f32v at_columns(const pxf_strip_gains *strip, const float *table, int64_t step) {
    float entries[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        entries[lane] = table[pxf_min(strip->column + lane, strip->last_column) * step];
    return load_reals(PXF_F32, entries, 0);
}

PXF_INLINE void apply(item *at, f32v gain) {
    at->re *= gain;
    at->im *= gain;
}

PXF_INLINE void amplify_by_terms(pxf_response_shape shape, const pxf_strip_gains *strip, item *items, int64_t first,
                                 int64_t end) {
    const pxf_response response = *strip->response;
    const int32_t *frequencies = strip->frequencies;
    const f32v across[] = {at_columns(strip, response.across[0], 1),
                           at_columns(strip, response.across[response.term_count - 1], 1)};
    for (int64_t i = first; i < end; i++) {
        const f32v term = term_of(shape, across[0], splat(response.down[0][frequencies[i]]), response.order);
        f32v gain = fma_f32(splat(response.mix[1]), term, splat(response.mix[0]));
        if (response.term_count == 2)
            gain = fma_f32(fma_f32(splat(response.mix[3]), term, splat(response.mix[2])),
                           term_of(shape, across[1], splat(response.down[1][frequencies[i]]), response.order), gain);
        apply(&items[i], without_tail(gain));
    }
}

static void amplify(const pxf_strip_gains *gains, float *strip, int64_t first, int64_t count) {
    const pxf_strip_gains own = *gains;
    item *items = (item *)strip;
    if (own.response->shape == PXF_RESPONSE_PRODUCT)
        amplify_by_terms(PXF_RESPONSE_PRODUCT, &own, items, first, first + count);
    else if (own.response->shape == PXF_RESPONSE_BUTTERWORTH)
        amplify_by_terms(PXF_RESPONSE_BUTTERWORTH, &own, items, first, first + count);
    else if (own.response->shape == PXF_RESPONSE_IDEAL)
        amplify_by_terms(PXF_RESPONSE_IDEAL, &own, items, first, first + count);
    else
        for (int64_t i = first; i < first + count; i++)
            apply(&items[i], at_columns(&own, own.response->mask + own.frequencies[i], own.height));
}

/* Without squaring either part, which could overflow or vanish. */
PXF_INLINE f32v modulus(item z) {
    const f32v re = magnitude_of(z.re), im = magnitude_of(z.im), larger = greater_of(re, im);
    const f32v ratio = select_f32(re < im, re, im) / larger;
    return select_f32(larger > 0, larger * square_root(fma_f32(ratio, ratio, splat(1))), re + im);
}

/* The quotient makes up for what rounding the sum loses of a small number. */
PXF_INLINE f32v log2_of_one_plus(f32v x) {
    const f32v sum = 1.0f + x, corrected = log2_of(sum) * (x / (sum - 1.0f));
    return select_f32(sum == 1, x * (float)M_LOG2E, corrected);
}

static float brighten(float *strip, int64_t count) {
    item *items = (item *)strip;
    f32v peaks = splat(0);
    for (int64_t i = 0; i < count; i++)
        items[i].re = modulus(items[i]);
    for (int64_t i = 0; i < count; i++) {
        const f32v size = items[i].re;
        items[i].re = select_f32(size < INFINITY, log2_of_one_plus(size), size);
        peaks = select_f32(size < INFINITY, greater_of(items[i].re, peaks), peaks);
    }
    float lanes[LANES], peak = 0;
    store_floats(lanes, peaks);
    for (int lane = 0; lane < LANES; lane++)
        peak = pxf_maximum(peak, lanes[lane]);
    return peak;
}

#endif

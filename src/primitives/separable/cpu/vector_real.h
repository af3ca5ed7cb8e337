/* The FLOAT and DOUBLE filters on vectors. */
#ifndef PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_REAL_H
#define PXF_PRIMITIVES_SEPARABLE_CPU_VECTOR_REAL_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "backends/cpu/kernels/vector_prefetch.h"
#include "primitives/separable/cpu/kernels.h"

PXF_INLINE void widen(bool wide, const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {
    widen_samples(wide, filter->separable.window.shape.type, line, samples, count);
}

PXF_INLINE void rows(bool wide, const pxf_arranged_filter *filter, char *entry, const void *const lines[2],
                     int64_t count, const pxf_upcoming *upcoming) {
    const pxf_taps taps = filter->separable.row;
    const int64_t pixel_bytes = filter->separable.window.shape.channels * number_bytes(wide),
                  weave_bytes = filter->weave_bytes;
    const char *const from[2] = {lines[0], lines[1]};
    prefetcher ahead = start_prefetching(upcoming, count * number_bytes(wide), SUMS * VECTOR_BYTES);
    for (int64_t at = 0; at < count * number_bytes(wide); at += SUMS * VECTOR_BYTES) {
        prefetch_share(&ahead);
        f32v sums[2][SUMS] = {0}, values[SUMS];
        for (int64_t k = 0; k < taps.count; k++) {
            const f32v weight = splat_weight(wide, taps.weights, k);
            UNROLL
            for (int row = 0; row < 2; row++) {
                load_numbers(values, from[row] + at + k * pixel_bytes);
                add_weighted(wide, sums[row], weight, values);
            }
        }
        UNROLL
        for (int v = 0; v < 2 * SUMS; v++)
            store(entry + v / SUMS * PXF_CACHE_LINE + pxf_woven(weave_bytes, v % SUMS * VECTOR_BYTES),
                  (u8v)sums[v / SUMS][v % SUMS]);
        entry += pxf_woven(weave_bytes, SUMS * VECTOR_BYTES);
    }
}

PXF_INLINE void load_intermediates(f32v values[SUMS], const char *from, int64_t weave_bytes) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        values[v] = (f32v)load_once(from + pxf_woven(weave_bytes, v * VECTOR_BYTES));
}

/* Row k of the window is tap k of the upper result and tap k - 1 of the lower, so it is loaded once for both. `weight`
 * holds tap k - 1, and then tap k. */
PXF_INLINE void add_row(bool wide, const pxf_arranged_filter *filter, const char *row, int64_t k, f32v *weight,
                        f32v sums[2][SUMS]) {
    f32v values[SUMS];
    load_intermediates(values, row, filter->weave_bytes);
    add_weighted(wide, sums[1], *weight, values);
    *weight = splat_weight(wide, filter->separable.column.weights, k);
    add_weighted(wide, sums[0], *weight, values);
}

/* An entry of the ring, two rows, at a time, which saves working out where each is. */
PXF_INLINE void sum_columns(bool wide, const pxf_arranged_filter *filter, char *const window[], int64_t at,
                            f32v sums[2][SUMS]) {
    const pxf_taps *taps = &filter->separable.column;
    const int64_t weave_bytes = filter->weave_bytes, first = pxf_woven(weave_bytes, at);
    f32v values[SUMS], weight = splat_weight(wide, taps->weights, 0);
    load_intermediates(values, window[0] + first, weave_bytes);
    add_weighted(wide, sums[0], weight, values);
    char *const *entry = window;
    int64_t k = 1;
    for (; k + 1 < taps->count; k += 2, entry++) {
        add_row(wide, filter, entry[0] + first + PXF_CACHE_LINE, k, &weight, sums);
        add_row(wide, filter, entry[1] + first, k + 1, &weight, sums);
    }
    if (k < taps->count)
        add_row(wide, filter, entry[0] + first + PXF_CACHE_LINE, k, &weight, sums);
    load_intermediates(values, pxf_window_row(window, PXF_CACHE_LINE, taps->count) + first, weave_bytes);
    add_weighted(wide, sums[1], weight, values);
}

PXF_INLINE void typed_columns(bool wide, pxf_type type, const pxf_arranged_filter *filter, void *const results[2],
                              char *const window[], int64_t count, const pxf_upcoming *upcoming) {
    const int64_t step = SUMS * VECTOR_BYTES / number_bytes(wide), size = pxf_sample_bytes(type);
    const f32v offset = splat_number(wide, filter->separable.offset);
    prefetcher ahead = start_prefetching(upcoming, count, step);
    for (int64_t i = 0; i < count; i += step) {
        prefetch_share(&ahead);
        f32v sums[2][SUMS], tail[SUMS];
        UNROLL
        for (int v = 0; v < SUMS; v++)
            sums[0][v] = sums[1][v] = offset;
        sum_columns(wide, filter, window, i * number_bytes(wide), sums);
        UNROLL
        for (int row = 0; row < 2; row++) {
            char *to = (char *)results[row] + i * size;
            if (i + step <= count) {
                store_sums(wide, type, to, sums[row]);
            } else {
                store_sums(wide, type, tail, sums[row]);
                memcpy(to, tail, (size_t)((count - i) * size));
            }
        }
    }
}

PXF_INLINE void columns(bool wide, const pxf_arranged_filter *filter, void *const results[2], char *const window[],
                        int64_t count, const pxf_upcoming *upcoming) {
    if (filter->separable.window.shape.type == PXF_U8)
        typed_columns(wide, PXF_U8, filter, results, window, count, upcoming);
    else if (filter->separable.window.shape.type == PXF_U16)
        typed_columns(wide, PXF_U16, filter, results, window, count, upcoming);
    else
        typed_columns(wide, PXF_F32, filter, results, window, count, upcoming);
}

PXF_REAL_FILTER_KERNELS(float, false)
PXF_REAL_FILTER_KERNELS(double, true)

#endif

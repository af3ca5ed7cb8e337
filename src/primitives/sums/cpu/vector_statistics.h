/* From the totals of vector_totals.h to results, bit for bit as sums.h and window_math.h have them. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_VECTOR_STATISTICS_H
#define PXF_PRIMITIVES_SUMS_CPU_VECTOR_STATISTICS_H

#include "backends/cpu/window/vector_results.h"
#include "primitives/sums/cpu/kernels.h"

/* A copy of what the loops need, which results cannot alias. */
typedef struct box_view {
    pxf_type type;
    pxf_magnitude magnitude;
    const char *totals[2], *centres;
    int64_t channels, span, piece; /* the last two are the samples across the window, and across a piece of it */
    int64_t limit;
    uint32_t area;
    f32v inverse, base, slope;
} box_view;

/* The totals just before the window of result i, or `ahead` samples on from there. */
PXF_INLINE u8v totals_at(const box_view *box, bool of_squares, int64_t bytes, int64_t i, int64_t ahead) {
    return load(box->totals[of_squares] + (i - box->channels + ahead) * bytes);
}

enum {
    COARSE_SHIFT = 12,
    COARSE_UNIT = 1 << COARSE_SHIFT
};

typedef struct vector_window_sum {
    u32v low;     /* modulo 2^32 */
    f32v rounded; /* all of it */
    f32v coarse;  /* 35 bits: sooner had, in COARSE_UNITs, and up to one too small for each piece */
} vector_window_sum;

PXF_INLINE vector_window_sum sum_at(const box_view *box, int64_t i) {
    const u32v first = (u32v)totals_at(box, false, 4, i, 0), last = (u32v)totals_at(box, false, 4, i, box->span);
    const u32v low = last - first;
    if (box->magnitude != PXF_SUM_OF_35_BITS)
        return (vector_window_sum){low, to_f32((i32v)low), splat(0)};
    /* The pieces' high bits add up to a coarse sum. It and the rest are exact as floats, so only their sum rounds. */
    u32v before = (u32v)totals_at(box, false, 4, i, box->piece), coarse = (before - first) >> COARSE_SHIFT;
    for (int64_t cut = 2 * box->piece; __builtin_expect(cut < box->span, false); cut += box->piece) {
        const u32v after = (u32v)totals_at(box, false, 4, i, cut);
        coarse += (after - before) >> COARSE_SHIFT;
        before = after;
    }
    coarse += (last - before) >> COARSE_SHIFT;
    const f32v units = to_f32((i32v)coarse), rest = to_f32((i32v)(low - (coarse << COARSE_SHIFT)));
    return (vector_window_sum){low, fma_f32(units, splat(COARSE_UNIT), rest), units};
}

PXF_INLINE i32v nearly_rounded_mean(const box_view *box, vector_window_sum sum) {
    return truncate_f32(fma_f32(sum.rounded, box->inverse, splat(0.5f)));
}

/* The remainder rounds a quotient the right way even if that was up to a half off before it was truncated. */
PXF_INLINE i32v rounded_mean(const box_view *box, vector_window_sum sum) {
    if (box->magnitude == PXF_SUM_OF_22_BITS)
        return nearly_rounded_mean(box, sum);
    const i32v quotient =
        truncate_f32(box->magnitude == PXF_SUM_OF_35_BITS ? sum.coarse * (box->inverse * (float)COARSE_UNIT)
                                                          : sum.rounded * box->inverse);
    return quotient - ((i32v)(sum.low - (u32v)quotient * box->area) > (int32_t)(box->area / 2));
}

/* A comparison of 35 bits is decided by floats unless it is close, and then by its low bits. */
PXF_INLINE i32v above_mean(const box_view *box, vector_window_sum sum, i32v centres) {
    const u32v excess = (u32v)centres * box->area - sum.low;
    if (box->magnitude != PXF_SUM_OF_35_BITS)
        return (i32v)excess > (int32_t)box->limit;
    const f32v margin =
        fma_f32(to_f32(centres), splat((float)box->area / COARSE_UNIT), splat((float)-box->limit / COARSE_UNIT)) -
        sum.coarse;
    const i32v is_close = (f32v)((i32v)margin & INT32_MAX) < 0x1p30f / COARSE_UNIT;
    return (i32v)select_f32(is_close, (f32v)(excess - (uint32_t)box->limit), margin) > 0;
}

/* Whole numbers below 2^52 are the low bits of a double from 2^52 on. */
PXF_INLINE f64v squares_of_u16(const box_view *box, int64_t i) {
    const u64v squares = (u64v)totals_at(box, true, 8, i, box->span) - (u64v)totals_at(box, true, 8, i, 0);
    return (f64v)(squares | (u64v)splat_number(true, 0x1p52)) - 0x1p52;
}

/* Every step is exact in doubles. The sum is area * pivot + excess. */
PXF_INLINE f64v spread_of_u16(const box_view *box, int64_t i, f64v pivot, f64v excess) {
    const f64v area = (f64v)splat_number(true, box->area);
    return fma_f64(-pivot, fma_f64(pivot, area, excess + excess), squares_of_u16(box, i));
}

/* The sum of squared distances from the pivot. */
PXF_INLINE f32v spread_at(const box_view *box, int64_t i, vector_window_sum sum, i32v pivot, i32v excess) {
    if (box->type == PXF_U16) {
        const f32v pivots = to_f32(pivot), excesses = to_f32(excess);
        return join_to_f32(spread_of_u16(box, i, low_to_f64(pivots), low_to_f64(excesses)),
                           spread_of_u16(box, i + LANES / 2, high_to_f64(pivots), high_to_f64(excesses)));
    }
    const u32v squares = (u32v)totals_at(box, true, 4, i, box->span) - (u32v)totals_at(box, true, 4, i, 0);
    const u32v spread = squares - (u32v)pivot * (sum.low + (u32v)excess);
    if (box->magnitude == PXF_SUM_OF_22_BITS)
        return to_f32((i32v)spread);
    return fma_f32(to_f32((i32v)(spread >> 16)), splat(1 << 16), to_f32((i32v)(spread & 0xFFFF)));
}

PXF_INLINE i32v above_spread(const box_view *box, int64_t i, vector_window_sum sum, i32v centres) {
    const i32v pivot = nearly_rounded_mean(box, sum), excess = (i32v)(sum.low - (u32v)pivot * box->area);
    const f32v shift = to_f32(excess) * box->inverse;
    const f32v variance = fma_f32(-shift, shift, spread_at(box, i, sum, pivot, excess) * box->inverse);
    const f32v deviation = square_root(greater_of(splat(0), variance));
    return to_f32(centres) > (to_f32(pivot) + shift) * fma_f32(deviation, box->slope, box->base);
}

/* The bits of a float mean, or an integer, or a mask. */
PXF_INLINE i32v statistic_at(pxf_statistic statistic, const box_view *box, int64_t i) {
    const vector_window_sum sum = sum_at(box, i);
    if (statistic == PXF_ROUNDED_MEAN)
        return rounded_mean(box, sum);
    if (statistic == PXF_FLOAT_MEAN)
        return (i32v)(sum.rounded * box->inverse);
    const i32v centres = load_integers(box->type, box->centres, i);
    return UINT8_MAX &
           (statistic == PXF_ABOVE_MEAN ? above_mean(box, sum, centres) : above_spread(box, i, sum, centres));
}

/* A step's results, from sample i. */
PXF_INLINE void store_statistics(pxf_statistic statistic, const box_view *box, int64_t result_bytes, char *to,
                                 int64_t i) {
    i32v values[4];
    UNROLL
    for (int v = 0; v < 4; v++) {
        values[v] = statistic_at(statistic, box, i + v * LANES);
        if (result_bytes == 4)
            store(to + v * VECTOR_BYTES, (u8v)values[v]);
    }
    if (result_bytes < 4)
        store_four(result_bytes == 1 ? PXF_U8 : PXF_U16, to, values);
}

PXF_INLINE i16v short_mean(const box_view *box, u16v multiplier, int32_t shift, int64_t i) {
    const u16v sum = (u16v)totals_at(box, false, 2, i, box->span) - (u16v)totals_at(box, false, 2, i, 0);
    return (i16v)shift_right_u16(multiply_high(sum + (uint16_t)(box->area / 2), multiplier), shift);
}

PXF_INLINE void evaluate_as(pxf_statistic statistic, pxf_type type, pxf_magnitude magnitude, const pxf_box *box,
                            const pxf_box_row *row) {
    const pxf_sums *sums = &box->sums;
    const int64_t channels = sums->window.shape.channels, count = row->count;
    const box_view view = {type,
                           magnitude,
                           {row->totals[0], row->totals[1]},
                           row->centres,
                           channels,
                           sums->window.width * channels,
                           box->piece_width * channels,
                           sums->limit,
                           (uint32_t)box->area,
                           splat(sums->inverse),
                           splat(sums->base),
                           splat(sums->slope)};
    const u16v multiplier = splat_u16(box->multiplier);
    const int32_t shift = box->shift;
    const int64_t size = statistic == PXF_ROUNDED_MEAN ? pxf_sample_bytes(type) : (statistic == PXF_FLOAT_MEAN ? 4 : 1);
    char tail[4 * VECTOR_BYTES];
    const row_writer results = {row->results, count * size, VECTOR_BYTES * size, tail};
    prefetcher ahead = start_prefetching(&row->upcoming, count, VECTOR_BYTES);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        char *to = step_results(&results, i * size);
        prefetch_share(&ahead);
        if (magnitude == PXF_SUM_OF_16_BITS)
            store(to, order_halves(pack_u8(short_mean(&view, multiplier, shift, i),
                                           short_mean(&view, multiplier, shift, i + VECTOR_BYTES / 2))));
        else
            store_statistics(statistic, &view, size, to, i);
    }
    flush_row(&results);
}

/* A sum may be treated as larger than it is. Only u8 gains enough to have code for 22 bits. */
PXF_INLINE void evaluate_statistic(pxf_statistic statistic, const pxf_box *box, const pxf_box_row *row) {
    if (box->magnitude == PXF_SUM_OF_35_BITS)
        evaluate_as(statistic, PXF_U16, PXF_SUM_OF_35_BITS, box, row);
    else if (box->sums.window.shape.type == PXF_U16)
        evaluate_as(statistic, PXF_U16, PXF_SUM_OF_31_BITS, box, row);
    else if (box->magnitude == PXF_SUM_OF_22_BITS && (statistic == PXF_ROUNDED_MEAN || statistic == PXF_ABOVE_SPREAD))
        evaluate_as(statistic, PXF_U8, PXF_SUM_OF_22_BITS, box, row);
    else
        evaluate_as(statistic, PXF_U8, PXF_SUM_OF_31_BITS, box, row);
}

static void evaluate(const pxf_box *box, const pxf_box_row *row) {
    if (box->magnitude == PXF_SUM_OF_16_BITS)
        evaluate_as(PXF_ROUNDED_MEAN, PXF_U8, PXF_SUM_OF_16_BITS, box, row);
    else
        PXF_FOR_STATISTIC(box->sums.statistic, evaluate_statistic, box, row);
}

#endif

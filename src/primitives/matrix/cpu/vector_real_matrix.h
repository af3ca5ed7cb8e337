/* FLOAT and DOUBLE matrices on vectors. Each half of an entry is a row of such numbers. */
#ifndef PXF_PRIMITIVES_MATRIX_CPU_VECTOR_REAL_MATRIX_H
#define PXF_PRIMITIVES_MATRIX_CPU_VECTOR_REAL_MATRIX_H

#include "backends/cpu/window/vector_results.h"
#include "primitives/matrix/cpu/kernels.h"

static void enter_real(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                       int64_t count) {
    const pxf_type type = matrix->filter.window.shape.type;
    entry += first * pxf_matrix_number_bytes(matrix);
    for (int row = 0; row < 2; row++)
        if (matrix->filter.arithmetic == PXF_ARITHMETIC_DOUBLE)
            widen_samples(true, type, entry + row * matrix->half_bytes, lines[row], count);
        else
            widen_samples(false, type, entry + row * matrix->half_bytes, lines[row], count);
}

/* A copy of what the loops need, which results cannot alias. */
typedef struct real_taps {
    char *const *window;
    int64_t width, height, pixel_bytes, half_bytes;
    f32v offset;
} real_taps;

/* Row y of the window has the weights of row y in the upper result and those of row y - 1 in the lower. */
PXF_INLINE void apply_row(bool wide, bool upper, bool lower, const real_taps *taps, const void *weights, int64_t y,
                          int64_t at, f32v sums[2][SUMS]) {
    const char *from = pxf_window_row(taps->window, taps->half_bytes, y) + at;
    for (int64_t x = 0; x < taps->width; x++) {
        f32v values[SUMS];
        load_numbers(values, from + x * taps->pixel_bytes);
        if (upper)
            add_weighted(wide, sums[0], splat_weight(wide, weights, y * taps->width + x), values);
        if (lower)
            add_weighted(wide, sums[1], splat_weight(wide, weights, (y - 1) * taps->width + x), values);
    }
}

PXF_INLINE void sum_real(bool wide, const real_taps *taps, const void *weights, int64_t at, f32v sums[2][SUMS]) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        sums[0][v] = sums[1][v] = taps->offset;
    apply_row(wide, true, false, taps, weights, 0, at, sums);
    for (int64_t y = 1; y < taps->height; y++)
        apply_row(wide, true, true, taps, weights, y, at, sums);
    apply_row(wide, false, true, taps, weights, taps->height, at, sums);
}

/* pxf_length. */
PXF_INLINE f32v any_length(f32v a, f32v b) {
    const i32v of_a = (i32v)a & INT32_MAX, of_b = (i32v)b & INT32_MAX;
    const i32v larger = (i32v)select_f32(of_a > of_b, (f32v)of_a, (f32v)of_b);
    const i32v twos = ((larger >= (127 + 51) << 23) & (90 << 23)) - ((larger < (127 - 50) << 23) & (90 << 23));
    const f32v in = (f32v)((i32v)splat(1.0f) - twos), out = (f32v)((i32v)splat(1.0f) + twos);
    return plain_length(a * in, b * in) * out;
}

PXF_INLINE void store_typed(bool wide, pxf_type type, char *to, const f32v sums[SUMS]) {
    if (type == PXF_U8)
        store_sums(wide, PXF_U8, to, sums);
    else if (type == PXF_U16)
        store_sums(wide, PXF_U16, to, sums);
    else
        store_sums(wide, PXF_F32, to, sums);
}

/* `side` is that of a square window, or 0 for any. Rows of three taps are too short for a loop. */
PXF_INLINE void apply_real_as(bool wide, int side, bool is_length, const pxf_arranged_matrix *matrix,
                              void *const results[2], char *const window[], int64_t count,
                              const pxf_upcoming upcoming[2]) {
    const pxf_matrix *filter = &matrix->filter;
    const pxf_type type = filter->window.shape.type;
    const int64_t step = SUMS * VECTOR_BYTES / number_bytes(wide), size = pxf_sample_bytes(type);
    const real_taps taps = {window,
                            side ? side : filter->window.width,
                            side ? side : filter->window.height,
                            filter->window.shape.channels * number_bytes(wide),
                            matrix->half_bytes,
                            splat_number(wide, filter->offset)};
    char tails[2][SUMS * VECTOR_BYTES];
    const row_writer upper = {results[0], count * size, step * size, tails[0]};
    const row_writer lower = {results[1], count * size, step * size, tails[1]};
    prefetcher lines = start_prefetching(&upcoming[0], count, step),
               next = start_prefetching(&upcoming[1], count, step);
    for (int64_t i = 0; i < count; i += step) {
        f32v sums[2][SUMS], others[2][SUMS];
        prefetch_share(&lines);
        sum_real(wide, &taps, filter->weights, i * number_bytes(wide), sums);
        prefetch_share(&next);
        if (is_length) {
            sum_real(wide, &taps, filter->second, i * number_bytes(wide), others);
            UNROLL
            for (int v = 0; v < 2 * SUMS; v++) {
                const f32v a = sums[v / SUMS][v % SUMS], b = others[v / SUMS][v % SUMS];
                sums[v / SUMS][v % SUMS] = type == PXF_F32 ? any_length(a, b) : plain_length(a, b);
            }
        }
        store_typed(wide, type, step_results(&upper, i * size), sums[0]);
        store_typed(wide, type, step_results(&lower, i * size), sums[1]);
    }
    flush_row(&upper);
    flush_row(&lower);
}

static void apply_real(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                       const pxf_upcoming upcoming[2]) {
    const pxf_matrix *filter = &matrix->filter;
    if (filter->arithmetic == PXF_ARITHMETIC_DOUBLE)
        apply_real_as(true, 0, false, matrix, results, window, count, upcoming);
    else if (filter->second)
        apply_real_as(false, 3, true, matrix, results, window, count, upcoming);
    else if (filter->window.width == 3 && filter->window.height == 3)
        apply_real_as(false, 3, false, matrix, results, window, count, upcoming);
    else
        apply_real_as(false, 0, false, matrix, results, window, count, upcoming);
}

#endif

/* ABOVE_SPREAD of f32 on vectors. In an entry, each LANES samples have a group of four vectors of doubles: two of sums,
 * then two of squares. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_VECTOR_FLOAT_SPREAD_H
#define PXF_PRIMITIVES_SUMS_CPU_VECTOR_FLOAT_SPREAD_H

#include "backends/cpu/window/vector_results.h"
#include "primitives/sums/cpu/kernels.h"

enum {
    GROUP_VECTORS = 4,
    GROUP_BYTES = GROUP_VECTORS * VECTOR_BYTES
};

/* Two groups at a time. A float's square is exact in double, so fusing it with the sum changes nothing. */
static void sum_floats(const pxf_window *window, char *half, const char *line, char *spare, int64_t count) {
    const int64_t width = window->width, channels = window->shape.channels;
    widen_samples(true, PXF_F32, spare, line, count + (width - 1) * channels);
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        f64v sums[4] = {0}, squares[4] = {0};
        for (int64_t x = 0; x < width; x++) {
            UNROLL
            for (int v = 0; v < 4; v++) {
                const f64v values = (f64v)load_once((const double *)spare + i + x * channels + v * LANES / 2);
                sums[v] += values;
                squares[v] = fma_f64(values, values, squares[v]);
            }
        }
        UNROLL
        for (int v = 0; v < 4; v++) {
            char *to = half + (i / LANES + v / 2) * GROUP_BYTES + v % 2 * VECTOR_BYTES;
            store(to, (u8v)sums[v]);
            store(to + 2 * VECTOR_BYTES, (u8v)squares[v]);
        }
    }
}

/* A row of the window is loaded once for both rows of results. */
PXF_INLINE void add_group(bool upper, bool lower, const char *group, f64v totals[2][GROUP_VECTORS]) {
    UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        const f64v values = (f64v)load_once(group + v * VECTOR_BYTES);
        if (upper)
            totals[0][v] += values;
        if (lower)
            totals[1][v] += values;
    }
}

/* pxf_above_spread_of_floats, with 255 as a double. */
PXF_INLINE f64v above_float_spread(const pxf_sums *sums, f64v centres, f64v sum, f64v squares) {
    const double area = sums->window.width * sums->window.height;
    const f64v mean = sum / area, variance = fma_f64(-mean, mean, squares / area);
    const f64v deviation = square_root_f64((f64v)((u64v)variance & ~(u64v)(variance < 0)));
    const f64v factor = fma_f64(deviation, (f64v)splat_number(true, sums->slope), (f64v)splat_number(true, sums->base));
    return (f64v)((u64v)(centres > mean * factor) & (u64v)splat_number(true, UINT8_MAX));
}

PXF_INLINE void compare_group(const pxf_sums *sums, void *results, const void *centres, const f64v totals[]) {
    const f32v values = (f32v)load(centres);
    store_i32_as_u8(results,
                    truncate_f32(join_to_f32(above_float_spread(sums, low_to_f64(values), totals[0], totals[2]),
                                             above_float_spread(sums, high_to_f64(values), totals[1], totals[3]))));
}

static void compare_floats(const pxf_sums *sums, const pxf_spread_rows *rows) {
    const int64_t height = sums->window.height;
    prefetcher ahead = start_prefetching(&rows->upcoming, rows->count, LANES);
    for (int64_t i = 0; i < rows->count; i += LANES) {
        prefetch_share(&ahead);
        const int64_t at = i / LANES * GROUP_BYTES, count = pxf_min(LANES, rows->count - i);
        f64v totals[2][GROUP_VECTORS] = {0};
        add_group(true, false, rows->window[0] + at, totals);
        for (int64_t y = 1; y < height; y++)
            add_group(true, true, pxf_window_row(rows->window, rows->half_bytes, y) + at, totals);
        add_group(false, true, pxf_window_row(rows->window, rows->half_bytes, height) + at, totals);
        UNROLL
        for (int row = 0; row < 2; row++) {
            uint8_t *results = (uint8_t *)rows->results[row] + i;
            const float *centres = (const float *)rows->centres[row] + i;
            if (count == LANES) {
                compare_group(sums, results, centres, totals[row]);
                continue;
            }
            float last_centres[LANES] = {0};
            uint8_t last_results[LANES];
            memcpy(last_centres, centres, (size_t)count * sizeof *centres);
            compare_group(sums, last_results, last_centres, totals[row]);
            memcpy(results, last_results, (size_t)count);
        }
    }
}

#endif

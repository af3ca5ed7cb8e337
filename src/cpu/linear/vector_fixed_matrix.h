/* FIXED matrices on vectors. Where `in_bytes` is set, an i32v holds 16-bit values. */
#ifndef PXF_CPU_LINEAR_VECTOR_FIXED_MATRIX_H
#define PXF_CPU_LINEAR_VECTOR_FIXED_MATRIX_H

#include "cpu/linear/vector_results.h"

static void enter_fixed(const pxf_matrix *matrix, char *entry, const char *const lines[2], int64_t count) {
    const uint8_t *upper = (const uint8_t *)lines[0], *lower = (const uint8_t *)lines[1];
    if (count < VECTOR_BYTES / 2)
        for (int64_t i = 0; i < 2 * count; i++)
            pxf_put_integer(matrix->in_bytes ? PXF_U8 : PXF_U16, entry, i, (i % 2 ? lower : upper)[i / 2]);
    else if (matrix->in_bytes)
        SWEEP(count, VECTOR_BYTES / 2,
              store(entry + 2 * i, (u8v)((u16v)load_u8_as_i16(upper + i) | (u16v)load_u8_as_i16(lower + i) << 8)));
    else
        SWEEP(count, LANES, store(entry + 4 * i, (u8v)(load_u8_as_i32(upper + i) | load_u8_as_i32(lower + i) << 16)));
}

PXF_INLINE i32v add_products(bool in_bytes, i32v sum, u8v samples, i32v weights) {
    if (in_bytes)
        return (i32v)settled((u32v)((u16v)sum + (u16v)dot_byte_pairs(samples, (i8v)weights)));
    return (i32v)settled((u32v)sum + (u32v)dot_pairs((i16v)samples, (i16v)weights));
}

/* Two rows of the sum's results, from `at` bytes into the entries. */
PXF_INLINE void sum_fixed(bool in_bytes, const pxf_fixed_sum *sum, char *const window[], int64_t at,
                          i32v values[2][SUMS]) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        values[0][v] = values[1][v] = in_bytes ? (i32v)splat_u16((uint16_t)sum->bias) : splat_i32(sum->bias);
    for (const pxf_matrix_step *step = sum->steps; step < sum->steps + sum->step_count; step++) {
        const char *from = window[step->entry] + step->offset + at;
        const i32v upper = load_splat(&step->weights[0]), lower = load_splat(&step->weights[1]);
        UNROLL
        for (int v = 0; v < SUMS; v++) {
            const u8v samples = load_once(from + v * VECTOR_BYTES);
            values[0][v] = add_products(in_bytes, values[0][v], samples, upper);
            values[1][v] = add_products(in_bytes, values[1][v], samples, lower);
        }
    }
    UNROLL
    for (int v = 0; v < 2 * SUMS; v++) {
        i32v *value = &values[v / SUMS][v % SUMS];
        *value = in_bytes ? (i32v)(shift_right_u16((u16v)*value, sum->shift) + (uint16_t)sum->base)
                          : shift_right(*value, splat_i32(sum->shift));
    }
}

PXF_INLINE i32v rounded_length(i32v a, i32v b) {
    return round_unsaturated(PXF_U8, plain_length(to_f32(a), to_f32(b)));
}

PXF_INLINE i32v even_lanes(i32v words) {
    return (i32v)((u32v)words << 16) >> 16;
}

PXF_INLINE i32v fixed_length(bool in_bytes, i32v a, i32v b) {
    if (!in_bytes)
        return rounded_length(a, b);
    return rounded_length(even_lanes(a), even_lanes(b)) | rounded_length(a >> 16, b >> 16) << 16;
}

PXF_INLINE void store_fixed(bool in_bytes, char *to, const i32v values[SUMS]) {
    if (!in_bytes) {
        store(to, four_to_bytes(values));
        return;
    }
    UNROLL
    for (int v = 0; v < SUMS; v += 2)
        store(to + v / 2 * VECTOR_BYTES, order_halves(pack_u8((i16v)values[v], (i16v)values[v + 1])));
}

PXF_INLINE void weigh_fixed_as(bool in_bytes, bool is_length, const pxf_matrix *matrix, void *const results[2],
                               char *const window[], int64_t count, const pxf_upcoming upcoming[2]) {
    const int64_t pair_bytes = in_bytes ? 2 : 4, step = SUMS * VECTOR_BYTES / pair_bytes;
    const pxf_fixed_sum first = matrix->sums[0], second = matrix->sums[1]; /* copies cannot alias the results */
    char tails[2][SUMS * VECTOR_BYTES];
    const outlet rows[2] = {{results[0], count, step, tails[0]}, {results[1], count, step, tails[1]}};
    prefetcher ahead[2] = {start_prefetching(&upcoming[0], count, step), start_prefetching(&upcoming[1], count, step)};
    for (int64_t i = 0; i < count; i += step) {
        i32v values[2][SUMS], others[2][SUMS];
        sum_fixed(in_bytes, &first, window, i * pair_bytes, values);
        if (is_length)
            sum_fixed(in_bytes, &second, window, i * pair_bytes, others);
        UNROLL
        for (int row = 0; row < 2; row++) {
            prefetch_share(&ahead[row]);
            UNROLL
            for (int v = 0; v < SUMS; v++)
                if (is_length)
                    values[row][v] = fixed_length(in_bytes, values[row][v], others[row][v]);
            store_fixed(in_bytes, step_results(&rows[row], i), values[row]);
        }
    }
    close_outlet(&rows[0]);
    close_outlet(&rows[1]);
}

static void weigh_fixed(const pxf_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                        const pxf_upcoming upcoming[2]) {
    if (matrix->in_bytes && matrix->filter.second)
        weigh_fixed_as(true, true, matrix, results, window, count, upcoming);
    else if (matrix->in_bytes)
        weigh_fixed_as(true, false, matrix, results, window, count, upcoming);
    else if (matrix->filter.second)
        weigh_fixed_as(false, true, matrix, results, window, count, upcoming);
    else
        weigh_fixed_as(false, false, matrix, results, window, count, upcoming);
}

#endif

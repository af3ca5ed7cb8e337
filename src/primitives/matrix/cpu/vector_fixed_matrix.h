/* FIXED matrices on vectors. Where `in_bytes` is set, an i32v holds 16-bit values. */
#ifndef PXF_PRIMITIVES_MATRIX_CPU_VECTOR_FIXED_MATRIX_H
#define PXF_PRIMITIVES_MATRIX_CPU_VECTOR_FIXED_MATRIX_H

#include "backends/cpu/window/vector_results.h"
#include "primitives/matrix/cpu/kernels.h"

enum {
    /* Those of a 3x3 matrix are so few that a loop over them takes a good part of the time. */
    FEW_STEPS = 6
};

static void enter_fixed(const pxf_arranged_matrix *matrix, char *entry, const char *const lines[2], int64_t first,
                        int64_t count) {
    const uint8_t *upper = (const uint8_t *)lines[0], *lower = (const uint8_t *)lines[1];
    entry += 2 * first * pxf_matrix_number_bytes(matrix);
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
    return (i32v)add_dot_pairs((u32v)sum, (i16v)samples, (i16v)weights);
}

/* A step with its place and weights worked out. */
typedef struct ready_step {
    const char *from;
    i32v weights[2];
} ready_step;

PXF_INLINE ready_step make_ready(const pxf_matrix_step *step, const char *entry) {
    return (ready_step){entry + step->offset, {load_splat(&step->weights[0]), load_splat(&step->weights[1])}};
}

PXF_INLINE void take_step(bool in_bytes, ready_step step, int64_t at, i32v values[2][SUMS]) {
    UNROLL
    for (int v = 0; v < SUMS; v++) {
        const u8v samples = load_once(step.from + at + v * VECTOR_BYTES);
        values[0][v] = add_products(in_bytes, values[0][v], samples, step.weights[0]);
        values[1][v] = add_products(in_bytes, values[1][v], samples, step.weights[1]);
    }
}

/* Two rows of the sum's results, from `at` bytes into the entries. Its steps are all in `ready`, or none. */
PXF_INLINE void sum_fixed(bool in_bytes, const pxf_fixed_sum *sum, const ready_step ready[], int ready_count,
                          char *const window[], int64_t at, i32v values[2][SUMS]) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        values[0][v] = values[1][v] = in_bytes ? (i32v)splat_u16((uint16_t)sum->bias) : splat_i32(sum->bias);
    UNROLL
    for (int k = 0; k < ready_count; k++)
        take_step(in_bytes, ready[k], at, values);
    for (const pxf_matrix_step *step = sum->steps; !ready_count && step < sum->steps + sum->step_count;) {
        const char *entry = window[step->entry] + at;
        for (const pxf_matrix_step *end = step + step->run; step < end; step++)
            take_step(in_bytes, make_ready(step, entry), 0, values);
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
        store_four(PXF_U8, to, values);
        return;
    }
    UNROLL
    for (int v = 0; v < SUMS; v += 2)
        store(to + v / 2 * VECTOR_BYTES, order_halves(pack_u8((i16v)values[v], (i16v)values[v + 1])));
}

PXF_INLINE void apply_fixed_as(bool in_bytes, bool is_length, int ready_count, const pxf_arranged_matrix *matrix,
                               void *const results[2], char *const window[], int64_t count,
                               const pxf_upcoming upcoming[2]) {
    const int64_t pair_bytes = in_bytes ? 2 : 4, step = SUMS * VECTOR_BYTES / pair_bytes;
    const pxf_fixed_sum first = matrix->sums[0], second = matrix->sums[1]; /* copies cannot alias the results */
    ready_step ready[FEW_STEPS];
    UNROLL
    for (int k = 0; k < ready_count; k++)
        ready[k] = make_ready(&first.steps[k], window[first.steps[k].entry]);
    char tails[2][SUMS * VECTOR_BYTES];
    const row_writer rows[2] = {{results[0], count, step, tails[0]}, {results[1], count, step, tails[1]}};
    prefetcher ahead[2] = {start_prefetching(&upcoming[0], count, step), start_prefetching(&upcoming[1], count, step)};
    for (int64_t i = 0; i < count; i += step) {
        i32v values[2][SUMS], others[2][SUMS];
        sum_fixed(in_bytes, &first, ready, ready_count, window, i * pair_bytes, values);
        if (is_length)
            sum_fixed(in_bytes, &second, NULL, 0, window, i * pair_bytes, others);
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
    flush_row(&rows[0]);
    flush_row(&rows[1]);
}

static void apply_fixed(const pxf_arranged_matrix *matrix, void *const results[2], char *const window[], int64_t count,
                        const pxf_upcoming upcoming[2]) {
    if (matrix->in_bytes && matrix->filter.second)
        apply_fixed_as(true, true, 0, matrix, results, window, count, upcoming);
    else if (matrix->in_bytes)
        apply_fixed_as(true, false, 0, matrix, results, window, count, upcoming);
    else if (matrix->filter.second)
        apply_fixed_as(false, true, 0, matrix, results, window, count, upcoming);
    else if (matrix->sums[0].step_count == FEW_STEPS)
        apply_fixed_as(false, false, FEW_STEPS, matrix, results, window, count, upcoming);
    else
        apply_fixed_as(false, false, 0, matrix, results, window, count, upcoming);
}

#endif

/* The columns of a resample, on vectors. A step makes SUMS vectors of sums, which stay in registers over all taps. */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_COLUMNS_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_COLUMNS_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "primitives/resample/cpu/kernels.h"

/* `bytes` from `offset` on, in each upcoming row. */
PXF_INLINE void prefetch_upcoming(const pxf_column_job *job, int64_t offset, int64_t bytes) {
    for (int64_t row = 0; row < job->upcoming_rows; row++) {
        UNROLL
        for (int64_t line = 0; line < bytes; line += PXF_CACHE_LINE)
            __builtin_prefetch(job->upcoming + row * job->upcoming_step + offset + line, 0, 2);
    }
}

/* Each sample is put beside the one below it, so that one multiplication takes two taps. */
PXF_INLINE void fixed_step(const pxf_column_job *job, float *intermediates, int64_t first) {
    prefetch_upcoming(job, first, 2 * VECTOR_BYTES);
    i32v sums[2][4] = {0};
    for (int64_t k = 0; k < job->taps; k += 2) {
        const i16v weights = (i16v)load_splat((const int16_t *)job->weights + k);
        UNROLL
        for (int v = 0; v < 2; v++) {
            const u8v upper = load_once(job->inputs[k] + first + v * VECTOR_BYTES);
            const u8v lower = load_once(job->inputs[k + 1] + first + v * VECTOR_BYTES);
            UNROLL
            for (int quarter = 0; quarter < 4; quarter++) {
                const u8v pairs = interleave(1, quarter % 2, interleave(1, quarter / 2, upper, lower), (u8v){0});
                sums[v][quarter] = (i32v)add_dot_pairs((u32v)sums[v][quarter], (i16v)pairs, weights);
            }
        }
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        store_blocks((char *)(intermediates + first + i / 4 * VECTOR_BYTES) + i % 4 * BLOCK_BYTES, 4 * BLOCK_BYTES,
                     (u8v)to_f32(sums[i / 4][i % 4]));
}

enum {
    /* Enough independent sums to hide the latency of a multiply-add. */
    COLUMN_SUMS = 2 * SUMS
};

PXF_INLINE int64_t real_step_samples(bool wide) {
    return COLUMN_SUMS * VECTOR_BYTES / number_bytes(wide);
}

PXF_INLINE void real_step(bool wide, pxf_type type, const pxf_column_job *job, float *intermediates, int64_t first) {
    prefetch_upcoming(job, first * pxf_sample_bytes(type), real_step_samples(wide) * pxf_sample_bytes(type));
    f32v sums[COLUMN_SUMS] = {0};
    for (int64_t k = 0; k < job->taps; k++) {
        const f32v weight = splat_weight(wide, job->weights, k);
        f32v values[COLUMN_SUMS];
        UNROLL
        for (int v = 0; v < COLUMN_SUMS; v++) {
            const f32v reals = load_reals(type, job->inputs[k], first + (wide ? v / 2 : v) * LANES);
            values[v] = !wide ? reals : (f32v)(v % 2 ? high_to_f64(reals) : low_to_f64(reals));
        }
        add_weighted(wide, sums, weight, values);
        add_weighted(wide, sums + SUMS, weight, values + SUMS);
    }
    store_sums(wide, PXF_F32, intermediates + first, sums);
    store_sums(wide, PXF_F32, intermediates + first + real_step_samples(wide) / 2, sums + SUMS);
}

/* Adds the inputs from `k` up to `end` to the sums of this row, of the next, or of both. */
PXF_INLINE void add_inputs(pxf_type type, const pxf_column_job *job, int64_t first, int64_t k, int64_t end,
                           f32v sums[SUMS], f32v next_sums[SUMS]) {
    for (; k < end; k++) {
        f32v values[SUMS];
        UNROLL
        for (int v = 0; v < SUMS; v++)
            values[v] = (f32v)settled((u32v)load_reals(type, job->inputs[k], first + v * LANES));
        if (sums)
            add_weighted(false, sums, splat_weight(false, job->weights, k), values);
        if (next_sums)
            add_weighted(false, next_sums, splat(job->next.weights[k - job->next.first]), values);
    }
}

PXF_INLINE void pair_step(pxf_type type, const pxf_column_job *job, float *intermediates, int64_t first) {
    prefetch_upcoming(job, first * pxf_sample_bytes(type), SUMS * LANES * pxf_sample_bytes(type));
    f32v sums[SUMS] = {0}, next_sums[SUMS] = {0};
    add_inputs(type, job, first, 0, job->next.first, sums, NULL);
    add_inputs(type, job, first, job->next.first, job->taps, sums, next_sums);
    add_inputs(type, job, first, job->taps, job->next.first + job->next.taps, NULL, next_sums);
    store_sums(false, PXF_F32, intermediates + first, sums);
    store_sums(false, PXF_F32, job->next.intermediates + first, next_sums);
}

PXF_INLINE void pair_columns(const pxf_column_job *job, float *intermediates) {
    if (job->type == PXF_U8)
        SWEEP(job->count, SUMS * LANES, pair_step(PXF_U8, job, intermediates, i));
    else if (job->type == PXF_U16)
        SWEEP(job->count, SUMS * LANES, pair_step(PXF_U16, job, intermediates, i));
    else
        SWEEP(job->count, SUMS * LANES, pair_step(PXF_F32, job, intermediates, i));
}

PXF_INLINE void real_columns(bool wide, const pxf_column_job *job, float *intermediates) {
    if (job->type == PXF_U8)
        SWEEP(job->count, real_step_samples(wide), real_step(wide, PXF_U8, job, intermediates, i));
    else if (job->type == PXF_U16)
        SWEEP(job->count, real_step_samples(wide), real_step(wide, PXF_U16, job, intermediates, i));
    else
        SWEEP(job->count, real_step_samples(wide), real_step(wide, PXF_F32, job, intermediates, i));
}

static void columns(const pxf_column_job *given, float *intermediates) {
    const pxf_column_job job = *given; /* which stores cannot alias */
    if (job.count < 2 * VECTOR_BYTES)
        NARROWER(resample_kernels).columns(given, intermediates);
    else if (job.next.taps)
        pair_columns(&job, intermediates);
    else if (job.arithmetic == PXF_ARITHMETIC_FIXED)
        SWEEP(job.count, 2 * VECTOR_BYTES, fixed_step(&job, intermediates, i));
    else if (job.arithmetic == PXF_ARITHMETIC_FLOAT)
        real_columns(false, &job, intermediates);
    else
        real_columns(true, &job, intermediates);
}

#endif

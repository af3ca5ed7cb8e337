/* The rows of a resample, on vectors. A band is transposed so that a vector holds one sample of each of its rows. Those
 * share their weights, so any ratio and any number of channels need no gathering. The results are then transposed back.
 */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_ROWS_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_ROWS_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "primitives/resample/cpu/kernels.h"

PXF_INLINE void transpose_intermediates(const float *intermediates, int64_t pitch, int64_t count, f32v *transposed) {
    for (int64_t i = 0; i < count; i += 4) {
        u8v square[4];
        UNROLL
        for (int row = 0; row < 4; row++)
            square[row] =
                load_blocks((const char *)(intermediates + row * pitch + i), 4 * pitch * (int64_t)sizeof(float));
        transpose_blocks(4, square);
        UNROLL
        for (int k = 0; k < 4; k++)
            transposed[i + k] = (f32v)square[k];
    }
}

/* `together` neighbouring channels of one pixel. */
PXF_INLINE void sum_channels(bool wide, int together, const void *weights, int32_t taps, const f32v *intermediates,
                             int64_t channels, f32v *results) {
    f32v sums[SUMS] = {0};
    f64v low[SUMS] = {0}, high[SUMS] = {0};
    for (int32_t k = 0; k < taps; k++, intermediates += channels) {
        const f32v weight = splat_weight(wide, weights, k);
        UNROLL
        for (int c = 0; c < together; c++) {
            sums[c] = fma_f32(weight, intermediates[c], sums[c]);
            low[c] = fma_f64((f64v)weight, low_to_f64(intermediates[c]), low[c]);
            high[c] = fma_f64((f64v)weight, high_to_f64(intermediates[c]), high[c]);
        }
    }
    UNROLL
    for (int c = 0; c < together; c++)
        results[c] = wide ? join_to_f32(low[c], high[c]) : sums[c];
}

PXF_INLINE void sum_pixels(bool wide, int together, int64_t channels, const pxf_row_job *job) {
    const pxf_reach *reaches = job->axis->reaches + job->x;
    const char *weights = pxf_resample_weights(job->axis, job->x);
    const int64_t pitch = job->axis->pitch * number_bytes(wide), first = reaches[0].first, width = job->width;
    const f32v *intermediates = (const f32v *)job->transposed_intermediates;
    f32v *results = (f32v *)job->transposed_results;
    for (int64_t x = 0; x < width; x++)
        for (int64_t next = 0; next < channels; next += together) {
            /* The last few may overlap those before them. */
            const int64_t c = next + together > channels ? channels - together : next;
            sum_channels(wide, together, weights + x * pitch, reaches[x].count,
                         intermediates + (reaches[x].first - first) * channels + c, channels,
                         results + x * channels + c);
        }
}

PXF_INLINE void sum_rows(bool wide, const pxf_row_job *job) {
    if (job->channels == 1)
        sum_pixels(wide, 1, 1, job);
    else if (job->channels == 2)
        sum_pixels(wide, 2, 2, job);
    else if (job->channels == 3)
        sum_pixels(wide, 3, 3, job);
    else
        sum_pixels(wide, SUMS, job->channels, job);
}

PXF_INLINE void transpose_reals(pxf_type type, const f32v *transposed, void *const results[LANES], int64_t first) {
    f32v square[LANES];
    UNROLL
    for (int k = 0; k < LANES; k++)
        square[k] = transposed[first + k];
    transpose(square);
    UNROLL
    for (int row = 0; row < LANES; row++)
        store_reals(type, results[row], first, square[row]);
}

/* BLOCK_BYTES samples of each row. */
PXF_INLINE void transpose_bytes(const f32v *transposed, void *const results[LANES], int64_t first) {
    u8v square[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        square[k] = transpose_to_bytes(transposed + first + 4 * k);
    transpose_blocks(4, square);
    UNROLL
    for (int row = 0; row < LANES; row++)
        store_block((char *)results[row] + first, square[row % 4], row / 4);
}

static void rows(const pxf_row_job *job, void *const results[]) {
    const int64_t count = job->width * job->channels;
    if (count < LANES) {
        pxf_plain_resample_kernels.rows(job, results);
        return;
    }
    transpose_intermediates(job->intermediates, job->intermediate_pitch,
                            (int64_t)pxf_resample_reach(job->axis, job->x, job->width).count * job->channels,
                            (f32v *)job->transposed_intermediates);
    if (job->axis->arithmetic == PXF_ARITHMETIC_DOUBLE)
        sum_rows(true, job);
    else
        sum_rows(false, job);
    const f32v *transposed = (const f32v *)job->transposed_results;
    void *own[LANES]; /* which stores cannot alias */
    memcpy(own, results, sizeof own);
    if (job->type == PXF_U8 && count >= BLOCK_BYTES)
        SWEEP(count, BLOCK_BYTES, transpose_bytes(transposed, own, i));
    else if (job->type == PXF_U8)
        SWEEP(count, LANES, transpose_reals(PXF_U8, transposed, own, i));
    else if (job->type == PXF_U16)
        SWEEP(count, LANES, transpose_reals(PXF_U16, transposed, own, i));
    else
        SWEEP(count, LANES, transpose_reals(PXF_F32, transposed, own, i));
}

#endif

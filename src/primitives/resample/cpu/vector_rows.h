/* The rows of a resample, on vectors. A band is transposed so that a vector holds one sample of each of its rows. Those
 * share their weights, so any ratio and any number of channels need no gathering. The results are then transposed back.
 * A pixel of four channels fills a block, so there a vector holds one pixel of several rows, with nothing to transpose.
 */
#ifndef PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_ROWS_H
#define PXF_PRIMITIVES_RESAMPLE_CPU_VECTOR_ROWS_H

#include "backends/cpu/kernels/vector_numbers.h"
#include "primitives/resample/cpu/kernels.h"

enum {
    /* A band goes in pieces whose transposed inputs and results fit the first-level cache together. */
    PIECE_BYTES = 12 << 10,
    REACHES_PER_PIECE = 16
};

PXF_INLINE void transpose_intermediates(bool by_pixels, const float *intermediates, int64_t pitch, int64_t count,
                                        f32v *transposed) {
    for (int64_t i = 0; i < count; i += 4) {
        u8v square[4];
        UNROLL
        for (int row = 0; row < 4; row++)
            square[row] =
                load_blocks((const char *)(intermediates + row * pitch + i), 4 * pitch * (int64_t)sizeof(float));
        if (!by_pixels)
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

/* Two taps, as in a linear enlargement, are less work than their loop. */
PXF_INLINE void sum_taps(bool wide, int together, const void *weights, int32_t taps, const f32v *intermediates,
                         int64_t channels, f32v *results) {
    if (!wide && taps == 2)
        sum_channels(wide, together, weights, 2, intermediates, channels, results);
    else
        sum_channels(wide, together, weights, taps, intermediates, channels, results);
}

PXF_INLINE void sum_pixels(bool wide, bool has_two, int together, int64_t channels, const pxf_row_job *job) {
    const pxf_reach *reaches = job->axis->reaches + job->x;
    const char *weights = pxf_resample_weights(job->axis, job->x);
    const int64_t pitch = job->axis->pitch * number_bytes(wide), first = reaches[0].first, width = job->width;
    const f32v *intermediates = (const f32v *)job->transposed_intermediates;
    f32v *results = (f32v *)job->transposed_results;
    for (int64_t x = 0; x < width; x++)
        for (int64_t next = 0; next < channels; next += together) {
            /* The last few may overlap those before them. */
            const int64_t c = next + together > channels ? channels - together : next;
            (has_two ? sum_taps : sum_channels)(wide, together, weights + x * pitch, reaches[x].count,
                                                intermediates + (reaches[x].first - first) * channels + c, channels,
                                                results + x * channels + c);
        }
}

PXF_INLINE void sum_rows(bool wide, bool has_two, const pxf_row_job *job) {
    if (job->channels == 1)
        sum_pixels(wide, has_two, 1, 1, job);
    else if (job->channels == 2)
        sum_pixels(wide, has_two, 2, 2, job);
    else if (job->channels == 3)
        sum_pixels(wide, has_two, 3, 3, job);
    else
        sum_pixels(wide, has_two, SUMS, job->channels, job);
}

/* Inlined, its loops would be short of registers. */
__attribute__((noinline)) static void sum_transposed(const pxf_row_job *job) {
    if (job->axis->arithmetic == PXF_ARITHMETIC_DOUBLE)
        sum_rows(true, false, job);
    else if (job->axis->pitch == 2)
        sum_rows(false, true, job);
    else
        sum_rows(false, false, job);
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

/* What the pixels of four channels are summed from. */
typedef struct pixel_taps {
    const pxf_reach *reaches;
    const float *weights;
    int64_t pitch, first;
    const f32v *intermediates;
} pixel_taps;

/* A block of each row of results, from pixel x on. Block k of vector v is in row v + 4 k. */
PXF_INLINE void sum_block(pxf_type type, const pixel_taps *taps, void *const results[LANES], int64_t x) {
    const int pixels = BLOCK_BYTES / (PXF_RGBA * (int)pxf_sample_bytes(type));
    u8v blocks[SUMS];
    i32v before[SUMS] = {0};
    i16v low[SUMS] = {0};
    UNROLL
    for (int p = 0; p < pixels; p++) {
        const pxf_reach reach = taps->reaches[x + p];
        f32v sums[SUMS];
        sum_taps(false, SUMS, taps->weights + (x + p) * taps->pitch, reach.count,
                 taps->intermediates + (reach.first - taps->first) * SUMS, SUMS, sums);
        UNROLL
        for (int v = 0; v < SUMS; v++) {
            const i32v whole = round_unsaturated(type, sums[v]);
            if (type == PXF_F32)
                blocks[v] = (u8v)canonical(sums[v]);
            else if (p % 2 == 0)
                before[v] = whole;
            else if (type == PXF_U16)
                blocks[v] = (u8v)pack_u16(before[v], whole);
            else if (p == 1)
                low[v] = pack_i16(before[v], whole);
            else
                blocks[v] = pack_u8(low[v], pack_i16(before[v], whole));
        }
    }
    UNROLL
    for (int row = 0; row < LANES; row++)
        store_block((char *)results[row] + x * (BLOCK_BYTES / pixels), blocks[row % SUMS], row / SUMS);
}

PXF_INLINE void sum_blocks(pxf_type type, const pxf_row_job *job, void *const results[LANES]) {
    const pxf_reach *reaches = job->axis->reaches + job->x;
    const pixel_taps taps = {reaches, pxf_resample_weights(job->axis, job->x), job->axis->pitch, reaches[0].first,
                             (const f32v *)job->transposed_intermediates};
    const int64_t step = BLOCK_BYTES / (PXF_RGBA * pxf_sample_bytes(type)), width = job->width;
    for (int64_t x = 0; x < width; x += step)
        sum_block(type, &taps, results, pxf_min(x, width - step));
}

PXF_INLINE void run_by_pixels(const pxf_row_job *job, int64_t inputs, void *const results[LANES]) {
    transpose_intermediates(true, job->intermediates, job->intermediate_pitch, inputs,
                            (f32v *)job->transposed_intermediates);
    if (job->type == PXF_U8)
        sum_blocks(PXF_U8, job, results);
    else if (job->type == PXF_U16)
        sum_blocks(PXF_U16, job, results);
    else
        sum_blocks(PXF_F32, job, results);
}

/* Of at least LANES samples, which go to each row of results from byte `offset` on. */
PXF_INLINE void run_piece(const pxf_row_job *job, void *const results[], int64_t offset) {
    const int64_t count = job->width * job->channels;
    const int64_t inputs = (int64_t)pxf_resample_reach(job->axis, job->x, job->width).count * job->channels;
    void *own[LANES]; /* which stores cannot alias */
    UNROLL
    for (int row = 0; row < LANES; row++)
        own[row] = (char *)results[row] + offset;
    if (job->channels == PXF_RGBA && count >= BLOCK_BYTES && job->axis->arithmetic != PXF_ARITHMETIC_DOUBLE) {
        run_by_pixels(job, inputs, own);
        return;
    }
    transpose_intermediates(false, job->intermediates, job->intermediate_pitch, inputs,
                            (f32v *)job->transposed_intermediates);
    sum_transposed(job);
    const f32v *transposed = (const f32v *)job->transposed_results;
    if (job->type == PXF_U8 && count >= BLOCK_BYTES)
        SWEEP(count, BLOCK_BYTES, transpose_bytes(transposed, own, i));
    else if (job->type == PXF_U8)
        SWEEP(count, LANES, transpose_reals(PXF_U8, transposed, own, i));
    else if (job->type == PXF_U16)
        SWEEP(count, LANES, transpose_reals(PXF_U16, transposed, own, i));
    else
        SWEEP(count, LANES, transpose_reals(PXF_F32, transposed, own, i));
}

/* How many pixels make a piece. Each transposes the inputs at its sides again, so it is several reaches wide. */
PXF_INLINE int64_t piece_width(const pxf_row_job *job) {
    const int64_t inputs = pxf_resample_reach(job->axis, job->x, job->width).count;
    const int64_t fitting = PIECE_BYTES / VECTOR_BYTES * job->width / ((inputs + job->width) * job->channels);
    const int64_t reaches = REACHES_PER_PIECE * job->axis->pitch * job->width / inputs;
    return pxf_round_up(pxf_max(pxf_max(fitting, reaches), 1), BLOCK_BYTES);
}

static void rows(const pxf_row_job *job, void *const results[]) {
    if (job->width * job->channels < LANES) {
        pxf_plain_resample_kernels.rows(job, results);
        return;
    }
    const pxf_reach *reaches = job->axis->reaches + job->x;
    const int64_t width = piece_width(job), pixel_bytes = job->channels * pxf_sample_bytes(job->type);
    const int64_t upcoming_bytes = job->upcoming.bytes / job->width;
    pxf_row_job piece = *job;
    for (int64_t x = 0; x < job->width; x += piece.width) {
        piece.x = job->x + x;
        piece.width = job->width - x < width + BLOCK_BYTES ? job->width - x : width;
        piece.intermediates = job->intermediates + (int64_t)(reaches[x].first - reaches[0].first) * job->channels;
        for (int row = 0; upcoming_bytes && row < LANES; row++)
            pxf_prefetch_bytes(
                (const char *)((uintptr_t)job->upcoming.first + row * job->upcoming.apart + x * upcoming_bytes),
                piece.width * upcoming_bytes);
        run_piece(&piece, results, x * pixel_bytes);
    }
}

#endif

#include "primitives/histogram/cpu/rows.h"

#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"

enum {
    BLOCK_WORDS = 4,
    BINNED_AT_ONCE = 512
};

PXF_INLINE bool is_flat(const char *block, int64_t size) {
    uint64_t words[BLOCK_WORDS];
    memcpy(words, block, sizeof words);
    uint64_t differences = words[0] ^ (words[0] << 8 * size | words[0] >> (64 - 8 * size));
    for (int i = 1; i < BLOCK_WORDS; i++)
        differences |= words[0] ^ words[i];
    return !differences;
}

PXF_INLINE void count_integers(pxf_type type, int32_t bins, uint32_t *counts, const void *samples, int64_t count) {
    const int64_t size = pxf_sample_bytes(type), block = BLOCK_WORDS * (int64_t)sizeof(uint64_t) / size;
    int64_t i = 0;
    for (; i + block <= count; i += block) {
        const char *at = (const char *)samples + i * size;
        if (is_flat(at, size)) {
            counts[pxf_get_integer(type, at, 0)] += (uint32_t)block;
            continue;
        }
#pragma GCC unroll 32
        for (int64_t k = 0; k < block; k++)
            counts[k % pxf_histogram_copies(bins) * bins + pxf_get_integer(type, at, k)]++;
    }
    for (; i < count; i++)
        counts[pxf_get_integer(type, samples, i)]++;
}

static void count_words(int32_t bins, uint32_t *counts, const uint16_t *words, int64_t count) {
    if (bins == 256)
        count_integers(PXF_U16, 256, counts, words, count);
    else
        count_integers(PXF_U16, 65536, counts, words, count);
}

/* Taking the strays out of bin 0 may wrap its first copy around, which the sum of the copies undoes. */
static void count_floats(const pxf_kernels *kernels, pxf_scale scale, int32_t bins, uint32_t *counts,
                         const float *samples, int64_t count) {
    uint16_t found[BINNED_AT_ONCE];
    for (int64_t first = 0; first < count; first += BINNED_AT_ONCE) {
        const int64_t length = pxf_min(BINNED_AT_ONCE, count - first);
        counts[0] -= pxf_histogram_kernels_of(kernels)->find_bins(found, samples + first, length, &scale, bins);
        count_words(bins, counts, found, length);
    }
}

void pxf_count_samples(const pxf_histogram *histogram, const pxf_kernels *kernels, pxf_range range, uint32_t *counts,
                       const void *samples, int64_t count) {
    if (histogram->shape.type == PXF_U8)
        count_integers(PXF_U8, 256, counts, samples, count);
    else if (histogram->shape.type == PXF_U16)
        count_words(65536, counts, samples, count);
    else
        count_floats(kernels, pxf_bin_scale(range, histogram->whole_max), pxf_histogram_bins(histogram), counts,
                     samples, count);
}

static void stretch_floats(const pxf_kernels *kernels, pxf_scale scale, float *result, const float *samples,
                           int64_t count) {
    pxf_histogram_kernels_of(kernels)->find_shares(result, samples, count, &scale);
}

static void equalize_floats(const pxf_kernels *kernels, const pxf_curve *curve, pxf_scale scale, float *result,
                            const float *samples, int64_t count) {
    uint16_t found[BINNED_AT_ONCE];
    const pxf_operands operands = {{found}, {-1}, .table = curve->table};
    for (int64_t first = 0; first < count; first += BINNED_AT_ONCE) {
        const int64_t length = pxf_min(BINNED_AT_ONCE, count - first);
        if (pxf_histogram_kernels_of(kernels)->find_bins(found, samples + first, length, &scale, 65536) == 0)
            kernels->table[PXF_U16][PXF_F32](result + first, &operands, length);
        else
            for (int64_t i = 0; i < length; i++)
                result[first + i] = pxf_equalize_float(samples[first + i], found[i], curve->table);
    }
}

static void fill_floats(float *result, float value, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        result[i] = value;
}

void pxf_map_samples(const pxf_histogram *histogram, const pxf_kernels *kernels, const pxf_curve *curve, void *result,
                     const void *samples, int64_t count, bool streams) {
    const pxf_type type = histogram->shape.type;
    const pxf_operands operands = {{samples}, {-1}, curve->table, .number = curve->decision.level, .streams = streams};
    if (histogram->mode == PXF_HISTOGRAM_OTSU)
        kernels->above[type](result, &operands, count);
    else if (histogram->mode == PXF_HISTOGRAM_MEAN)
        fill_floats(result, curve->decision.level, count);
    else if (type != PXF_F32)
        kernels->table[type][type](result, &operands, count);
    else if (histogram->mode == PXF_HISTOGRAM_STRETCH)
        stretch_floats(kernels, pxf_stretch_scale(curve->decision, histogram->whole_max), result, samples, count);
    else
        equalize_floats(kernels, curve, pxf_bin_scale(curve->decision.range, histogram->whole_max), result, samples,
                        count);
}

void pxf_decide_curve(const pxf_histogram *histogram, const pxf_index *counts, int32_t first, int32_t end,
                      pxf_decision *decision, void *table) {
    const pxf_type type = histogram->shape.type;
    const pxf_tally none = {0, 0}, all = pxf_tally_bins(counts, first, end);
    if (histogram->mode == PXF_HISTOGRAM_OTSU) {
        const pxf_otsu_split best = pxf_best_split(counts, first, end, none, all);
        decision->level = pxf_otsu_level(best.bin, decision->range, pxf_histogram_has_range(histogram));
    } else if (histogram->mode == PXF_HISTOGRAM_MEAN) {
        decision->level = pxf_mean_level(all, decision->range, pxf_histogram_has_range(histogram));
    } else if (histogram->mode == PXF_HISTOGRAM_EQUALIZE) {
        pxf_equalize_bins(counts, first, end, none, all, (int)pxf_sample_bytes(type), table);
    } else {
        pxf_find_percentile(counts, first, end, none, all, histogram->low, &decision->low_bin);
        pxf_find_percentile(counts, first, end, none, all, histogram->high, &decision->high_bin);
        const pxf_ramp ramp = pxf_stretch_ramp(*decision, (unsigned)pxf_integer_max(type));
        for (int32_t bin = first; type != PXF_F32 && bin < end; bin++)
            pxf_put_integer(type, table, bin, (int32_t)pxf_stretch_integer((unsigned)bin, ramp));
    }
}

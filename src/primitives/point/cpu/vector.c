/* The kernels of valid_means.h and straight_tables.h on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_math.h"
#include "backends/cpu/kernels/vector_sweep.h"
#include "primitives/point/cpu/routine.h"
#include "primitives/point/cpu/valid_means.h"

PXF_INLINE f32v load_samples(pxf_type type, const char *samples, int64_t i) {
    if (type == PXF_I16)
        return to_f32((i32v)((u32v)load_integers(PXF_U16, samples, i) << 16) >> 16);
    return load_reals(type, samples, i);
}

PXF_INLINE i32v where_valid(pxf_type type, f32v samples, float nodata) {
    return type == PXF_F32 ? (samples != nodata) & (samples >= -INFINITY) : samples != nodata;
}

/* Interleaving works within blocks, so the samples first take the order that order_halves undoes. */
PXF_INLINE void weigh_at(pxf_type type, float *pairs, const char *const from[2], pxf_valid_terms terms, int64_t i) {
    u8v samples = (u8v)load_samples(type, from[0], i);
    UNROLL
    for (int blocks = 1; blocks < BLOCKS; blocks *= 2)
        samples = order_halves(samples);
    const u8v valid = (u8v)where_valid(type, (f32v)samples, terms.nodata);
    UNROLL
    for (int high = 0; high < 2; high++)
        store(pairs + 2 * i + high * LANES, interleave(4, high, samples & valid, (u8v)splat(1) & valid));
}

PXF_INLINE void divide_at(pxf_type type, float *means, const char *const from[2], pxf_valid_terms terms, int64_t i) {
    const u8v first = load((const float *)from[0] + 2 * i), second = load((const float *)from[0] + 2 * i + LANES);
    const u8v low = interleave(4, false, first, second), high = interleave(4, true, first, second);
    const f32v sums = (f32v)order_halves(interleave(4, false, low, high));
    const f32v weights = (f32v)order_halves(interleave(4, true, low, high));
    const f32v samples = load_samples(type, from[1], i);
    const f32v mean = select_f32(weights <= terms.least_weight, samples, sums / weights);
    const f32v stepped = select_f32(mean == terms.result_nodata, splat(terms.beside_nodata), mean);
    const i32v valid = where_valid(type, samples, terms.nodata) & (mean >= -INFINITY);
    store(means + i, (u8v)select_f32(valid, stepped, splat(terms.result_nodata)));
}

/* A run that is shorter than a vector goes through copies. */
PXF_INLINE void run(bool divides, pxf_type type, float *result, const pxf_operands *in, int64_t count) {
    const char *const from[2] = {in->values[0], in->values[1]};
    pxf_valid_terms terms;
    memcpy(&terms, in->values[2], sizeof terms);
    count *= terms.channels;
    if (count >= LANES) {
        SWEEP(count, LANES, (divides ? divide_at : weigh_at)(type, result, from, terms, i));
        return;
    }
    float pairs[2 * LANES] = {0}, samples[LANES] = {0}, results[2 * LANES];
    memcpy(samples, from[divides], (size_t)count * pxf_type_size(type));
    if (divides) {
        memcpy(pairs, from[0], 2 * (size_t)count * sizeof(float));
        divide_at(type, results, (const char *[]){(const char *)pairs, (const char *)samples}, terms, 0);
    } else {
        weigh_at(type, results, (const char *[]){(const char *)samples, NULL}, terms, 0);
    }
    memcpy(result, results, (divides ? 1 : 2) * (size_t)count * sizeof(float));
}

#define KERNELS(TYPE)                                                                \
    static void weigh_##TYPE(void *result, const pxf_operands *in, int64_t count) {  \
        run(false, PXF_##TYPE, result, in, count);                                   \
    }                                                                                \
    static void divide_##TYPE(void *result, const pxf_operands *in, int64_t count) { \
        run(true, PXF_##TYPE, result, in, count);                                    \
    }

KERNELS(U16)
KERNELS(I16)
KERNELS(F32)

const pxf_valid_kernels OF_SET(valid_kernels) = {
    {[PXF_U16] = weigh_U16, [PXF_I16] = weigh_I16, [PXF_F32] = weigh_F32},
    {[PXF_U16] = divide_U16, [PXF_I16] = divide_I16, [PXF_F32] = divide_F32}};

PXF_INLINE u8v lines_at(const pxf_operands *in, const void *context, int64_t i) {
    const pxf_lines *lines = context;
    const uint64_t k = (uint64_t)i % PXF_LINES_PERIOD;
    const f32v values = load_reals(PXF_U8, in->values[0], i);
    return (u8v)(fma_f32(values, (f32v)load(lines->slopes[0] + k), (f32v)load(lines->offsets[0] + k)) +
                 fma_f32(values, (f32v)load(lines->slopes[1] + k), (f32v)load(lines->offsets[1] + k)));
}

static void follow(void *result, const pxf_operands *in, int64_t count) {
    if (count >= LANES) {
        sweep_vectors(lines_at, in->table, 1, sizeof(float), result, in, count);
        return;
    }
    uint8_t samples[LANES] = {0};
    memcpy(samples, in->values[0], (size_t)count);
    const u8v results = lines_at(&(pxf_operands){.values = {samples}}, in->table, 0);
    memcpy(result, &results, (size_t)count * sizeof(float));
}

const pxf_line_kernels OF_SET(line_kernels) = {follow};

_Static_assert((int)PXF_STREAMED_CHUNK_BYTES >= (int)LEAST_STREAMED_BYTES, "kernels would not stream a chunk");

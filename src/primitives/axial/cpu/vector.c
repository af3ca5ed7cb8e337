/* Sums along Z on vectors. */
#include "backends/cpu/simd/set.h"

#include "backends/cpu/kernels/vector_numbers.h"
#include "backends/cpu/window/row_group.h"
#include "primitives/axial/cpu/kernels.h"

enum {
    /* Enough independent sums to hide the latency of a multiply-add. */
    ROW_SUMS = 2 * SUMS
};

PXF_INLINE void weigh_some(bool wide, float *results, const pxf_axial_row *row, int64_t first) {
    const int vectors = wide ? ROW_SUMS / 2 : ROW_SUMS;
    f32v sums[ROW_SUMS] = {{0}};
    for (int64_t i = 0; i < vectors * LANES * row->sample_bytes; i += PXF_CACHE_LINE)
        pxf_fetch_soon(row->next_samples, first * row->sample_bytes + i);
    UNROLL
    for (int i = 0; i < vectors * VECTOR_BYTES; i += PXF_CACHE_LINE)
        pxf_fetch_soon(row->next_results, first * (int64_t)sizeof(float) + i);
    for (int32_t k = 0; k < row->taps; k++) {
        const f32v weight = splat_weight(wide, row->weights, k);
        const char *line = row->lines[k] + row->offset;
        UNROLL
        for (int v = 0; v < vectors; v++) {
            const f32v values = load_reals(PXF_F32, line, first + (int64_t)v * LANES);
            if (wide) {
                sums[2 * v] = (f32v)fma_f64((f64v)weight, low_to_f64(values), (f64v)sums[2 * v]);
                sums[2 * v + 1] = (f32v)fma_f64((f64v)weight, high_to_f64(values), (f64v)sums[2 * v + 1]);
            } else {
                sums[v] = fma_f32(weight, values, sums[v]);
            }
        }
    }
    UNROLL
    for (int v = 0; v < vectors; v++)
        store_reals(PXF_F32, results, first + (int64_t)v * LANES,
                    wide ? join_to_f32((f64v)sums[2 * v], (f64v)sums[2 * v + 1]) : sums[v]);
}

PXF_INLINE void weigh(bool wide, float *results, const pxf_axial_row *row, int64_t count) {
    const int64_t step = (int64_t)(wide ? ROW_SUMS / 2 : ROW_SUMS) * LANES;
    if (count < step) {
        NARROWER(axial_kernels).weigh[wide](results, row, count);
        return;
    }
    for (int64_t i = 0; i < count; i = pxf_next_offset(i, step, count))
        weigh_some(wide, results, row, i);
}

PXF_INLINE void add(bool wide, pxf_type type, void *totals, const char *samples, int64_t count, uintptr_t ahead) {
    const int64_t size = pxf_sample_bytes(type);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const f32v values = load_reals(type, samples, i);
        char *at = (char *)totals + i * number_bytes(wide);
        pxf_fetch_soon(ahead, i * size);
        if (wide) {
            store(at, (u8v)((f64v)load(at) + low_to_f64(values)));
            store(at + VECTOR_BYTES, (u8v)((f64v)load(at + VECTOR_BYTES) + high_to_f64(values)));
        } else {
            store(at, (u8v)((f32v)load(at) + values));
        }
    }
    if (i < count)
        NARROWER(axial_kernels)
            .add[wide][type]((char *)totals + i * number_bytes(wide), samples + i * size, count - i, ahead);
}

PXF_AXIAL_KERNELS(OF_SET(axial_kernels));

/* FLOAT and DOUBLE arithmetic on vectors. One text serves both: where `wide` is set, an f32v holds doubles. */
#ifndef PXF_BACKENDS_CPU_KERNELS_VECTOR_NUMBERS_H
#define PXF_BACKENDS_CPU_KERNELS_VECTOR_NUMBERS_H

#include "backends/cpu/kernels/numbers.h"
#include "backends/cpu/kernels/vector_math.h"
#include "backends/cpu/kernels/vector_sweep.h"

/* With two rows, enough independent sums to hide the latency of a multiply-add. */
enum {
    SUMS = 4
};

PXF_INLINE int64_t number_bytes(bool wide) {
    return wide ? sizeof(double) : sizeof(float);
}

PXF_INLINE f32v splat_number(bool wide, double value) {
    return wide ? (f32v)(value - (f64v){0}) : splat((float)value);
}

PXF_INLINE f32v splat_weight(bool wide, const void *weights, int64_t k) {
    return wide ? splat_number(true, ((const double *)weights)[k]) : splat(((const float *)weights)[k]);
}

PXF_INLINE void load_numbers(f32v values[SUMS], const char *from) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        values[v] = (f32v)load_once(from + v * VECTOR_BYTES);
}

PXF_INLINE void add_weighted(bool wide, f32v sums[SUMS], f32v weight, const f32v values[SUMS]) {
    UNROLL
    for (int v = 0; v < SUMS; v++)
        sums[v] =
            wide ? (f32v)fma_f64((f64v)weight, (f64v)values[v], (f64v)sums[v]) : fma_f32(weight, values[v], sums[v]);
}

PXF_INLINE void store_numbers(bool wide, void *line, int64_t i, f32v values) {
    if (wide) {
        store((double *)line + i, (u8v)low_to_f64(values));
        store((double *)line + i + LANES / 2, (u8v)high_to_f64(values));
    } else {
        store((float *)line + i, (u8v)values);
    }
}

PXF_INLINE void widen_samples(bool wide, pxf_type type, void *line, const void *samples, int64_t count) {
    if (count < LANES)
        pxf_widen_samples(wide, type, line, samples, count);
    else if (type == PXF_U8)
        SWEEP(count, LANES, store_numbers(wide, line, i, load_reals(PXF_U8, samples, i)));
    else if (type == PXF_U16)
        SWEEP(count, LANES, store_numbers(wide, line, i, load_reals(PXF_U16, samples, i)));
    else
        SWEEP(count, LANES, store_numbers(wide, line, i, load_reals(PXF_F32, samples, i)));
}

/* Saturating, and cheaper than one vector at a time. */
PXF_INLINE void store_four(pxf_type type, char *samples, const i32v values[4]) {
    if (type == PXF_U8) {
        store(samples, order_quarters(pack_u8(pack_i16(values[0], values[1]), pack_i16(values[2], values[3]))));
        return;
    }
    store(samples, order_halves((u8v)pack_u16(values[0], values[1])));
    store(samples + VECTOR_BYTES, order_halves((u8v)pack_u16(values[2], values[3])));
}

/* Rounds to u8, and in each block puts lane j of vector k at byte 4 j + k. Packing first leaves less to transpose. */
PXF_INLINE u8v transpose_to_bytes(const f32v values[4]) {
    const u8v place = block_places();
    i32v whole[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        whole[k] = round_unsaturated(PXF_U8, values[k]);
    return shuffle(pack_u8(pack_i16(whole[0], whole[1]), pack_i16(whole[2], whole[3])), place % 4 * 4 + place / 4);
}

PXF_INLINE void store_sums(bool wide, pxf_type type, void *samples, const f32v sums[SUMS]) {
    const int count = wide ? SUMS / 2 : SUMS;
    i32v rounded[SUMS];
    UNROLL
    for (int v = 0; v < count; v++) {
        const f32v values = wide ? join_to_f32((f64v)sums[2 * v], (f64v)sums[2 * v + 1]) : sums[v];
        if (wide || type == PXF_F32)
            store_reals(type, samples, v * LANES, values);
        else
            rounded[v] = round_unsaturated(type, values);
    }
    if (!wide && type != PXF_F32)
        store_four(type, samples, rounded);
}

#endif

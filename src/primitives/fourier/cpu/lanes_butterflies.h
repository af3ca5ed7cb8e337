/* The arithmetic of a transform. Like every lanes_*.h, it is compiled once for each kind of lanes: see lanes.h. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_LANES_BUTTERFLIES_H
#define PXF_PRIMITIVES_FOURIER_CPU_LANES_BUTTERFLIES_H

#include "primitives/fourier/cpu/kernels.h"

enum {
    LARGEST_RADIX = 8
};

typedef struct item {
    f32v re, im;
} item;

PXF_INLINE item plus(item a, item b) {
    return (item){a.re + b.re, a.im + b.im};
}

PXF_INLINE item minus(item a, item b) {
    return (item){a.re - b.re, a.im - b.im};
}

/* a - i b and a + i b */
PXF_INLINE item minus_i(item a, item b) {
    return (item){a.re + b.im, a.im - b.re};
}

PXF_INLINE item plus_i(item a, item b) {
    return (item){a.re - b.im, a.im + b.re};
}

PXF_INLINE item plus_scaled(item a, float factor, item b) {
    return (item){fma_f32(splat(factor), b.re, a.re), fma_f32(splat(factor), b.im, a.im)};
}

PXF_INLINE item times(item a, pxf_complex factor) {
    const f32v re = splat(factor.re), im = splat(factor.im);
    return (item){fma_f32(-a.im, im, a.re * re), fma_f32(a.im, re, a.re * im)};
}

/* With the two parts swapped before and after, a product or a transform becomes its conjugate. */
PXF_INLINE item facing(pxf_direction direction, item a) {
    return direction == PXF_FORWARD ? a : (item){a.im, a.re};
}

PXF_INLINE void transform_2(item x[]) {
    const item sum = plus(x[0], x[1]);
    x[1] = minus(x[0], x[1]);
    x[0] = sum;
}

PXF_INLINE void transform_4(item x[]) {
    const item a = plus(x[0], x[2]), b = minus(x[0], x[2]), c = plus(x[1], x[3]), d = minus(x[1], x[3]);
    x[0] = plus(a, c);
    x[1] = minus_i(b, d);
    x[2] = minus(a, c);
    x[3] = plus_i(b, d);
}

PXF_INLINE void transform_8(item x[]) {
    item even[] = {x[0], x[2], x[4], x[6]}, odd[] = {x[1], x[3], x[5], x[7]};
    transform_4(even);
    transform_4(odd);
    const item first = minus_i(odd[1], odd[1]), third = plus_i(odd[3], odd[3]);
    x[0] = plus(even[0], odd[0]);
    x[4] = minus(even[0], odd[0]);
    x[1] = plus_scaled(even[1], (float)M_SQRT1_2, first);
    x[5] = plus_scaled(even[1], (float)-M_SQRT1_2, first);
    x[2] = minus_i(even[2], odd[2]);
    x[6] = plus_i(even[2], odd[2]);
    x[3] = plus_scaled(even[3], (float)-M_SQRT1_2, third);
    x[7] = plus_scaled(even[3], (float)M_SQRT1_2, third);
}

/* exp(2 pi i * k / radix), for an odd radix that does not divide k. */
PXF_INLINE pxf_complex odd_root(int radix, int k) {
    static const pxf_complex roots[][3] = {
        {{-0.5f, 0.866025404f}},
        {{0.309016994f, 0.951056516f}, {-0.809016994f, 0.587785252f}},
        {{0.623489802f, 0.781831482f}, {-0.222520934f, 0.974927912f}, {-0.900968868f, 0.433883739f}}};
    const bool is_upper = k % radix <= radix / 2;
    const pxf_complex root = roots[radix / 2 - 1][(is_upper ? k % radix : radix - k % radix) - 1];
    return (pxf_complex){root.re, is_upper ? root.im : -root.im};
}

/* The cosines of each result add up to -1/2. Taking the last sum out of the others uses that, so that a constant gives
 * exact zeros, and a flat image a clean spectrum. */
PXF_INLINE void transform_odd(int radix, item x[]) {
    const int half = radix / 2;
    item sums[LARGEST_RADIX / 2], differences[LARGEST_RADIX / 2];
    UNROLL
    for (int j = 1; j <= half; j++) {
        sums[j] = plus(x[j], x[radix - j]);
        differences[j] = minus(x[j], x[radix - j]);
    }
    const item base = plus_scaled(x[0], -0.5f, sums[half]);
    UNROLL
    for (int k = 1; k <= half; k++) {
        const float sine = odd_root(radix, half * k).im;
        item even = base, odd = {differences[half].re * sine, differences[half].im * sine};
        UNROLL
        for (int j = 1; j < half; j++) {
            even = plus_scaled(even, odd_root(radix, j * k).re, minus(sums[j], sums[half]));
            odd = plus_scaled(odd, odd_root(radix, j * k).im, differences[j]);
        }
        x[0] = plus(x[0], sums[k]);
        x[k] = minus_i(even, odd);
        x[radix - k] = plus_i(even, odd);
    }
}

/* Twiddles follow the forward butterfly and precede the backward one. */
PXF_INLINE void butterfly(pxf_direction direction, int radix, item *at, int64_t span, bool has_twiddles,
                          const pxf_complex twiddles[]) {
    item x[LARGEST_RADIX];
    UNROLL
    for (int q = 0; q < radix; q++) {
        x[q] = facing(direction, at[q * span]);
        if (has_twiddles && q > 0 && direction == PXF_BACKWARD)
            x[q] = times(x[q], twiddles[q - 1]);
    }
    if (radix == 2)
        transform_2(x);
    else if (radix == 4)
        transform_4(x);
    else if (radix == 8)
        transform_8(x);
    else
        transform_odd(radix, x);
    UNROLL
    for (int q = 0; q < radix; q++) {
        const item result =
            facing(direction, has_twiddles && q > 0 && direction == PXF_FORWARD ? times(x[q], twiddles[q - 1]) : x[q]);
        at[q * span].re = result.re;
        at[q * span].im = result.im;
    }
}

PXF_INLINE void run_radix(pxf_direction direction, int radix, const pxf_butterflies *stage, item *items,
                          int64_t count) {
    const int64_t span = stage->span;
    const pxf_complex *twiddles = stage->twiddles;
    if (span == 1) {
        for (int64_t block = 0; block < count; block += radix)
            butterfly(direction, radix, items + block, 1, false, twiddles);
        return;
    }
    for (int64_t block = 0; block < count; block += radix * span)
        for (int64_t j = 0; j < span; j++)
            butterfly(direction, radix, items + block + j, span, true, twiddles + j * (radix - 1));
}

PXF_INLINE void run_stage(pxf_direction direction, const pxf_butterflies *stage, item *items, int64_t count) {
    if (stage->radix == 8)
        run_radix(direction, 8, stage, items, count);
    else if (stage->radix == 4)
        run_radix(direction, 4, stage, items, count);
    else if (stage->radix == 2)
        run_radix(direction, 2, stage, items, count);
    else if (stage->radix == 3)
        run_radix(direction, 3, stage, items, count);
    else if (stage->radix == 5)
        run_radix(direction, 5, stage, items, count);
    else
        run_radix(direction, 7, stage, items, count);
}

static void butterflies_forward(const pxf_butterflies *stage, float *items, int64_t count) {
    run_stage(PXF_FORWARD, stage, (item *)items, count);
}

static void butterflies_backward(const pxf_butterflies *stage, float *items, int64_t count) {
    run_stage(PXF_BACKWARD, stage, (item *)items, count);
}

static void twiddle(pxf_direction direction, float *to, const float *from, const pxf_complex factors[], int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((item *)to)[i] = facing(direction, times(facing(direction, ((const item *)from)[i]), factors[i]));
}

#endif

/* The kernels of sums along Z. Extremes are joined by those of the extreme primitive. */
#ifndef PXF_PRIMITIVES_AXIAL_CPU_KERNELS_H
#define PXF_PRIMITIVES_AXIAL_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"

/* One row of a sum. Its floats are `offset` bytes into each of the lines. */
typedef struct pxf_axial_row {
    const char *const *lines;
    const void *weights;
    int32_t taps;
    int64_t offset;
    /* The addresses of a row of the source and of the results that will soon be needed, or any. */
    uintptr_t next_samples, next_results;
    int64_t sample_bytes; /* of that source */
} pxf_axial_row;

/* Each touches exactly `count` samples. The first index is whether the sums are doubles. `ahead` is the address of as
 * many samples that will soon be needed, or of any. */
typedef struct pxf_axial_kernels {
    void (*weigh[2])(float *results, const pxf_axial_row *row, int64_t count);
    void (*add[2][PXF_F32 + 1])(void *totals, const char *samples, int64_t count, uintptr_t ahead);
} pxf_axial_kernels;

PXF_DECLARE_KERNELS(axial)

/* Makes the table from inline `weigh` and `add`, which take `wide` and the type first. */
#define PXF_AXIAL_ADDER(name, wide, type)                                                 \
    static void name(void *totals, const char *samples, int64_t count, uintptr_t ahead) { \
        add(wide, type, totals, samples, count, ahead);                                   \
    }
#define PXF_AXIAL_KERNELS_OF(name, wide)                                                \
    static void weigh_##name(float *results, const pxf_axial_row *row, int64_t count) { \
        weigh(wide, results, row, count);                                               \
    }                                                                                   \
    PXF_AXIAL_ADDER(add_##name##_u8, wide, PXF_U8)                                      \
    PXF_AXIAL_ADDER(add_##name##_u16, wide, PXF_U16)                                    \
    PXF_AXIAL_ADDER(add_##name##_f32, wide, PXF_F32)
#define PXF_AXIAL_KERNELS(table)        \
    PXF_AXIAL_KERNELS_OF(floats, false) \
    PXF_AXIAL_KERNELS_OF(doubles, true) \
    const pxf_axial_kernels table = {   \
        {weigh_floats, weigh_doubles},  \
        {{add_floats_u8, add_floats_u16, add_floats_f32}, {add_doubles_u8, add_doubles_u16, add_doubles_f32}}}

#endif

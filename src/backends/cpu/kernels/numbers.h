/* FLOAT and DOUBLE arithmetic in plain C. A double holds either kind of number, so one text serves both: `wide` says
 * that the numbers in memory are doubles. */
#ifndef PXF_BACKENDS_CPU_KERNELS_NUMBERS_H
#define PXF_BACKENDS_CPU_KERNELS_NUMBERS_H

#include "backends/cpu/kernels/samples.h"

PXF_INLINE double pxf_get_number(bool wide, const void *numbers, int64_t i) {
    return wide ? ((const double *)numbers)[i] : ((const float *)numbers)[i];
}

PXF_INLINE void pxf_put_number(bool wide, void *numbers, int64_t i, double value) {
    if (wide)
        ((double *)numbers)[i] = value;
    else
        ((float *)numbers)[i] = (float)value;
}

/* sums[i] += weight * values[first + i], with one rounding. */
PXF_INLINE void pxf_accumulate(bool wide, void *restrict sums, double weight, const void *restrict values,
                               int64_t first, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const double value = pxf_get_number(wide, values, first + i), sum = pxf_get_number(wide, sums, i);
        pxf_put_number(wide, sums, i, wide ? fma(weight, value, sum) : fmaf((float)weight, (float)value, (float)sum));
    }
}

PXF_INLINE void pxf_widen_samples(bool wide, pxf_type type, void *numbers, const void *samples, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        pxf_put_number(wide, numbers, i, pxf_get_real(type, samples, i));
}

#endif

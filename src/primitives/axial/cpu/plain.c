/* Sums along Z in plain C. */
#include "backends/cpu/kernels/numbers.h"
#include "primitives/axial/cpu/kernels.h"

PXF_INLINE void weigh(bool wide, float *results, const pxf_axial_row *row, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        double sum = 0;
        for (int32_t k = 0; k < row->taps; k++) {
            const double weight = pxf_get_number(wide, row->weights, k);
            const float value = pxf_get_real(PXF_F32, row->lines[k] + row->offset, i);
            sum = wide ? fma(weight, value, sum) : fmaf((float)weight, value, (float)sum);
        }
        results[i] = pxf_canonical((float)sum);
    }
}

PXF_INLINE void add(bool wide, pxf_type type, void *totals, const char *samples, int64_t count, uintptr_t ahead) {
    (void)ahead;
    for (int64_t i = 0; i < count; i++)
        pxf_put_number(wide, totals, i, pxf_get_number(wide, totals, i) + pxf_get_real(type, samples, i));
}

PXF_AXIAL_KERNELS(pxf_plain_axial_kernels);

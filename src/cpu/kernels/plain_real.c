/* The FLOAT and DOUBLE filters in plain C. */
#include "core/memory.h"
#include "cpu/kernels/lists.h"
#include "cpu/kernels/numbers.h"

enum {
    BLOCK = 64
};

PXF_INLINE void widen(bool wide, const pxf_filter *filter, void *line, const void *samples, int64_t count) {
    pxf_widen_samples(wide, filter->separable.window.shape.type, line, samples, count);
}

PXF_INLINE void rows(bool wide, const pxf_filter *filter, char *entry, const void *const lines[2], int64_t count,
                     const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    for (int row = 0; row < 2; row++) {
        char *middles = entry + row * filter->half_bytes;
        memset(middles, 0, (size_t)count * (wide ? sizeof(double) : sizeof(float)));
        for (int64_t k = 0; k < separable->row.count; k++)
            pxf_accumulate(wide, middles, pxf_get_number(wide, separable->row.weights, k), lines[row],
                           k * separable->window.shape.channels, count);
    }
}

PXF_INLINE void columns(bool wide, const pxf_filter *filter, void *const results[2], char *const window[],
                        int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    float floats[BLOCK];
    double doubles[BLOCK];
    void *sums = wide ? (void *)doubles : floats;
    for (int row = 0; row < 2; row++)
        for (int64_t first = 0; first < count; first += BLOCK) {
            const int64_t length = pxf_min(BLOCK, count - first);
            for (int64_t i = 0; i < length; i++)
                pxf_put_number(wide, sums, i, separable->offset);
            for (int64_t k = 0; k < separable->column.count; k++)
                pxf_accumulate(wide, sums, pxf_get_number(wide, separable->column.weights, k),
                               pxf_window_row(window, filter->half_bytes, row + k), first, length);
            for (int64_t i = 0; i < length; i++)
                pxf_put_real(separable->window.shape.type, results[row], first + i,
                             (float)pxf_get_number(wide, sums, i));
        }
}

PXF_REAL_FILTER_KERNELS(float, false)
PXF_REAL_FILTER_KERNELS(double, true)

void pxf_install_plain_real(pxf_kernels *kernels) {
    PXF_REAL_FILTER_KERNEL_LIST(PXF_INSTALL)
}

/* The FLOAT and DOUBLE filters in plain C. */
#include "backends/cpu/kernels/lists.h"
#include "backends/cpu/kernels/numbers.h"
#include "core/memory.h"

/* The numbers that lie together in an entry. */
PXF_INLINE int64_t block_of(bool wide) {
    return PXF_CACHE_LINE / (int64_t)(wide ? sizeof(double) : sizeof(float));
}

PXF_INLINE void widen(bool wide, const pxf_arranged_filter *filter, void *line, const void *samples, int64_t count) {
    pxf_widen_samples(wide, filter->separable.window.shape.type, line, samples, count);
}

PXF_INLINE void rows(bool wide, const pxf_arranged_filter *filter, char *entry, const void *const lines[2],
                     int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    for (int64_t first = 0; first < count; first += block_of(wide), entry += filter->weave_bytes) {
        memset(entry, 0, (size_t)2 * PXF_CACHE_LINE);
        for (int row = 0; row < 2; row++)
            for (int64_t k = 0; k < separable->row.count; k++)
                pxf_accumulate(wide, entry + row * PXF_CACHE_LINE, pxf_get_number(wide, separable->row.weights, k),
                               lines[row], first + k * separable->window.shape.channels, block_of(wide));
    }
}

PXF_INLINE void columns(bool wide, const pxf_arranged_filter *filter, void *const results[2], char *const window[],
                        int64_t count, const pxf_upcoming *upcoming) {
    (void)upcoming;
    const pxf_separable *separable = &filter->separable;
    float floats[PXF_CACHE_LINE / sizeof(float)];
    double doubles[PXF_CACHE_LINE / sizeof(double)];
    void *sums = wide ? (void *)doubles : floats;
    for (int row = 0; row < 2; row++)
        for (int64_t first = 0, at = 0; first < count; first += block_of(wide), at += filter->weave_bytes) {
            for (int64_t i = 0; i < block_of(wide); i++)
                pxf_put_number(wide, sums, i, separable->offset);
            for (int64_t k = 0; k < separable->column.count; k++)
                pxf_accumulate(wide, sums, pxf_get_number(wide, separable->column.weights, k),
                               pxf_window_row(window, PXF_CACHE_LINE, row + k) + at, 0, block_of(wide));
            for (int64_t i = 0; i < pxf_min(block_of(wide), count - first); i++)
                pxf_put_real(separable->window.shape.type, results[row], first + i,
                             (float)pxf_get_number(wide, sums, i));
        }
}

PXF_REAL_FILTER_KERNELS(float, false)
PXF_REAL_FILTER_KERNELS(double, true)

void pxf_install_plain_real(pxf_kernels *kernels) {
    PXF_REAL_FILTER_KERNEL_LIST(PXF_INSTALL)
}

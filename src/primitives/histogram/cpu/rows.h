/* The histogram primitive's steps on a packed run of samples. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_CPU_ROWS_H
#define PXF_PRIMITIVES_HISTOGRAM_CPU_ROWS_H

#include "primitives/histogram/cpu/kernels.h"

/* Neighbours are often equal, and adding to one counter waits for the last addition. So a short histogram is kept in
 * several copies, one after the other, which samples take in turn. */
static inline int32_t pxf_histogram_copies(int32_t bins) {
    return bins == 256 ? 8 : 1;
}

/* What mapping one histogram's samples takes. */
typedef struct pxf_curve {
    pxf_decision decision;
    const void *table; /* an entry for each bin that holds a sample: for EQUALIZE, and for STRETCH on integers */
} pxf_curve;

/* Adds to `counts`, which has pxf_histogram_copies copies. */
void pxf_count_samples(const pxf_histogram *histogram, const pxf_kernels *kernels, pxf_range range, uint32_t *counts,
                       const void *samples, int64_t count);
/* `streams` is as in pxf_operands. */
void pxf_map_samples(const pxf_histogram *histogram, const pxf_kernels *kernels, const pxf_curve *curve, void *result,
                     const void *samples, int64_t count, bool streams);

/* Completes `decision`, which has its range, and the curve's table, from the bins from `first` to `end`. The others
 * are empty and are not read. */
void pxf_decide_curve(const pxf_histogram *histogram, const pxf_index *counts, int32_t first, int32_t end,
                      pxf_decision *decision, void *table);

#endif

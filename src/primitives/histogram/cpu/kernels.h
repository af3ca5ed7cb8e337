/* The histogram primitive's kernels on packed f32 samples. Each touches exactly `count` of them. Counting has none: it
 * is bound by its scattered stores. */
#ifndef PXF_PRIMITIVES_HISTOGRAM_CPU_KERNELS_H
#define PXF_PRIMITIVES_HISTOGRAM_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/histogram/histogram_math.h"

typedef struct pxf_histogram_kernels {
    pxf_range (*widen_range)(pxf_range range, const float *samples, int64_t count);
    /* Returns how many samples are not finite, and puts those in bin 0. */
    uint32_t (*find_bins)(uint16_t *found, const float *samples, int64_t count, const pxf_scale *scale, int32_t bins);
    void (*find_shares)(float *shares, const float *samples, int64_t count, const pxf_scale *scale);
} pxf_histogram_kernels;

PXF_DECLARE_KERNELS(histogram)

#endif

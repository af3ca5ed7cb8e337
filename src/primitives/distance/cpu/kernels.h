/* The row kernels of the distance transform. Rows of squares and of results are followed by PXF_DISTANCE_SLACK more,
 * which kernels may overwrite. */
#ifndef PXF_PRIMITIVES_DISTANCE_CPU_KERNELS_H
#define PXF_PRIMITIVES_DISTANCE_CPU_KERNELS_H

#include "backends/cpu/kernels/kernels.h"
#include "primitives/distance/distance_math.h"

/* A row of each of the three numbers that distance_math.h has for a band. */
typedef struct pxf_gap_band {
    int32_t *zeros, *before, *after;
} pxf_gap_band;

/* The squares are uint32_t or uint64_t, as the pass has it. */
typedef struct pxf_distance_kernels {
    /* Sets bit `place` for each 0 among samples that are `step` apart. */
    void (*mark)(int32_t *zeros, const uint8_t *samples, int64_t step, int place, int64_t count);
    void (*square_gaps)(void *squares, pxf_gap_band band, int place, uint64_t infinity, int64_t count);
    /* Takes a line along a further axis, and spoils `from`. `scratch` has two int32_t for each square and the slack. */
    void (*spread)(void *to, void *from, uint64_t infinity, int64_t count, int32_t *scratch);
    void (*take_roots)(float *results, const void *squares, uint64_t infinity, int64_t count);
} pxf_distance_kernels;

PXF_DECLARE_KERNELS(distance)

/* For squares of 64 bits. */
extern const pxf_distance_kernels pxf_wide_distance_kernels;

#endif

/* The kernels of medians in three dimensions, which compare keys. A NaN has the key 0. */
#ifndef PXF_PRIMITIVES_CUBOID_CPU_KERNELS_H
#define PXF_PRIMITIVES_CUBOID_CPU_KERNELS_H

#include "backends/cpu/window/keys.h"

/* The lines under a row of windows, slice by slice within each row. */
typedef struct pxf_cuboid_lines {
    char *const *lines;
    int32_t count, width;
    int64_t pixel_bytes;
    bool has_nans, skips_nan;
} pxf_cuboid_lines;

typedef struct pxf_cuboid_key_kernels {
    /* Puts three lines in order, at each place. */
    void (*sort)(char *const lines[3], int64_t bytes);
    /* Medians of 3x3x3, from three such triples. Writes exactly `bytes`. */
    void (*cube)(char *results, const pxf_cuboid_lines *window, int64_t bytes);
    /* Medians of any window whose count of samples fits a key: PXF_FILTER_SLACK bytes of them, from `offset` on. */
    void (*bisect)(char *results, const pxf_cuboid_lines *window, int64_t offset);
} pxf_cuboid_key_kernels;

typedef struct pxf_cuboid_kernels {
    pxf_cuboid_key_kernels of[PXF_F32 + 1];
} pxf_cuboid_kernels;

PXF_DECLARE_KERNELS(cuboid)

#endif

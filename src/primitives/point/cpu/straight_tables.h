/* Tables from u8 to f32 whose entries are a straight line, rounded, as those of `normalize` and `convert f32` are.
 * Working an entry out is several times as fast as looking it up. */
#ifndef PXF_PRIMITIVES_POINT_CPU_STRAIGHT_TABLES_H
#define PXF_PRIMITIVES_POINT_CPU_STRAIGHT_TABLES_H

#include "backends/cpu/kernels/kernels.h"

enum {
    /* Samples take their lines in turn, and start again after this many: whole pixels of 1, 2, 3, 4 or 6 channels. */
    PXF_LINES_PERIOD = 12,
    PXF_LINES_LENGTH = PXF_LINES_PERIOD + PXF_WIDEST_VECTOR / sizeof(float)
};

/* Sample i becomes fma(v, slopes[0][k], offsets[0][k]) + fma(v, slopes[1][k], offsets[1][k]), where k is i modulo the
 * period. The first term is exact and the second is small, so the sum is all but correctly rounded. */
typedef struct pxf_lines {
    float slopes[2][PXF_LINES_LENGTH], offsets[2][PXF_LINES_LENGTH];
} pxf_lines;

/* Plain C has none, and looks entries up. */
typedef struct pxf_line_kernels {
    pxf_point_kernel follow; /* its `table` is a pxf_lines */
} pxf_line_kernels;

PXF_DECLARE_KERNELS(line)

/* The kernel that gives every entry of the table from `lines`, to the bit, or NULL if none was found. */
pxf_point_kernel pxf_fit_line(const pxf_table *table, const pxf_kernels *kernels, pxf_lines *lines);
/* Makes `line` that of one channel of interleaved pixels. */
void pxf_set_channel_line(pxf_lines *pixels, int32_t channel, int32_t channels, const pxf_lines *line);

#endif

/* The kernels of the warp pass. They read a patch, which holds all that a tile takes with the border applied, so they
 * check no position. */
#ifndef PXF_PRIMITIVES_WARP_CPU_KERNELS_H
#define PXF_PRIMITIVES_WARP_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"
#include "primitives/warp/warp_math.h"

enum {
    /* So many pixels of a row go to the widest vector. */
    PXF_WARP_LANES = PXF_WIDEST_VECTOR / 4
};

/* A row of a tile. Pixel i lies at positions[axis][i] + shifts[axis] in the patch. A kernel may go on to the next
 * multiple of PXF_WARP_LANES, for which there are valid positions, and read or write a vector past what it needs. */
typedef struct pxf_warp_row {
    const char *patch;
    int64_t pitch; /* in bytes */
    int32_t count;
    int32_t shifts[2];
    int32_t positions[2][PXF_WARP_CELL];
} pxf_warp_row;

typedef struct pxf_warp_kernels {
    /* The positions of row j of a mild cell, from its centre. Lanes beyond `count` repeat the last of the row. */
    void (*project)(pxf_warp_row *row, const pxf_warp_cell *cell, int32_t first_i, int32_t j);
    void (*nearest)(const pxf_warp_row *row, int64_t pixel_bytes, char *to);
    /* Takes `count` bytes from two rows in turn. It touches no others. */
    void (*pair_rows)(char *to, const char *upper, const char *lower, int64_t count);
    /* Linear, on a patch of paired rows, where the four pixels around a position are neighbours. */
    void (*bytes)(const pxf_warp_row *row, int32_t channels, uint8_t *to);
    /* On a patch of one channel. */
    void (*floats)(const pxf_warp_row *row, int32_t taps, float *to);

    /* For skew_math.h. These touch only what they are given. A level takes `run` sums of columns. */
    void (*levels)(unsigned short *to, const float *sums, int64_t run, float gain, int64_t count);
    void (*accumulate)(int32_t *sums, const int32_t *edges, int64_t count);
    int64_t (*squares)(const int32_t *sums, int64_t count);
} pxf_warp_kernels;

PXF_DECLARE_KERNELS(warp)

PXF_INLINE int32_t pxf_warp_row_position(const pxf_warp_row *row, int axis, int32_t i) {
    return row->positions[axis][i] + row->shifts[axis];
}

/* Of the first pixel that pixel i takes, in a patch whose pixels are `step` bytes apart. */
PXF_INLINE const char *pxf_warp_row_address(const pxf_warp_row *row, int32_t i, int64_t step) {
    return row->patch + (pxf_warp_row_position(row, 1, i) >> PXF_WARP_BITS) * row->pitch +
           (pxf_warp_row_position(row, 0, i) >> PXF_WARP_BITS) * step;
}

#endif

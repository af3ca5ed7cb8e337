/* The formulas of CLAHE, for C and for the kernels. They round where OpenCV's do. */
#ifndef PXF_PRIMITIVES_CLAHE_CLAHE_MATH_H
#define PXF_PRIMITIVES_CLAHE_CLAHE_MATH_H

#ifndef PXF_KERNEL
#include "primitives/point/sample_math.h"
#endif

/* Along an axis, cell k lies between the centres of the tiles k - 1 and k. The first and the last have only one. */
typedef struct pxf_tile_axis {
    int tiles, side;
    float half_step; /* 1 / (2 * side) */
} pxf_tile_axis;

typedef struct pxf_tile_grid {
    pxf_tile_axis x, y;
    int bins, limit; /* of a bin's count */
    float scale;     /* the type's max over the pixels in a tile */
} pxf_tile_grid;

/* Within an image of that length. */
PXF_INLINE int pxf_cell_start(pxf_tile_axis axis, int cell, int length) {
    const int start = cell == 0 ? 0 : (cell > axis.tiles ? length : (cell - 1) * axis.side + (axis.side + 1) / 2);
    return start < length ? start : length;
}

/* `after` is 0 for the tile before the cell, and 1 for the other. */
PXF_INLINE int pxf_tile_of_cell(pxf_tile_axis axis, int cell, int after) {
    const int tile = cell - 1 + after;
    return tile < 0 ? 0 : (tile < axis.tiles ? tile : axis.tiles - 1);
}

/* How many half pixels a position in the cell lies beyond the centre of the tile before. */
PXF_INLINE int pxf_half_steps(pxf_tile_axis axis, int cell, int position) {
    return 2 * (position - cell * axis.side) + axis.side;
}

PXF_INLINE float pxf_share_of_next(pxf_tile_axis axis, int half_steps) {
    return pxf_multiply((float)half_steps, axis.half_step);
}

/* A table's entry. `kept` counts up to this bin within the limit, and `excess` is all that the limit cut off. That is
 * spread evenly over the bins, and its remainder over bins that are evenly spaced from the first. */
PXF_INLINE int pxf_clahe_entry(const pxf_tile_grid *grid, int bin, int kept, int excess) {
    const int remainder = excess % grid->bins, reached = remainder ? bin / (grid->bins / remainder) + 1 : 0;
    const int count = kept + excess / grid->bins * (bin + 1) + (reached < remainder ? reached : remainder);
    return (int)(pxf_bits(pxf_multiply((float)count, grid->scale) + 8388608.0f) & 0xFFFFU); /* ties go to even */
}

/* `entries` are those of the upper two tiles and then of the lower two. */
PXF_INLINE float pxf_clahe_blend(const float *entries, float right, float below) {
    const float upper = pxf_fma(entries[1] - entries[0], right, entries[0]);
    const float lower = pxf_fma(entries[3] - entries[2], right, entries[2]);
    return pxf_fma(lower - upper, below, upper);
}

#endif

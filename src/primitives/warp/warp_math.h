/* The one definition of a warp's positions and interpolation. It compiles as C and as part of a kernel.
 *
 * A position has PXF_WARP_BITS after the point. Its whole part is the first pixel that the filter takes, and the rest
 * decides the weights. An axis is 0 for x and 1 for y. */
#ifndef PXF_PRIMITIVES_WARP_WARP_MATH_H
#define PXF_PRIMITIVES_WARP_WARP_MATH_H

#ifndef PXF_KERNEL
#include <pixfuse/index.h>

#include "primitives/point/sample_math.h"
#include "primitives/warp/warp.h"
#endif

enum {
    PXF_WARP_BITS = 14,
    PXF_WARP_ONE = 1 << PXF_WARP_BITS,
    PXF_WARP_MATRIX_BITS = 32,
    /* The result is cut into square cells of this side, from its first pixel. A tile lies within one. */
    PXF_WARP_CELL = 64,
    /* No position is further from 0 than so many pixels. */
    PXF_WARP_FARTHEST = 1 << 30
};

#if !defined(PXF_KERNEL) || PROJECTIVE
typedef double pxf_warp_real;
#else
typedef pxf_index pxf_warp_real; /* as wide, on a device that may have no doubles */
#endif

typedef struct pxf_warp_map {
    pxf_index affine[2][3];            /* with PXF_WARP_MATRIX_BITS after the point */
    pxf_warp_real projective[3][3];    /* for a projective pass, in its place */
    int result_first[2];               /* where the pass's part of the result starts */
    int source_length[2];              /* of the whole input, around which the border is */
    int held_first[2], held_length[2]; /* the pass's part of that */
} pxf_warp_map;

#ifndef PXF_KERNEL
pxf_warp_map pxf_warp_map_of(const pxf_warp *warp);
#endif

/* An affine position is the sum of these two. */
PXF_INLINE pxf_index pxf_warp_column_part(const pxf_warp_map *map, int axis, int x) {
    const int dropped = PXF_WARP_MATRIX_BITS - PXF_WARP_BITS;
    return (map->affine[axis][0] * x + (1 << dropped >> 1)) >> dropped;
}

PXF_INLINE pxf_index pxf_warp_row_part(const pxf_warp_map *map, int axis, int y) {
    const int dropped = PXF_WARP_MATRIX_BITS - PXF_WARP_BITS;
    return (map->affine[axis][1] * y + map->affine[axis][2] + (1 << dropped >> 1)) >> dropped;
}

/* A projective position takes doubles and a division. Within a mild cell only the centre does, and floats give the way
 * from there: (across * i + down * j) / (1 + the same of the third entries), for i columns and j rows. */
typedef struct pxf_warp_cell {
    pxf_index centre_position[2];
    float across[3], down[3];
    int centre[2];
    int is_mild;
} pxf_warp_cell;

/* Added to a float below 2^22, this rounds it and leaves it in the low bits. */
#define PXF_WARP_ROUNDER 12582912.0f

/* 1 / (1 + excess), for an excess of up to 1/8. */
PXF_INLINE float pxf_warp_reciprocal(float excess) {
    const float square = pxf_multiply(excess, excess), first = 1.0f - excess, second = pxf_fma(first, square, first);
    return pxf_fma(second, pxf_multiply(square, square), second);
}

PXF_INLINE float pxf_warp_cell_term(const pxf_warp_cell *cell, int entry, float i, float j) {
    return pxf_fma(cell->across[entry], i, pxf_multiply(cell->down[entry], j));
}

PXF_INLINE int pxf_warp_from_centre(const pxf_warp_cell *cell, int axis, float i, float j) {
    const float inverse = pxf_warp_reciprocal(pxf_warp_cell_term(cell, 2, i, j));
    return (int)(pxf_bits(pxf_fma(pxf_warp_cell_term(cell, axis, i, j), inverse, PXF_WARP_ROUNDER)) -
                 pxf_bits(PXF_WARP_ROUNDER));
}

#if !defined(PXF_KERNEL) || PROJECTIVE
PXF_INLINE double pxf_warp_product(const pxf_warp_map *map, int row, int x, int y) {
    return fma(map->projective[row][0], (double)x, fma(map->projective[row][1], (double)y, map->projective[row][2]));
}

/* The horizon, where the position is NaN, lies far outside the input. */
PXF_INLINE pxf_index pxf_warp_rounded(double place) {
    const double far = (double)PXF_WARP_FARTHEST, raised = place > -far ? place : -far;
    return (pxf_index)floor(fma(raised < far ? raised : far, (double)PXF_WARP_ONE, 0.5));
}

/* The cell that holds pixel (x, y). */
PXF_INLINE pxf_warp_cell pxf_warp_cell_at(const pxf_warp_map *map, int x, int y) {
    /* Of the sum of an entry's two magnitudes: 192 pixels from the centre, and an excess of 1/8. */
    const float steepest = 6.0f * PXF_WARP_ONE, most_tilted = 1.0f / 256;
    pxf_warp_cell cell;
    cell.centre[0] = (x & -PXF_WARP_CELL) + PXF_WARP_CELL / 2;
    cell.centre[1] = (y & -PXF_WARP_CELL) + PXF_WARP_CELL / 2;
    const double inverse = 1.0 / pxf_warp_product(map, 2, cell.centre[0], cell.centre[1]);
    const double tilt_x = map->projective[2][0], tilt_y = map->projective[2][1], scale = inverse * PXF_WARP_ONE;
    cell.across[2] = (float)(tilt_x * inverse);
    cell.down[2] = (float)(tilt_y * inverse);
    cell.is_mild = fabs((double)cell.across[2]) + fabs((double)cell.down[2]) <= most_tilted;
    for (int axis = 0; axis < 2; axis++) {
        const double place = pxf_warp_product(map, axis, cell.centre[0], cell.centre[1]) * inverse;
        cell.centre_position[axis] = pxf_warp_rounded(place);
        cell.across[axis] = (float)(fma(-place, tilt_x, map->projective[axis][0]) * scale);
        cell.down[axis] = (float)(fma(-place, tilt_y, map->projective[axis][1]) * scale);
        cell.is_mild &= fabs(place) < PXF_WARP_FARTHEST &&
                        fabs((double)cell.across[axis]) + fabs((double)cell.down[axis]) <= steepest;
    }
    return cell;
}
#endif

/* Of pixel (x, y) of the whole result. Only a projective pass has a cell. */
PXF_INLINE pxf_index pxf_warp_position(const pxf_warp_map *map, const pxf_warp_cell *cell, int is_projective, int axis,
                                       int x, int y) {
#if !defined(PXF_KERNEL) || PROJECTIVE
    if (is_projective && !cell->is_mild)
        return pxf_warp_rounded(pxf_warp_product(map, axis, x, y) * (1.0 / pxf_warp_product(map, 2, x, y)));
#endif
    if (is_projective)
        return cell->centre_position[axis] +
               pxf_warp_from_centre(cell, axis, (float)(x - cell->centre[0]), (float)(y - cell->centre[1]));
    return pxf_warp_column_part(map, axis, x) + pxf_warp_row_part(map, axis, y);
}

/* A rectangle of pixels. */
typedef struct pxf_warp_box {
    int first[2], length[2];
} pxf_warp_box;

/* The input's pixels that a tile takes, some of which may lie beyond its edges. The tile is affine, or in a mild cell.
 * Lengths stop at PXF_WARP_FARTHEST. */
PXF_INLINE void pxf_warp_find_box(const pxf_warp_map *map, const pxf_warp_cell *cell, int is_projective, int taps,
                                  const pxf_warp_box *tile, pxf_warp_box *box) {
    const int rounding = is_projective ? 16 : 0; /* may take a position that far beyond those of the corners */
    for (int axis = 0; axis < 2; axis++) {
        pxf_index least = 0, most = 0;
        for (int corner = 0; corner < 4; corner++) {
            const pxf_index position =
                pxf_warp_position(map, cell, is_projective, axis, tile->first[0] + corner % 2 * (tile->length[0] - 1),
                                  tile->first[1] + corner / 2 * (tile->length[1] - 1));
            least = corner == 0 || position < least ? position : least;
            most = corner == 0 || position > most ? position : most;
        }
        box->first[axis] = (int)((least - rounding) >> PXF_WARP_BITS);
        const pxf_index length = ((most + rounding) >> PXF_WARP_BITS) - box->first[axis] + taps;
        box->length[axis] = (int)(length < PXF_WARP_FARTHEST ? length : PXF_WARP_FARTHEST);
    }
}

/* Whether no pixel of the box is in the input. */
PXF_INLINE int pxf_warp_misses(const pxf_warp_map *map, const pxf_warp_box *box) {
    int misses = 0;
    for (int axis = 0; axis < 2; axis++)
        misses |= box->first[axis] >= map->source_length[axis] ||
                  (box->length[axis] < PXF_WARP_FARTHEST && box->first[axis] <= -box->length[axis]);
    return misses;
}

/* Which column or row of the pass's part stands for the input's `place`, or -1 for the fill. A box may reach beyond
 * that part, but only with pixels that no result takes. */
PXF_INLINE int pxf_warp_held(const pxf_warp_map *map, int axis, int place, pxf_border border) {
    const int inside = (int)pxf_border_index(place, map->source_length[axis], border);
    const int held = inside - map->held_first[axis], last = map->held_length[axis] - 1;
    return inside < 0 ? -1 : (held < 0 ? 0 : (held > last ? last : held));
}

/* Linear on u8 is (the sum of four weights times their samples + a half) >> PXF_WARP_BITS. This gives the weights of
 * the upper or the lower row, with the right one in the high half. The four sum to PXF_WARP_ONE. */
PXF_INLINE unsigned pxf_warp_byte_weights(unsigned across, unsigned down, int is_lower) {
    const unsigned lower = down + (across * down >> PXF_WARP_BITS) * 0xFFFFU;
    return is_lower ? lower : PXF_WARP_ONE + across * 0xFFFFU - lower;
}

/* All else is in floats: along each row, and then down. `values` has `taps`, 2 or 4. The cubic is Catmull-Rom's.
 * Working on differences keeps an area of one value exact, and at a pixel's centre its neighbours play no part, even if
 * they are not finite. */
PXF_INLINE float pxf_warp_between(const float *values, int taps, int fraction) {
    const float t = pxf_multiply((float)fraction, 1.0f / PXF_WARP_ONE), rest = 1.0f - t, own = values[taps / 2 - 1];
    if (taps == 2)
        return fraction ? pxf_fma(t, values[1] - own, own) : own;
    const float bow = pxf_multiply(pxf_multiply(t, rest), -0.5f);
    float change = pxf_multiply(pxf_multiply(bow, rest), values[0] - own);
    change = pxf_fma(pxf_multiply(bow, t), values[3] - own, change);
    change = pxf_fma(pxf_multiply(t, pxf_fma(t, pxf_fma(t, -1.5f, 2.0f), 0.5f)), values[2] - own, change);
    return fraction ? own + change : own;
}

#endif

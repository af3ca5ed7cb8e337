/* From rows to lines, from lines to strips, and back. Each transposes squares of LANES vectors. */
#ifndef PXF_PRIMITIVES_FOURIER_CPU_LANES_LAYOUT_H
#define PXF_PRIMITIVES_FOURIER_CPU_LANES_LAYOUT_H

#include "core/memory.h"
#include "primitives/fourier/cpu/lanes_butterflies.h"

/* Its last square overlaps the one before it, so there is no tail. */
#define EACH_HALF_OF_EACH_SQUARE(count)                                                            \
    for (int64_t next = 0, i = 0; next < (count); next += LANES, i = pxf_min(next, (count)-LANES)) \
        for (int half = 0; half < 2; half++)

PXF_INLINE void gather_rows(pxf_type type, float *lines, const int64_t offsets[], const char *const rows[],
                            int64_t count, float scale) {
    EACH_HALF_OF_EACH_SQUARE(count) {
        f32v square[LANES];
        UNROLL
        for (int k = 0; k < LANES; k++)
            square[k] = load_reals(type, rows[half * LANES + k], i) * scale;
        transpose(square);
        UNROLL
        for (int k = 0; k < LANES; k++)
            ((f32v *)(lines + offsets[i + k]))[half] = square[k];
    }
}

#define GATHER(name, type)                                                                                          \
    static void name(float *lines, const int64_t offsets[], const char *const rows[], int64_t count, float scale) { \
        gather_rows(type, lines, offsets, rows, count, scale);                                                      \
    }

GATHER(gather_u8, PXF_U8)
GATHER(gather_u16, PXF_U16)
GATHER(gather_f32, PXF_F32)

static void scatter(float *const rows[], const float *lines, const int64_t offsets[], int64_t count) {
    EACH_HALF_OF_EACH_SQUARE(count) {
        f32v square[LANES];
        UNROLL
        for (int k = 0; k < LANES; k++)
            square[k] = ((const f32v *)(lines + offsets[i + k]))[half];
        transpose(square);
        UNROLL
        for (int k = 0; k < LANES; k++)
            store_floats(rows[half * LANES + k] + i, square[k]);
    }
}

/* A line is upper + i lower. With P and N its transform at a frequency and at the opposite one, the transforms of the
 * rows are (P + conj N) / 2 and (P - conj N) / 2i. */
typedef struct opposites {
    item *positive[LANES], *negative[LANES];
} opposites;

PXF_INLINE void find_opposites(const pxf_crossing *crossing, int64_t column, opposites *found) {
    UNROLL
    for (int k = 0; k < LANES; k++) {
        const int64_t frequency = pxf_min(column + k, crossing->width / 2);
        found->positive[k] = (item *)crossing->line + crossing->places[frequency];
        found->negative[k] = (item *)crossing->line + crossing->places[frequency ? crossing->width - frequency : 0];
    }
}

PXF_INLINE f32v *part_of(item *whole, bool imaginary) {
    return imaginary ? &whole->im : &whole->re;
}

PXF_INLINE void untangle_square(const opposites *line, bool lower, bool imaginary, item *strip, int64_t rows,
                                float scale) {
    f32v square[LANES];
    UNROLL
    for (int k = 0; k < LANES; k++) {
        const item p = *line->positive[k], conjugate = {line->negative[k]->re, -line->negative[k]->im};
        item row = lower ? (item){p.im - conjugate.im, conjugate.re - p.re} : plus(p, conjugate);
        square[k] = *part_of(&row, imaginary) * scale;
    }
    transpose(square);
    UNROLL
    for (int k = 0; k < LANES; k++)
        if (lower * LANES + k < rows)
            *part_of(&strip[lower * LANES + k], imaginary) = square[k];
}

PXF_INLINE void tangle_square(const opposites *line, bool negative, bool imaginary, const item *strip, int64_t rows) {
    f32v square[LANES];
    UNROLL
    for (int k = 0; k < LANES; k++) {
        const item upper = strip[pxf_min(k, rows - 1)], lower = strip[pxf_min(LANES + k, rows - 1)];
        item sum = negative ? (item){upper.re + lower.im, lower.re - upper.im} : plus_i(upper, lower);
        square[k] = *part_of(&sum, imaginary);
    }
    transpose(square);
    UNROLL
    for (int k = 0; k < LANES; k++)
        *part_of(negative ? line->negative[k] : line->positive[k], imaginary) = square[k];
}

/* The band's pieces of the strips are too far apart for the processor to foresee. */
PXF_INLINE void prefetch_piece(const item *piece, int64_t rows) {
    UNROLL
    for (size_t offset = 0; offset < (size_t)rows * sizeof *piece; offset += PXF_CACHE_LINE)
        __builtin_prefetch((const char *)piece + offset);
}

PXF_INLINE void cross(pxf_direction direction, const pxf_crossing *crossing, int64_t rows, float scale) {
    const pxf_crossing own = *crossing;
    for (int64_t column = 0; column <= own.width / 2; column += LANES) {
        item *strip = (item *)(own.strips + column / LANES * own.strip_floats);
        if (rows == 2 * LANES && column + 2 * LANES <= own.width / 2)
            prefetch_piece((item *)((float *)strip + 2 * own.strip_floats), 2 * LANES);
        opposites line;
        find_opposites(&own, column, &line);
        UNROLL
        for (int quarter = 0; quarter < 4; quarter++)
            if (direction == PXF_FORWARD)
                untangle_square(&line, quarter / 2, quarter % 2, strip, rows, scale);
            else
                tangle_square(&line, quarter / 2, quarter % 2, strip, rows);
    }
}

/* Nearly every band is whole, and is spared the tests of its rows. */
PXF_INLINE void cross_band(pxf_direction direction, const pxf_crossing *crossing, float scale) {
    if (crossing->rows == 2 * LANES)
        cross(direction, crossing, 2 * LANES, scale);
    else
        cross(direction, crossing, crossing->rows, scale);
}

static void untangle(const pxf_crossing *crossing, float scale) {
    cross_band(PXF_FORWARD, crossing, scale / 2);
}

static void tangle(const pxf_crossing *crossing) {
    cross_band(PXF_BACKWARD, crossing, 1);
}

#endif

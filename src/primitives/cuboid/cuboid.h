/* The cuboid primitive: what a window of three dimensions holds, where passes along each axis cannot find it. That is
 * its median, and the least or greatest sample under a ball or a cross. */
#ifndef PXF_PRIMITIVES_CUBOID_CUBOID_H
#define PXF_PRIMITIVES_CUBOID_CUBOID_H

#include "primitives/window.h"

/* The result has the input's type. On f32 any NaN gives a NaN, and -0 is below +0. */
typedef enum pxf_cuboid_operation {
    PXF_CUBOID_MEDIAN,
    PXF_CUBOID_LEAST,
    PXF_CUBOID_GREATEST
} pxf_cuboid_operation;

/* A row of a shape, by its place in the window. It covers `reach` pixels to each side of the middle column. */
typedef struct pxf_shape_row {
    int32_t y, z, reach;
} pxf_shape_row;

typedef struct pxf_cuboid {
    pxf_window window; /* within a slice; centred */
    int32_t depth;     /* the window's slices, an odd number */
    pxf_cuboid_operation operation;
    bool skips_nan; /* a median of f32 is the lower one of the samples that are not NaN, or NaN without any */
    /* Of an extreme, which owns them. The first reaches as far as the window, and none further than the one before. */
    pxf_shape_row *rows;
    int32_t row_count;
} pxf_cuboid, pxf_cuboid_spec;

static inline int32_t pxf_cuboid_samples(const pxf_cuboid *cuboid) {
    return cuboid->window.width * cuboid->window.height * cuboid->depth;
}

/* Whether cube_math.h has its network. */
static inline bool pxf_cuboid_is_cube(const pxf_cuboid *cuboid) {
    return cuboid->operation == PXF_CUBOID_MEDIAN && !cuboid->skips_nan && cuboid->window.width == 3 &&
           cuboid->window.height == 3 && cuboid->depth == 3;
}

#endif

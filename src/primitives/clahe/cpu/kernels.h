/* CLAHE's row kernel. */
#ifndef PXF_PRIMITIVES_CLAHE_CPU_KERNELS_H
#define PXF_PRIMITIVES_CLAHE_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

/* A piece of a row within a cell. A kernel may read and write up to a vector beyond `count`. */
typedef struct pxf_clahe_piece {
    pxf_type type;
    const void *entries[4]; /* what each table made of the samples */
    void *results;
    pxf_tile_axis axis;
    int32_t half_steps; /* of the first sample */
    float below;
    int64_t count;
} pxf_clahe_piece;

typedef struct pxf_clahe_kernels {
    void (*blend)(const pxf_clahe_piece *piece);
} pxf_clahe_kernels;

PXF_DECLARE_KERNELS(clahe)

#endif

/* The kernels of extremes, which compare keys. */
#ifndef PXF_PRIMITIVES_EXTREME_CPU_KERNELS_H
#define PXF_PRIMITIVES_EXTREME_CPU_KERNELS_H

#include "backends/cpu/window/keys.h"

/* Van Herk's step: takes a line into the running extreme of its block of rows, and joins that to the block before. */
typedef struct pxf_extreme_step {
    const char *line, *so_far, *rest;
    char *kept;    /* = line */
    char *running; /* = the extreme of line and so_far, which it may be */
    char *whole;   /* = the extreme of running and rest */
} pxf_extreme_step;

/* `ahead` is the address of as many bytes that will soon be needed, or of any. */
typedef struct pxf_extreme_row_kernels {
    /* Works forwards. If `bytes` is a multiple of the widest vector, sources may start at or after `to` and overlap
     * it. */
    void (*join)(char *to, const char *const sources[], int32_t count, int64_t bytes, uintptr_t ahead);
    void (*step)(const pxf_extreme_step *step, int64_t bytes, uintptr_t ahead);
    /* Under a square of 3 or 5, or on integers 7. This alone takes and gives f32 as it is, and not its keys. */
    pxf_group_kernel small;
} pxf_extreme_row_kernels;

typedef struct pxf_extreme_kernels {
    pxf_extreme_row_kernels of[PXF_TYPE_COUNT][2]; /* the least, then the greatest */
} pxf_extreme_kernels;

PXF_DECLARE_KERNELS(extreme)

#endif

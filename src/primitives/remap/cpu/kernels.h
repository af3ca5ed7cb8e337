/* The kernels of the remap pass. They touch exactly the pixels that they are given, which are packed. */
#ifndef PXF_PRIMITIVES_REMAP_CPU_KERNELS_H
#define PXF_PRIMITIVES_REMAP_CPU_KERNELS_H

#include "backends/cpu/kernels/samples.h"

/* Pixel j of line i becomes pixel i of line j. Steps are in bytes, and may be negative. */
typedef struct pxf_transposition {
    char *to;
    const char *from;
    int64_t to_step, from_step, pixel_bytes;
    int64_t lines, length; /* of `from` */
} pxf_transposition;

typedef struct pxf_remap_kernels {
    /* Floats get canonical NaNs. */
    void (*reverse)(char *to, const char *from, int64_t pixel_bytes, bool are_floats, int64_t count);
    void (*transpose)(const pxf_transposition *job);
} pxf_remap_kernels;

PXF_DECLARE_KERNELS(remap)

/* Runs `statement` with `size` as a constant where it is a common one, so that copying a pixel is a move or two. */
#define PXF_WITH_PIXEL_SIZE(size, bytes, statement)          \
    switch (bytes) {                                         \
        PXF_PIXEL_SIZE_CASE(case 1, size, 1, statement)      \
        PXF_PIXEL_SIZE_CASE(case 2, size, 2, statement)      \
        PXF_PIXEL_SIZE_CASE(case 3, size, 3, statement)      \
        PXF_PIXEL_SIZE_CASE(case 4, size, 4, statement)      \
        PXF_PIXEL_SIZE_CASE(case 6, size, 6, statement)      \
        PXF_PIXEL_SIZE_CASE(case 8, size, 8, statement)      \
        PXF_PIXEL_SIZE_CASE(case 12, size, 12, statement)    \
        PXF_PIXEL_SIZE_CASE(case 16, size, 16, statement)    \
        PXF_PIXEL_SIZE_CASE(default, size, bytes, statement) \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): a label and a name cannot have them */
#define PXF_PIXEL_SIZE_CASE(label, size, bytes, statement) \
    label : {                                              \
        const int64_t size = (bytes);                      \
        statement;                                         \
        break;                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

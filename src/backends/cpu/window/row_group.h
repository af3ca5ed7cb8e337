/* What a kernel for a small window is given: several rows of results, so that it can walk down them with the window in
 * registers. */
#ifndef PXF_BACKENDS_CPU_WINDOW_ROW_GROUP_H
#define PXF_BACKENDS_CPU_WINDOW_ROW_GROUP_H

#include "backends/cpu/kernels/samples.h"
#include "core/memory.h"

enum {
    PXF_LARGEST_SMALL_SIDE = 7,
    PXF_MOST_GROUP_ROWS = 8
};

/* Exactly `bytes` of each result are written, and as much of each line is read as their windows cover. */
typedef struct pxf_row_group {
    int32_t width, height, rows;
    int64_t pixel_bytes, bytes;
    bool is_cross;                                                       /* of 3x3 extremes: no corners */
    uint32_t missing_key;                                                /* for a kernel that leaves those out */
    const char *lines[PXF_MOST_GROUP_ROWS + PXF_LARGEST_SMALL_SIDE - 1]; /* rows + height - 1 */
    char *results[PXF_MOST_GROUP_ROWS];
    /* For each row of results, the address of a line and of results that will soon be needed, or any. */
    uintptr_t next_lines[PXF_MOST_GROUP_ROWS], next_results[PXF_MOST_GROUP_ROWS];
} pxf_row_group;

typedef void (*pxf_group_kernel)(const pxf_row_group *group);

/* Visits the offsets of steps that cover `bytes`, which is at least one step. The last may overlap another. */
PXF_INLINE int64_t pxf_next_offset(int64_t offset, int64_t step, int64_t bytes) {
    return offset + step < bytes ? pxf_min(offset + step, bytes - step) : bytes;
}

PXF_INLINE void pxf_fetch_soon(uintptr_t row, int64_t offset) {
    __builtin_prefetch((const void *)(row + (uintptr_t)offset), 0, 2);
}

/* With each vector of `step` bytes that is stored in row y. */
PXF_INLINE void pxf_fetch_next_group(const pxf_row_group *group, int y, int64_t offset, int64_t step) {
    /* Where a cache line has room for two vectors, each fetches for one of the two. */
    pxf_fetch_soon((offset & step % PXF_CACHE_LINE ? group->next_lines : group->next_results)[y], offset);
    if (step == PXF_CACHE_LINE)
        pxf_fetch_soon(group->next_lines[y], offset);
}

#endif

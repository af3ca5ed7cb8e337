/* A separable pass. Going down a tile two rows at a time, it filters them into a ring that stays in cache, and filters
 * the ring's columns into two rows of results. */
#ifndef PXF_PRIMITIVES_SEPARABLE_CPU_SEPARABLE_PASS_H
#define PXF_PRIMITIVES_SEPARABLE_CPU_SEPARABLE_PASS_H

#include "backends/cpu/window/ring.h"
#include "primitives/separable/cpu/kernels.h"

typedef struct pxf_separable_pass {
    pxf_window_pass tiles;
    pxf_arranged_filter filter;
    pxf_ring ring;
    /* Where things are in a thread's scratch memory. */
    struct {
        int64_t lines[2], results[2], unpaired;
    } offsets;
} pxf_separable_pass;

/* What a pixel takes in a line, and in a row of the ring. */
static inline int64_t pxf_intermediate_bytes(const pxf_separable *separable) {
    return (int64_t)pxf_arithmetic_size(separable->arithmetic) * separable->window.shape.channels;
}

/* The pixels in the line from which `width` results are filtered. Kernels take pixels, like taps, in pairs. */
static inline int64_t pxf_line_pixels(const pxf_separable *separable, int64_t width) {
    return width + width % 2 + 2 * (int64_t)(pxf_pair_count(&separable->row) - 1);
}

void pxf_run_separable_tile(const pxf_tile *tile);

#endif

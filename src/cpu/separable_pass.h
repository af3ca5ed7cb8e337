/* A separable pass. Going down a tile two rows at a time, it filters them into a ring that stays in cache, and filters
 * the ring's columns into two rows of results. */
#ifndef PXF_CPU_SEPARABLE_PASS_H
#define PXF_CPU_SEPARABLE_PASS_H

#include "cpu/window_pass.h"

/* Entry e holds the middles of rows 2e - anchor and the next, so rows 2e and 2e + 1 of the result need the entries from
 * e on. Where the border rule makes entries repeat, the ring holds each once: a window far taller than the image then
 * costs no more memory, nor work along the rows, than the image. */
typedef struct pxf_ring {
    int64_t window;                        /* entries under the column filter */
    int64_t slots;                         /* entries in memory */
    int64_t period;                        /* an entry may equal the one this many before it... */
    int64_t first_distinct, last_distinct; /* ...and does unless it is within these */
} pxf_ring;

typedef struct pxf_separable_pass {
    pxf_window_pass tiles;
    pxf_filter filter;
    pxf_ring ring;
    /* Where things are in a thread's scratch memory. */
    struct {
        int64_t ring, window, lines[2], results[2], unpaired;
    } offsets;
} pxf_separable_pass;

/* What a pixel takes in a line, and in a row of the ring. */
static inline int64_t pxf_middle_bytes(const pxf_separable *separable) {
    return (int64_t)pxf_arithmetic_size(separable->arithmetic) * separable->window.shape.channels;
}

/* The pixels in the line from which `width` results are filtered. Kernels take pixels, like taps, in pairs. */
static inline int64_t pxf_line_pixels(const pxf_separable *separable, int64_t width) {
    return width + width % 2 + 2 * (int64_t)(pxf_pair_count(&separable->row) - 1);
}

void pxf_run_separable_tile(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch,
                            void *shared);

#endif

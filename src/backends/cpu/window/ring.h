/* Going down a tile two rows at a time. What a filter makes of each two lines is an entry of a ring that stays in
 * cache, and a window of entries gives two rows of results. */
#ifndef PXF_BACKENDS_CPU_WINDOW_RING_H
#define PXF_BACKENDS_CPU_WINDOW_RING_H

#include "backends/cpu/window/window_pass.h"

/* Entry e comes from rows 2e - anchor_y and the next, so rows 2e and 2e + 1 of the result need the entries from e on.
 * Where the border rule makes entries repeat, the ring holds each once: a window far taller than the image then costs
 * no more memory, nor work along the rows, than the image. */
typedef struct pxf_ring {
    int64_t window;                        /* entries under the filter */
    int64_t slots;                         /* entries in memory */
    int64_t period;                        /* an entry may equal the one this many before it... */
    int64_t first_distinct, last_distinct; /* ...and does unless it is within these */
    int64_t half_bytes;                    /* an entry has two halves */
    int64_t entry_bytes;                   /* from one slot to the next */
    int64_t entries_offset, list_offset;   /* in a thread's scratch memory */
} pxf_ring;

pxf_ring pxf_plan_ring(const pxf_window *window);
/* Each half gets `row_bytes`, and PXF_FILTER_SLACK after them. */
void pxf_reserve_ring(pxf_ring *ring, pxf_window_pass *owner, int64_t row_bytes);
/* Lays the reserved ring out as a cache line of each half in turn, and says how far apart those of one half are. */
int64_t pxf_weave_ring(pxf_ring *ring);

/* Each takes rows y and y + 1: of the input, or of the result. */
typedef struct pxf_ring_steps {
    void (*enter)(const pxf_tile *tile, int64_t y, char *entry);
    void (*finish)(const pxf_tile *tile, int64_t y, char *const window[]);
} pxf_ring_steps;

void pxf_sweep_ring(const pxf_ring *ring, const pxf_tile *tile, pxf_ring_steps steps);

#endif

#include "backends/cpu/window/ring.h"

#include "core/memory.h"

pxf_ring pxf_plan_ring(const pxf_window *window) {
    const int64_t height = window->shape.height, anchor = window->anchor_y;
    pxf_ring ring = {.window = window->height / 2 + 1};
    if (window->border == PXF_BORDER_NEAREST || window->border == PXF_BORDER_CONSTANT) {
        ring.period = 1;
        ring.first_distinct = anchor / 2;
        ring.last_distinct = (height + anchor + 1) / 2;
        ring.slots = pxf_min(ring.window, ring.last_distinct - ring.first_distinct + 2);
        return ring;
    }
    ring.period = window->border == PXF_BORDER_MIRROR ? pxf_max(height - 1, 1) : height;
    ring.slots = pxf_min(ring.window, ring.period);
    /* The window has to reach back a whole period for a repeat to be found in it. */
    ring.last_distinct = ring.period <= ring.window ? -1 : INT64_MAX;
    return ring;
}

void pxf_reserve_ring(pxf_ring *ring, pxf_window_pass *owner, int64_t row_bytes) {
    ring->half_bytes = pxf_spread_pitch(row_bytes + PXF_FILTER_SLACK);
    ring->entry_bytes = 2 * ring->half_bytes;
    ring->entries_offset = pxf_reserve_scratch(owner, ring->slots * ring->entry_bytes);
    ring->list_offset = pxf_reserve_scratch(owner, 2 * ring->window * (int64_t)sizeof(char *));
}

int64_t pxf_weave_ring(pxf_ring *ring) {
    ring->entry_bytes = 2 * PXF_CACHE_LINE;
    return ring->slots * ring->entry_bytes;
}

void pxf_sweep_ring(const pxf_ring *ring, const pxf_tile *tile, pxf_ring_steps steps) {
    /* Each entry's address is listed twice, a window apart, so that the latest window is always one piece. */
    char **list = (char **)(tile->scratch + ring->list_offset);
    const int64_t first = tile->top / 2, end = pxf_divide_up(tile->bottom, 2) + ring->window - 1;
    int64_t place = 0, slot = 0;
    for (int64_t entry = first; entry < end && !pxf_tile_is_interrupted(tile); entry++) {
        const bool is_distinct = entry >= ring->first_distinct && entry <= ring->last_distinct;
        if (is_distinct || entry - first < ring->period) {
            list[place] = tile->scratch + ring->entries_offset + slot * ring->entry_bytes;
            slot = slot + 1 < ring->slots ? slot + 1 : 0;
            steps.enter(tile, 2 * entry - tile->owner->pass->window.anchor_y, list[place]);
        } else {
            list[place] = list[place + (place < ring->period ? ring->window : 0) - ring->period];
        }
        list[place + ring->window] = list[place];
        place = place + 1 < ring->window ? place + 1 : 0;
        if (entry - first >= ring->window - 1)
            steps.finish(tile, 2 * (entry - ring->window + 1), list + place);
    }
}

/* Running one tile of a separable pass. */
#include "core/memory.h"
#include "cpu/separable_pass.h"

enum {
    /* The ends of a line are whole vectors. */
    END_GRAIN = 32,
    /* Copying a shorter middle costs less than loading the ends apart. */
    LEAST_MIDDLE_BYTES = 2048
};

typedef struct tile {
    const pxf_separable_pass *self;
    const pxf_filter_kernels *kernels;
    pxf_tile area;
    int64_t paired_samples; /* in the width, rounded up to an even number of pixels */
    int64_t cuts[4];        /* where the line's pieces start and end, in pixels */
} tile;

/* The line is loaded in up to three pieces. Its middle then needs no border, and is read where it lies in the image. */
static void cut_line(tile *at) {
    const pxf_separable *separable = &at->self->filter.separable;
    const int64_t pixels = pxf_line_pixels(separable, at->area.width), x = at->area.x - separable->row.anchor;
    const int64_t before = -x, after = x + pixels - separable->window.shape.width;
    /* The ends hold the pixels that their borders mirror. */
    const int64_t head = before > 0 ? pxf_round_up(2 * before + 1, END_GRAIN) : 0;
    const int64_t tail = after > 0 ? pxf_round_up(2 * after + 1, END_GRAIN) : 0;
    const bool pays = at->self->tiles.loader.is_copy &&
                      (pixels - head - tail) * at->self->tiles.loader.pixel_bytes >= LEAST_MIDDLE_BYTES;
    at->cuts[1] = pays ? head : 0;
    at->cuts[2] = pays ? pixels - tail : pixels;
    at->cuts[3] = pixels;
}

static void filter_rows(const tile *at, int64_t entry, char *middles) {
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t x = at->area.x - separable->row.anchor, y = 2 * entry - separable->column.anchor;
    void *const lines[2] = {at->area.scratch + self->offsets.lines[0], at->area.scratch + self->offsets.lines[1]};
    for (int row = 0; row < 2; row++)
        for (int piece = 0; piece < 3; piece++) {
            const int64_t first = at->cuts[piece], pixels = at->cuts[piece + 1] - first;
            if (pixels)
                at->kernels->widen(&self->filter, (char *)lines[row] + first * pxf_middle_bytes(separable),
                                   pxf_load(&self->tiles.loader, &at->area.site, y + row, x + first, pixels),
                                   pixels * separable->window.shape.channels);
        }
    const pxf_upcoming next = pxf_upcoming_lines(&at->area, y + 2);
    at->kernels->rows(&self->filter, middles, lines, at->paired_samples, &next);
}

/* Whichever kernel is last writes straight to the target where it can. */
static void filter_columns(const tile *at, int64_t y, char *const window[]) {
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t samples = at->area.width * separable->window.shape.channels;
    const bool paired = separable->arithmetic == PXF_ARITHMETIC_FIXED && separable->window.shape.channels > 1;
    void *results[2];
    for (int row = 0; row < 2; row++) {
        char *spare = at->area.scratch + self->offsets.results[row];
        results[row] = paired ? spare : pxf_tile_results(&at->area, y + row, spare);
    }
    const pxf_upcoming next = pxf_upcoming_results(&at->area, y + 2);
    at->kernels->columns(&self->filter, results, window, paired ? at->paired_samples : samples, &next);
    for (int row = 0; row < 2; row++) {
        void *filtered = results[row];
        if (paired) {
            filtered = pxf_tile_results(&at->area, y + row, at->area.scratch + self->offsets.unpaired);
            self->tiles.kernels->unpair(&self->filter, filtered, results[row], samples);
        }
        pxf_tile_store(&at->area, y + row, filtered);
    }
}

static void sweep(const tile *at) {
    const pxf_separable_pass *self = at->self;
    const pxf_ring *ring = &self->ring;
    /* Each entry's address is listed twice, a window apart, so that the latest window is always one piece. */
    char **list = (char **)(at->area.scratch + self->offsets.window);
    const int64_t first = at->area.top / 2, end = pxf_divide_up(at->area.bottom, 2) + ring->window - 1;
    int64_t place = 0, slot = 0;
    for (int64_t entry = first; entry < end; entry++) {
        const bool is_distinct = entry >= ring->first_distinct && entry <= ring->last_distinct;
        if (is_distinct || entry - first < ring->period) {
            list[place] = at->area.scratch + self->offsets.ring + slot * 2 * self->filter.half_bytes;
            slot = slot + 1 < ring->slots ? slot + 1 : 0;
            filter_rows(at, entry, list[place]);
        } else {
            list[place] = list[place + (place < ring->period ? ring->window : 0) - ring->period];
        }
        list[place + ring->window] = list[place];
        place = place + 1 < ring->window ? place + 1 : 0;
        if (entry - first >= ring->window - 1)
            filter_columns(at, 2 * (entry - ring->window + 1), list + place);
    }
}

void pxf_run_separable_tile(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch,
                            void *shared) {
    (void)shared;
    const pxf_separable_pass *self = (const pxf_separable_pass *)base;
    const pxf_separable *separable = &self->filter.separable;
    tile at = {.self = self,
               .kernels = &self->tiles.kernels->filter[separable->arithmetic],
               .area = pxf_tile_of_task(&self->tiles, images, task, scratch)};
    at.paired_samples = pxf_round_up(at.area.width, 2) * separable->window.shape.channels;
    cut_line(&at);
    sweep(&at);
}

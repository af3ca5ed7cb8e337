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
    pxf_tile area;
    const pxf_separable_pass *self;
    const pxf_filter_kernels *kernels;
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

static void filter_rows(const pxf_tile *area, int64_t y, char *middles) {
    const tile *at = (const tile *)area;
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t x = area->x - separable->row.anchor;
    void *const lines[2] = {area->scratch + self->offsets.lines[0], area->scratch + self->offsets.lines[1]};
    for (int row = 0; row < 2; row++)
        for (int piece = 0; piece < 3; piece++) {
            const int64_t first = at->cuts[piece], pixels = at->cuts[piece + 1] - first;
            if (pixels)
                at->kernels->widen(&self->filter, (char *)lines[row] + first * pxf_middle_bytes(separable),
                                   pxf_load(&self->tiles.loader, &area->site, y + row, x + first, pixels),
                                   pixels * separable->window.shape.channels);
        }
    const pxf_upcoming next = pxf_upcoming_lines(area, y + 2);
    at->kernels->rows(&self->filter, middles, lines, at->paired_samples, &next);
}

/* Whichever kernel is last writes straight to the target where it can. */
static void filter_columns(const pxf_tile *area, int64_t y, char *const window[]) {
    const tile *at = (const tile *)area;
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t samples = area->width * separable->window.shape.channels;
    const bool paired = separable->arithmetic == PXF_ARITHMETIC_FIXED && separable->window.shape.channels > 1;
    void *results[2];
    for (int row = 0; row < 2; row++) {
        char *spare = area->scratch + self->offsets.results[row];
        results[row] = paired ? spare : pxf_tile_results(area, y + row, spare);
    }
    const pxf_upcoming next = pxf_upcoming_results(area, y + 2);
    at->kernels->columns(&self->filter, results, window, paired ? at->paired_samples : samples, &next);
    for (int row = 0; row < 2; row++) {
        void *filtered = results[row];
        if (paired) {
            filtered = pxf_tile_results(area, y + row, area->scratch + self->offsets.unpaired);
            self->tiles.kernels->unpair(&self->filter, filtered, results[row], samples);
        }
        pxf_tile_store(area, y + row, filtered);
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
    pxf_sweep_ring(&self->ring, &at.area, (pxf_ring_steps){filter_rows, filter_columns});
}

/* Running one tile of a separable pass. */
#include "core/memory.h"
#include "primitives/separable/cpu/separable_pass.h"

typedef struct separable_tile {
    pxf_tile area;
    const pxf_separable_pass *self;
    const pxf_filter_kernels *kernels;
    int64_t paired_samples; /* in the width, rounded up to an even number of pixels */
    pxf_cuts cuts;
} separable_tile;

static void filter_rows(const pxf_tile *area, int64_t y, char *intermediates) {
    const separable_tile *at = (const separable_tile *)area;
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    void *const lines[2] = {area->scratch + self->offsets.lines[0], area->scratch + self->offsets.lines[1]};
    for (int row = 0; row < 2; row++)
        for (int piece = 0; piece < PXF_LINE_PIECES; piece++) {
            const int64_t first = at->cuts.at[piece], pixels = at->cuts.at[piece + 1] - first;
            if (pixels)
                at->kernels->widen(&self->filter, (char *)lines[row] + first * pxf_intermediate_bytes(separable),
                                   pxf_tile_pixels(area, y + row, first, pixels, area->site.buffer),
                                   pixels * separable->window.shape.channels);
        }
    const pxf_upcoming next = pxf_upcoming_lines(area, y + 2);
    at->kernels->rows(&self->filter, intermediates, (const void *const *)lines, at->paired_samples, &next);
}

/* The middle piece is filtered where it lies. The ends are copied, which gives them their border and slack. */
static void filter_samples(const pxf_tile *area, int64_t y, char *intermediates) {
    const separable_tile *at = (const separable_tile *)area;
    const pxf_arranged_filter *filter = &at->self->filter;
    const pxf_upcoming next = pxf_upcoming_lines(area, y + 2), nothing = {0};
    for (int piece = 0; piece < PXF_LINE_PIECES; piece++) {
        const int64_t first = at->cuts.at[piece], count = at->cuts.at[piece + 1] - first;
        if (!count)
            continue;
        const void *lines[2];
        for (int row = 0; row < 2; row++)
            lines[row] = (piece == 1 ? pxf_tile_pixels : pxf_tile_copy_pixels)(
                area, y + row, first, pxf_line_pixels(&filter->separable, count),
                area->scratch + at->self->offsets.lines[row]);
        at->kernels->rows(
            filter, intermediates + pxf_woven(filter->weave_bytes, first * pxf_intermediate_bytes(&filter->separable)),
            lines, count * filter->separable.window.shape.channels, 2 * count > area->width ? &next : &nothing);
    }
}

/* Whichever kernel is last writes straight to the target where it can. */
static void filter_columns(const pxf_tile *area, int64_t y, char *const window[]) {
    const separable_tile *at = (const separable_tile *)area;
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
            pxf_separable_kernels_of(self->tiles.kernels)->unpair(&self->filter, filtered, results[row], samples);
        }
        pxf_tile_store(area, y + row, filtered);
    }
}

void pxf_run_separable_tile(const pxf_tile *tile) {
    const pxf_separable_pass *self = (const pxf_separable_pass *)tile->owner;
    const pxf_separable *separable = &self->filter.separable;
    separable_tile at = {.self = self,
                         .kernels = &pxf_separable_kernels_of(self->tiles.kernels)->filter[separable->arithmetic],
                         .area = *tile};
    at.paired_samples = pxf_round_up(at.area.width, 2) * separable->window.shape.channels;
    const bool takes_samples = self->filter.takes_samples;
    at.cuts = takes_samples ? pxf_cut_results(&at.area, pxf_round_up(at.area.width, 2), pxf_line_pixels(separable, 0))
                            : pxf_cut_line(&at.area, pxf_line_pixels(separable, at.area.width));
    pxf_sweep_ring(&self->ring, &at.area,
                   (pxf_ring_steps){takes_samples ? filter_samples : filter_rows, filter_columns});
}

/* Running one tile of a separable pass. */
#include "core/memory.h"
#include "cpu/separable_pass.h"

typedef struct tile {
    const pxf_separable_pass *self;
    const pxf_filter_kernels *kernels;
    const pxf_image *images;
    char *scratch;
    pxf_load_site site;
    int64_t x, width, top, bottom;
    int64_t paired_samples; /* in the width, rounded up to an even number of pixels */
} tile;

static void filter_rows(const tile *at, int64_t entry, char *middles) {
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t pixels = pxf_line_pixels(separable, at->width);
    void *lines[2];
    for (int row = 0; row < 2; row++) {
        const char *samples = pxf_load(&self->loader, &at->site, 2 * entry + row - separable->column.anchor,
                                       at->x - separable->row.anchor, pixels);
        lines[row] = at->scratch + self->offsets.lines[row];
        at->kernels->widen(&self->filter, lines[row], samples, pixels * separable->shape.channels);
    }
    at->kernels->rows(&self->filter, middles, lines, at->paired_samples);
}

static void run_store(const tile *at, int64_t y, void *filtered, const pxf_span *target) {
    const pxf_separable_pass *self = at->self;
    const pxf_shape *shape = &self->filter.separable.shape;
    const pxf_program *program = &self->pass->store;
    pxf_span sources[PXF_MAX_SOURCES];
    sources[0] = pxf_packed_span(filtered, shape->channels, shape->type);
    for (int32_t s = 1; s < program->source_count; s++)
        sources[s] = pxf_image_span(&at->images[program->sources[s]], at->site.n, y, at->x);
    pxf_routine_run(&self->store, at->scratch + self->offsets.routine, sources, target, at->width);
}

/* Whichever kernel is last writes straight to the target where it can. */
static void filter_columns(const tile *at, int64_t y, char *const window[]) {
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t rows = pxf_min(2, at->bottom - y), samples = at->width * separable->shape.channels;
    const bool paired = separable->arithmetic == PXF_ARITHMETIC_FIXED && separable->shape.channels > 1;
    pxf_span targets[2];
    targets[0] = pxf_image_span(&at->images[self->pass->target], at->site.n, y, at->x);
    targets[1] = pxf_image_span(&at->images[self->pass->target], at->site.n, y + rows - 1, at->x);
    const bool direct = pxf_program_is_copy(&self->pass->store) && pxf_span_is_packed(&targets[0]);

    void *results[2];
    for (int row = 0; row < 2; row++)
        results[row] = direct && !paired && row < rows ? targets[row].data : at->scratch + self->offsets.results[row];
    at->kernels->columns(&self->filter, results, window, paired ? at->paired_samples : samples);
    for (int row = 0; row < 2 && row < rows; row++) {
        void *filtered = results[row];
        if (paired) {
            filtered = direct ? targets[row].data : at->scratch + self->offsets.unpaired;
            self->kernels->unpair(&self->filter, filtered, results[row], samples);
        }
        if (!direct)
            run_store(at, y + row, filtered, &targets[row]);
    }
}

static void sweep(const tile *at) {
    const pxf_separable_pass *self = at->self;
    const pxf_ring *ring = &self->ring;
    /* Each entry's address is listed twice, a window apart, so that the latest window is always one piece. */
    char **list = (char **)(at->scratch + self->offsets.window);
    const int64_t first = at->top / 2, end = pxf_divide_up(at->bottom, 2) + ring->window - 1;
    int64_t place = 0, slot = 0;
    for (int64_t entry = first; entry < end; entry++) {
        const bool is_distinct = entry >= ring->first_distinct && entry <= ring->last_distinct;
        if (is_distinct || entry - first < ring->period) {
            list[place] = at->scratch + self->offsets.ring + slot * 2 * self->filter.half_bytes;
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
                            char *shared) {
    (void)shared;
    const pxf_separable_pass *self = (const pxf_separable_pass *)base;
    const pxf_separable *separable = &self->filter.separable;
    tile at = {.self = self,
               .kernels = &self->kernels->filter[separable->arithmetic],
               .images = images,
               .scratch = scratch,
               .site = {&images[self->pass->load.sources[0]], task / self->strips / self->bands,
                        scratch + self->offsets.loaded, scratch + self->offsets.routine},
               .x = task % self->strips * self->strip_width,
               .top = task / self->strips % self->bands * self->band_height};
    at.width = pxf_min(self->strip_width, separable->shape.width - at.x);
    at.bottom = pxf_min(at.top + self->band_height, separable->shape.height);
    at.paired_samples = pxf_round_up(at.width, 2) * separable->shape.channels;
    sweep(&at);
}

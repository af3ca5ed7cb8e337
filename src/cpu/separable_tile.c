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
    const pxf_image *images;
    char *scratch;
    pxf_load_site site;
    int64_t x, width, top, bottom;
    int64_t paired_samples; /* in the width, rounded up to an even number of pixels */
    int64_t cuts[4];        /* where the line's pieces start and end, in pixels */
} tile;

/* The line is loaded in up to three pieces. Its middle then needs no border, and is read where it lies in the image. */
static void cut_line(tile *at) {
    const pxf_separable *separable = &at->self->filter.separable;
    const int64_t pixels = pxf_line_pixels(separable, at->width), x = at->x - separable->row.anchor;
    const int64_t before = -x, after = x + pixels - separable->window.shape.width;
    /* The ends hold the pixels that their borders mirror. */
    const int64_t head = before > 0 ? pxf_round_up(2 * before + 1, END_GRAIN) : 0;
    const int64_t tail = after > 0 ? pxf_round_up(2 * after + 1, END_GRAIN) : 0;
    const bool pays =
        at->self->loader.is_copy && (pixels - head - tail) * at->self->loader.pixel_bytes >= LEAST_MIDDLE_BYTES;
    at->cuts[1] = pays ? head : 0;
    at->cuts[2] = pays ? pixels - tail : pixels;
    at->cuts[3] = pixels;
}

/* Nothing unless rows y and y + 1 are inside the image, and packed. */
static pxf_upcoming upcoming_rows(const tile *at, const pxf_image *image, int64_t y, int64_t x, int64_t pixels) {
    if (y < 0 || y + 1 >= image->shape.height)
        return (pxf_upcoming){0};
    const pxf_span span = pxf_image_span(image, at->site.n, y, pxf_max(x, 0));
    return (pxf_upcoming){span.data, image->stride_y, pxf_span_is_packed(&span) ? pixels * span.pixel_step : 0};
}

static void filter_rows(const tile *at, int64_t entry, char *middles) {
    const pxf_separable_pass *self = at->self;
    const pxf_separable *separable = &self->filter.separable;
    const int64_t x = at->x - separable->row.anchor, y = 2 * entry - separable->column.anchor;
    void *const lines[2] = {at->scratch + self->offsets.lines[0], at->scratch + self->offsets.lines[1]};
    for (int row = 0; row < 2; row++)
        for (int piece = 0; piece < 3; piece++) {
            const int64_t first = at->cuts[piece], pixels = at->cuts[piece + 1] - first;
            if (pixels)
                at->kernels->widen(&self->filter, (char *)lines[row] + first * pxf_middle_bytes(separable),
                                   pxf_load(&self->loader, &at->site, y + row, x + first, pixels),
                                   pixels * separable->window.shape.channels);
        }
    const pxf_upcoming next = upcoming_rows(at, at->site.image, y + 2, x, at->cuts[3]);
    at->kernels->rows(&self->filter, middles, lines, at->paired_samples, &next);
}

static void run_store(const tile *at, int64_t y, void *filtered, const pxf_span *target) {
    const pxf_separable_pass *self = at->self;
    const pxf_shape *shape = &self->filter.separable.window.shape;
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
    const int64_t rows = pxf_min(2, at->bottom - y), samples = at->width * separable->window.shape.channels;
    const bool paired = separable->arithmetic == PXF_ARITHMETIC_FIXED && separable->window.shape.channels > 1;
    pxf_span targets[2];
    targets[0] = pxf_image_span(&at->images[self->pass->target], at->site.n, y, at->x);
    targets[1] = pxf_image_span(&at->images[self->pass->target], at->site.n, y + rows - 1, at->x);
    const bool direct = pxf_program_is_copy(&self->pass->store) && pxf_span_is_packed(&targets[0]);

    void *results[2];
    for (int row = 0; row < 2; row++)
        results[row] = direct && !paired && row < rows ? targets[row].data : at->scratch + self->offsets.results[row];
    const pxf_upcoming next = upcoming_rows(at, &at->images[self->pass->target], y + 2, at->x, at->width);
    at->kernels->columns(&self->filter, results, window, paired ? at->paired_samples : samples, &next);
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
                            void *shared) {
    (void)shared;
    const pxf_separable_pass *self = (const pxf_separable_pass *)base;
    const pxf_separable *separable = &self->filter.separable;
    tile at = {.self = self,
               .kernels = &self->kernels->filter[separable->arithmetic],
               .images = images,
               .site = {&images[self->pass->load.sources[0]], task / self->strips / self->bands,
                        scratch + self->offsets.loaded, scratch + self->offsets.routine},
               .x = task % self->strips * self->strip_width,
               .top = task / self->strips % self->bands * self->band_height};
    at.scratch = scratch;
    at.width = pxf_min(self->strip_width, separable->window.shape.width - at.x);
    at.bottom = pxf_min(at.top + self->band_height, separable->window.shape.height);
    at.paired_samples = pxf_round_up(at.width, 2) * separable->window.shape.channels;
    cut_line(&at);
    sweep(&at);
}

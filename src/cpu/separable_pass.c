/* Choosing a separable pass's tiles and laying out its scratch memory. */
#include "cpu/separable_pass.h"

#include "core/error.h"
#include "core/memory.h"

enum {
    /* Within any second-level cache. Strips narrow enough for the first lose more to short runs than they gain. */
    RING_BYTES = 192 << 10,
    /* Strips are multiples of this many pixels where they can be, so that kernels work on whole vectors. */
    STRIP_GRAIN = 64,
    /* Strips are cut narrower than this only where threads would be idle. */
    EFFICIENT_STRIP_SAMPLES = 1024,
    /* More tasks than threads even out their speeds. */
    TASKS_PER_THREAD = 8,
    /* Each band filters the rows of its halo again, so it should be this many windows high. */
    WINDOWS_PER_BAND = 12
};

static pxf_ring plan_ring(const pxf_separable *separable) {
    const int64_t height = separable->window.shape.height, anchor = separable->column.anchor;
    pxf_ring ring = {.window = pxf_pair_count(&separable->column)};
    if (separable->window.border == PXF_BORDER_NEAREST || separable->window.border == PXF_BORDER_CONSTANT) {
        ring.period = 1;
        ring.first_distinct = anchor / 2;
        ring.last_distinct = (height + anchor + 1) / 2;
        ring.slots = pxf_min(ring.window, ring.last_distinct - ring.first_distinct + 2);
        return ring;
    }
    ring.period = separable->window.border == PXF_BORDER_MIRROR ? pxf_max(height - 1, 1) : height;
    ring.slots = pxf_min(ring.window, ring.period);
    /* The window has to reach back a whole period for a repeat to be found in it. */
    ring.last_distinct = ring.period <= ring.window ? -1 : INT64_MAX;
    return ring;
}

/* Into about `strips`, but no more than leave each `samples` wide. */
static void cut_strips(pxf_separable_pass *self, int64_t strips, int64_t samples) {
    const pxf_shape *shape = &self->pass->separable.window.shape;
    const int64_t width = pxf_max(pxf_divide_up(shape->width, strips), pxf_divide_up(samples, shape->channels));
    const int64_t rounded = pxf_round_up(width, width >= STRIP_GRAIN ? STRIP_GRAIN : 2);
    self->strip_width = pxf_min(rounded, pxf_round_up(shape->width, 2));
    self->strips = pxf_divide_up(shape->width, self->strip_width);
}

/* How many tasks each image of the batch should give, for `total` in all, if it has that much work. */
static int64_t tasks_per_image(const pxf_separable *separable, int64_t total) {
    const pxf_shape *shape = &separable->window.shape;
    /* A byte of middles takes about as long over eight taps as a sample does in a simple kernel. */
    const double work = (double)(shape->width * shape->height) * (double)pxf_middle_bytes(separable) *
                        (1 + (separable->row.count + separable->column.count) / 8.0);
    return (int64_t)fmax(1, fmin(work / PXF_LEAST_TASK_WORK, (double)pxf_divide_up(total, shape->batch)));
}

/* Strips are as wide as the cache allows. Threads get bands of them, and narrower strips once the bands run out. */
static void cut_tiles(pxf_separable_pass *self, int32_t threads) {
    const pxf_separable *separable = &self->pass->separable;
    const pxf_shape *shape = &separable->window.shape;
    /* The two lines count as one more entry, and what is loaded and stored as another. */
    const int64_t widest = RING_BYTES / ((self->ring.slots + 2) * 2 * pxf_middle_bytes(separable));
    cut_strips(self, pxf_divide_up(shape->width, pxf_max(widest, 1)), STRIP_GRAIN);

    const int64_t wanted = tasks_per_image(separable, threads > 1 ? (int64_t)threads * TASKS_PER_THREAD : 1);
    const int64_t most_bands = pxf_max(1, shape->height / (WINDOWS_PER_BAND * (int64_t)separable->column.count));
    const int64_t bands = pxf_min(pxf_divide_up(wanted, self->strips), most_bands);
    self->band_height = pxf_round_up(pxf_divide_up(shape->height, bands), 2);
    self->bands = pxf_divide_up(shape->height, self->band_height);

    if (self->strips * self->bands < wanted && self->strip_width * shape->channels > EFFICIENT_STRIP_SAMPLES)
        cut_strips(self, pxf_divide_up(wanted, self->bands), EFFICIENT_STRIP_SAMPLES);
    const int64_t needed = tasks_per_image(separable, threads);
    if (self->strips * self->bands < needed)
        cut_strips(self, pxf_divide_up(needed, self->bands), STRIP_GRAIN);
    self->base.task_count = self->strips * self->bands * shape->batch;
}

static int64_t reserve(pxf_separable_pass *self, int64_t bytes) {
    const int64_t offset = self->base.scratch_bytes;
    self->base.scratch_bytes += pxf_round_up(bytes, PXF_WIDEST_VECTOR);
    return offset;
}

static void lay_out_scratch(pxf_separable_pass *self) {
    const pxf_separable *separable = &self->pass->separable;
    const int64_t line = pxf_line_pixels(separable, self->strip_width), pixel_bytes = self->loader.pixel_bytes;
    /* An odd number of cache lines spreads the ring's rows over the cache's sets. */
    self->filter.half_bytes =
        pxf_round_up(self->strip_width * pxf_middle_bytes(separable) + PXF_FILTER_SLACK, PXF_WIDEST_VECTOR) |
        PXF_WIDEST_VECTOR;
    self->offsets.ring = reserve(self, self->ring.slots * 2 * self->filter.half_bytes);
    self->offsets.window = reserve(self, 2 * self->ring.window * (int64_t)sizeof(char *));
    for (int row = 0; row < 2; row++) {
        self->offsets.lines[row] = reserve(self, line * pxf_middle_bytes(separable) + PXF_FILTER_SLACK);
        self->offsets.results[row] = reserve(self, self->strip_width * pixel_bytes);
    }
    self->offsets.loaded = reserve(self, line * pixel_bytes);
    self->offsets.unpaired = reserve(self, self->strip_width * pixel_bytes);
    self->offsets.routine = reserve(
        self, pxf_max(pxf_routine_scratch_bytes(&self->loader.routine), pxf_routine_scratch_bytes(&self->store)));
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_separable_pass *self = (pxf_separable_pass *)base;
    const pxf_pass *pass = setting->pass;
    const pxf_separable *separable = &pass->separable;
    self->pass = pass;
    self->kernels = setting->kernels;

    const int64_t left = separable->row.anchor, width = separable->window.shape.width;
    PXF_TRY(pxf_loader_init(&self->loader, setting, left, pxf_line_pixels(separable, width) - width - left, error));
    PXF_TRY(pxf_filter_init(&self->filter, separable, error));
    pxf_shape sources[PXF_MAX_SOURCES] = {separable->window.shape};
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = setting->buffers[pass->store.sources[s]].shape;
    PXF_TRY(pxf_routine_compile(&self->store, &pass->store, sources, setting->kernels, error));

    self->ring = plan_ring(separable);
    cut_tiles(self, setting->threads);
    lay_out_scratch(self);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_separable_pass *self = (pxf_separable_pass *)base;
    pxf_loader_free(&self->loader);
    pxf_filter_free(&self->filter);
    pxf_routine_free(&self->store);
}

const pxf_pass_runner pxf_separable_runner = {"rows through a ring", sizeof(pxf_separable_pass), prepare, release,
                                              pxf_run_separable_tile};

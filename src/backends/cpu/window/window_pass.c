#include "backends/cpu/window/window_pass.h"

#include "core/error.h"
#include "core/memory.h"

enum {
    /* Strips are multiples of this many pixels where they can be, so that kernels work on whole vectors. */
    STRIP_GRAIN = 64,
    /* Strips are cut narrower than this only where threads would be idle. */
    EFFICIENT_STRIP_SAMPLES = 1024,
    /* More tasks than threads even out their speeds. */
    TASKS_PER_THREAD = 8,
    /* The ends of a line are whole vectors. */
    END_GRAIN = PXF_WIDEST_VECTOR,
    /* Copying a shorter middle costs less than loading the ends apart. */
    LEAST_MIDDLE_BYTES = 2048,
    LEAST_PREFETCHED_BYTES = 512 << 10,
    /* How many rows ahead a planar target is prefetched, and how long they may be. The processor finds longer ones. */
    PLANES_LEAD = 2,
    LONGEST_PREFETCHED_PLANE_ROW = 2048
};

/* Into about `strips`, but no more than leave each `samples` wide. */
static void cut_strips(pxf_window_pass *self, int64_t strips, int64_t samples) {
    const pxf_shape *shape = &self->pass->filtered;
    const int64_t width = pxf_max(pxf_divide_up(shape->width, strips), pxf_divide_up(samples, shape->channels));
    const int64_t rounded = pxf_round_up(width, width >= STRIP_GRAIN ? STRIP_GRAIN : 2);
    self->strip_width = pxf_min(rounded, pxf_round_up(shape->width, 2));
    self->strips = pxf_divide_up(shape->width, self->strip_width);
}

/* How many tasks each image of the batch should give, for `total` in all, if it has that much work. */
static int64_t tasks_per_image(const pxf_shape *shape, const pxf_tiling *tiling, int64_t total) {
    const double work = (double)(shape->width * shape->height) * tiling->work_of_pixel;
    return (int64_t)fmax(1, fmin(work / PXF_LEAST_TASK_WORK, (double)pxf_divide_up(total, shape->batch)));
}

static double work_of_rows(const pxf_window_pass *self, const pxf_tiling *tiling, int64_t rows) {
    return (double)(self->strip_width * rows) * tiling->work_of_pixel;
}

/* Strips are as wide as the runner allows. Threads get bands of them, and narrower strips once the bands run out. */
static void cut_tiles(pxf_window_pass *self, const pxf_tiling *tiling, int32_t threads) {
    const pxf_shape *shape = &self->pass->filtered;
    cut_strips(self, pxf_divide_up(shape->width, pxf_max(tiling->widest, 1)), STRIP_GRAIN);

    const int64_t wanted = tasks_per_image(shape, tiling, threads > 1 ? (int64_t)threads * TASKS_PER_THREAD : 1);
    const double short_bands = fmin(work_of_rows(self, tiling, shape->height) / PXF_LONG_TASK_WORK + 1, INT32_MAX);
    const int64_t bands = pxf_min(pxf_max(pxf_divide_up(wanted, self->strips), (int64_t)short_bands),
                                  pxf_max(1, shape->height / tiling->lowest));
    self->band_height = pxf_round_up(pxf_divide_up(shape->height, bands), 2);
    self->bands = pxf_divide_up(shape->height, self->band_height);

    const int64_t efficient = pxf_max(EFFICIENT_STRIP_SAMPLES, tiling->narrowest * shape->channels);
    if (self->strips * self->bands < wanted && self->strip_width * shape->channels > efficient)
        cut_strips(self, pxf_divide_up(wanted, self->bands), efficient);
    const int64_t needed = tasks_per_image(shape, tiling, threads);
    if (self->strips * self->bands < needed)
        cut_strips(self, pxf_divide_up(needed, self->bands), STRIP_GRAIN);
    self->base.task_count = self->strips * self->bands * shape->batch;
    self->has_long_tiles =
        work_of_rows(self, tiling, self->band_height + self->pass->window.height) > PXF_LONG_TASK_WORK;
}

int64_t pxf_reserve_scratch(pxf_window_pass *self, int64_t bytes) {
    const int64_t offset = self->base.scratch_bytes;
    self->base.scratch_bytes += pxf_round_up(bytes, PXF_WIDEST_VECTOR);
    return offset;
}

pxf_status pxf_window_pass_init(pxf_window_pass *self, const pxf_pass_setting *setting, const pxf_tiling *tiling,
                                pxf_error *error) {
    const pxf_pass *pass = self->pass = setting->pass;
    self->kernels = setting->kernels;
    const int64_t reach = pass->window.width - 1 + tiling->overreach;
    PXF_TRY(pxf_loader_init(&self->loader, setting, pass->window.anchor_x, reach - pass->window.anchor_x, error));
    pxf_shape sources[PXF_MAX_SOURCES] = {pass->filtered};
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = setting->buffers[pass->store.sources[s]].shape;
    PXF_TRY(pxf_routine_compile(&self->store, &pass->store, sources, setting->kernels, error));

    cut_tiles(self, tiling, setting->threads);
    self->prefetches = pxf_shape_bytes(&pass->window.shape) >= LEAST_PREFETCHED_BYTES;
    self->line_bytes = (self->strip_width + reach) * self->loader.pixel_bytes;
    self->result_bytes = self->strip_width * pxf_pixel_bytes(&pass->filtered);
    self->loaded_offset = pxf_reserve_scratch(self, self->line_bytes + PXF_FILTER_SLACK);
    self->routine_offset = pxf_reserve_scratch(
        self, pxf_max(pxf_routine_scratch_bytes(&self->loader.routine), pxf_routine_scratch_bytes(&self->store)));
    return PXF_OK;
}

void pxf_window_pass_release(pxf_cpu_pass *base) {
    pxf_window_pass *self = (pxf_window_pass *)base;
    pxf_loader_free(&self->loader);
    pxf_routine_free(&self->store);
}

static pxf_pixel_run span_of(const pxf_tile *tile, int32_t buffer, int64_t y) {
    return pxf_image_pixel_run(&tile->images[buffer], tile->site.n, y, tile->x);
}

void pxf_run_window_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch,
                         void *shared) {
    (void)shared;
    const pxf_window_pass *self = (const pxf_window_pass *)base;
    const pxf_pass *pass = self->pass;
    pxf_tile tile = {.owner = self,
                     .images = images,
                     .site = {&images[pass->load.sources[0]], task / self->strips / self->bands,
                              scratch + self->loaded_offset, scratch + self->routine_offset},
                     .x = task % self->strips * self->strip_width,
                     .top = task / self->strips % self->bands * self->band_height};
    tile.scratch = scratch;
    tile.width = pxf_min(self->strip_width, pass->filtered.width - tile.x);
    tile.bottom = pxf_min(tile.top + self->band_height, pass->filtered.height);
    const pxf_pixel_run target = span_of(&tile, pass->target, tile.top);
    tile.is_direct = pxf_point_is_copy(&pass->store) && pxf_pixel_run_is_packed(&target);
    base->runner->run_tile(&tile);
}

static int64_t line_pixels(const pxf_tile *tile) {
    return tile->width + tile->owner->pass->window.width - 1;
}

const char *pxf_tile_pixels(const pxf_tile *tile, int64_t y, int64_t first, int64_t count, char *buffer) {
    pxf_load_site site = tile->site;
    site.buffer = buffer;
    return pxf_load(&tile->owner->loader, &site, y, tile->x - tile->owner->loader.left + first, count);
}

const char *pxf_tile_line(const pxf_tile *tile, int64_t y, char *buffer) {
    return pxf_tile_pixels(tile, y, 0, line_pixels(tile), buffer);
}

const char *pxf_tile_copy_pixels(const pxf_tile *tile, int64_t y, int64_t first, int64_t count, char *buffer) {
    const char *pixels = pxf_tile_pixels(tile, y, first, count, buffer);
    return pixels == buffer ? buffer : memcpy(buffer, pixels, (size_t)(count * tile->owner->loader.pixel_bytes));
}

void pxf_tile_copy_line(const pxf_tile *tile, int64_t y, char *buffer) {
    pxf_tile_copy_pixels(tile, y, 0, line_pixels(tile), buffer);
}

pxf_cuts pxf_cut_line(const pxf_tile *tile, int64_t pixels) {
    const pxf_loader *loader = &tile->owner->loader;
    const int64_t before = loader->left - tile->x, after = pixels - before - loader->shape.width;
    /* The ends hold the pixels that their borders mirror. */
    const int64_t head = before > 0 ? pxf_round_up(2 * before + 1, END_GRAIN) : 0;
    const int64_t tail = after > 0 ? pxf_round_up(2 * after + 1, END_GRAIN) : 0;
    const bool pays = loader->is_copy && (pixels - head - tail) * loader->pixel_bytes >= LEAST_MIDDLE_BYTES;
    return (pxf_cuts){{0, pays ? head : 0, pays ? pixels - tail : pixels, pixels}};
}

pxf_cuts pxf_cut_results(const pxf_tile *tile, int64_t results, int64_t reach) {
    const pxf_loader *loader = &tile->owner->loader;
    const int64_t before = loader->left - tile->x;
    const int64_t head = pxf_round_up(pxf_max(before, 0), STRIP_GRAIN);
    const int64_t end =
        pxf_min(results - STRIP_GRAIN / 2, loader->shape.width + before - reach) / STRIP_GRAIN * STRIP_GRAIN;
    const bool pays = loader->is_copy && (end - head) * loader->pixel_bytes >= LEAST_MIDDLE_BYTES;
    return (pxf_cuts){{0, pays ? head : 0, pays ? end : 0, results}};
}

void *pxf_tile_results(const pxf_tile *tile, int64_t y, void *spare) {
    return tile->is_direct && y < tile->bottom ? span_of(tile, tile->owner->pass->target, y).data : spare;
}

/* A row's planes are written in a burst, which would wait for each cache line in turn. It is inlined because GCC
 * drops calls of a function that only prefetches. */
PXF_INLINE void prefetch_planes(const pxf_tile *tile, int64_t y) {
    const pxf_pixel_run ahead = span_of(tile, tile->owner->pass->target, y);
    const int64_t bytes = tile->width * ahead.pixel_step;
    for (int32_t c = 0; bytes <= LONGEST_PREFETCHED_PLANE_ROW && c < ahead.channels; c++)
        pxf_prefetch_bytes(ahead.data + c * ahead.channel_step, bytes);
}

void pxf_tile_store(const pxf_tile *tile, int64_t y, void *results) {
    if (y >= tile->bottom)
        return;
    const pxf_pass *pass = tile->owner->pass;
    const pxf_pixel_run target = span_of(tile, pass->target, y);
    if (target.data == results)
        return;
    if (target.channels > 1 && pxf_pixel_run_is_planar(&target) && y + PLANES_LEAD < tile->bottom)
        prefetch_planes(tile, y + PLANES_LEAD);
    pxf_pixel_run sources[PXF_MAX_SOURCES];
    sources[0] = pxf_packed_span(results, pass->filtered.channels, pass->filtered.type);
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = span_of(tile, pass->store.sources[s], y);
    pxf_routine_run(&tile->owner->store, tile->site.scratch, sources, &target, tile->width);
}

static pxf_upcoming upcoming_rows(const pxf_tile *tile, const pxf_image *image, int64_t y, int64_t x, int64_t pixels) {
    if (!tile->owner->prefetches || y < 0 || y + 1 >= image->shape.height)
        return (pxf_upcoming){0};
    const pxf_pixel_run span = pxf_image_pixel_run(image, tile->site.n, y, pxf_max(x, 0));
    return (pxf_upcoming){span.data, image->stride_y, pxf_pixel_run_is_packed(&span) ? pixels * span.pixel_step : 0};
}

pxf_upcoming pxf_upcoming_lines(const pxf_tile *tile, int64_t y) {
    const int64_t x = tile->x - tile->owner->pass->window.anchor_x;
    return upcoming_rows(tile, tile->site.image, y, x, line_pixels(tile));
}

pxf_upcoming pxf_upcoming_results(const pxf_tile *tile, int64_t y) {
    return upcoming_rows(tile, &tile->images[tile->owner->pass->target], y, tile->x, tile->width);
}

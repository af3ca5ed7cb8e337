/* A CLAHE pass. Few images go through two sweeps together: one over their tiles, and one over bands of their rows.
 * Otherwise a task takes a whole image through both, so that the tables do not grow with the batch. */
#include "backends/cpu/window/loader.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "primitives/clahe/cpu/kernels.h"
#include "primitives/histogram/cpu/rows.h"

enum {
    CHUNK_PIXELS = 2048,
    IMAGES_PER_THREAD = 4,
    SMALL_IMAGE_SAMPLES = 1 << 20
};

/* A task's scratch memory starts with these, each for a chunk of pixels. */
typedef enum chunk_buffer {
    LOADED,
    PLANES,
    BLENDED,
    MERGED,
    ENTRIES,
    CHUNK_BUFFERS = ENTRIES + 4
} chunk_buffer;

typedef struct clahe_pass clahe_pass;

typedef struct clahe_sweep {
    pxf_cpu_pass base;
    const clahe_pass *owner;
} clahe_sweep;

struct clahe_pass {
    clahe_sweep counts, maps; /* with whole images, the first does both */
    const pxf_pass *pass;
    const pxf_kernels *kernels;
    pxf_loader loader;
    pxf_routine store;
    int64_t tiles, bands, band_rows;
    int64_t plane_bytes, table_bytes, counter_count; /* of one channel */
    int64_t counts_at, routine_at, tables_at;
};

/* One image in one task. */
typedef struct clahe_site {
    const clahe_pass *self;
    const pxf_image *images;
    pxf_load_site load;
    char *scratch, *tables;
} clahe_site;

static char *plane_of(const clahe_site *site, chunk_buffer buffer, int32_t channel) {
    return site->scratch + ((int64_t)buffer * site->self->pass->filtered.channels + channel) * site->self->plane_bytes;
}

static char *table_of(const clahe_site *site, int64_t tile, int32_t channel) {
    return site->tables + (tile * site->self->pass->filtered.channels + channel) * site->self->table_bytes;
}

/* The loader wants a column inside the image, so a chunk beyond it is loaded from the last one on. */
static void load_planes(const clahe_site *site, int64_t y, int64_t x, int64_t count, void *planes[]) {
    const pxf_shape *shape = &site->self->pass->filtered;
    const int64_t early = pxf_max(x - (shape->width - 1), 0);
    const char *pixels =
        pxf_load(&site->self->loader, &site->load, y, x - early, count + early) + early * pxf_pixel_bytes(shape);
    for (int32_t c = 0; c < shape->channels; c++)
        planes[c] = shape->channels == 1 ? (void *)pixels : plane_of(site, PLANES, c);
    if (shape->channels > 1)
        site->self->kernels->split[shape->type](planes, pixels, shape->channels, count);
}

static void make_table(const pxf_clahe *clahe, uint32_t *counts, void *table) {
    const pxf_tile_grid *grid = &clahe->grid;
    uint32_t kept = 0;
    for (int bin = 0; bin < grid->bins; bin++) {
        for (int32_t copy = 1; copy < pxf_histogram_copies(grid->bins); copy++)
            counts[bin] += counts[copy * grid->bins + bin];
        counts[bin] = kept += (uint32_t)pxf_min(counts[bin], grid->limit);
    }
    const int excess = grid->x.side * grid->y.side - (int)kept;
    for (int bin = 0; bin < grid->bins; bin++)
        pxf_put_integer(clahe->window.shape.type, table, bin, pxf_clahe_entry(grid, bin, (int)counts[bin], excess));
}

static void count_tile(const clahe_site *site, int64_t tile) {
    const clahe_pass *self = site->self;
    const pxf_clahe *clahe = &self->pass->clahe;
    const pxf_histogram histogram = {.shape = clahe->window.shape};
    const int32_t channels = self->pass->filtered.channels;
    const int64_t width = clahe->grid.x.side, height = clahe->grid.y.side;
    const int64_t left = tile % clahe->grid.x.tiles * width, top = tile / clahe->grid.x.tiles * height;
    uint32_t *counts =
        memset(site->scratch + self->counts_at, 0, (size_t)(channels * self->counter_count) * sizeof *counts);
    void *planes[PXF_MAX_CHANNELS] = {0};
    for (int64_t y = top; y < top + height; y++) {
        for (int64_t x = 0; x < width; x += CHUNK_PIXELS) {
            const int64_t count = pxf_min(CHUNK_PIXELS, width - x);
            load_planes(site, y, left + x, count, planes);
            for (int32_t c = 0; c < channels; c++)
                pxf_count_samples(&histogram, self->kernels, (pxf_range){0}, counts + c * self->counter_count,
                                  planes[c], count);
        }
    }
    for (int32_t c = 0; c < channels; c++)
        make_table(clahe, counts + c * self->counter_count, table_of(site, tile, c));
}

static void store_planes(const clahe_site *site, int64_t y, int64_t x, int64_t count) {
    const pxf_pass *pass = site->self->pass;
    const int32_t channels = pass->filtered.channels;
    const void *planes[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < channels; c++)
        planes[c] = plane_of(site, BLENDED, c);
    char *pixels = plane_of(site, channels == 1 ? BLENDED : MERGED, 0);
    if (channels > 1)
        site->self->kernels->merge[pass->filtered.type](pixels, planes, channels, count);
    pxf_pixel_run sources[PXF_MAX_SOURCES] = {pxf_packed_span(pixels, channels, pass->filtered.type)};
    for (int32_t s = 1; s < pass->store.source_count; s++)
        sources[s] = pxf_image_pixel_run(&site->images[pass->store.sources[s]], site->load.n, y, x);
    const pxf_pixel_run target = pxf_image_pixel_run(&site->images[pass->target], site->load.n, y, x);
    pxf_routine_run(&site->self->store, site->load.scratch, sources, &target, count);
}

static void map_chunk(const clahe_site *site, int cell_x, int cell_y, int x, int y, int64_t count) {
    const pxf_shape *shape = &site->self->pass->filtered;
    const pxf_tile_grid *grid = &site->self->pass->clahe.grid;
    pxf_clahe_piece piece = {shape->type, .axis = grid->x, pxf_half_steps(grid->x, cell_x, x),
                             pxf_share_of_next(grid->y, pxf_half_steps(grid->y, cell_y, y)), count};
    void *planes[PXF_MAX_CHANNELS];
    load_planes(site, y, x, count, planes);
    for (int32_t c = 0; c < shape->channels; c++) {
        for (int k = 0; k < 4; k++) {
            const int tile =
                pxf_tile_of_cell(grid->y, cell_y, k / 2) * grid->x.tiles + pxf_tile_of_cell(grid->x, cell_x, k % 2);
            const pxf_operands samples = {{planes[c]}, {-1}, .table = table_of(site, tile, c)};
            char *entries = plane_of(site, ENTRIES + k, 0);
            site->self->kernels->table[shape->type][shape->type](entries, &samples, count);
            piece.entries[k] = entries;
        }
        piece.results = plane_of(site, BLENDED, c);
        pxf_clahe_kernels_of(site->self->kernels)->blend(&piece);
    }
    store_planes(site, y, x, count);
}

/* Cell by cell, so that the four tables stay in the cache. */
static void map_band(const clahe_site *site, int64_t band) {
    const pxf_pass *pass = site->self->pass;
    const pxf_tile_grid *grid = &pass->clahe.grid;
    const int width = (int)pass->filtered.width, height = (int)pass->filtered.height;
    const int64_t rows = site->self->band_rows;
    for (int cell_y = 0; cell_y <= grid->y.tiles; cell_y++) {
        const int top = (int)pxf_max(pxf_cell_start(grid->y, cell_y, height), band * rows);
        const int bottom = (int)pxf_min(pxf_cell_start(grid->y, cell_y + 1, height), (band + 1) * rows);
        for (int cell_x = 0; top < bottom && cell_x <= grid->x.tiles; cell_x++) {
            const int left = pxf_cell_start(grid->x, cell_x, width), right = pxf_cell_start(grid->x, cell_x + 1, width);
            for (int y = top; y < bottom; y++)
                for (int x = left; x < right; x += CHUNK_PIXELS)
                    map_chunk(site, cell_x, cell_y, x, y, pxf_min(CHUNK_PIXELS, right - x));
        }
    }
}

static int64_t image_table_bytes(const clahe_pass *self) {
    return pxf_clahe_tables(&self->pass->clahe) * self->table_bytes;
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    const clahe_pass *self = ((const clahe_sweep *)base)->owner;
    const bool is_whole = !self->counts.base.next, maps = base == &self->maps.base;
    const int64_t pieces = is_whole ? 1 : (maps ? self->bands : self->tiles), n = task / pieces;
    clahe_site site = {self, images, .load = {&images[self->pass->load.sources[0]], .n = n}};
    site.scratch = site.load.buffer = scratch;
    site.load.scratch = scratch + self->routine_at;
    site.tables = is_whole ? scratch + self->tables_at : (char *)shared + n * image_table_bytes(self);
    if (!is_whole) {
        (maps ? map_band : count_tile)(&site, task % pieces);
        return;
    }
    for (int64_t tile = 0; tile < self->tiles && !pxf_is_interrupted(); tile++)
        count_tile(&site, tile);
    for (int64_t band = 0; band < self->bands && !pxf_is_interrupted(); band++)
        map_band(&site, band);
}

static void plan_sweeps(clahe_pass *self, int32_t threads) {
    const pxf_shape *shape = &self->pass->filtered;
    const pxf_tile_grid *grid = &self->pass->clahe.grid;
    self->tiles = (int64_t)grid->x.tiles * grid->y.tiles;
    self->band_rows = pxf_divide_up(SMALL_IMAGE_SAMPLES, shape->width * shape->channels);
    self->bands = pxf_divide_up(shape->height, self->band_rows);
    /* A chunk may start a few pixels early, and kernels go a vector beyond it and beyond a table. */
    self->plane_bytes =
        pxf_spread_pitch((CHUNK_PIXELS + grid->x.tiles) * pxf_sample_bytes(shape->type) + PXF_FILTER_SLACK);
    self->table_bytes = grid->bins * pxf_sample_bytes(shape->type) + PXF_WIDEST_VECTOR;
    self->counter_count = (int64_t)pxf_histogram_copies(grid->bins) * grid->bins;
    self->counts_at = CHUNK_BUFFERS * self->plane_bytes * shape->channels;
    self->routine_at = self->counts_at + self->counter_count * shape->channels * (int64_t)sizeof(uint32_t);
    const int64_t routine_bytes =
        pxf_max(pxf_routine_scratch_bytes(&self->loader.routine), pxf_routine_scratch_bytes(&self->store));
    self->tables_at = self->routine_at + pxf_round_up(routine_bytes, PXF_WIDEST_VECTOR);

    self->counts.owner = self->maps.owner = self;
    pxf_cpu_pass *first = &self->counts.base;
    if (threads == 1 || shape->batch >= IMAGES_PER_THREAD * (int64_t)threads) {
        *first =
            (pxf_cpu_pass){first->runner, shape->batch, .scratch_bytes = self->tables_at + image_table_bytes(self)};
        return;
    }
    self->maps.base = (pxf_cpu_pass){first->runner, shape->batch * self->bands, .scratch_bytes = self->tables_at};
    *first = (pxf_cpu_pass){first->runner, shape->batch * self->tiles, self->tables_at,
                            shape->batch * image_table_bytes(self), .next = &self->maps.base};
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    clahe_pass *self = (clahe_pass *)base;
    const pxf_pass *pass = self->pass = setting->pass;
    const pxf_tile_axis *x = &pass->clahe.grid.x;
    self->kernels = setting->kernels;
    PXF_TRY(pxf_loader_init(&self->loader, setting, 0, (int64_t)x->tiles * x->side - pass->filtered.width, error));
    const pxf_shape sources[PXF_MAX_SOURCES] = {
        pass->filtered, setting->buffers[pass->store.source_count > 1 ? pass->store.sources[1] : 0].shape};
    PXF_TRY(pxf_routine_compile(&self->store, &pass->store, sources, setting->kernels, error));
    plan_sweeps(self, setting->threads);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_loader_free(&((clahe_pass *)base)->loader);
    pxf_routine_free(&((clahe_pass *)base)->store);
}

const pxf_pass_runner pxf_clahe_runner = {"tiles counted, and then cells mapped", sizeof(clahe_pass), prepare, release,
                                          .run_task = run_task};

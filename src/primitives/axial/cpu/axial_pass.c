/* Windows and scalings. The tile of each slice that is still needed lies in a ring, as floats or as keys. */
#include "primitives/axial/cpu/axial_pass.h"

#include "core/error.h"

enum {
    /* Shorter runs of memory are read slowly, which costs more than a ring beyond the second-level cache. */
    FEWEST_TILE_SAMPLES = 1024,
    MOST_TILE_SAMPLES = 8192,
    TASKS_PER_THREAD = 4
};

typedef struct axial_pass {
    pxf_window_pass window;
    int64_t runs, run; /* in a volume; the slices in each */
    int64_t row_bytes, slot_bytes;
    int64_t ring_at, lines_at, rows_at, results_at;
} axial_pass;

pxf_status pxf_axial_tiles(pxf_window_pass *self, const pxf_pass_setting *setting, int64_t samples, pxf_error *error) {
    const pxf_pass *pass = setting->pass;
    const pxf_shape *shape = &pass->filtered;
    const pxf_tiling tiling = {.widest = samples / shape->channels, .lowest = 1};
    PXF_TRY(pxf_window_pass_init(self, setting, &tiling, error));
    self->band_height = pxf_min(pxf_max(samples / (self->strip_width * shape->channels), 1), shape->height);
    self->bands = pxf_divide_up(shape->height, self->band_height);
    self->base.task_count = self->strips * self->bands * (shape->batch / pass->depth);
    return PXF_OK;
}

/* Each run loads the slices before its first again, so there are several only where threads would be idle. */
static void cut_runs(axial_pass *self, const pxf_pass_setting *setting) {
    const pxf_pass *pass = setting->pass;
    const double work = pxf_sample_count(&pass->filtered) * pass->axial.taps / PXF_LEAST_TASK_WORK;
    const int64_t wanted = (int64_t)fmin(work + 1, (setting->threads - 1) * TASKS_PER_THREAD + 1);
    self->run = pxf_divide_up(pass->depth, pxf_divide_up(wanted, self->window.base.task_count));
    self->runs = pxf_divide_up(pass->depth, self->run);
    self->window.base.task_count *= self->runs;
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    axial_pass *self = (axial_pass *)base;
    pxf_window_pass *window = &self->window;
    const pxf_pass *pass = setting->pass;
    const int64_t slots = pxf_axis_slots(pass->axial.taps, pass->source_depth);
    const int64_t cached = PXF_TILE_CACHE_BYTES / (slots * (int64_t)pxf_type_size(pass->filtered.type));
    PXF_TRY(pxf_axial_tiles(window, setting, pxf_min(pxf_max(cached, FEWEST_TILE_SAMPLES), MOST_TILE_SAMPLES), error));
    cut_runs(self, setting);
    self->row_bytes = pxf_round_up(window->result_bytes, PXF_WIDEST_VECTOR);
    self->slot_bytes = pxf_spread_pitch(self->row_bytes * window->band_height);
    self->ring_at = pxf_reserve_scratch(window, slots * self->slot_bytes);
    self->lines_at = pxf_reserve_scratch(window, pass->axial.taps * (int64_t)sizeof(char *));
    self->rows_at = pxf_reserve_scratch(window, pass->axial.taps * (int64_t)sizeof(char *));
    self->results_at = pxf_reserve_scratch(window, self->row_bytes);
    return PXF_OK;
}

static char *slot_of(const pxf_tile *tile, int64_t position) {
    const axial_pass *self = (const axial_pass *)tile->owner;
    const pxf_pass *pass = tile->owner->pass;
    return tile->scratch + self->ring_at +
           pxf_axis_slot(position, pass->axial.taps, pass->source_depth, pass->window.border) * self->slot_bytes;
}

static void enter_slice(const pxf_tile *tile, int64_t volume, int64_t position) {
    const axial_pass *self = (const axial_pass *)tile->owner;
    const pxf_axial *axial = &tile->owner->pass->axial;
    const pxf_kernels *kernels = tile->owner->kernels;
    const pxf_type type = axial->window.shape.type;
    const int64_t count = tile->width * axial->window.shape.channels;
    char *row = slot_of(tile, position);
    for (int64_t y = tile->top; y < tile->bottom; y++, row += self->row_bytes) {
        const char *line = pxf_volume_line(tile, volume, position, y, tile->site.buffer);
        if (pxf_axial_has_keys(axial))
            pxf_axial_to_keys(axial, kernels, row, line, count);
        else if (axial->operation == PXF_AXIAL_SUM && type != PXF_F32)
            kernels->widen[type](row, &(pxf_operands){{line}, {-1}, .table = NULL}, count);
        else
            memcpy(row, line, (size_t)count * pxf_type_size(type));
    }
}

static void join_row(const pxf_tile *tile, const pxf_axial_row *row, char *results) {
    const pxf_axial *axial = &tile->owner->pass->axial;
    const char **rows = (const char **)(tile->scratch + ((const axial_pass *)tile->owner)->rows_at);
    for (int32_t k = 0; k < row->taps; k++)
        rows[k] = row->lines[k] + row->offset;
    const int64_t count = tile->width * axial->window.shape.channels;
    pxf_axial_join(axial, tile->owner->kernels, results, rows, row->taps, count, row->next_samples);
    if (pxf_axial_has_keys(axial))
        pxf_axial_from_keys(axial, tile->owner->kernels, results, count);
}

/* `next` is the tile's first row in a slice that will soon be loaded. */
static void make_slice(const pxf_tile *tile, int64_t z, const char *next) {
    const axial_pass *self = (const axial_pass *)tile->owner;
    const pxf_pass *pass = tile->owner->pass;
    const pxf_extent positions = pxf_axial_positions(pass, z);
    const bool sums = pass->axial.operation == PXF_AXIAL_SUM;
    const char **lines = (const char **)(tile->scratch + self->lines_at);
    pxf_axial_row row = {lines, sums ? pxf_axial_weights(pass, z) : NULL, (int32_t)pxf_extent_length(positions),
                         .sample_bytes = pxf_sample_bytes(tile->site.image->shape.type)};
    for (int32_t k = 0; k < row.taps; k++)
        lines[k] = slot_of(tile, positions.first + k);
    for (int64_t y = tile->top; y < tile->bottom; y++, row.offset += self->row_bytes) {
        void *results = pxf_tile_results(tile, y, tile->scratch + self->results_at);
        row.next_samples = (uintptr_t)(next + (y - tile->top) * tile->site.image->stride_y);
        row.next_results =
            (uintptr_t)results + (uintptr_t)(tile->is_direct ? tile->images[pass->target].stride_batch : 0);
        if (sums)
            pxf_axial_kernels_of(tile->owner->kernels)
                ->weigh[pass->axial.arithmetic == PXF_ARITHMETIC_DOUBLE](results, &row,
                                                                         tile->width * pass->filtered.channels);
        else
            join_row(tile, &row, results);
        pxf_tile_store(tile, y, results);
    }
}

/* A task's image number counts the runs of all volumes. */
static void run_tile(const pxf_tile *task) {
    const axial_pass *self = (const axial_pass *)task->owner;
    const pxf_pass *pass = task->owner->pass;
    const int64_t volume = task->site.n / self->runs, first = task->site.n % self->runs * self->run;
    pxf_tile tile = *task;
    int64_t loaded = INT64_MIN;
    for (int64_t z = first; z < pxf_min(first + self->run, pass->depth) && !pxf_is_interrupted(); z++) {
        const pxf_extent positions = pxf_axial_positions(pass, z);
        for (loaded = pxf_max(loaded, positions.first); loaded < positions.end; loaded++)
            enter_slice(&tile, volume, loaded);
        tile.site.n = volume * pass->depth + z;
        make_slice(&tile, z, pxf_axial_upcoming(&tile, volume, loaded, tile.top));
    }
}

const pxf_pass_runner pxf_axial_runner = {
    PXF_WINDOW_RUNNER("tiles, through a ring of slices", axial_pass, prepare, pxf_window_pass_release, run_tile),
    .special_case = &pxf_projection_runner};

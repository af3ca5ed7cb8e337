/* A resample pass. A tile goes down in bands: first each row's intermediate values, then all their rows at once. */
#include "backends/cpu/window/window_pass.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/resample/cpu/kernels.h"

enum {
    /* Samples in a strip's intermediate values, so that a band of them stays in the second-level cache beside the
     * inputs. */
    STRIP_SAMPLES = 4096,
    /* A strip takes the inputs at its sides again, so it should be this many reaches wide. A band likewise. */
    REACHES_PER_TILE = 8,
    MOST_RING_BYTES = 4 << 20,
    /* How many rows ahead the loading of a ring prefetches. */
    LOAD_LEAD = 3,
    /* How many result rows ahead the inputs are prefetched where they are read in place. */
    COLUMN_LEAD = 4,
    /* With fewer, two rows of results have too few inputs in common to gain from going down the columns together. */
    FEWEST_PAIRED_TAPS = 4
};

typedef struct resample_pass {
    pxf_window_pass tiles;
    int32_t band_rows;
    bool pairs_rows;
    /* Rows that cannot be read where they lie are loaded into a ring, and a band is taken in pieces whose part of that
     * stays in cache. A ring that would be too large holds one piece, and each band loads all its rows again. */
    int64_t piece_pixels, ring_slots, ring_pitch;
    bool ring_is_whole;
    int64_t intermediate_pitch; /* floats */
    struct {
        int64_t ring, inputs, intermediates, transposed_intermediates, transposed_results, results;
    } offsets;
} resample_pass;

/* Samples of the result, along an axis, that come from this many of the input. */
static int64_t results_from(const pxf_resample_axis *axis, int64_t inputs) {
    return pxf_max(inputs * axis->positions / pxf_resample_reach(axis, 0, axis->positions).count, 1);
}

static pxf_tiling tiling_of(const pxf_pass *pass, int64_t band_rows) {
    const pxf_resample_axis *row = &pass->resample.row, *column = &pass->resample.column;
    const pxf_shape *shape = &pass->filtered;
    const int64_t inputs = pxf_max(STRIP_SAMPLES / shape->channels, (int64_t)REACHES_PER_TILE * row->pitch);
    const double intermediates = (double)pxf_resample_reach(row, 0, row->positions).count / row->positions;
    return (pxf_tiling){
        .widest = pxf_min(results_from(row, inputs), STRIP_SAMPLES / shape->channels),
        .lowest = pxf_max(results_from(column, (int64_t)REACHES_PER_TILE * column->pitch), 2 * band_rows),
        .work_of_pixel = shape->channels * (intermediates * (2 + column->pitch / 2.0) + row->pitch + 4)};
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    resample_pass *self = (resample_pass *)base;
    pxf_window_pass *tiles = &self->tiles;
    const pxf_resample *resample = &setting->pass->resample;
    self->band_rows = pxf_resample_kernels_of(setting->kernels)->band_rows;
    const pxf_tiling tiling = tiling_of(setting->pass, self->band_rows);
    PXF_TRY(pxf_window_pass_init(tiles, setting, &tiling, error));

    const pxf_resample_axis *column = &resample->column;
    self->pairs_rows =
        column->arithmetic == PXF_ARITHMETIC_FLOAT && column->pitch >= FEWEST_PAIRED_TAPS && self->band_rows > 1;
    self->ring_slots = self->pairs_rows ? pxf_resample_widest_reach(column, 2) : column->pitch;
    const int64_t reach = pxf_resample_widest_reach(&resample->row, tiles->strip_width), taps = self->ring_slots;
    const int64_t channels = resample->window.shape.channels, pixel_bytes = tiles->loader.pixel_bytes;
    const int64_t float_bytes = sizeof(float);
    const int64_t pieces = pxf_divide_up(reach, pxf_max(PXF_TILE_CACHE_BYTES / (taps * pixel_bytes), PXF_CACHE_LINE));
    self->piece_pixels = pxf_round_up(pxf_divide_up(reach, pieces), PXF_CACHE_LINE);
    self->ring_is_whole = pieces == 1 || taps * reach * pixel_bytes <= MOST_RING_BYTES;
    self->ring_pitch = pxf_spread_pitch((self->ring_is_whole ? reach : self->piece_pixels) * pixel_bytes);
    const int64_t intermediate_bytes = pxf_spread_pitch(reach * channels * float_bytes + PXF_FILTER_SLACK);
    self->intermediate_pitch = intermediate_bytes / float_bytes;
    self->offsets.ring = pxf_reserve_scratch(tiles, taps * self->ring_pitch);
    self->offsets.inputs = pxf_reserve_scratch(tiles, (taps + 1) * (int64_t)sizeof(char *));
    self->offsets.intermediates = pxf_reserve_scratch(tiles, self->band_rows * intermediate_bytes);
    self->offsets.transposed_intermediates = pxf_reserve_scratch(tiles, self->band_rows * intermediate_bytes);
    self->offsets.transposed_results =
        pxf_reserve_scratch(tiles, self->band_rows * tiles->strip_width * channels * float_bytes);
    self->offsets.results = pxf_reserve_scratch(tiles, self->band_rows * tiles->result_bytes);
    return PXF_OK;
}

typedef struct resample_sweep {
    const resample_pass *self;
    const pxf_resample *resample;
    pxf_tile tile;
    bool reads_in_place;
    char *ring;       /* the present piece's part */
    int64_t ring_end; /* the row after its last */
} resample_sweep;

static void load_row(const resample_sweep *at, const pxf_load_site *site, int64_t y, int64_t x, int64_t count) {
    if (y + LOAD_LEAD < site->image->shape.height) {
        const pxf_pixel_run ahead = pxf_image_pixel_run(site->image, site->n, y + LOAD_LEAD, x);
        if (pxf_pixel_run_is_packed(&ahead))
            pxf_prefetch_bytes(ahead.data, count * ahead.pixel_step);
    }
    pxf_load(&at->self->tiles.loader, site, y, x, count);
}

/* The rows of a reach, at `count` pixels from x. */
static void list_inputs(resample_sweep *at, pxf_reach rows, int64_t x, int64_t count, const char **inputs) {
    const resample_pass *self = at->self;
    const int64_t slots = self->ring_slots;
    pxf_load_site site = at->tile.site;
    const char *in_place = pxf_image_pixel_run(site.image, site.n, rows.first, x).data;
    for (int64_t k = 0, slot = rows.first % slots; k < rows.count; k++, slot = slot + 1 < slots ? slot + 1 : 0) {
        site.buffer = at->ring + slot * self->ring_pitch;
        inputs[k] = at->reads_in_place ? in_place + k * site.image->stride_y : site.buffer;
        if (!at->reads_in_place && rows.first + k >= at->ring_end)
            load_row(at, &site, rows.first + k, x, count);
    }
    inputs[rows.count] = inputs[0];
    at->ring_end = rows.first + rows.count;
}

/* The input rows that so many result rows, from COLUMN_LEAD below y, add to those of the row before them. */
static void find_upcoming(const resample_sweep *at, int64_t y, int64_t rows, int64_t x, pxf_column_job *job) {
    const pxf_resample_axis *axis = &at->resample->column;
    if (y + COLUMN_LEAD + rows > at->tile.bottom || !at->reads_in_place)
        return;
    const pxf_reach before = axis->reaches[y + COLUMN_LEAD - 1], ahead = axis->reaches[y + COLUMN_LEAD + rows - 1];
    const int64_t end = before.first + before.count;
    job->upcoming_rows = ahead.first + ahead.count - end;
    job->upcoming_step = at->tile.site.image->stride_y;
    if (job->upcoming_rows > 0)
        job->upcoming = pxf_image_pixel_run(at->tile.site.image, at->tile.site.n, end, x).data;
}

/* Says how many rows it has done: an even one may take the next with it. */
static int64_t filter_columns(resample_sweep *at, int64_t y, int64_t x, int64_t count, float *intermediates) {
    const pxf_resample_axis *axis = &at->resample->column;
    const pxf_reach *reaches = axis->reaches + y;
    const bool pairs = at->self->pairs_rows && y % 2 == 0 && y + 1 < at->tile.bottom &&
                       reaches[1].first < reaches[0].first + reaches[0].count;
    const int64_t rows = pairs ? 2 : 1;
    const pxf_shape *shape = &at->resample->window.shape;
    const char **inputs = (const char **)(at->tile.scratch + at->self->offsets.inputs);
    list_inputs(at, pxf_resample_reach(axis, y, rows), x, count, inputs);
    pxf_column_job job = {axis->arithmetic, shape->type,
                          inputs,           pxf_resample_weights(axis, y),
                          reaches[0].count, .count = count * shape->channels};
    if (pairs) {
        job.next.weights = pxf_resample_weights(axis, y + 1);
        job.next.first = reaches[1].first - reaches[0].first;
        job.next.taps = reaches[1].count;
        job.next.intermediates = intermediates + at->self->intermediate_pitch;
    }
    find_upcoming(at, y, rows, x, &job);
    pxf_resample_kernels_of(at->self->tiles.kernels)->columns(&job, intermediates);
    return rows;
}

static void run_band(resample_sweep *at, int64_t top) {
    const resample_pass *self = at->self;
    const pxf_tile *tile = &at->tile;
    const pxf_shape *shape = &at->resample->window.shape;
    const pxf_reach reach = pxf_resample_reach(&at->resample->row, tile->x, tile->width);
    const int64_t piece = at->reads_in_place ? reach.count : self->piece_pixels;
    const int64_t loaded = at->ring_end;
    float *intermediates = (float *)(tile->scratch + self->offsets.intermediates);
    for (int64_t done = 0; done < reach.count; done += piece) {
        if (pxf_tile_is_interrupted(tile))
            return;
        at->ring =
            tile->scratch + self->offsets.ring + (self->ring_is_whole ? done * self->tiles.loader.pixel_bytes : 0);
        at->ring_end = self->ring_is_whole ? loaded : 0;
        for (int64_t row = 0; row < pxf_min(self->band_rows, tile->bottom - top);)
            row += filter_columns(at, top + row, reach.first + done, pxf_min(piece, reach.count - done),
                                  intermediates + row * self->intermediate_pitch + done * shape->channels);
    }

    void *results[PXF_HIGHEST_BAND];
    for (int row = 0; row < self->band_rows; row++)
        results[row] =
            pxf_tile_results(tile, top + row, tile->scratch + self->offsets.results + row * self->tiles.result_bytes);
    const pxf_row_job job = {.axis = &at->resample->row,
                             .type = shape->type,
                             .channels = shape->channels,
                             .rows = self->band_rows,
                             .x = tile->x,
                             .width = tile->width,
                             .intermediates = intermediates,
                             .intermediate_pitch = self->intermediate_pitch,
                             .transposed_intermediates =
                                 (float *)(tile->scratch + self->offsets.transposed_intermediates),
                             .transposed_results = (float *)(tile->scratch + self->offsets.transposed_results),
                             .upcoming = pxf_upcoming_results(tile, top + self->band_rows)};
    pxf_resample_kernels_of(self->tiles.kernels)->rows(&job, results);
    for (int row = 0; row < self->band_rows; row++)
        pxf_tile_store(tile, top + row, results[row]);
}

static void run_tile(const pxf_tile *tile) {
    const resample_pass *self = (const resample_pass *)tile->owner;
    resample_sweep at = {self, &self->tiles.pass->resample, .tile = *tile};
    const pxf_pixel_run source = pxf_image_pixel_run(at.tile.site.image, 0, 0, 0);
    at.reads_in_place = self->tiles.loader.is_copy && pxf_pixel_run_is_packed(&source);
    for (int64_t top = at.tile.top; top < at.tile.bottom; top += self->band_rows)
        run_band(&at, top);
}

extern const pxf_pass_runner pxf_halving_runner; /* in halving.c */
const pxf_pass_runner pxf_resample_runner = {
    PXF_WINDOW_RUNNER("columns, then bands of rows", resample_pass, prepare, pxf_window_pass_release, run_tile),
    .special_case = &pxf_halving_runner};

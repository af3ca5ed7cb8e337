/* A thinning pass. Three lines of floats give a row of gradients, and three of those a row of marks. */
#include "backends/cpu/window/window_pass.h"
#include "core/error.h"
#include "primitives/thinning/cpu/kernels.h"

enum {
    ROWS = 3,
    /* For each of those: a line, and the three parts of a gradient. */
    FLOAT_ROWS = 4 * ROWS,
    /* These rows then stay in the first-level cache. */
    STRIP_SAMPLES = 768,
    LOWEST_BAND = 32,
    WORK_OF_SAMPLE = 8,
    /* A narrow strip's next rows are too far apart for the processor to foresee. */
    LEAD_ROWS = 6
};

typedef struct thinning_pass {
    pxf_window_pass tiles;
    int64_t floats_offset, pitch, results_offset;
} thinning_pass;

static void load_line(const pxf_tile *tile, int64_t y, float *line) {
    const pxf_shape *shape = &tile->owner->pass->window.shape;
    const pxf_kernels *kernels = tile->owner->kernels;
    const pxf_upcoming lines = pxf_upcoming_lines(tile, y + LEAD_ROWS);
    const pxf_upcoming results = pxf_upcoming_results(tile, y + LEAD_ROWS);
    pxf_prefetch_bytes(lines.first, lines.bytes);
    pxf_prefetch_bytes(results.first, results.bytes);
    if (shape->type == PXF_F32) {
        pxf_tile_copy_line(tile, y, (char *)line);
        return;
    }
    const pxf_operands operands = {{pxf_tile_line(tile, y, tile->site.buffer)}, {-1}, .streams = false};
    kernels->widen[shape->type](line, &operands, (tile->width + 2 * PXF_THINNING_REACH) * shape->channels);
}

/* Of row y, from one pixel left of the tile to one right of it. */
static void find_gradients(const pxf_tile *tile, int64_t y, float *const lines[ROWS], const pxf_gradient_row *row) {
    const pxf_shape *shape = &tile->owner->pass->window.shape;
    const size_t pixel_bytes = (size_t)shape->channels * sizeof(float);
    if (y < 0 || y >= shape->height) {
        memset(row->magnitudes, 0, (size_t)(tile->width + 2) * pixel_bytes);
        return;
    }
    pxf_thinning_kernels_of(tile->owner->kernels)
        ->differentiate(row, lines, shape->channels, (tile->width + 2) * shape->channels);
    if (tile->x == 0)
        memset(row->magnitudes, 0, pixel_bytes);
    if (tile->x + tile->width == shape->width)
        memset(row->magnitudes + (tile->width + 1) * shape->channels, 0, pixel_bytes);
}

static void run_tile(const pxf_tile *tile) {
    const thinning_pass *self = (const thinning_pass *)tile->owner;
    const pxf_thinning *filter = &self->tiles.pass->thinning;
    const int64_t pitch = self->pitch / (int64_t)sizeof(float);
    float *lines[ROWS];
    pxf_gradient_row rows[ROWS];
    for (int64_t k = 0; k < ROWS; k++) {
        lines[k] = (float *)(tile->scratch + self->floats_offset) + FLOAT_ROWS / ROWS * k * pitch;
        rows[k] = (pxf_gradient_row){lines[k] + pitch, lines[k] + 2 * pitch, lines[k] + 3 * pitch};
    }
    for (int64_t y = tile->top - 2 * PXF_THINNING_REACH; y < tile->bottom && !pxf_tile_is_interrupted(tile); y++) {
        float *const line = lines[0];
        const pxf_gradient_row row = rows[0];
        for (int k = 0; k < ROWS; k++) {
            lines[k] = k + 1 < ROWS ? lines[k + 1] : line;
            rows[k] = k + 1 < ROWS ? rows[k + 1] : row;
        }
        load_line(tile, y + PXF_THINNING_REACH, line);
        if (y + 1 >= tile->top - 1)
            find_gradients(tile, y + 1, lines, &row);
        if (y < tile->top)
            continue;
        void *marks = pxf_tile_results(tile, y, tile->scratch + self->results_offset);
        pxf_thinning_kernels_of(self->tiles.kernels)
            ->thin(marks, rows, filter, tile->width * filter->window.shape.channels);
        pxf_tile_store(tile, y, marks);
    }
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    thinning_pass *self = (thinning_pass *)base;
    const int64_t channels = setting->pass->window.shape.channels;
    const pxf_tiling tiling = {.widest = STRIP_SAMPLES / channels,
                               .lowest = LOWEST_BAND,
                               .work_of_pixel = (double)(WORK_OF_SAMPLE * channels)};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    const int64_t line_samples = (self->tiles.strip_width + 2 * PXF_THINNING_REACH) * channels;
    self->pitch = pxf_spread_pitch(line_samples * (int64_t)sizeof(float) + PXF_FILTER_SLACK);
    self->floats_offset = pxf_reserve_scratch(&self->tiles, FLOAT_ROWS * self->pitch);
    self->results_offset = pxf_reserve_scratch(&self->tiles, self->tiles.result_bytes);
    return PXF_OK;
}

const pxf_pass_runner pxf_thinning_runner = {
    PXF_WINDOW_RUNNER("gradients of three rows", thinning_pass, prepare, pxf_window_pass_release, run_tile)};

/* ABOVE_SPREAD on f32. The sums along each row go through a ring, and are added down its columns. */
#include "core/error.h"
#include "core/memory.h"
#include "primitives/sums/cpu/sums_pass.h"

enum {
    /* Each band sums the rows of its halo again, so it should be this many windows high. */
    WINDOWS_PER_BAND = 8,
    SAMPLE_BYTES = 2 * sizeof(double),
    /* Sums are written for two vectors of floats at a time. */
    STEP_BYTES = 2 * PXF_WIDEST_VECTOR / sizeof(float) * SAMPLE_BYTES
};

pxf_status pxf_prepare_float_spread(pxf_float_spread_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_window *window = &setting->pass->window;
    const int64_t pixel_bytes = SAMPLE_BYTES * window->shape.channels;
    pxf_window_pass *tiles = &self->tiles;
    self->ring = pxf_plan_ring(window);
    const pxf_tiling tiling = {.widest = PXF_TILE_CACHE_BYTES / ((self->ring.slots + 1) * 2 * pixel_bytes),
                               .lowest = WINDOWS_PER_BAND * window->height,
                               .work_of_pixel = (window->width + window->height) * window->shape.channels};
    PXF_TRY(pxf_window_pass_init(tiles, setting, &tiling, error));
    pxf_reserve_ring(&self->ring, tiles, pxf_round_up(tiles->strip_width * pixel_bytes, STEP_BYTES));
    self->spare_offset = pxf_reserve_scratch(tiles, 2 * tiles->line_bytes + PXF_FILTER_SLACK);
    for (int row = 0; row < 2; row++) {
        self->centres_offset[row] = pxf_reserve_scratch(tiles, tiles->strip_width * tiles->loader.pixel_bytes);
        self->results_offset[row] = pxf_reserve_scratch(tiles, tiles->result_bytes);
    }
    return PXF_OK;
}

static void enter(const pxf_tile *tile, int64_t y, char *entry) {
    const pxf_float_spread_pass *self = (const pxf_float_spread_pass *)tile->owner;
    const pxf_window *window = &self->tiles.pass->window;
    for (int row = 0; row < 2; row++)
        pxf_sums_kernels_of(self->tiles.kernels)
            ->sum_floats(window, entry + row * self->ring.half_bytes, pxf_tile_line(tile, y + row, tile->site.buffer),
                         tile->scratch + self->spare_offset, tile->width * window->shape.channels);
}

static void finish(const pxf_tile *tile, int64_t y, char *const window[]) {
    const pxf_float_spread_pass *self = (const pxf_float_spread_pass *)tile->owner;
    const pxf_sums *sums = &self->tiles.pass->sums;
    pxf_spread_rows rows = {.window = window,
                            .half_bytes = self->ring.half_bytes,
                            .count = tile->width * sums->window.shape.channels,
                            .upcoming = pxf_upcoming_lines(tile, y - sums->window.anchor_y + 2 * self->ring.window)};
    for (int row = 0; row < 2; row++) {
        rows.centres[row] = pxf_tile_pixels(tile, y + row, sums->window.anchor_x, tile->width,
                                            tile->scratch + self->centres_offset[row]);
        rows.results[row] = pxf_tile_results(tile, y + row, tile->scratch + self->results_offset[row]);
    }
    pxf_sums_kernels_of(self->tiles.kernels)->compare_floats(sums, &rows);
    for (int row = 0; row < 2; row++)
        pxf_tile_store(tile, y + row, rows.results[row]);
}

void pxf_run_float_spread(const pxf_tile *tile) {
    pxf_sweep_ring(&((const pxf_float_spread_pass *)tile->owner)->ring, tile, (pxf_ring_steps){enter, finish});
}

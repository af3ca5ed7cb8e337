/* Medians by selection networks, several rows of results at a time. */
#include "core/error.h"
#include "core/memory.h"
#include "cpu/rank/median_pass.h"

enum {
    ROWS = PXF_MOST_NETWORK_ROWS
};

pxf_status pxf_prepare_small_median(pxf_median_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_window *window = &setting->pass->window;
    const int64_t pixel_bytes = pxf_pixel_bytes(&window->shape), lines = ROWS + window->height - 1;
    const pxf_tiling tiling = {.widest = PXF_TILE_CACHE_BYTES / (lines + 2 * ROWS) / pixel_bytes,
                               .lowest = 4 * ROWS,
                               .work_of_pixel = (double)(pixel_bytes * window->width * window->height) / 4};
    PXF_TRY(pxf_window_pass_init(&self->window, setting, &tiling, error));
    self->lines_pitch = pxf_spread_pitch(self->window.line_bytes);
    self->lines_offset = pxf_reserve_scratch(&self->window, lines * self->lines_pitch);
    self->results_pitch = pxf_spread_pitch(self->window.result_bytes);
    self->results_offset = pxf_reserve_scratch(&self->window, ROWS * self->results_pitch);
    return PXF_OK;
}

static const char *load_keys(const pxf_median_pass *self, const pxf_tile *tile, int64_t y) {
    const pxf_window *window = &self->window.pass->window;
    const int64_t slot = (y - tile->top + window->anchor_y) % (ROWS + window->height - 1);
    char *buffer = tile->scratch + self->lines_offset + slot * self->lines_pitch;
    const char *line = pxf_tile_line(tile, y, buffer);
    if (window->shape.type != PXF_F32)
        return line;
    const int64_t count = (tile->width + window->width - 1) * window->shape.channels;
    self->window.kernels->rank->to_keys(buffer, line, count, PXF_HIGHEST_KEY);
    return buffer;
}

void pxf_run_small_median(const pxf_median_pass *self, const pxf_tile *tile) {
    const pxf_window *window = &self->window.pass->window;
    const pxf_rank_kernels *kernels = self->window.kernels->rank;
    const int64_t pixel_bytes = self->window.loader.pixel_bytes;
    const int32_t shared = window->height - 1;
    pxf_network_rows job = {window->width, window->height, .pixel_bytes = pixel_bytes,
                            .bytes = tile->width * pixel_bytes};
    for (int32_t r = 0; r < shared; r++)
        job.lines[r] = load_keys(self, tile, tile->top - window->anchor_y + r);
    for (int64_t y = tile->top; y < tile->bottom; y += ROWS) {
        job.rows = (int32_t)pxf_min(ROWS, tile->bottom - y);
        for (int32_t r = 0; r < job.rows; r++) {
            job.lines[shared + r] = load_keys(self, tile, y + window->anchor_y + r);
            job.results[r] =
                pxf_tile_results(tile, y + r, tile->scratch + self->results_offset + r * self->results_pitch);
            job.next_lines[r] =
                pxf_address_or(pxf_upcoming_lines(tile, y + ROWS + window->anchor_y + r), job.results[r]);
            job.next_results[r] = pxf_address_or(pxf_upcoming_results(tile, y + ROWS + r), job.results[r]);
        }
        kernels->networks[window->shape.type](&job);
        for (int32_t r = 0; r < job.rows; r++) {
            if (window->shape.type == PXF_F32)
                kernels->from_keys(job.results[r], tile->width * window->shape.channels);
            pxf_tile_store(tile, y + r, job.results[r]);
        }
        memmove((void *)job.lines, (const void *)(job.lines + ROWS), (size_t)shared * sizeof *job.lines);
    }
}

#include "backends/cpu/window/small_window_pass.h"

#include "core/error.h"

enum {
    ROWS = PXF_MOST_GROUP_ROWS
};

pxf_status pxf_prepare_small_window(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_small_method method,
                                    pxf_error *error) {
    pxf_small_window_pass *self = (pxf_small_window_pass *)base;
    const pxf_window *window = &setting->pass->window;
    const int64_t pixel_bytes = pxf_pixel_bytes(&window->shape), lines = ROWS + window->height - 1;
    const pxf_tiling tiling = {.widest = PXF_TILE_CACHE_BYTES / (lines + 2 * ROWS) / pixel_bytes,
                               .lowest = 4 * ROWS,
                               .work_of_pixel = (double)(pixel_bytes * window->width * window->height) / 4};
    PXF_TRY(pxf_window_pass_init(&self->window, setting, &tiling, error));
    self->method = method;
    self->lines_pitch =
        pxf_spread_pitch(self->window.line_bytes + (PXF_LINE_PIECES - 1) * (window->width - 1) * pixel_bytes);
    self->lines_offset = pxf_reserve_scratch(&self->window, lines * self->lines_pitch);
    self->results_pitch = pxf_spread_pitch(self->window.result_bytes);
    self->results_offset = pxf_reserve_scratch(&self->window, ROWS * self->results_pitch);
    return PXF_OK;
}

/* Some columns of a tile. */
typedef struct tile_piece {
    int64_t first, width;
    char *lines; /* where its part of the first slot is */
    pxf_row_group job;
} tile_piece;

static const char *load_line(const pxf_small_window_pass *self, const pxf_tile *tile, const tile_piece *part,
                             int64_t y) {
    const pxf_window *window = &self->window.pass->window;
    const int64_t slot = (y - tile->top + window->anchor_y) % (ROWS + window->height - 1);
    const int64_t pixels = part->width + window->width - 1;
    char *buffer = part->lines + slot * self->lines_pitch;
    const char *line = pxf_tile_pixels(tile, y, part->first, pixels, buffer);
    if (!self->method.takes_keys)
        return line;
    pxf_key_kernels_of(self->window.kernels)->to_keys(buffer, line, pixels * window->shape.channels, PXF_HIGHEST_KEY);
    return buffer;
}

/* `whole` has the rows of results, and what to fetch, for the tile's full width. */
static void run_piece(const pxf_small_window_pass *self, const pxf_tile *tile, tile_piece *part,
                      const pxf_row_group *whole, int64_t y) {
    pxf_row_group *job = &part->job;
    const int32_t shared = job->height - 1;
    const int64_t offset = part->first * job->pixel_bytes;
    for (int32_t r = 0; r < shared; r++)
        job->lines[r] = y == tile->top ? load_line(self, tile, part, y - shared / 2 + r) : job->lines[ROWS + r];
    job->rows = whole->rows;
    for (int32_t r = 0; r < job->rows; r++) {
        job->lines[shared + r] = load_line(self, tile, part, y + shared / 2 + r);
        job->results[r] = whole->results[r] + offset;
        job->next_lines[r] = whole->next_lines[r] + (uintptr_t)offset;
        job->next_results[r] = whole->next_results[r] + (uintptr_t)offset;
    }
    self->method.kernel(job);
}

static int cut_pieces(const pxf_small_window_pass *self, const pxf_tile *tile, tile_piece pieces[PXF_LINE_PIECES]) {
    const pxf_window *window = &self->window.pass->window;
    const int64_t pixel_bytes = self->window.loader.pixel_bytes, reach = window->width - 1;
    /* Kernels walk along many rows at once. Where those would meet in the same sets of the cache, they are copied. */
    const pxf_cuts cuts = pxf_rows_collide(tile->site.image) ? (pxf_cuts){{0, 0, 0, tile->width}}
                                                             : pxf_cut_results(tile, tile->width, reach);
    int count = 0;
    for (int k = 0; k < PXF_LINE_PIECES; k++) {
        const int64_t first = cuts.at[k], width = cuts.at[k + 1] - first;
        if (width)
            pieces[count++] =
                (tile_piece){first,
                             width,
                             tile->scratch + self->lines_offset + (first + k * reach) * pixel_bytes,
                             {window->width, window->height, .pixel_bytes = pixel_bytes, .bytes = width * pixel_bytes,
                              .is_cross = self->method.is_cross, .missing_key = self->method.missing_key}};
    }
    return count;
}

void pxf_run_small_window_tile(const pxf_tile *tile) {
    const pxf_small_window_pass *self = (const pxf_small_window_pass *)tile->owner;
    const pxf_window *window = &self->window.pass->window;
    tile_piece pieces[PXF_LINE_PIECES];
    const int piece_count = cut_pieces(self, tile, pieces);
    pxf_row_group job;
    for (int64_t y = tile->top; y < tile->bottom; y += ROWS) {
        job.rows = (int32_t)pxf_min(ROWS, tile->bottom - y);
        const pxf_upcoming lines = pxf_upcoming_lines(tile, y + ROWS + window->anchor_y);
        const pxf_upcoming results = pxf_upcoming_results(tile, y + ROWS);
        for (int32_t r = 0; r < job.rows; r++) {
            job.results[r] =
                pxf_tile_results(tile, y + r, tile->scratch + self->results_offset + r * self->results_pitch);
            job.next_lines[r] = pxf_address_or(lines, job.results[0]) + (uintptr_t)(r * lines.apart);
            job.next_results[r] = pxf_address_or(results, job.results[0]) + (uintptr_t)(r * results.apart);
        }
        for (int k = 0; k < piece_count; k++)
            run_piece(self, tile, &pieces[k], &job, y);
        for (int32_t r = 0; r < job.rows; r++) {
            if (self->method.takes_keys)
                pxf_key_kernels_of(self->window.kernels)
                    ->from_keys(job.results[r], tile->width * window->shape.channels);
            if (!tile->is_direct)
                pxf_tile_store(tile, y + r, job.results[r]);
        }
    }
}

/* Medians by selection networks, and extremes of 3x3, several rows of results at a time. */
#include "core/error.h"
#include "core/memory.h"
#include "cpu/rank/median_pass.h"

enum {
    ROWS = PXF_MOST_NETWORK_ROWS
};

static void choose_network(pxf_median_pass *self, const pxf_pass *pass, const pxf_rank_kernels *kernels) {
    const bool is_extreme = pass->kind == PXF_PASS_EXTREME;
    const pxf_type type = pass->window.shape.type;
    self->network = is_extreme ? kernels->extremes_of_3x3[type][pass->extreme.greatest] : kernels->networks[type];
    self->is_cross = is_extreme && !pxf_extreme_is_rectangle(&pass->extreme);
}

pxf_status pxf_prepare_small_median(pxf_median_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_window *window = &setting->pass->window;
    const int64_t pixel_bytes = pxf_pixel_bytes(&window->shape), lines = ROWS + window->height - 1;
    const pxf_tiling tiling = {.widest = PXF_TILE_CACHE_BYTES / (lines + 2 * ROWS) / pixel_bytes,
                               .lowest = 4 * ROWS,
                               .work_of_pixel = (double)(pixel_bytes * window->width * window->height) / 4};
    PXF_TRY(pxf_window_pass_init(&self->window, setting, &tiling, error));
    choose_network(self, setting->pass, setting->kernels->rank);
    self->lines_pitch =
        pxf_spread_pitch(self->window.line_bytes + (PXF_LINE_PIECES - 1) * (window->width - 1) * pixel_bytes);
    self->lines_offset = pxf_reserve_scratch(&self->window, lines * self->lines_pitch);
    self->results_pitch = pxf_spread_pitch(self->window.result_bytes);
    self->results_offset = pxf_reserve_scratch(&self->window, ROWS * self->results_pitch);
    return PXF_OK;
}

/* Some columns of a tile. */
typedef struct piece {
    int64_t first, width;
    char *lines; /* where its part of the first slot is */
    pxf_network_rows job;
} piece;

static const char *load_keys(const pxf_median_pass *self, const pxf_tile *tile, const piece *part, int64_t y) {
    const pxf_window *window = &self->window.pass->window;
    const int64_t slot = (y - tile->top + window->anchor_y) % (ROWS + window->height - 1);
    const int64_t pixels = part->width + window->width - 1;
    char *buffer = part->lines + slot * self->lines_pitch;
    const char *line = pxf_tile_pixels(tile, y, part->first, pixels, buffer);
    if (window->shape.type != PXF_F32)
        return line;
    self->window.kernels->rank->to_keys(buffer, line, pixels * window->shape.channels, PXF_HIGHEST_KEY);
    return buffer;
}

/* `whole` has the rows of results, and what to fetch, for the tile's full width. */
static void run_piece(const pxf_median_pass *self, const pxf_tile *tile, piece *part, const pxf_network_rows *whole,
                      int64_t y) {
    pxf_network_rows *job = &part->job;
    const int32_t shared = job->height - 1;
    const int64_t offset = part->first * job->pixel_bytes;
    for (int32_t r = 0; r < shared; r++)
        job->lines[r] = y == tile->top ? load_keys(self, tile, part, y - shared / 2 + r) : job->lines[ROWS + r];
    job->rows = whole->rows;
    for (int32_t r = 0; r < job->rows; r++) {
        job->lines[shared + r] = load_keys(self, tile, part, y + shared / 2 + r);
        job->results[r] = whole->results[r] + offset;
        job->next_lines[r] = whole->next_lines[r] + (uintptr_t)offset;
        job->next_results[r] = whole->next_results[r] + (uintptr_t)offset;
    }
    self->network(job);
}

static int cut_pieces(const pxf_median_pass *self, const pxf_tile *tile, piece pieces[PXF_LINE_PIECES]) {
    const pxf_window *window = &self->window.pass->window;
    const int64_t pixel_bytes = self->window.loader.pixel_bytes, reach = window->width - 1;
    /* Kernels walk along many rows at once. Where those would meet in the same sets of the cache, they are copied. */
    const pxf_cuts cuts = pxf_rows_collide(tile->site.image) ? (pxf_cuts){{0, 0, 0, tile->width}}
                                                             : pxf_cut_results(tile, tile->width, reach);
    int count = 0;
    for (int k = 0; k < PXF_LINE_PIECES; k++) {
        const int64_t first = cuts.at[k], width = cuts.at[k + 1] - first;
        if (width)
            pieces[count++] = (piece){first,
                                      width,
                                      tile->scratch + self->lines_offset + (first + k * reach) * pixel_bytes,
                                      {window->width, window->height, .pixel_bytes = pixel_bytes,
                                       .bytes = width * pixel_bytes, .is_cross = self->is_cross}};
    }
    return count;
}

void pxf_run_small_median(const pxf_median_pass *self, const pxf_tile *tile) {
    const pxf_window *window = &self->window.pass->window;
    piece pieces[PXF_LINE_PIECES];
    const int piece_count = cut_pieces(self, tile, pieces);
    pxf_network_rows job;
    for (int64_t y = tile->top; y < tile->bottom; y += ROWS) {
        job.rows = (int32_t)pxf_min(ROWS, tile->bottom - y);
        for (int32_t r = 0; r < job.rows; r++) {
            job.results[r] =
                pxf_tile_results(tile, y + r, tile->scratch + self->results_offset + r * self->results_pitch);
            job.next_lines[r] =
                pxf_address_or(pxf_upcoming_lines(tile, y + ROWS + window->anchor_y + r), job.results[r]);
            job.next_results[r] = pxf_address_or(pxf_upcoming_results(tile, y + ROWS + r), job.results[r]);
        }
        for (int k = 0; k < piece_count; k++)
            run_piece(self, tile, &pieces[k], &job, y);
        for (int32_t r = 0; r < job.rows; r++) {
            if (window->shape.type == PXF_F32)
                self->window.kernels->rank->from_keys(job.results[r], tile->width * window->shape.channels);
            pxf_tile_store(tile, y + r, job.results[r]);
        }
    }
}

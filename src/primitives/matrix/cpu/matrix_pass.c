/* A matrix pass. Lines go into a ring in the form that the arithmetic wants, and the weights are applied there. */
#include "backends/cpu/window/ring.h"
#include "core/error.h"
#include "core/memory.h"
#include "primitives/matrix/cpu/kernels.h"

enum {
    /* Each band loads the rows of its halo again, which is cheap beside filtering them. */
    LOWEST_BAND = 32,
    /* A byte of the ring takes about as long over this many taps as a sample does in a simple kernel. */
    TAPS_PER_WORK = 8
};

typedef struct matrix_pass {
    pxf_window_pass tiles;
    const pxf_matrix_row_kernels *kernels;
    pxf_arranged_matrix matrix;
    pxf_ring ring;
    int64_t lines_offset[2], results_offset[2];
} matrix_pass;

static void enter(const pxf_tile *tile, int64_t y, char *entry) {
    const matrix_pass *self = (const matrix_pass *)tile->owner;
    const pxf_window *window = &self->matrix.filter.window;
    const pxf_cuts cuts = pxf_cut_line(tile, tile->width + window->width - 1);
    for (int piece = 0; piece < PXF_LINE_PIECES; piece++) {
        const int64_t first = cuts.at[piece], pixels = cuts.at[piece + 1] - first;
        if (!pixels)
            continue;
        const char *lines[2];
        for (int row = 0; row < 2; row++)
            lines[row] = pxf_tile_pixels(tile, y + row, first, pixels, tile->scratch + self->lines_offset[row]);
        self->kernels->enter(&self->matrix, entry, lines, first * window->shape.channels,
                             pixels * window->shape.channels);
    }
}

static void finish(const pxf_tile *tile, int64_t y, char *const entries[]) {
    const matrix_pass *self = (const matrix_pass *)tile->owner;
    const pxf_window *window = &self->matrix.filter.window;
    void *results[2];
    for (int row = 0; row < 2; row++)
        results[row] = pxf_tile_results(tile, y + row, tile->scratch + self->results_offset[row]);
    const pxf_upcoming upcoming[2] = {pxf_upcoming_lines(tile, y - window->anchor_y + 2 * self->ring.window),
                                      pxf_upcoming_results(tile, y + 2)};
    self->kernels->apply(&self->matrix, results, entries, tile->width * window->shape.channels, upcoming);
    for (int row = 0; row < 2; row++)
        pxf_tile_store(tile, y + row, results[row]);
}

static void run_tile(const pxf_tile *tile) {
    const matrix_pass *self = (const matrix_pass *)tile->owner;
    pxf_sweep_ring(&self->ring, tile, (pxf_ring_steps){enter, finish});
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    matrix_pass *self = (matrix_pass *)base;
    const pxf_matrix *filter = &setting->pass->matrix;
    const pxf_window *window = &filter->window;
    const pxf_matrix_kernels *kernels = pxf_matrix_kernels_of(setting->kernels);
    self->kernels = filter->arithmetic == PXF_ARITHMETIC_FIXED ? &kernels->fixed : &kernels->real;
    PXF_TRY(pxf_matrix_init(&self->matrix, filter, error));
    self->ring = pxf_plan_ring(window);

    const int64_t pixel_bytes = pxf_matrix_number_bytes(&self->matrix) * window->shape.channels;
    const pxf_tiling tiling = {
        /* What is loaded and what is stored count as two more entries. */
        .widest = pxf_max(PXF_TILE_CACHE_BYTES / ((self->ring.slots + 2) * 2 * pixel_bytes), window->width),
        .lowest = LOWEST_BAND,
        .work_of_pixel = (double)pixel_bytes * (1 + (double)window->width * window->height / TAPS_PER_WORK)};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    pxf_reserve_ring(&self->ring, &self->tiles, (self->tiles.strip_width + window->width - 1) * pixel_bytes);
    self->matrix.half_bytes = self->ring.half_bytes;
    for (int row = 0; row < 2; row++) {
        self->lines_offset[row] = pxf_reserve_scratch(&self->tiles, self->tiles.line_bytes);
        self->results_offset[row] = pxf_reserve_scratch(&self->tiles, self->tiles.result_bytes);
    }
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_window_pass_release(base);
    pxf_matrix_free(&((matrix_pass *)base)->matrix);
}

const pxf_pass_runner pxf_matrix_runner = {
    PXF_WINDOW_RUNNER("matrix over a ring", matrix_pass, prepare, release, run_tile)};

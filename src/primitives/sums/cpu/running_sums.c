/* Sums of integers. As the window moves down a row, its totals gain one line and lose another. */
#include "core/error.h"
#include "core/memory.h"
#include "primitives/sums/cpu/sums_pass.h"

enum {
    /* A tile starts by summing a window's height of rows and a window's width of columns that give no results. */
    WINDOWS_PER_BAND = 2,
    WINDOWS_PER_STRIP = 8,
    LOWEST_BAND = 64,
    /* For each thread. Beyond it, loading lines again costs less than the memory is worth. */
    MOST_KEPT_BYTES = 8 << 20,
    /* Of a sample in one running sum, beside one in a simple kernel. */
    WORK_OF_SUM = 4
};

static int64_t totals_pixel_bytes(const pxf_running_sum *running) {
    return running->channels * pxf_max(running->total_bytes, sizeof(uint32_t));
}

static void lay_out_scratch(pxf_running_pass *self) {
    pxf_window_pass *tiles = &self->tiles;
    const pxf_window *window = &tiles->pass->window;
    self->line_step = pxf_round_up(tiles->line_bytes + PXF_FILTER_SLACK, PXF_WIDEST_VECTOR);
    self->keeps_lines = (window->height + 1) * self->line_step <= MOST_KEPT_BYTES;
    self->line_count = self->keeps_lines ? window->height + 1 : 2;
    self->lines_offset = pxf_reserve_scratch(tiles, self->line_count * self->line_step);
    for (int k = 0; k < self->box.running_count; k++) {
        self->totals_bytes[k] =
            (tiles->strip_width + window->width - 1) * totals_pixel_bytes(&self->box.running[k]) + PXF_FILTER_SLACK;
        self->totals_offset[k] = pxf_reserve_scratch(tiles, PXF_TOTALS_LEAD + self->totals_bytes[k]) + PXF_TOTALS_LEAD;
    }
    self->spare_offset = pxf_reserve_scratch(tiles, pxf_max(self->totals_bytes[0], self->totals_bytes[1]));
    self->results_offset = pxf_reserve_scratch(tiles, tiles->result_bytes);
}

pxf_status pxf_prepare_running_sums(pxf_running_pass *self, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_window *window = &setting->pass->window;
    pxf_box_init(&self->box, &setting->pass->sums);
    int64_t pixel_bytes = 4 * pxf_pixel_bytes(&window->shape); /* entering, leaving, the centre and the result */
    for (int k = 0; k < self->box.running_count; k++)
        pixel_bytes += totals_pixel_bytes(&self->box.running[k]);
    const int64_t keepable = MOST_KEPT_BYTES / 4 / (window->height * pxf_pixel_bytes(&window->shape));
    const pxf_tiling tiling = {
        .widest = pxf_max(pxf_min(PXF_TILE_CACHE_BYTES / pixel_bytes, keepable), WINDOWS_PER_STRIP * window->width),
        .lowest = pxf_max(WINDOWS_PER_BAND * window->height, LOWEST_BAND),
        .work_of_pixel = WORK_OF_SUM * self->box.running_count * window->shape.channels};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    lay_out_scratch(self);
    return PXF_OK;
}

/* Lines are numbered from the first that the tile needs. Where they are not kept, `place` is which of two to use. */
static char *line_memory(const pxf_tile *tile, int64_t line, int place) {
    const pxf_running_pass *self = (const pxf_running_pass *)tile->owner;
    return tile->scratch + self->lines_offset + (self->keeps_lines ? line % self->line_count : place) * self->line_step;
}

static int64_t row_of_line(const pxf_tile *tile, int64_t line) {
    return tile->top - tile->owner->pass->window.anchor_y + line;
}

static const char *earlier_line(const pxf_tile *tile, int64_t line) {
    char *memory = line_memory(tile, line, 1);
    if (!((const pxf_running_pass *)tile->owner)->keeps_lines)
        pxf_tile_copy_line(tile, row_of_line(tile, line), memory);
    return memory;
}

/* The first of the two rows, in two halves. */
static pxf_upcoming one_row(pxf_upcoming rows) {
    return (pxf_upcoming){rows.first, rows.bytes / 2, rows.bytes / 2};
}

static int64_t line_samples(const pxf_tile *tile) {
    const pxf_window *window = &tile->owner->pass->window;
    return (tile->width + window->width - 1) * window->shape.channels;
}

static void take_line(const pxf_tile *tile, int64_t line) {
    const pxf_running_pass *self = (const pxf_running_pass *)tile->owner;
    const pxf_window *window = &self->box.sums.window;
    char *entering = line_memory(tile, line, 0);
    pxf_tile_copy_line(tile, row_of_line(tile, line), entering);
    pxf_slide slide = {entering, line < window->height ? NULL : earlier_line(tile, line - window->height),
                       tile->scratch + self->spare_offset, line_samples(tile),
                       one_row(pxf_upcoming_lines(tile, row_of_line(tile, line + 1)))};
    for (int k = 0; k < self->box.running_count; k++) {
        pxf_sums_kernels_of(self->tiles.kernels)
            ->slide(&self->box.running[k], tile->scratch + self->totals_offset[k], &slide);
        slide.upcoming = (pxf_upcoming){0};
    }
}

static void give_row(const pxf_tile *tile, int64_t y) {
    const pxf_running_pass *self = (const pxf_running_pass *)tile->owner;
    const pxf_sums *sums = &self->box.sums;
    pxf_box_row row = {.results = pxf_tile_results(tile, y, tile->scratch + self->results_offset),
                       .totals = {tile->scratch + self->totals_offset[0], tile->scratch + self->totals_offset[1]},
                       .count = tile->width * sums->window.shape.channels,
                       .upcoming = one_row(pxf_upcoming_results(tile, y + 1))};
    if (sums->statistic == PXF_ABOVE_MEAN || sums->statistic == PXF_ABOVE_SPREAD)
        row.centres = earlier_line(tile, y - tile->top + sums->window.anchor_y) +
                      sums->window.anchor_x * self->tiles.loader.pixel_bytes;
    pxf_sums_kernels_of(self->tiles.kernels)->evaluate(&self->box, &row);
    pxf_tile_store(tile, y, row.results);
}

void pxf_run_running_sums(const pxf_tile *tile) {
    const pxf_running_pass *self = (const pxf_running_pass *)tile->owner;
    const int64_t height = self->box.sums.window.height;
    for (int k = 0; k < self->box.running_count; k++)
        memset(tile->scratch + self->totals_offset[k] - PXF_TOTALS_LEAD, 0,
               (size_t)(PXF_TOTALS_LEAD + self->totals_bytes[k]));
    for (int64_t line = 0; line < height; line++)
        take_line(tile, line);
    for (int k = 0; k < self->box.running_count; k++)
        pxf_sums_kernels_of(self->tiles.kernels)
            ->settle(&self->box.running[k], tile->scratch + self->totals_offset[k], line_samples(tile));
    give_row(tile, tile->top);
    for (int64_t y = tile->top + 1; y < tile->bottom; y++) {
        take_line(tile, y - tile->top + height - 1);
        give_row(tile, y);
    }
}

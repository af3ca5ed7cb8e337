/* A bilateral pass. Lines go into a ring as planes of floats, and results come back from such planes. */
#include "backends/cpu/window/window_pass.h"
#include "core/error.h"
#include "primitives/bilateral/cpu/kernels.h"

typedef struct bilateral_pass {
    pxf_window_pass tiles;
    int32_t reaches[PXF_MAX_BILATERAL_RADIUS + 1];
    int64_t pitch, slot_bytes; /* floats from plane to plane, and bytes in all of a line's */
    int64_t ring_offset, planes_offset, floats_offset, results_offset;
} bilateral_pass;

static void find_planes(const bilateral_pass *self, char *first, void *planes[]) {
    for (int32_t c = 0; c < self->tiles.pass->filtered.channels; c++)
        planes[c] = (float *)first + c * self->pitch;
}

static char *slot_of(const pxf_tile *tile, int64_t y) {
    const bilateral_pass *self = (const bilateral_pass *)tile->owner;
    const pxf_window *window = &self->tiles.pass->window;
    return tile->scratch + self->ring_offset + (y + window->anchor_y) % window->height * self->slot_bytes;
}

static void enter(const pxf_tile *tile, int64_t y) {
    const bilateral_pass *self = (const bilateral_pass *)tile->owner;
    const pxf_window *window = &self->tiles.pass->window;
    const pxf_kernels *kernels = self->tiles.kernels;
    const int32_t channels = window->shape.channels;
    const int64_t pixels = tile->width + window->width - 1;
    char *floats = channels == 1 ? slot_of(tile, y) : tile->scratch + self->floats_offset;
    const pxf_operands line = {{pxf_tile_line(tile, y, tile->site.buffer)}, {-1}, .number = 0};
    (window->shape.type == PXF_F32 ? kernels->copy : kernels->widen)[window->shape.type](floats, &line,
                                                                                         pixels * channels);
    void *planes[PXF_MAX_CHANNELS];
    find_planes(self, slot_of(tile, y), planes);
    if (channels > 1)
        kernels->split[PXF_F32](planes, floats, channels, pixels);
}

static void finish(const pxf_tile *tile, int64_t y) {
    const bilateral_pass *self = (const bilateral_pass *)tile->owner;
    const pxf_shape *shape = &self->tiles.pass->filtered;
    const pxf_kernels *kernels = self->tiles.kernels;
    char *floats = tile->scratch + (shape->channels == 1 ? self->planes_offset : self->floats_offset);
    void *planes[PXF_MAX_CHANNELS], *results = pxf_tile_results(tile, y, tile->scratch + self->results_offset);
    find_planes(self, tile->scratch + self->planes_offset, planes);
    if (shape->channels > 1)
        kernels->merge[PXF_F32](floats, (const void *const *)planes, shape->channels, tile->width);
    const pxf_operands means = {{floats}, {-1}, .number = 0};
    (shape->type == PXF_F32 ? kernels->copy : kernels->round)[shape->type](results, &means,
                                                                           tile->width * shape->channels);
    pxf_tile_store(tile, y, results);
}

static void run_tile(const pxf_tile *tile) {
    const bilateral_pass *self = (const bilateral_pass *)tile->owner;
    const pxf_bilateral *filter = &self->tiles.pass->bilateral;
    const int32_t radius = filter->window.anchor_y;
    pxf_bilateral_row row = {filter, self->reaches, .results = (float *)(tile->scratch + self->planes_offset),
                             self->pitch, tile->width};
    for (int64_t y = tile->top - radius; y < tile->top + radius; y++)
        enter(tile, y);
    for (int64_t y = tile->top; y < tile->bottom && !pxf_tile_is_interrupted(tile); y++) {
        enter(tile, y + radius);
        for (int32_t k = 0; k <= 2 * radius; k++)
            row.lines[k] = (const float *)slot_of(tile, y - radius + k) + radius;
        pxf_bilateral_kernels_of(self->tiles.kernels)->filter(&row);
        finish(tile, y);
    }
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    bilateral_pass *self = (bilateral_pass *)base;
    const pxf_window *window = &setting->pass->window;
    const int32_t radius = window->anchor_y, channels = window->shape.channels;
    for (int32_t dy = 0; dy <= radius; dy++)
        self->reaches[dy] = (int32_t)sqrt(radius * radius - dy * dy);

    const pxf_tiling tiling = {.widest =
                                   PXF_TILE_CACHE_BYTES / ((window->height + 3) * channels * (int64_t)sizeof(float)),
                               .lowest = 8,
                               .work_of_pixel = 2.0 * channels * window->width * window->height};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    const int64_t plane_bytes =
        pxf_spread_pitch((self->tiles.strip_width + window->width - 1) * (int64_t)sizeof(float) + PXF_WIDEST_VECTOR);
    self->pitch = plane_bytes / (int64_t)sizeof(float);
    self->slot_bytes = plane_bytes * channels;
    self->ring_offset = pxf_reserve_scratch(&self->tiles, window->height * self->slot_bytes);
    self->planes_offset = pxf_reserve_scratch(&self->tiles, self->slot_bytes);
    self->floats_offset = pxf_reserve_scratch(&self->tiles, self->slot_bytes);
    self->results_offset = pxf_reserve_scratch(&self->tiles, self->tiles.result_bytes);
    return PXF_OK;
}

const pxf_pass_runner pxf_bilateral_runner = {
    PXF_WINDOW_RUNNER("planes of floats in a ring", bilateral_pass, prepare, pxf_window_pass_release, run_tile)};

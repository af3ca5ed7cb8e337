/* Projections, whose slices are taken into totals one by one: sums, or the keys of extremes. */
#include <stdlib.h>

#include "backends/cpu/instruction_set.h"
#include "backends/cpu/kernels/numbers.h"
#include "core/error.h"
#include "primitives/axial/cpu/axial_pass.h"

enum {
    TILE_SAMPLES = 8192,
    KEYS_AT_ONCE = 1024
};

typedef struct projection_pass {
    pxf_window_pass window;
    int64_t totals_at, results_at;
} projection_pass;

static size_t total_bytes(const pxf_pass *pass) {
    return pass->axial.operation == PXF_AXIAL_SUM ? pxf_arithmetic_size(pass->axial.arithmetic)
                                                  : pxf_type_size(pass->filtered.type);
}

static void start(const pxf_pass *pass, void *totals, int64_t count) {
    memset(totals, pass->axial.operation == PXF_AXIAL_LEAST ? UINT8_MAX : 0, (size_t)count * total_bytes(pass));
}

static void add(const pxf_pass *pass, const pxf_kernels *kernels, char *totals, const char *samples, int64_t count,
                uintptr_t ahead) {
    const pxf_axial *axial = &pass->axial;
    if (axial->operation == PXF_AXIAL_SUM) {
        pxf_axial_kernels_of(kernels)->add[axial->arithmetic == PXF_ARITHMETIC_DOUBLE][axial->window.shape.type](
            totals, samples, count, ahead);
        return;
    }
    uint64_t keys[KEYS_AT_ONCE];
    const int64_t size = (int64_t)total_bytes(pass), step = pxf_axial_has_keys(axial) ? KEYS_AT_ONCE : count;
    for (int64_t i = 0; i < count; i += step) {
        const int64_t some = pxf_min(step, count - i);
        const char *sources[] = {totals + i * size, samples + i * size};
        if (pxf_axial_has_keys(axial)) {
            pxf_axial_to_keys(axial, kernels, (char *)keys, sources[1], some);
            sources[1] = (const char *)keys;
        }
        pxf_axial_join(axial, kernels, totals + i * size, sources, 2, some, ahead + (uintptr_t)(i * size));
    }
}

/* The quotient of two floats comes out the same through double. */
static void finish(const pxf_pass *pass, const pxf_kernels *kernels, const void *totals, void *results, int64_t count) {
    const pxf_axial *axial = &pass->axial;
    if (axial->operation == PXF_AXIAL_SUM) {
        for (int64_t i = 0; i < count; i++)
            pxf_put_real(
                PXF_F32, results, i,
                (float)(pxf_get_number(axial->arithmetic == PXF_ARITHMETIC_DOUBLE, totals, i) / axial->divisor));
        return;
    }
    memcpy(results, totals, (size_t)count * total_bytes(pass));
    if (pxf_axial_has_keys(axial))
        pxf_axial_from_keys(axial, kernels, results, count);
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    projection_pass *self = (projection_pass *)base;
    pxf_window_pass *window = &self->window;
    PXF_TRY(pxf_axial_tiles(window, setting, TILE_SAMPLES, error));
    const int64_t samples = window->strip_width * setting->pass->filtered.channels;
    self->totals_at = pxf_reserve_scratch(window, samples * (int64_t)total_bytes(setting->pass) * window->band_height);
    self->results_at = pxf_reserve_scratch(window, window->result_bytes);
    return PXF_OK;
}

/* Whether the tile's rows can be read where they lie, as one run. */
static bool is_one_run(const pxf_tile *tile) {
    const pxf_pixel_run pixels = pxf_image_pixel_run(tile->site.image, 0, 0, 0);
    return tile->owner->loader.is_copy && pxf_pixel_run_is_packed(&pixels) &&
           tile->site.image->stride_y == tile->width * pixels.pixel_step;
}

static void run_tile(const pxf_tile *tile) {
    const projection_pass *self = (const projection_pass *)tile->owner;
    const pxf_pass *pass = tile->owner->pass;
    const int64_t count = tile->width * pass->filtered.channels, volume = tile->site.n;
    char *totals = tile->scratch + self->totals_at;
    const int64_t row_bytes = count * (int64_t)total_bytes(pass),
                  rows = is_one_run(tile) ? tile->bottom - tile->top : 1;
    start(pass, totals, (tile->bottom - tile->top) * count);
    for (int64_t z = 0; z < pass->source_depth && !pxf_is_interrupted(); z++)
        for (int64_t y = tile->top; y < tile->bottom; y += rows)
            add(pass, tile->owner->kernels, totals + (y - tile->top) * row_bytes,
                pxf_volume_line(tile, volume, z, y, tile->site.buffer), rows * count,
                (uintptr_t)pxf_axial_upcoming(tile, volume, z + 1, y));
    for (int64_t y = tile->top; y < tile->bottom; y++, totals += row_bytes) {
        void *results = pxf_tile_results(tile, y, tile->scratch + self->results_at);
        finish(pass, tile->owner->kernels, totals, results, count);
        pxf_tile_store(tile, y, results);
    }
}

/* Opening a device has reported a wrong PIXFUSE_CPU, and all instruction sets give the same bytes. */
static pxf_kernels host_kernels(void) {
    pxf_kernels kernels;
    const char *name;
    return pxf_choose_kernels(getenv("PIXFUSE_CPU"), &kernels, &name, NULL) == PXF_OK ? kernels : pxf_plain_kernels;
}

static int64_t slice_samples(const pxf_image *image) {
    return image->shape.width * image->shape.height * image->shape.channels;
}

static void add_slab(const pxf_pass *pass, const pxf_image *slab, int64_t first_slice, void *totals) {
    const pxf_kernels kernels = host_kernels();
    if (first_slice == 0)
        start(pass, totals, slice_samples(slab));
    for (int64_t z = 0; z < slab->shape.batch; z++)
        add(pass, &kernels, totals, pxf_image_row(slab, z, 0), slice_samples(slab), (uintptr_t)totals);
}

static void finish_slabs(const pxf_pass *pass, const void *totals, const pxf_image *result) {
    const pxf_kernels kernels = host_kernels();
    finish(pass, &kernels, totals, pxf_image_row(result, 0, 0), slice_samples(result));
}

static bool accepts(const pxf_pass *pass) {
    return pass->axial.span == PXF_AXIAL_PROJECTION;
}

static const pxf_accumulation accumulation = {total_bytes, add_slab, finish_slabs};

const pxf_pass_runner pxf_projection_runner = {
    PXF_WINDOW_RUNNER("tiles, slice by slice", projection_pass, prepare, pxf_window_pass_release, run_tile),
    .accumulation = &accumulation, .accepts = accepts};

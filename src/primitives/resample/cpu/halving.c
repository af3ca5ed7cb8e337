/* The resample whose every result is the mean of 2x2 samples. On integers it is exact in any arithmetic. */
#include "backends/cpu/kernels/numbers.h"
#include "backends/cpu/window/window_pass.h"
#include "core/error.h"
#include "primitives/resample/cpu/kernels.h"

enum {
    /* Of results. Long runs suit the processor's prefetching. */
    STRIP_BYTES = 16 << 10,
    LOWEST_BAND = 8,
    INPUTS = 4 /* of a result */
};

typedef struct halving_pass {
    pxf_window_pass tiles;
    int64_t lines_offset[2], results_offset;
} halving_pass;

static double weight_of(const pxf_resample_axis *axis, int64_t k) {
    if (axis->arithmetic == PXF_ARITHMETIC_FIXED)
        return ((const int16_t *)axis->weights)[k];
    return pxf_get_number(axis->arithmetic == PXF_ARITHMETIC_DOUBLE, axis->weights, k);
}

/* Whether each position takes the next two inputs, both by this weight. */
static bool takes_pairs(const pxf_resample_axis *axis, double weight) {
    bool takes = axis->pitch == 2;
    for (int64_t i = 0; takes && i < axis->positions; i++)
        takes = axis->reaches[i].first == axis->reaches[0].first + 2 * i && weight_of(axis, 2 * i) == weight &&
                weight_of(axis, 2 * i + 1) == weight;
    return takes;
}

static bool halves(const pxf_pass *pass) {
    const pxf_resample *resample = &pass->resample;
    const pxf_shape *shape = &resample->window.shape;
    const double weight = weight_of(&resample->column, 0);
    int twos = 0;
    const bool is_float = weight == 0.5 && resample->column.arithmetic == PXF_ARITHMETIC_FLOAT &&
                          resample->row.arithmetic == PXF_ARITHMETIC_FLOAT;
    return (shape->type == PXF_F32 ? is_float : frexp(weight, &twos) == 0.5) &&
           shape->channels <= PXF_MOST_HALVED_CHANNELS && takes_pairs(&resample->column, weight) &&
           takes_pairs(&resample->row, 1 / weight / INPUTS);
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    halving_pass *self = (halving_pass *)base;
    const int64_t pixel_bytes = pxf_pixel_bytes(&setting->pass->filtered);
    const pxf_tiling tiling = {
        .widest = STRIP_BYTES / pixel_bytes, .lowest = LOWEST_BAND, .work_of_pixel = (double)(INPUTS * pixel_bytes)};
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    for (int row = 0; row < 2; row++)
        self->lines_offset[row] = pxf_reserve_scratch(&self->tiles, 2 * self->tiles.result_bytes);
    self->results_offset = pxf_reserve_scratch(&self->tiles, self->tiles.result_bytes);
    return PXF_OK;
}

static void run_tile(const pxf_tile *tile) {
    const halving_pass *self = (const halving_pass *)tile->owner;
    const pxf_resample *resample = &self->tiles.pass->resample;
    pxf_load_site site = tile->site;
    for (int64_t y = tile->top; y < tile->bottom; y++) {
        const char *lines[2];
        for (int row = 0; row < 2; row++) {
            site.buffer = tile->scratch + self->lines_offset[row];
            lines[row] = pxf_load(&self->tiles.loader, &site, resample->column.reaches[y].first + row,
                                  resample->row.reaches[tile->x].first, 2 * tile->width);
        }
        char *results = pxf_tile_results(tile, y, tile->scratch + self->results_offset);
        pxf_resample_kernels_of(self->tiles.kernels)->halve(&resample->window.shape, results, lines, tile->width);
        pxf_tile_store(tile, y, results);
    }
}

const pxf_pass_runner pxf_halving_runner = {
    PXF_WINDOW_RUNNER("means of 2x2", halving_pass, prepare, pxf_window_pass_release, run_tile), .accepts = halves};

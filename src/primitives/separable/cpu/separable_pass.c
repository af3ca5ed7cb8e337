/* Choosing a separable pass's tiles and laying out its scratch memory. */
#include "primitives/separable/cpu/separable_pass.h"

#include "core/error.h"
#include "core/memory.h"

enum {
    /* Each band filters the rows of its halo again, so it should be this many windows high. */
    WINDOWS_PER_BAND = 12
};

static pxf_tiling plan_tiling(const pxf_separable *separable, const pxf_ring *ring) {
    const int64_t intermediate_bytes = pxf_intermediate_bytes(separable);
    return (pxf_tiling){
        /* The two lines count as one more entry, and what is loaded and stored as another. */
        .widest = PXF_TILE_CACHE_BYTES / ((ring->slots + 2) * 2 * intermediate_bytes),
        .lowest = WINDOWS_PER_BAND * (int64_t)separable->column.count,
        /* A byte of intermediate values takes about as long over eight taps as a sample does in a simple kernel. */
        .work_of_pixel = (double)intermediate_bytes * (1 + (separable->row.count + separable->column.count) / 8.0),
        .overreach = pxf_line_pixels(separable, 1) - separable->row.count};
}

static void lay_out_scratch(pxf_separable_pass *self) {
    pxf_window_pass *tiles = &self->tiles;
    const pxf_separable *separable = &tiles->pass->separable;
    const int64_t line = pxf_line_pixels(separable, tiles->strip_width);
    pxf_reserve_ring(&self->ring, tiles, tiles->strip_width * pxf_intermediate_bytes(separable));
    self->filter.weave_bytes = pxf_weave_ring(&self->ring);
    for (int row = 0; row < 2; row++) {
        self->offsets.lines[row] =
            pxf_reserve_scratch(tiles, line * pxf_intermediate_bytes(separable) + PXF_FILTER_SLACK);
        self->offsets.results[row] = pxf_reserve_scratch(tiles, tiles->result_bytes);
    }
    self->offsets.unpaired = pxf_reserve_scratch(tiles, tiles->result_bytes);
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_separable_pass *self = (pxf_separable_pass *)base;
    const pxf_separable *separable = &setting->pass->separable;
    self->ring = pxf_plan_ring(&separable->window);
    const pxf_tiling tiling = plan_tiling(separable, &self->ring);
    PXF_TRY(pxf_window_pass_init(&self->tiles, setting, &tiling, error));
    PXF_TRY(pxf_filter_init(&self->filter, separable, error));
    lay_out_scratch(self);
    return PXF_OK;
}

static void release(pxf_cpu_pass *base) {
    pxf_window_pass_release(base);
    pxf_filter_free(&((pxf_separable_pass *)base)->filter);
}

const pxf_pass_runner pxf_separable_runner = {
    PXF_WINDOW_RUNNER("rows through a ring", pxf_separable_pass, prepare, release, pxf_run_separable_tile)};

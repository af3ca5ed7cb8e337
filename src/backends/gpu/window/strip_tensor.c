/* Sizing the filters that run on tensor cores. */
#include "backends/gpu/window/strip_tensor.h"

enum {
    MOST_STEPS_FOR_THREE = 11,
    MAX_WINDOW_STEPS = 40 /* beyond this a thread's window would not stay in registers */
};

/* A thread reads 8 bytes of a row at a time. The block's columns are still to be added to `read`. */
void pxf_size_tensor_row(pxf_strip *strip) {
    strip->first_tap = strip->window_start % 8;
    strip->window_start -= strip->first_tap;
    strip->row_steps = (int32_t)pxf_divide_up(strip->first_tap + PXF_STEP + pxf_strip_span(strip), PXF_STEP);
    strip->read = strip->window_start + PXF_STEP * (strip->row_steps - 1);
    strip->pitch_unit = 32;
}

void pxf_add_tensor_row(pxf_kernel_builder *builder, const pxf_strip *strip, int32_t slabs, pxf_kernel_arguments *a) {
    pxf_kernel_define(builder, "FILTER_LOCAL_BYTES", strip->filter_bytes);
    pxf_kernel_define(builder, "SLABS", slabs);
    pxf_kernel_define(builder, "ROW_STEPS", strip->row_steps);
    a->own.tensor.base = 256;
}

/* What a thread keeps of a tile from step to step: the intermediate values, and for a comparison the windows' centres.
 */
static int32_t tile_registers(const pxf_strip *strip) {
    return 4 * strip->window_steps + (strip->compares ? 2 * (strip->pass->window.anchor_y / PXF_STEP + 1) : 0);
}

/* Measured. Warps that only filter have 128 registers, and a box leaves more of those to its window. The others
 * are too few to cover the latency of a second source. */
static bool can_split(const pxf_strip *strip) {
    const int32_t most_registers = strip->is_box ? 20 : 16;
    return pxf_point_is_copy(&strip->pass->load) && strip->pass->store.source_count == 1 &&
           tile_registers(strip) <= most_registers && pxf_strip_span(strip) <= 64;
}

/* Measured, as is the next. Each fragment of weights that is read serves the tiles that are taken at once, but four of
 * those need registers to spare, and a spill costs more than they save. */
static void choose_split_tiles(pxf_strip *strip) {
    if (tile_registers(strip) <= 8) {
        strip->at_once = strip->row_steps <= 2 ? 4 : 3;
        strip->tiles_per_warp = 2 * strip->at_once;
    } else {
        strip->at_once = tile_registers(strip) + strip->row_steps <= 17 ? 4 : 2;
        strip->tiles_per_warp = 4;
    }
}

static void choose_tiles(pxf_strip *strip) {
    const bool fetches_little = pxf_point_is_copy(&strip->pass->load);
    const int32_t most_for_four = fetches_little ? 9 : 6;
    const int32_t most_for_pairs = fetches_little && !strip->is_box ? 5 : 6;
    /* Three tiles of a window that is too large for four still leave room for two blocks. */
    if (fetches_little && strip->window_steps > most_for_four &&
        pxf_max(strip->window_steps, strip->row_steps) <= MOST_STEPS_FOR_THREE) {
        strip->tiles_per_warp = strip->at_once = 3;
        return;
    }
    strip->tiles_per_warp =
        strip->window_steps <= most_for_four ? 4 : (strip->window_steps <= MAX_WINDOW_STEPS / 2 ? 2 : 1);
    strip->at_once = (int32_t)pxf_min(strip->tiles_per_warp, strip->window_steps > most_for_pairs ? 4 : 2);
    strip->threads *= strip->tiles_per_warp < 4 ? 2 : 1;
}

bool pxf_size_tensor_filter(pxf_strip *strip, int attempt) {
    if (attempt > 1 || !strip->traits->tensor_cores)
        return false;
    pxf_strip_take_whole_steps(strip);
    strip->window_steps = strip->lag_rows / PXF_STEP + 1;
    strip->is_split = attempt == 0 && can_split(strip);
    pxf_size_tensor_row(strip);
    (strip->is_split ? choose_split_tiles : choose_tiles)(strip);
    strip->columns = strip->threads / 32 * strip->tiles_per_warp * PXF_STEP;
    strip->read += strip->columns;
    strip->filter_registers = strip->tiles_per_warp * tile_registers(strip) + 12 * strip->at_once +
                              (strip->is_box ? strip->row_steps : 4 * strip->row_steps + 4);
    strip->filter_bytes = (pxf_slabs(strip->row_steps) + pxf_slabs(strip->window_steps)) * PXF_SLAB_BYTES;
    return strip->window_steps <= MAX_WINDOW_STEPS;
}

void pxf_add_tensor_filter(pxf_kernel_builder *builder, const pxf_strip *strip, const pxf_tensor_taps *taps,
                           pxf_kernel_arguments *a) {
    pxf_add_tensor_row(builder, strip, pxf_slabs(strip->row_steps) + pxf_slabs(strip->window_steps), a);
    pxf_kernel_define(builder, "BLUR", taps->is_blur);
    pxf_kernel_define(builder, "BOX", strip->is_box);
    pxf_kernel_define(builder, "ABOVE_MEAN", strip->compares);
    /* Other filters of any height share a kernel. */
    pxf_kernel_define(builder, "HEIGHT", strip->compares ? strip->pass->window.height : 0);
    pxf_kernel_define(builder, "WINDOW_STEPS", strip->window_steps);
    pxf_kernel_define(builder, "TILES_PER_WARP", strip->tiles_per_warp);
    pxf_kernel_define(builder, "TILES_AT_ONCE", strip->at_once);
    pxf_add_filter_slabs(builder, strip, taps);
}

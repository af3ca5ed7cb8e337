#include "primitives/sums/cpu/sums_pass.h"

#include "backends/cpu/window/small_window_pass.h"

typedef union sums_pass {
    pxf_window_pass tiles;
    pxf_running_pass running;
    pxf_float_spread_pass float_spread;
} sums_pass;

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    sums_pass *self = (sums_pass *)base;
    if (setting->pass->window.shape.type == PXF_F32)
        return pxf_prepare_float_spread(&self->float_spread, setting, error);
    return pxf_prepare_running_sums(&self->running, setting, error);
}

static void run_tile(const pxf_tile *tile) {
    if (tile->owner->pass->window.shape.type == PXF_F32)
        pxf_run_float_spread(tile);
    else
        pxf_run_running_sums(tile);
}

/* At 7, summing afresh for each column of the window costs more than it saves. */
static bool is_small(const pxf_pass *pass) {
    return pxf_is_small_square(&pass->window, 5) && pass->sums.statistic == PXF_ROUNDED_MEAN &&
           pass->window.shape.type == PXF_U8;
}

static pxf_status prepare_small(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    const pxf_small_method method = {.kernel = pxf_sums_kernels_of(setting->kernels)->small_box};
    return pxf_prepare_small_window(base, setting, method, error);
}

static const pxf_pass_runner small_runner = PXF_SMALL_WINDOW_RUNNER(is_small, prepare_small);
const pxf_pass_runner pxf_sums_runner = {
    PXF_WINDOW_RUNNER("window sums", sums_pass, prepare, pxf_window_pass_release, run_tile),
    .special_case = &small_runner};

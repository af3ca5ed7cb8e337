#include "primitives/sums/cpu/sums_pass.h"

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

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    (void)shared;
    const pxf_tile tile = pxf_tile_of_task((const pxf_window_pass *)base, images, task, scratch);
    if (tile.owner->pass->window.shape.type == PXF_F32)
        pxf_run_float_spread(&tile);
    else
        pxf_run_running_sums(&tile);
}

const pxf_pass_runner pxf_sums_runner = {"window sums", sizeof(sums_pass), prepare, pxf_window_pass_release,
                                         .run_task = run_task};

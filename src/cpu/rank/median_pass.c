#include "cpu/rank/median_pass.h"

static bool is_small(const pxf_window *window) {
    return window->width <= PXF_LARGEST_NETWORK && window->height <= PXF_LARGEST_NETWORK;
}

static pxf_status prepare(pxf_cpu_pass *base, const pxf_pass_setting *setting, pxf_error *error) {
    pxf_median_pass *self = (pxf_median_pass *)base;
    if (is_small(&setting->pass->window))
        return pxf_prepare_small_median(self, setting, error);
    return pxf_prepare_large_median(self, setting, error);
}

static void run_task(const pxf_cpu_pass *base, const pxf_image images[], int64_t task, char *scratch, void *shared) {
    (void)shared;
    const pxf_median_pass *self = (const pxf_median_pass *)base;
    const pxf_tile tile = pxf_tile_of_task(&self->window, images, task, scratch);
    if (is_small(&self->window.pass->window))
        pxf_run_small_median(self, &tile);
    else
        pxf_run_large_median(self, &tile);
}

const pxf_pass_runner pxf_median_runner = {"selection", sizeof(pxf_median_pass), prepare, pxf_window_pass_release,
                                           run_task};

/* A pass of window sums. Those of integers run down the tile, and those of floats are added afresh for each window. */
#ifndef PXF_PRIMITIVES_SUMS_CPU_SUMS_PASS_H
#define PXF_PRIMITIVES_SUMS_CPU_SUMS_PASS_H

#include "backends/cpu/window/ring.h"
#include "primitives/sums/cpu/kernels.h"

typedef struct pxf_running_pass {
    pxf_window_pass tiles;
    pxf_box box;
    /* The window's lines are all kept, or loaded again for the centre and once more to leave. */
    bool keeps_lines;
    int64_t line_count, line_step, totals_bytes[2];
    int64_t lines_offset, totals_offset[2], spare_offset, results_offset;
} pxf_running_pass;

pxf_status pxf_prepare_running_sums(pxf_running_pass *self, const pxf_pass_setting *setting, pxf_error *error);
void pxf_run_running_sums(const pxf_tile *tile);

typedef struct pxf_float_spread_pass {
    pxf_window_pass tiles;
    pxf_ring ring;
    int64_t spare_offset, centres_offset[2], results_offset[2];
} pxf_float_spread_pass;

pxf_status pxf_prepare_float_spread(pxf_float_spread_pass *self, const pxf_pass_setting *setting, pxf_error *error);
void pxf_run_float_spread(const pxf_tile *tile);

#endif

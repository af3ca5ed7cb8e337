/* The runner of medians: selection networks for small windows, and histograms for the others. An extreme of 3x3
 * integers goes the way of the networks. */
#ifndef PXF_CPU_RANK_MEDIAN_PASS_H
#define PXF_CPU_RANK_MEDIAN_PASS_H

#include "cpu/rank/kernels.h"
#include "cpu/window_pass.h"

typedef struct pxf_median_pass {
    pxf_window_pass window;
    /* Offsets are into a thread's scratch memory. Rows of results wait there for the store program. */
    int64_t results_offset, results_pitch;
    /* For networks. */
    void (*network)(const pxf_network_rows *job);
    bool is_cross;
    int64_t lines_offset, lines_pitch;
    /* For histograms, which go over a tile block by block and channel by channel. */
    int64_t block_width, block_height;
    int64_t levels_pitch;
    int64_t levels_offset, histograms_offset, found_offset, before_offset;
    int64_t keys_offset, order_offsets[2], tallies_offset, nans_offset;
} pxf_median_pass;

pxf_status pxf_prepare_small_median(pxf_median_pass *self, const pxf_pass_setting *setting, pxf_error *error);
void pxf_run_small_median(const pxf_median_pass *self, const pxf_tile *tile);

pxf_status pxf_prepare_large_median(pxf_median_pass *self, const pxf_pass_setting *setting, pxf_error *error);
void pxf_run_large_median(const pxf_median_pass *self, const pxf_tile *tile);

#endif

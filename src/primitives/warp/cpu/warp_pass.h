/* What the files of the CPU's warp share. */
#ifndef PXF_PRIMITIVES_WARP_CPU_WARP_PASS_H
#define PXF_PRIMITIVES_WARP_CPU_WARP_PASS_H

#include "backends/cpu/window/window_pass.h"
#include "primitives/warp/cpu/kernels.h"

enum {
    /* The most pixels in a row of a patch: the taps of each pixel of a cell's row. */
    PXF_PATCH_WIDTH = PXF_WARP_CELL * PXF_WARP_CUBIC
};

/* What differs between the images of a pass that finds their skew. */
typedef struct pxf_warp_setting {
    pxf_warp_map map;
    char fill[PXF_MAX_CHANNELS * sizeof(double)]; /* a pixel */
} pxf_warp_setting;

typedef struct pxf_warp_pass {
    pxf_window_pass tiles;
    const pxf_warp_kernels *kernels;
    pxf_warp_setting setting;
    int64_t patch_pixels; /* the most */
    int64_t results_pitch;
    struct {
        int64_t setting, fill, picked, loaded, arranged, floats, planes, results;
    } offsets;
} pxf_warp_pass;

extern const pxf_pass_runner pxf_skew_runner;

/* Runs a task of such a pass with this setting. */
void pxf_run_warp_task(const pxf_warp_pass *self, const pxf_warp_setting *setting, const pxf_image images[],
                       int64_t task, char *scratch);

typedef struct pxf_warp_task {
    const pxf_warp_pass *self;
    const pxf_tile *tile;
    const pxf_warp_map *map;
    pxf_pixel_run source; /* from the first pixel that is held */
    int64_t source_pitch;
    bool is_in_place; /* the source's own pixels are packed, and the load program's result */
    const char *fill; /* PXF_PATCH_WIDTH pixels of it */
} pxf_warp_task;

/* Rows of the load program's packed pixels. */
typedef struct pxf_patch {
    const char *pixels;
    int64_t pitch, width, height;
} pxf_patch;

/* Gives the pixels of a box, in scratch memory or where they lie. */
pxf_patch pxf_load_box(const pxf_warp_task *at, const pxf_warp_box *box);
/* Gives the taps of `count` pixels side by side, from the input's column and row of the first tap of each. */
pxf_patch pxf_load_taps(const pxf_warp_task *at, const int32_t *columns, const int32_t *rows, int32_t count);

#endif

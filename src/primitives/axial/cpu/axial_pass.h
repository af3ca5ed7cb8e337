/* An axial pass on the CPU. A task takes one tile of the plane through a run of slices, so that each sample is loaded
 * once and is still in the cache when it is needed again. */
#ifndef PXF_PRIMITIVES_AXIAL_CPU_AXIAL_PASS_H
#define PXF_PRIMITIVES_AXIAL_CPU_AXIAL_PASS_H

#include "backends/cpu/window/volume.h"
#include "primitives/axial/cpu/kernels.h"
#include "primitives/axial/slices.h"

extern const pxf_pass_runner pxf_projection_runner;

/* Cuts the plane into tiles of about `samples`. There is a task for each of them in each volume. */
pxf_status pxf_axial_tiles(pxf_window_pass *self, const pxf_pass_setting *setting, int64_t samples, pxf_error *error);

/* For prefetching: where the source has the tile's row y, in the slice nearest to that position. */
static inline const char *pxf_axial_upcoming(const pxf_tile *tile, int64_t volume, int64_t position, int64_t y) {
    const int64_t depth = tile->owner->pass->source_depth, z = pxf_max(pxf_min(position, depth - 1), 0);
    return pxf_image_pixel_run(tile->site.image, volume * depth + z, y, tile->x).data;
}

/* These two are for an extreme that has keys. `count` is in samples. */
void pxf_axial_to_keys(const pxf_axial *axial, const pxf_kernels *kernels, char *keys, const char *samples,
                       int64_t count);
void pxf_axial_from_keys(const pxf_axial *axial, const pxf_kernels *kernels, char *keys, int64_t count);
/* The extreme of some rows, of which `to` may be the first. `ahead` is the address of one that will soon be needed. */
void pxf_axial_join(const pxf_axial *axial, const pxf_kernels *kernels, char *to, const char *const sources[],
                    int32_t source_count, int64_t count, uintptr_t ahead);

#endif

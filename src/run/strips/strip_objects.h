/* A step that depends on objects, in strips. Its source is cut into parts of so many rows. One sweep joins their seams,
 * and later sweeps make whole parts. */
#ifndef PXF_RUN_STRIPS_STRIP_OBJECTS_H
#define PXF_RUN_STRIPS_STRIP_OBJECTS_H

#include "run/strips/sweep.h"

/* A slab has all that a step needs which takes each slice by itself. */
static inline bool pxf_joins_seams(const pxf_sweeper *sweeper, const pxf_pass *pass) {
    const pxf_needs needs = pxf_pass_needs(pass);
    return needs.dependence == PXF_ON_OBJECTS && (needs.spans_slices || !sweeper->by_slices);
}

/* The rows of the parts that `wanted` touches. */
pxf_extent pxf_whole_parts(const pxf_sweeper *sweeper, const pxf_step *step, pxf_extent wanted);
/* Adds what it takes to label a part. */
pxf_status pxf_add_part_bytes(const pxf_sweeper *sweeper, const pxf_step *step, int64_t *bytes, pxf_error *error);
/* What the seams take, unless objects are very small and dense. */
int64_t pxf_seam_bytes(const pxf_sweeper *sweeper, const pxf_step *step);

/* Takes in each part in turn, as a gapless host image, and decides with the last. */
pxf_status pxf_join_part(const pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_objects *objects, pxf_extent rows,
                         const pxf_image *part, pxf_error *error);
/* Makes `rows`, which are whole parts, between gapless host images. */
pxf_status pxf_map_parts(const pxf_sweeper *sweeper, const pxf_step *step, pxf_strip_objects *objects, pxf_extent rows,
                         pxf_image from, pxf_image to, pxf_error *error);
void pxf_strip_objects_free(pxf_strip_objects *objects);

#endif

/* What becomes of a file's pixel sizes and place on the ground when its picture is turned, sheared or bent. */
#ifndef PXF_IO_METADATA_WARPED_H
#define PXF_IO_METADATA_WARPED_H

#include <pixfuse/file.h>

#include "core/meaning.h"

/* Whether the changes' map gives the size of a new pixel, though perhaps not its place. */
static inline bool pxf_keeps_scale(const pxf_changes *changes) {
    return changes->keeps & PXF_KEEPS_PLACES || changes->warping == PXF_LEVELS_LINES;
}

/* Of a step of so many old pixels across and down, which have this width and height. */
double pxf_step_length(double across, double down, double width, double height);
/* From pixels a unit in the old picture to those in the new, which shows the same things at the same size.
 * Without a map they become 0. */
void pxf_move_density(const pxf_affine *map, double *x, double *y);

/* Fails if the changes would make the origin's georeferencing or measured pixel size wrong, and no correction can say
 * what has become of it. */
pxf_status pxf_check_warping(const pxf_reader *origin, const pxf_changes *changes, pxf_error *error);

#endif

#include "io/metadata/warped.h"

#include <math.h>

#include "core/error.h"
#include "io/geo/geo.h"
#include "io/reader.h"
#include "io/stack/series.h"

static const double rounding = 1e-9;

/* A square pixel that is only turned keeps its size to the last digit. */
double pxf_step_length(double across, double down, double width, double height) {
    const double length = hypot(across * width, down * height);
    return fabs(length - width) < width * rounding ? width : length;
}

static double density_along(double across, double down, double old_x, double old_y) {
    if (across == 0 || down == 0)
        return across != 0 ? old_x / fabs(across) : old_y / fabs(down);
    return old_x > 0 && old_y > 0 ? old_x / pxf_step_length(across, down, 1, old_x / old_y) : 0;
}

void pxf_move_density(const pxf_affine *map, double *x, double *y) {
    const double old_x = *x, old_y = *y;
    *x = map ? density_along(map->xx, map->yx, old_x, old_y) : 0;
    *y = map ? density_along(map->xy, map->yy, old_x, old_y) : 0;
}

/* A width and a height describe a pixel only if its sides are at right angles. */
static bool keeps_rectangles(const pxf_changes *changes, double width, double height) {
    const pxf_affine *map = &changes->map;
    const double across = pxf_step_length(map->xx, map->yx, width, height);
    const double down = pxf_step_length(map->xy, map->yy, width, height);
    const double overlap = map->xx * map->xy * width * width + map->yx * map->yy * height * height;
    /* Calibrations are given to a few digits. */
    const double slant = 1e-3;
    return fabs(overlap) <= slant * across * down &&
           (changes->keeps & PXF_KEEPS_PLACES || (pxf_keeps_scale(changes) && fabs(across - down) <= slant * across));
}

pxf_status pxf_check_warping(const pxf_reader *origin, const pxf_changes *changes, pxf_error *error) {
    const pxf_tags *tags = &origin->found.metadata.tags;
    const bool is_placed = changes->keeps & PXF_KEEPS_PLACES;
    if (is_placed ? !pxf_affine_is_oblique(&changes->map) : !changes->warping)
        return PXF_OK;
    if (pxf_tags_find(tags, PXF_TAG_RPC))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "the input's RPC camera model cannot follow this warp; give --strip to write the pixels alone");
    if (!is_placed && pxf_geotiff_is_placed(tags))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "the input's georeferencing cannot follow 'perspective' or 'deskew'; use 'rotate' or 'affine', "
                        "or give --strip to write the pixels alone");
    const pxf_meaning *meaning = origin->info.meaning;
    if (meaning->axis_count < 2 || !origin->found.measurement)
        return PXF_OK;
    const pxf_axis x = meaning->axes[meaning->axis_count - 1];
    const pxf_axis y = pxf_axis_in(meaning->axes[meaning->axis_count - 2], x.unit);
    if (x.spacing > 0 && y.spacing > 0 && !keeps_rectangles(changes, x.spacing, y.spacing))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "after this warp no width and height describe the input's calibrated pixels; resize to square "
                        "pixels before turning them, or give --strip to write no pixel size");
    return PXF_OK;
}

/* The size of a result's pixel, from the file's calibration or its place on the ground. */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/stack/series.h"
#include "run/tables/tables.h"

/* NaN unless it is known in that unit. */
static double spacing_in(pxf_axis axis, const char *unit) {
    axis = pxf_axis_in(axis, unit);
    return axis.spacing > 0 && axis.unit && strcmp(axis.unit, unit) == 0 ? axis.spacing : NAN;
}

pxf_pixel_size pxf_pixel_size_after(const pxf_reader *reader, const pxf_meaning *meaning, const pxf_changes *changes) {
    const pxf_geo_summary geo = pxf_geo_summarise(&reader->found.metadata.tags);
    const bool is_on_ground = geo.pixel_size[0] > 0;
    const char *unit = is_on_ground ? geo.unit : pxf_meaning_axis(meaning, 'X')->unit;
    if (!unit || !(changes->keeps & PXF_KEEPS_PLACES))
        return (pxf_pixel_size){0};
    const double x = is_on_ground ? geo.pixel_size[0] : spacing_in(*pxf_meaning_axis(meaning, 'X'), unit);
    const double y = is_on_ground ? geo.pixel_size[1] : spacing_in(*pxf_meaning_axis(meaning, 'Y'), unit);
    const double slices = (double)meaning->depth / (double)pxf_max(changes->meaning.depth, 1);
    const pxf_affine *map = &changes->map;
    return (pxf_pixel_size){hypot(map->xx * x, map->yx * y), hypot(map->xy * x, map->yy * y),
                            spacing_in(*pxf_meaning_axis(meaning, 'Z'), unit) * slices,
                            fabs(map->xx * map->yy - map->xy * map->yx) * x * y, isnan(x * y) ? NULL : unit};
}

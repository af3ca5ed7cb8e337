/* Between the files of this folder. */
#ifndef PXF_IO_GEO_PARTS_H
#define PXF_IO_GEO_PARTS_H

#include "io/geo/geo.h"

enum {
    PXF_GEO_KEY_SHORTS = 4 /* name, the tag that holds its values or 0, their count, and their index or the value */
};

/* A key of the GeoKey directory, or NULL. */
const uint16_t *pxf_geotiff_key(const pxf_tags *tags, int name);
/* The value of a key that is one short, or 0. */
int pxf_geotiff_code(const pxf_tags *tags, int name);
/* The 4x4 matrix from pixels to the ground, whichever way it is given. False if there are only control points. */
bool pxf_geotiff_matrix(const pxf_tags *tags, double matrix[16]);

/* Removes the value for "no data" unless areas that held it still do. */
void pxf_geo_derive_nodata(pxf_tags *tags, unsigned keeps, const pxf_shape *shape);

#endif

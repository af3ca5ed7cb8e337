/* A GeoTIFF's GeoKeys, which name its reference system. */
#ifndef PXF_IO_GEO_KEYS_H
#define PXF_IO_GEO_KEYS_H

#include "io/geo/geo.h"

enum {
    PXF_GEOGRAPHIC_KEY = 2048,
    PXF_ANGULAR_UNIT_KEY = 2054,
    PXF_METHOD_KEY = 3075,
    PXF_LINEAR_UNIT_KEY = 3076,
    PXF_USER_DEFINED = 32767
};

/* A key of the GeoKey directory, or NULL. */
const uint16_t *pxf_geo_find_key(const pxf_tags *tags, int name);
/* The value of a key that is one short, or one double; or 0. */
int pxf_geo_key_value(const pxf_tags *tags, int name);
double pxf_geo_key_number(const pxf_tags *tags, int name);

/* False, with nothing appended, unless the method, the datum and the units are among the usual ones. */
bool pxf_geotiff_append_projection(pxf_text *out, const pxf_tags *tags);

/* Whether whole numbers are the centres of pixels, and not their corners. */
bool pxf_geotiff_counts_from_centres(const pxf_tags *tags);
/* As in pxf_ground. */
int32_t pxf_geotiff_system_number(const pxf_tags *tags);
/* Fills the summary's `reference_system`, and its `unit`. */
void pxf_geotiff_name_system(const pxf_tags *tags, pxf_geo_summary *summary);

#endif

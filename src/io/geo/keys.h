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
/* All the doubles of a key; `count` may be 0. */
const double *pxf_geo_key_numbers(const pxf_tags *tags, int name, size_t *count);
/* Whether its coordinates are longitude and latitude. */
bool pxf_geotiff_is_geographic(const pxf_tags *tags);

/* Whether the method, the datum and the units are among the usual ones, which the next call needs. */
bool pxf_geotiff_has_proj_string(const pxf_tags *tags);
void pxf_geotiff_append_proj_string(pxf_text *out, const pxf_tags *tags);
/* A negative number that is the same for one system, whether keys, WKT or a PROJ string give it. 0 if they give none.
 */
int32_t pxf_geotiff_digest_keys(const pxf_tags *tags);
int32_t pxf_geotiff_digest_text(const char *text, size_t length);

/* Whether whole numbers are the centres of pixels, and not their corners. */
bool pxf_geotiff_counts_from_centres(const pxf_tags *tags);
/* As in pxf_ground. */
int32_t pxf_geotiff_system_number(const pxf_tags *tags);
/* Fills the summary's `reference_system`, and its `unit`. */
void pxf_geotiff_name_system(const pxf_tags *tags, pxf_geo_summary *summary);

#endif

/* A GeoTIFF's GeoKeys, which name its reference system. */
#ifndef PXF_IO_GEO_KEYS_H
#define PXF_IO_GEO_KEYS_H

#include "io/geo/geo.h"

/* Whether whole numbers are the centres of pixels, and not their corners. */
bool pxf_geotiff_counts_from_centres(const pxf_tags *tags);
/* As in pxf_ground. */
int32_t pxf_geotiff_system_number(const pxf_tags *tags);
/* Fills the summary's `reference_system`, and its `unit`. */
void pxf_geotiff_name_system(const pxf_tags *tags, pxf_geo_summary *summary);

#endif

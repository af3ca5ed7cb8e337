/* What a GeoTIFF and GDAL's tags say: the place on the ground, and what the bands' values mean. */
#ifndef PXF_IO_GEO_GEO_H
#define PXF_IO_GEO_GEO_H

#include "core/meaning.h"
#include "io/metadata/tags.h"

/* Whether a file has any of these tags, and so is a measurement. */
bool pxf_geo_is_present(const pxf_tags *tags);
/* Whether there is a value for "no data". `*value` is 0 if not. */
bool pxf_geo_nodata(const pxf_tags *tags, double *value);
void pxf_geo_set_nodata(pxf_tags *tags, int value);
/* Whether areas of the "no data" value written in `text` still hold it in a result of that shape. */
bool pxf_geo_keeps_nodata(const char *text, unsigned keeps, const pxf_shape *shape);
/* Whether each band was made from the old one of its number. `channels` is as in pxf_changes, or NULL for yes. */
bool pxf_geo_bands_in_place(const int8_t *channels, const pxf_shape *shape);
/* Whether a list with a value for each old band, such as NODATA_VALUES, suits the new ones. */
bool pxf_geo_keeps_band_values(const char *text, const int8_t *channels, const pxf_shape *shape);

/* Corrects the place on the ground for a picture from which `map` leads to the one that the tags describe. Without a
 * map it is dropped. */
void pxf_geotiff_move(pxf_tags *tags, const pxf_affine *map);
/* Corrects a copy of a file's tags, which has been moved already, for what the changes do to its bands. */
pxf_status pxf_geo_derive(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error);

/* For `pixfuse info`. */
typedef struct pxf_geo_summary {
    bool has_nodata;
    double nodata;
    double pixel_size[2];       /* across and down; 0 if it is not known */
    const char *unit;           /* of that, or NULL */
    char reference_system[128]; /* "EPSG:32633", a name, or "" */
} pxf_geo_summary;

pxf_geo_summary pxf_geo_summarise(const pxf_tags *tags);

#endif

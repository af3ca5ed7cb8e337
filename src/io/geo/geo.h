/* What a GeoTIFF and GDAL's tags say: the place on the ground, and what the bands' values mean. Transforms are in the
 * order of pxf_ground. */
#ifndef PXF_IO_GEO_GEO_H
#define PXF_IO_GEO_GEO_H

#include "core/meaning.h"
#include "io/geo/missing.h"
#include "io/metadata/tags.h"
#include "io/xml.h"

enum {
    PXF_TIE_POINT_NUMBERS = 6, /* column, row, 0, x, y, z */
    PXF_ALL_DIGITS = 17,       /* of a double */
    PXF_RPC_TERMS = 20,        /* of each polynomial of a camera model */
    PXF_RPC_NUMBERS = 92
};

/* Whether a file has any of these tags, and so is a measurement. */
bool pxf_geo_is_present(const pxf_tags *tags);

/* A number as GDAL writes it, which may be "nan". False, and 0, if `text` is NULL or has none. */
bool pxf_geo_parse_value(const char *text, double *value);
void pxf_geo_append_value(pxf_text *out, double value);
/* As pxf_xml_parse, for text in UTF-8 or Latin-1. */
pxf_status pxf_geo_parse_xml(const char *text, pxf_xml **root, pxf_error *error);
/* GDAL's NODATA_VALUES. */
pxf_nodata_values pxf_geo_parse_nodata_list(const char *text);
pxf_nodata_values pxf_geo_nodata_values(const pxf_tags *tags);
/* Whether each band was made from the old one of its number. `channels` is as in pxf_changes, or NULL for yes. */
bool pxf_geo_bands_in_place(const int8_t *channels, const pxf_shape *shape);
/* Corrects a copy of a file's tags, which has been moved already, for what the changes do to its bands. It leaves none
 * about missing data, which is the meaning's to say. */
pxf_status pxf_geo_derive(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error);

/* NULL unless the tag has at least so many. */
double *pxf_geotiff_numbers(const pxf_tags *tags, int32_t name, size_t count);
/* By a transform or by control points. */
bool pxf_geotiff_is_placed(const pxf_tags *tags);
/* False if there is none. */
bool pxf_geotiff_get_transform(const pxf_tags *tags, double transform[6]);
void pxf_geotiff_set_transform(pxf_tags *tags, const double transform[6]);
/* Control points count from the corners of pixels. False past the last, or if there is a transform. */
bool pxf_geotiff_get_point(const pxf_tags *tags, size_t index, double point[PXF_TIE_POINT_NUMBERS]);
void pxf_geotiff_set_points(pxf_tags *tags, const double *numbers, size_t count);
/* The text is as in an .aux.xml. False if the system cannot be put so. */
bool pxf_geotiff_append_system(pxf_text *out, const pxf_tags *tags);
/* Whether they have a system of which that call would give false. */
bool pxf_geotiff_system_needs_keys(const pxf_tags *tags);
/* After the place has been set. */
void pxf_geotiff_set_system(pxf_tags *tags, const char *text);
/* Whether that call was given a text that GDAL cannot read from the tags. */
bool pxf_geotiff_hides_system(const pxf_tags *tags);
/* Copies the tags that all those calls use. */
void pxf_geotiff_copy_place(const pxf_tags *tags, pxf_tags *copy);
pxf_ground pxf_geotiff_ground(const pxf_tags *tags);
/* Corrects the place on the ground for a picture from which `map` leads to the one that the tags describe. Without a
 * map it is dropped. */
void pxf_geotiff_move(pxf_tags *tags, const pxf_affine *map);

/* For `pixfuse info`. */
typedef struct pxf_geo_summary {
    double pixel_size[2];       /* across and down; 0 if it is not known */
    const char *unit;           /* of that, or NULL */
    char reference_system[128]; /* "EPSG:32633", a name, or "" */
} pxf_geo_summary;

pxf_geo_summary pxf_geo_summarise(const pxf_tags *tags);

#endif

/* The files that GIS programs keep beside an image, and believe before the image itself: GDAL's .aux.xml, its mask
 * (.msk) and its overviews (.ovr), and world files. Transforms are in the order of pxf_ground. */
#ifndef PXF_IO_SIDECAR_SIDECAR_H
#define PXF_IO_SIDECAR_SIDECAR_H

#include <limits.h>

#include "io/geo/geo.h"

/* What those of an input say. Start from {0}. */
typedef struct pxf_sidecars {
    bool has_transform; /* in the .aux.xml */
    double transform[6];
    pxf_bytes points; /* its control points, as the numbers of a GeoTIFF's tie points */
    char *system;     /* its reference system, or NULL */
    pxf_nodata_values nodata;
    pxf_text band_items; /* its bands' names, units, scales and offsets, as items of GDAL's tag */
    bool has_camera;
    double camera[PXF_RPC_NUMBERS];
    char *world_path; /* NULL unless there is a world file */
    double world[6];
    char *mask_path; /* or NULL */
} pxf_sidecars;

/* Free them even if this fails. */
pxf_status pxf_sidecars_read(const char *image, pxf_sidecars *sidecars, pxf_error *error);
/* Puts their georeferencing into a page's tags, as a GeoTIFF would have it. */
void pxf_sidecars_apply(const pxf_sidecars *sidecars, pxf_tags *tags);
/* The same for what they say of its bands, if those are read as they are stored. */
void pxf_sidecars_describe_bands(const pxf_sidecars *sidecars, pxf_tags *tags);
void pxf_sidecars_free(pxf_sidecars *sidecars);
/* Whether the name is that of another image's mask or overviews. */
bool pxf_is_sidecar_image(const char *path);

/* The rest is for this folder. */

enum {
    PXF_WORLD_NAMES = 6
};

typedef struct pxf_sidecar_path {
    char chars[PATH_MAX + NAME_MAX + 1];
} pxf_sidecar_path;

/* These two return whether a regular file has that name. Those of a.tif's world files are a.tfw, a.tifw and a.wld, each
 * followed by the same in capitals; an image without an extension has none, and its `path` is "". */
bool pxf_find_sidecar(const char *image, const char *ending, pxf_sidecar_path *path);
bool pxf_find_world_file(const char *image, int number, pxf_sidecar_path *path);
/* Fills the empty `text`, with a zero byte at the end. Free it even if this fails. */
pxf_status pxf_read_sidecar(const char *path, pxf_bytes *text, pxf_error *error);

/* From 0, for an .aux.xml's PAMRasterBand; negative if it does not say. */
long pxf_aux_band_of(const pxf_xml *element);
/* Between an .aux.xml and GDAL's tags for the bands and the camera model. The first says whether the text may have any.
 * `items` is the root of the tag's text, or NULL. */
bool pxf_aux_has_gdal_tags(const char *text);
void pxf_aux_take_gdal_tags(const pxf_xml *root, pxf_sidecars *sidecars);
void pxf_aux_append_properties(pxf_text *out, const pxf_xml *items, int32_t band);
void pxf_aux_append_camera(pxf_text *out, const pxf_tags *tags);

/* How a text gives the six numbers of a transform. */
typedef struct pxf_notation pxf_notation;
extern const pxf_notation pxf_world_notation, pxf_gdal_notation;

bool pxf_transform_parse(const pxf_notation *form, const char *text, double transform[6]);
void pxf_transform_append(pxf_text *out, const pxf_notation *form, const double transform[6]);

#endif

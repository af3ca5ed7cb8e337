/* New texts for the sidecars of a file that is written. Messages give the cause only. */
#ifndef PXF_IO_SIDECAR_REVISE_H
#define PXF_IO_SIDECAR_REVISE_H

#include "core/meaning.h"
#include "io/sidecar/sidecar.h"

/* How the new file stands to the old one. */
typedef struct pxf_replacement {
    bool moves;     /* its pixels are not where the old one's were */
    bool has_map;   /* it was made from the old one, and `map` holds */
    pxf_affine map; /* from the new picture to the old one as it was stored */
    /* It is another picture, and says by itself where it lies, or in which reference system, or by which camera
     * model. */
    bool brings_place, brings_system, brings_camera;
    unsigned keeps;         /* what still holds of the old file's samples; nothing, for another picture */
    pxf_shape shape;        /* of the new picture */
    const int8_t *channels; /* as in pxf_changes; NULL for another picture */

    /* What the .aux.xml must tell, as the new file cannot. Each may be NULL. */
    const pxf_tags *place;
    const pxf_tags *gdal_tags; /* for the bands and the camera model */
    bool has_world_file;       /* which tells the place's transform */
    const double *nodata;
} pxf_replacement;

/* Leaves `revised` without `chars` if the text is to stay, and makes it "" if nothing is left of it. */
typedef pxf_status pxf_reviser(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error);

pxf_reviser pxf_revise_aux_xml, pxf_revise_world_file;
/* For the content of GDAL's <GeoTransform>. */
pxf_reviser pxf_revise_geotransform;

/* Refuses to move the pixels under georeferencing that cannot follow them. */
pxf_status pxf_fail_misplaced(pxf_error *error);

#endif

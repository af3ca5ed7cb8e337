/* What GDAL's tags say about the values of bands. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/geo/geo.h"

/* Whether areas that held the value for "no data" still do. It is written as text. */
static bool nodata_holds(const char *nodata, unsigned keeps, const pxf_shape *shape) {
    if (strncasecmp(nodata, "nan", 3) == 0)
        return shape->type == PXF_F32 && keeps & PXF_KEEPS_PLACES;
    const bool zero = !nodata[strspn(nodata, "0.+-e ")];
    return keeps & (zero ? PXF_KEEPS_ZERO : PXF_KEEPS_LEVELS);
}

pxf_status pxf_geo_derive(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error) {
    /* It has each band's statistics, scale and offset. */
    if (!(changes->keeps & PXF_KEEPS_SAMPLES))
        pxf_tags_remove(tags, PXF_TAG_GDAL_METADATA);
    const pxf_tag *nodata = pxf_tags_find(tags, PXF_TAG_NODATA);
    if (nodata && !nodata_holds(nodata->values, changes->keeps, shape))
        pxf_tags_remove(tags, PXF_TAG_NODATA);
    return tags->failed ? pxf_fail_memory(error, "the metadata") : PXF_OK;
}

pxf_geo_summary pxf_geo_summarise(const pxf_tags *tags) {
    const pxf_tag *nodata = pxf_tags_find(tags, PXF_TAG_NODATA);
    return (pxf_geo_summary){.has_nodata = nodata, .nodata = nodata ? strtod(nodata->values, NULL) : 0};
}

/* GDAL's value for "no data", which is written as text. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/geo/parts.h"

static bool read_value(const char *text, double *value) {
    /* The program's own locale may have a decimal comma. */
    const locale_t plain = text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    *value = plain ? strtod_l(text, NULL, plain) : 0;
    if (plain)
        freelocale(plain);
    return plain;
}

bool pxf_geo_nodata(const pxf_tags *tags, double *value) {
    const pxf_tag *tag = pxf_tags_find(tags, PXF_TAG_NODATA);
    return read_value(tag ? tag->values : NULL, value);
}

void pxf_geo_set_nodata(pxf_tags *tags, int value) {
    char text[16];
    pxf_tags_set(tags, PXF_TAG_NODATA, PXF_TAG_TEXT, (size_t)snprintf(text, sizeof text, "%d", value) + 1, text);
}

bool pxf_geo_keeps_nodata(const char *text, unsigned keeps, const pxf_shape *shape) {
    double value;
    if (!read_value(text, &value))
        return true;
    return isnan(value) ? shape->type == PXF_F32 && keeps & PXF_KEEPS_PLACES
                        : keeps & (value == 0 ? PXF_KEEPS_ZERO : PXF_KEEPS_LEVELS);
}

void pxf_geo_derive_nodata(pxf_tags *tags, unsigned keeps, const pxf_shape *shape) {
    const pxf_tag *tag = pxf_tags_find(tags, PXF_TAG_NODATA);
    if (tag && !pxf_geo_keeps_nodata(tag->values, keeps, shape))
        pxf_tags_remove(tags, PXF_TAG_NODATA);
}

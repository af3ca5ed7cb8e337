/* What `pixfuse info` says of a GeoTIFF. */
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "io/geo/parts.h"

enum {
    MODEL_KEY = 1024,
    CITATION_KEY = 1026,
    GEOGRAPHIC_KEY = 2048,
    GEOGRAPHIC_CITATION_KEY = 2049,
    ANGULAR_UNIT_KEY = 2054,
    PROJECTED_KEY = 3072,
    PROJECTED_CITATION_KEY = 3073,
    LINEAR_UNIT_KEY = 3076,
    GEOGRAPHIC_MODEL = 2,
    USER_DEFINED = 32767
};

static const char *unit_of(const pxf_tags *tags, bool geographic) {
    /* By EPSG's codes. */
    static const struct {
        int code;
        const char *name;
    } units[] = {{9001, "m"},      {9002, "ft"},     {9003, "US survey foot"}, {9036, "km"},
                 {9101, "radian"}, {9102, "degree"}, {9105, "grad"},           {9122, "degree"}};
    const int code = pxf_geotiff_code(tags, geographic ? ANGULAR_UNIT_KEY : LINEAR_UNIT_KEY);
    for (size_t i = 0; i < PXF_COUNT(units); i++)
        if (units[i].code == code)
            return units[i].name;
    return geographic && !code ? "degree" : NULL;
}

/* Citations are ASCII, and a bar ends each part of one. */
static void copy_citation(const pxf_tags *tags, int name, char *text, size_t size) {
    const uint16_t *key = pxf_geotiff_key(tags, name);
    const pxf_tag *texts = pxf_tags_find(tags, PXF_TAG_GEO_TEXTS);
    if (!key || key[1] != PXF_TAG_GEO_TEXTS || !texts || (size_t)key[3] >= texts->count)
        return;
    const char *from = (const char *)texts->values + key[3];
    for (size_t i = 0; i < key[2] && i + 1 < size && from[i] && from[i] != '|'; i++)
        text[i] = (char)(from[i] >= ' ' && from[i] <= '~' ? from[i] : '?');
}

pxf_geo_summary pxf_geo_summarise(const pxf_tags *tags) {
    static const int citations[] = {PROJECTED_CITATION_KEY, CITATION_KEY, GEOGRAPHIC_CITATION_KEY};
    pxf_geo_summary summary = {0};
    summary.has_nodata = pxf_geo_nodata(tags, &summary.nodata);
    const bool geographic = pxf_geotiff_code(tags, MODEL_KEY) == GEOGRAPHIC_MODEL;
    double m[16];
    if (pxf_geotiff_matrix(tags, m) && isfinite(hypot(m[0], m[4]) + hypot(m[1], m[5]))) {
        summary.pixel_size[0] = hypot(m[0], m[4]);
        summary.pixel_size[1] = hypot(m[1], m[5]);
        summary.unit = unit_of(tags, geographic);
    }
    const int code = pxf_geotiff_code(tags, geographic ? GEOGRAPHIC_KEY : PROJECTED_KEY);
    if (code && code < USER_DEFINED)
        snprintf(summary.reference_system, sizeof summary.reference_system, "EPSG:%d", code);
    for (size_t i = 0; i < PXF_COUNT(citations) && !summary.reference_system[0]; i++)
        copy_citation(tags, citations[i], summary.reference_system, sizeof summary.reference_system);
    return summary;
}

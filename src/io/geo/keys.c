#include "io/geo/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/number.h"
#include "io/metadata/texts.h"

/* GDAL and ArcGIS keep a system that the keys cannot describe as WKT in a citation that starts so. */
#define WKT_CITATION "ESRI PE String = "

enum {
    MODEL_KEY = 1024,
    RASTER_TYPE_KEY = 1025,
    CITATION_KEY = 1026,
    GEOGRAPHIC_CITATION_KEY = 2049,
    PROJECTED_KEY = 3072,
    PROJECTED_CITATION_KEY = 3073,
    VERTICAL_KEY = 4096,
    PROJECTED_MODEL = 1,
    GEOGRAPHIC_MODEL = 2,
    PIXEL_IS_AREA = 1,
    PIXEL_IS_POINT = 2,
    LONGEST_WKT = 2300, /* that GDAL reads from a citation */
    KEY_SHORTS = 4      /* name, the tag that holds its values or 0, their count, and their index or the value */
};

const uint16_t *pxf_geo_find_key(const pxf_tags *tags, int name) {
    const pxf_tag *keys = pxf_tags_find(tags, PXF_TAG_GEO_KEYS);
    const size_t count = keys && keys->type == PXF_TAG_SHORT ? keys->count / KEY_SHORTS : 0;
    /* The first is a header. */
    for (size_t i = 1; i < count; i++) {
        const uint16_t *key = (const uint16_t *)keys->values + i * KEY_SHORTS;
        if (key[0] == name)
            return key;
    }
    return NULL;
}

int pxf_geo_key_value(const pxf_tags *tags, int name) {
    const uint16_t *key = pxf_geo_find_key(tags, name);
    return key && key[1] == 0 ? key[3] : 0;
}

const double *pxf_geo_key_numbers(const pxf_tags *tags, int name, size_t *count) {
    const uint16_t *key = pxf_geo_find_key(tags, name);
    const double *numbers =
        key && key[1] == PXF_TAG_GEO_NUMBERS ? pxf_geotiff_numbers(tags, key[1], (size_t)key[3] + key[2]) : NULL;
    *count = numbers ? key[2] : 0;
    return numbers ? numbers + key[3] : NULL;
}

double pxf_geo_key_number(const pxf_tags *tags, int name) {
    size_t count;
    const double *numbers = pxf_geo_key_numbers(tags, name, &count);
    return count ? *numbers : 0;
}

/* The first part of a key's text, which a bar ends. Returns its length. */
static size_t key_text(const pxf_tags *tags, int name, const char **text) {
    const uint16_t *key = pxf_geo_find_key(tags, name);
    const pxf_tag *texts = pxf_tags_find(tags, PXF_TAG_GEO_TEXTS);
    const bool found = key && key[1] == PXF_TAG_GEO_TEXTS && texts && (size_t)key[3] < texts->count;
    *text = found ? (const char *)texts->values + key[3] : "";
    return found ? (size_t)pxf_min(key[2], (int64_t)strcspn(*text, "|")) : 0;
}

/* Returns its length, or 0. */
static size_t find_wkt(const pxf_tags *tags, const char **wkt) {
    const size_t length = key_text(tags, PROJECTED_CITATION_KEY, wkt), start = strlen(WKT_CITATION);
    if (length <= start || strncmp(*wkt, WKT_CITATION, start) != 0)
        return 0;
    *wkt += start;
    return length - start;
}

bool pxf_geotiff_is_geographic(const pxf_tags *tags) {
    return pxf_geo_key_value(tags, MODEL_KEY) == GEOGRAPHIC_MODEL;
}

/* 0 if it has none. */
static int system_code(const pxf_tags *tags) {
    const int code = pxf_geo_key_value(tags, pxf_geotiff_is_geographic(tags) ? PXF_GEOGRAPHIC_KEY : PROJECTED_KEY);
    return code < PXF_USER_DEFINED ? code : 0;
}

bool pxf_geotiff_counts_from_centres(const pxf_tags *tags) {
    return pxf_geo_key_value(tags, RASTER_TYPE_KEY) == PIXEL_IS_POINT;
}

int32_t pxf_geotiff_system_number(const pxf_tags *tags) {
    if (system_code(tags))
        return system_code(tags);
    const char *text;
    const size_t length = find_wkt(tags, &text);
    return length ? pxf_geotiff_digest_text(text, length) : pxf_geotiff_digest_keys(tags);
}

static const char *unit_of(const pxf_tags *tags) {
    /* By EPSG's codes. */
    static const struct {
        int code;
        const char *name;
    } units[] = {{9001, "m"},      {9002, "ft"},     {9003, "US survey foot"}, {9036, "km"},
                 {9101, "radian"}, {9102, "degree"}, {9105, "grad"},           {9122, "degree"}};
    const int code =
        pxf_geo_key_value(tags, pxf_geotiff_is_geographic(tags) ? PXF_ANGULAR_UNIT_KEY : PXF_LINEAR_UNIT_KEY);
    for (size_t i = 0; i < PXF_COUNT(units); i++)
        if (units[i].code == code)
            return units[i].name;
    return pxf_geotiff_is_geographic(tags) && !code ? "degree" : NULL;
}

/* Returns the length of the name. That of WKT is the first thing in quotes. */
static size_t find_name(const pxf_tags *tags, const char **name) {
    static const int citations[] = {PROJECTED_CITATION_KEY, CITATION_KEY, GEOGRAPHIC_CITATION_KEY};
    size_t length = find_wkt(tags, name);
    const char *quote = length ? memchr(*name, '"', length) : NULL;
    if (quote) {
        *name = quote + 1;
        return strcspn(*name, "\"|");
    }
    for (size_t i = 0; i < PXF_COUNT(citations) && !length; i++)
        length = key_text(tags, citations[i], name);
    return length;
}

void pxf_geotiff_name_system(const pxf_tags *tags, pxf_geo_summary *summary) {
    summary->unit = unit_of(tags);
    if (system_code(tags)) {
        snprintf(summary->reference_system, sizeof summary->reference_system, "EPSG:%d", system_code(tags));
        return;
    }
    const char *name;
    const size_t length = find_name(tags, &name);
    /* Citations are ASCII. */
    for (size_t i = 0; i < length && i + 1 < sizeof summary->reference_system; i++)
        summary->reference_system[i] = (char)(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?');
}

/* These codes in the vertical key name no vertical system, but a geographic one of three dimensions or, in GeoTIFF 1.0,
 * an ellipsoid or a datum. */
static bool is_no_vertical_system(int code) {
    return code >= 4880 && code < 5190;
}

bool pxf_geotiff_append_system(pxf_text *out, const pxf_tags *tags) {
    const char *wkt;
    const size_t length = find_wkt(tags, &wkt);
    const int heights = pxf_geo_key_value(tags, VERTICAL_KEY);
    if (system_code(tags) && heights > 0 && heights < PXF_USER_DEFINED && !is_no_vertical_system(heights))
        pxf_text_append(out, "EPSG:%d+%d", system_code(tags), heights);
    else if (system_code(tags))
        pxf_text_append(out, "EPSG:%d", system_code(tags));
    else if (length)
        pxf_text_append_bytes(out, wkt, length);
    else if (pxf_geotiff_has_proj_string(tags))
        pxf_geotiff_append_proj_string(out, tags);
    else
        return false;
    return true;
}

bool pxf_geotiff_system_needs_keys(const pxf_tags *tags) {
    const char *wkt;
    return pxf_geotiff_system_number(tags) < 0 && !find_wkt(tags, &wkt) && !pxf_geotiff_has_proj_string(tags);
}

bool pxf_geotiff_hides_system(const pxf_tags *tags) {
    const char *text;
    const size_t length = find_wkt(tags, &text);
    return length && (length > LONGEST_WKT || text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] != '[');
}

/* ArcGIS may give only the name. These are WGS 84 and its UTM zones; others give 0. */
static long code_of_esri_name(const char *text) {
    static const char utm[] = "PROJCS[\"WGS_1984_UTM_Zone_";
    if (!pxf_starts_with_any(text, utm))
        return pxf_starts_with_any(text, "GEOGCS[\"GCS_WGS_1984\"") ? 4326 : 0;
    char *end;
    const long zone = strtol(text + strlen(utm), &end, 10);
    return zone < 1 || zone > 60 || !pxf_starts_with_any(end, "N\" S\"") ? 0 : zone + (*end == 'N' ? 32600 : 32700);
}

/* The EPSG code of the whole system, or 0: that of "EPSG:4326", or the identifier directly within WKT. */
static long code_in(const char *text) {
    if (strncasecmp(text, "EPSG:", strlen("EPSG:")) == 0)
        return strtol(text + strlen("EPSG:"), NULL, 10);
    int depth = 0;
    bool quoted = false;
    for (const char *c = pxf_starts_with_any(text, "PROJC GEOGC VERT") ? text : ""; *c; c++) {
        quoted ^= *c == '"';
        depth += quoted ? 0 : (*c == '[') - (*c == ']');
        if (!quoted && depth == 1 && pxf_starts_with_any(c, "AUTHORITY[\"EPSG\" ID[\"EPSG\""))
            return strtol(c + strcspn(c, "0123456789"), NULL, 10);
        if (!quoted && !depth && *c == ']')
            break;
    }
    return code_of_esri_name(text);
}

static bool fits_key(long code) {
    return code > 0 && code < PXF_USER_DEFINED;
}

/* Of a compound system whose parts have codes, as "EPSG:32633+5773", gives the vertical one and moves `*text` to the
 * other. Otherwise 0. */
static long take_vertical(const char **text) {
    const char *plus = strchr(*text, '+'), *vertical = strstr(*text, ",VERT_CS["), *first = strstr(*text, "\",");
    if (plus && (**text == 'E' || **text == 'e'))
        return strtol(plus + 1, NULL, 10);
    if (!pxf_starts_with_any(*text, "COMPD_CS[") || !vertical || !first || !fits_key(code_in(first + 2)) ||
        !fits_key(code_in(vertical + 1)))
        return 0;
    *text = first + 2;
    return code_in(vertical + 1);
}

/* A bare code does not say which it is. Those below 4000 and from 20000 are projections, and of the others the
 * picture's place tells. */
static bool names_geographic(const char *text, long code, const pxf_tags *tags) {
    if (*text != 'E' && *text != 'e')
        return *text == 'G';
    const double *tie = pxf_geotiff_numbers(tags, PXF_TAG_TIE_POINTS, PXF_TIE_POINT_NUMBERS);
    const double *matrix = pxf_geotiff_numbers(tags, PXF_TAG_TRANSFORMATION, 16);
    if (!tie && !matrix)
        return code > 4000 && code < 5000;
    return code > 4000 && code < 20000 && fabs(tie ? tie[3] : matrix[3]) < 400 && fabs(tie ? tie[4] : matrix[7]) < 100;
}

void pxf_geotiff_set_system(pxf_tags *tags, const char *text) {
    text += strspn(text, " \t\r\n");
    const long heights = take_vertical(&text), code = code_in(text);
    const bool has_code = fits_key(code), has_heights = has_code && fits_key(heights),
               geographic = has_code && names_geographic(text, code, tags);
    const size_t length = strlen(WKT_CITATION) + strlen(text) + 1;
    if (has_code ? code == system_code(tags) && !has_heights : length > UINT16_MAX)
        return;
    uint16_t keys[][KEY_SHORTS] = {
        /* GDAL heeds the vertical key from version 1.1. */
        {1, 1, has_heights, 3 + has_heights},
        {MODEL_KEY, 0, 1, geographic ? GEOGRAPHIC_MODEL : PROJECTED_MODEL},
        {RASTER_TYPE_KEY, 0, 1, pxf_geotiff_counts_from_centres(tags) ? PIXEL_IS_POINT : PIXEL_IS_AREA},
        {geographic ? PXF_GEOGRAPHIC_KEY : PROJECTED_KEY, 0, 1, (uint16_t)code},
        {VERTICAL_KEY, 0, 1, (uint16_t)heights}};
    pxf_tags_remove(tags, PXF_TAG_GEO_NUMBERS);
    pxf_tags_remove(tags, PXF_TAG_GEO_TEXTS);
    if (!has_code) {
        keys[1][3] = PXF_USER_DEFINED;
        memcpy(keys[3], (uint16_t[]){PROJECTED_CITATION_KEY, PXF_TAG_GEO_TEXTS, (uint16_t)length, 0}, sizeof keys[3]);
        pxf_text citation = {0};
        pxf_text_append(&citation, WKT_CITATION "%s|", text);
        pxf_tags_take_text(tags, PXF_TAG_GEO_TEXTS, &citation);
    }
    pxf_tags_set(tags, PXF_TAG_GEO_KEYS, PXF_TAG_SHORT, (PXF_COUNT(keys) - !has_heights) * KEY_SHORTS, keys);
}

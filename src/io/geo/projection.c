/* A projection that a GeoTIFF gives by its parameters, as a PROJ string. */
#include "core/error.h"
#include "io/geo/keys.h"

enum {
    DATUM_KEY = 2050,
    PRIME_MERIDIAN_KEY = 2051,
    MAJOR_AXIS_KEY = 2057,
    MINOR_AXIS_KEY = 2058,
    INVERSE_FLATTENING_KEY = 2059,
    MERIDIAN_LONGITUDE_KEY = 2061,
    DATUM_SHIFT_KEY = 2062,
    FIRST_PARALLEL_KEY = 3078,
    SECOND_PARALLEL_KEY = 3079,

    MERCATOR = 7,
    CONIC_OF_ONE_PARALLEL = 9,
    POLAR_STEREOGRAPHIC = 15,
    GREENWICH = 8901,
    METRE = 9001,
    DEGREE = 9102
};

/* Each method has its own key for a parameter, and a file has one of them. The lists end with 0. */
static const int longitudes[] = {3080, 3084, 3088, 3095, 0}, latitudes[] = {3081, 3085, 3089, 0};
static const int eastings[] = {3082, 3086, 3090, 0}, northings[] = {3083, 3087, 3091, 0}, scales[] = {3092, 3093, 0};

static double parameter(const pxf_tags *tags, const int *keys) {
    double value = 0;
    for (; *keys && value == 0; keys++)
        value = pxf_geo_key_number(tags, *keys);
    return value;
}

static void append_number(pxf_text *out, const char *name, double value) {
    pxf_text_append(out, " +%s=", name);
    pxf_geo_append_value(out, value);
}

/* A datum that PROJ has a word for, "" for one that is only an ellipsoid, or NULL. */
static const char *datum_of(const pxf_tags *tags) {
    const int system = pxf_geo_key_value(tags, PXF_GEOGRAPHIC_KEY), datum = pxf_geo_key_value(tags, DATUM_KEY);
    /* A datum's code is 2000 above its system's. */
    const int code = system && system < PXF_USER_DEFINED ? system
                     : datum && datum < PXF_USER_DEFINED ? datum - 2000
                                                         : 0;
    const bool is_ellipsoid =
        !code && pxf_geo_key_number(tags, MAJOR_AXIS_KEY) > 0 && !pxf_geo_find_key(tags, DATUM_SHIFT_KEY);
    return code == 4326 ? "WGS84" : code == 4269 ? "NAD83" : code == 4267 ? "NAD27" : is_ellipsoid ? "" : NULL;
}

static void append_datum(pxf_text *out, const pxf_tags *tags, const char *datum) {
    const double major = pxf_geo_key_number(tags, MAJOR_AXIS_KEY), minor = pxf_geo_key_number(tags, MINOR_AXIS_KEY);
    const double flattening = pxf_geo_key_number(tags, INVERSE_FLATTENING_KEY);
    if (*datum) {
        pxf_text_append(out, " +datum=%s", datum);
        return;
    }
    append_number(out, "a", major);
    append_number(out, flattening > 0 ? "rf" : "b", flattening > 0 ? flattening : minor > 0 ? minor : major);
}

static bool has_usual_units(const pxf_tags *tags) {
    const int angles = pxf_geo_key_value(tags, PXF_ANGULAR_UNIT_KEY),
              meridian = pxf_geo_key_value(tags, PRIME_MERIDIAN_KEY);
    return pxf_geo_key_value(tags, PXF_LINEAR_UNIT_KEY) == METRE && (!angles || angles == DEGREE) &&
           (!meridian || meridian == GREENWICH) && pxf_geo_key_number(tags, MERIDIAN_LONGITUDE_KEY) == 0;
}

bool pxf_geotiff_append_projection(pxf_text *out, const pxf_tags *tags) {
    /* By GeoTIFF's codes. */
    static const char *const names[] = {
        [1] = "tmerc",   [MERCATOR] = "merc", [8] = "lcc",   [CONIC_OF_ONE_PARALLEL] = "lcc",
        [10] = "laea",   [11] = "aea",        [12] = "aeqd", [POLAR_STEREOGRAPHIC] = "stere",
        [16] = "sterea", [21] = "ortho",      [24] = "sinu"};
    const int method = pxf_geo_key_value(tags, PXF_METHOD_KEY);
    const char *datum = datum_of(tags);
    if ((size_t)method >= PXF_COUNT(names) || !names[method] || !datum || !has_usual_units(tags))
        return false;
    const double latitude = parameter(tags, latitudes), scale = parameter(tags, scales);
    pxf_text_append(out, "+proj=%s", names[method]);
    append_number(out, "lon_0", parameter(tags, longitudes));
    if (latitude != 0)
        append_number(out, "lat_0", method == POLAR_STEREOGRAPHIC ? copysign(90, latitude) : latitude);
    if (method == POLAR_STEREOGRAPHIC && fabs(latitude) != 90)
        append_number(out, "lat_ts", latitude);
    else if (scale > 0)
        append_number(out, "k_0", scale);
    if (method == CONIC_OF_ONE_PARALLEL)
        append_number(out, "lat_1", latitude);
    else if (pxf_geo_find_key(tags, FIRST_PARALLEL_KEY))
        append_number(out, method == MERCATOR ? "lat_ts" : "lat_1", pxf_geo_key_number(tags, FIRST_PARALLEL_KEY));
    if (pxf_geo_find_key(tags, SECOND_PARALLEL_KEY))
        append_number(out, "lat_2", pxf_geo_key_number(tags, SECOND_PARALLEL_KEY));
    append_number(out, "x_0", parameter(tags, eastings));
    append_number(out, "y_0", parameter(tags, northings));
    append_datum(out, tags, datum);
    pxf_text_append(out, " +units=m");
    return true;
}

/* Reference systems that have no EPSG code: a GeoTIFF's parameters as a PROJ string, and a digest to compare them by.
 */
#include <ctype.h>
#include <string.h>

#include "core/error.h"
#include "core/number.h"
#include "io/geo/keys.h"
#include "io/metadata/texts.h"

enum {
    DATUM_KEY = 2050,
    PRIME_MERIDIAN_KEY = 2051,
    MAJOR_AXIS_KEY = 2057,
    MINOR_AXIS_KEY = 2058,
    INVERSE_FLATTENING_KEY = 2059,
    MERIDIAN_LONGITUDE_KEY = 2061,
    DATUM_SHIFT_KEY = 2062,
    PROJECTION_KEY = 3074,
    FIRST_PARALLEL_KEY = 3078,
    SECOND_PARALLEL_KEY = 3079,
    LAST_PARAMETER_KEY = 3096,

    TRANSVERSE_MERCATOR = 1,
    MERCATOR = 7,
    CONIC_OF_ONE_PARALLEL = 9,
    POLAR_STEREOGRAPHIC = 15,
    EQUIRECTANGULAR = 17,
    CYLINDRICAL_EQUAL_AREA = 28,
    UTM_NORTH = 16000, /* plus the zone */
    UTM_SOUTH = 16100,
    UTM_ZONES = 60,
    NAD27 = 4267,
    GREENWICH = 8901,
    METRE = 9001,
    FOOT = 9002,
    SURVEY_FOOT = 9003,
    DEGREE = 9102,
    MOST_NUMBERS = 32
};

/* The major axes of WGS 84 and NAD83, and of NAD27. */
static const double usual_axis = 6378137, nad27_axis = 6378206.4;

/* By GeoTIFF's codes: PROJ's name, and how those of WKT start. */
static const struct {
    const char *name, *in_wkt;
} methods[] = {[TRANSVERSE_MERCATOR] = {"tmerc", "Transverse Gauss_Kruger"},
               [MERCATOR] = {"merc", "Mercator"},
               [8] = {"lcc", "Lambert_Conformal"},
               [CONIC_OF_ONE_PARALLEL] = {"lcc", "Lambert_Conic"},
               [10] = {"laea", "Lambert_Azimuthal"},
               [11] = {"aea", "Albers"},
               [12] = {"aeqd", "Azimuthal Modified_Azimuthal"},
               [13] = {"eqdc", "Equidistant_Conic"},
               [14] = {"stere", "Stereographic"},
               [POLAR_STEREOGRAPHIC] = {"stere", "Polar"},
               [16] = {"sterea", "Oblique_Stereographic Double_Stereographic"},
               [EQUIRECTANGULAR] = {"eqc", "Equirectangular Equidistant_Cylindrical Plate"},
               [18] = {"cass", "Cassini"},
               [19] = {"gnom", "Gnomonic"},
               [20] = {"mill", "Miller"},
               [21] = {"ortho", "Orthographic"},
               [22] = {"poly", "Polyconic American"},
               [23] = {"robin", "Robinson"},
               [24] = {"sinu", "Sinusoidal"},
               [25] = {"vandg", "Van"},
               [CYLINDRICAL_EQUAL_AREA] = {"cea", "Cylindrical_Equal Lambert_Cylindrical"}};

/* Each method has its own key for a parameter, and a file has one of them. The lists end with 0. */
static const int longitudes[] = {3080, 3084, 3088, 3095, 0}, latitudes[] = {3081, 3085, 3089, 0};
static const int eastings[] = {3082, 3086, 3090, 0}, northings[] = {3083, 3087, 3091, 0}, scales[] = {3092, 3093, 0};

typedef struct projection {
    int method;       /* 0 if the keys give none */
    const char *name; /* PROJ's, or NULL */
    double longitude, latitude, scale, easting, northing;
} projection;

static double parameter(const pxf_tags *tags, const int *keys) {
    double value = 0;
    for (; *keys && value == 0; keys++)
        value = pxf_geo_key_number(tags, *keys);
    return value;
}

/* The length of the linear unit, or 0. */
static double metres_of(const pxf_tags *tags) {
    const int unit = pxf_geo_key_value(tags, PXF_LINEAR_UNIT_KEY);
    return unit == METRE ? 1 : unit == FOOT ? 0.3048 : unit == SURVEY_FOOT ? 1200 / 3937.0 : 0;
}

static projection projection_of(const pxf_tags *tags) {
    const int code = pxf_geo_key_value(tags, PROJECTION_KEY), method = pxf_geo_key_value(tags, PXF_METHOD_KEY);
    const int zone = code - (code > UTM_SOUTH ? UTM_SOUTH : UTM_NORTH);
    const double metres = metres_of(tags) > 0 ? metres_of(tags) : 1;
    if (zone >= 1 && zone <= UTM_ZONES)
        return (projection){
            TRANSVERSE_MERCATOR, "tmerc", zone * 6 - 183, 0, 0.9996, 5e5 / metres, code > UTM_SOUTH ? 1e7 / metres : 0};
    return (projection){method ? method : code % PXF_USER_DEFINED,
                        (size_t)method < PXF_COUNT(methods) ? methods[method].name : NULL,
                        parameter(tags, longitudes),
                        parameter(tags, latitudes),
                        parameter(tags, scales),
                        parameter(tags, eastings),
                        parameter(tags, northings)};
}

/* That of the geographic system, or 0. A datum's own is 2000 above it. */
static int datum_code(const pxf_tags *tags) {
    const int system = pxf_geo_key_value(tags, PXF_GEOGRAPHIC_KEY), datum = pxf_geo_key_value(tags, DATUM_KEY);
    return system && system < PXF_USER_DEFINED ? system : datum && datum < PXF_USER_DEFINED ? datum - 2000 : 0;
}

/* A datum that PROJ has a word for, "" for one that is an ellipsoid and perhaps a shift, or NULL. */
static const char *datum_of(const pxf_tags *tags) {
    const int code = datum_code(tags);
    const bool is_ellipsoid = !code && pxf_geo_key_number(tags, MAJOR_AXIS_KEY) > 0;
    return code == 4326 ? "WGS84" : code == 4269 ? "NAD83" : code == NAD27 ? "NAD27" : is_ellipsoid ? "" : NULL;
}

static void append_number(pxf_text *out, const char *name, double value) {
    pxf_text_append(out, " +%s=", name);
    pxf_geo_append_value(out, value);
}

static void append_datum(pxf_text *out, const pxf_tags *tags) {
    const double major = pxf_geo_key_number(tags, MAJOR_AXIS_KEY), minor = pxf_geo_key_number(tags, MINOR_AXIS_KEY);
    const double flattening = pxf_geo_key_number(tags, INVERSE_FLATTENING_KEY);
    const char *datum = datum_of(tags);
    if (datum && *datum) {
        pxf_text_append(out, " +datum=%s", datum);
        return;
    }
    append_number(out, "a", major);
    append_number(out, flattening > 0 ? "rf" : "b", flattening > 0 ? flattening : minor > 0 ? minor : major);
    size_t count;
    const double *shift = pxf_geo_key_numbers(tags, DATUM_SHIFT_KEY, &count);
    for (size_t i = 0; i < count; i++) {
        pxf_text_append(out, "%s", i ? "," : " +towgs84=");
        pxf_geo_append_value(out, shift[i]);
    }
}

bool pxf_geotiff_has_proj_string(const pxf_tags *tags) {
    const int angles = pxf_geo_key_value(tags, PXF_ANGULAR_UNIT_KEY),
              meridian = pxf_geo_key_value(tags, PRIME_MERIDIAN_KEY);
    return (pxf_geotiff_is_geographic(tags) || (projection_of(tags).name && metres_of(tags) > 0)) && datum_of(tags) &&
           (!angles || angles == DEGREE) && (!meridian || meridian == GREENWICH) &&
           pxf_geo_key_number(tags, MERIDIAN_LONGITUDE_KEY) == 0;
}

static void append_projection(pxf_text *out, const pxf_tags *tags) {
    const projection own = projection_of(tags);
    const bool is_polar = own.method == POLAR_STEREOGRAPHIC;
    const bool is_cylinder =
        own.method == MERCATOR || own.method == EQUIRECTANGULAR || own.method == CYLINDRICAL_EQUAL_AREA;
    pxf_text_append(out, "+proj=%s", own.name ? own.name : "");
    append_number(out, "lon_0", own.longitude);
    if (own.latitude != 0)
        append_number(out, "lat_0", is_polar ? copysign(90, own.latitude) : own.latitude);
    if (is_polar && fabs(own.latitude) != 90)
        append_number(out, "lat_ts", own.latitude);
    else if (own.scale > 0 && own.scale != 1)
        append_number(out, "k_0", own.scale);
    if (own.method == CONIC_OF_ONE_PARALLEL)
        append_number(out, "lat_1", own.latitude);
    else if (pxf_geo_find_key(tags, FIRST_PARALLEL_KEY))
        append_number(out, is_cylinder ? "lat_ts" : "lat_1", pxf_geo_key_number(tags, FIRST_PARALLEL_KEY));
    if (pxf_geo_find_key(tags, SECOND_PARALLEL_KEY))
        append_number(out, "lat_2", pxf_geo_key_number(tags, SECOND_PARALLEL_KEY));
    append_number(out, "x_0", own.easting * metres_of(tags));
    append_number(out, "y_0", own.northing * metres_of(tags));
    append_number(out, "to_meter", metres_of(tags));
}

void pxf_geotiff_append_proj_string(pxf_text *out, const pxf_tags *tags) {
    if (pxf_geotiff_is_geographic(tags))
        pxf_text_append(out, "+proj=longlat");
    else
        append_projection(out, tags);
    append_datum(out, tags);
}

/* Keys, WKT and PROJ strings name and order parameters differently, and leave out different defaults. So a digest is of
 * the method, and of the set of the other numbers. */
typedef struct digest {
    uint32_t sum;
    uint32_t seen[MOST_NUMBERS];
    size_t count;
} digest;

static uint32_t mixed(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x45D9F3BU;
    return (bits ^ bits >> 16) * 0x45D9F3BU;
}

static void add_number(digest *to, double value) {
    const uint32_t bits = (uint32_t)pxf_sample_bits(PXF_F32, value);
    bool is_new = value != 0 && value != 1 && fabs(value) != 90 && value != usual_axis && to->count < MOST_NUMBERS;
    for (size_t i = 0; i < to->count; i++)
        is_new &= to->seen[i] != bits;
    if (is_new) {
        to->seen[to->count++] = bits;
        to->sum += mixed(bits);
    }
}

static void add_method(digest *to, const char *name, size_t length) {
    uint32_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits = mixed(bits + (uint8_t)name[i]);
    to->sum += bits;
}

static int32_t finish(const digest *of) {
    return -1 - (int32_t)(of->sum % INT32_MAX);
}

int32_t pxf_geotiff_digest_keys(const pxf_tags *tags) {
    const bool is_geographic = pxf_geotiff_is_geographic(tags);
    const projection own = projection_of(tags);
    if (is_geographic ? !datum_code(tags) && !datum_of(tags) : !own.method)
        return 0;
    digest all = {0};
    add_number(&all, datum_code(tags) == NAD27 ? nad27_axis : pxf_geo_key_number(tags, MAJOR_AXIS_KEY));
    if (is_geographic)
        return finish(&all);
    if (own.name)
        add_method(&all, own.name, strlen(own.name));
    else
        all.sum += (uint32_t)own.method;
    const double numbers[] = {own.longitude, own.scale, own.easting, own.northing, metres_of(tags)};
    for (size_t i = 0; i < PXF_COUNT(numbers); i++)
        add_number(&all, numbers[i]);
    for (int name = FIRST_PARALLEL_KEY; name <= LAST_PARAMETER_KEY; name++)
        add_number(&all, pxf_geo_key_number(tags, name));
    return finish(&all);
}

/* The number after the next `mark`. */
static double number_after(const char *text, char mark) {
    const char *found = strchr(text, mark);
    double value;
    pxf_geo_parse_value(found ? found + 1 : NULL, &value);
    return value;
}

static void add_proj_string(digest *to, const char *text, const char *end) {
    const char *unit = strstr(text, "+to_meter=");
    const double metres = unit ? number_after(unit, '=') : 1;
    add_number(to, metres);
    for (const char *c = text; c < end; c++)
        if (pxf_starts_with_any(c, "+proj=") && !pxf_starts_with_any(c, "+proj=longlat"))
            add_method(to, c + strlen("+proj="), strcspn(c + strlen("+proj="), " |"));
        else if (pxf_starts_with_any(c, "+lon +lat_ +k= +k_0 +a= +R= +h= +zone"))
            add_number(to, number_after(c, '='));
        else if (pxf_starts_with_any(c, "+x_0 +y_0") && metres > 0)
            add_number(to, number_after(c, '=') / metres);
        else if (pxf_starts_with_any(c, "+datum=NAD27"))
            add_number(to, nad27_axis);
}

static void add_wkt_method(digest *to, const char *quoted) {
    char name[64] = "";
    for (size_t i = 0; i + 1 < sizeof name && quoted[i] && quoted[i] != '"'; i++)
        name[i] = (char)(quoted[i] == ' ' ? '_' : quoted[i]);
    const char *known = name;
    for (size_t i = 0; i < PXF_COUNT(methods); i++)
        if (methods[i].name && pxf_starts_with_any(name, methods[i].in_wkt))
            known = methods[i].name;
    add_method(to, known, strlen(known));
}

static void add_wkt(digest *to, const char *text, const char *end) {
    bool is_projected = false;
    for (const char *c = text; c < end; c++) {
        const char *quote = isupper((uint8_t)*c) ? strchr(c, '"') : NULL;
        const char *close = quote ? strchr(quote + 1, '"') : NULL;
        if (close && pxf_starts_with_any(c, "PROJECTION[ METHOD[")) {
            add_wkt_method(to, quote + 1);
            is_projected = true;
        } else if (close && (pxf_starts_with_any(c, "PARAMETER[ SPHEROID[ ELLIPSOID[") ||
                             (is_projected && pxf_starts_with_any(c, "UNIT[") && !isupper((uint8_t)c[-1])))) {
            add_number(to, number_after(close, ','));
        }
    }
}

int32_t pxf_geotiff_digest_text(const char *text, size_t length) {
    digest all = {0};
    if (*text == '+')
        add_proj_string(&all, text, text + length);
    else if (pxf_starts_with_any(text, "PROJC GEOGC GEODC COMP BOUND"))
        add_wkt(&all, text, text + length);
    else
        return 0;
    return finish(&all);
}

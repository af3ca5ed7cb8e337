/* A GeoTIFF's place on the ground: keeping its pixels there, and what `pixfuse info` says of it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/geo/geo.h"

enum {
    MODEL_KEY = 1024,
    RASTER_TYPE_KEY = 1025,
    CITATION_KEY = 1026,
    GEOGRAPHIC_KEY = 2048,
    GEOGRAPHIC_CITATION_KEY = 2049,
    ANGULAR_UNIT_KEY = 2054,
    PROJECTED_KEY = 3072,
    PROJECTED_CITATION_KEY = 3073,
    LINEAR_UNIT_KEY = 3076,
    GEOGRAPHIC_MODEL = 2,
    USER_DEFINED = 32767,
    PIXEL_IS_POINT = 2,
    KEY_SHORTS = 4,       /* name, the tag that holds its values or 0, their count, and their index or the value */
    TIE_POINT_NUMBERS = 6 /* column, row, 0, x, y, z */
};

/* Where things are among the rational polynomial coefficients (RPC). Each is for the row, and then for the column. */
enum {
    RPC_OFFSETS = 2,
    RPC_SCALES = 7,
    RPC_POLYNOMIALS = 12, /* a numerator and a denominator */
    RPC_TERMS = 20,
    RPC_NUMBERS = 92
};

bool pxf_geo_is_present(const pxf_tags *tags) {
    static const int32_t names[] = {PXF_TAG_TIE_POINTS,    PXF_TAG_TRANSFORMATION, PXF_TAG_GEO_KEYS,
                                    PXF_TAG_GDAL_METADATA, PXF_TAG_NODATA,         PXF_TAG_RPC};
    for (size_t i = 0; i < PXF_COUNT(names); i++)
        if (pxf_tags_find(tags, names[i]))
            return true;
    return false;
}

/* NULL unless the tag has at least so many. */
static double *numbers_of(const pxf_tags *tags, int32_t name, size_t count) {
    const pxf_tag *tag = pxf_tags_find(tags, name);
    return tag && tag->type == PXF_TAG_DOUBLE && tag->count >= count ? tag->values : NULL;
}

/* A key of the GeoKey directory, or NULL. */
static const uint16_t *find_key(const pxf_tags *tags, int name) {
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

/* The value of a key that is one short, or 0. */
static int key_value(const pxf_tags *tags, int name) {
    const uint16_t *key = find_key(tags, name);
    return key && key[1] == 0 ? key[3] : 0;
}

/* The 4x4 matrix from pixels to the ground. False if there are only control points. As GDAL does, this passes over a
 * scale of 0, and takes north for up whatever the sign of the scale in y. */
static bool read_matrix(const pxf_tags *tags, double matrix[16]) {
    const double *given = numbers_of(tags, PXF_TAG_TRANSFORMATION, 16);
    const double *scale = numbers_of(tags, PXF_TAG_PIXEL_SCALE, 2);
    const double *tie = numbers_of(tags, PXF_TAG_TIE_POINTS, TIE_POINT_NUMBERS);
    const bool scaled = scale && tie && scale[0] != 0 && scale[1] != 0;
    if (scaled) {
        const double z = numbers_of(tags, PXF_TAG_PIXEL_SCALE, 3) ? scale[2] : 0;
        const double rows[4][4] = {{scale[0], 0, 0, tie[3] - tie[0] * scale[0]},
                                   {0, -fabs(scale[1]), 0, tie[4] + tie[1] * fabs(scale[1])},
                                   {0, 0, z, tie[5] - tie[2] * z},
                                   {0, 0, 0, 1}};
        memcpy(matrix, rows, sizeof rows);
    } else if (given) {
        memcpy(matrix, given, 16 * sizeof *matrix);
    }
    return scaled || given;
}

static void remove_places(pxf_tags *tags) {
    pxf_tags_remove(tags, PXF_TAG_PIXEL_SCALE);
    pxf_tags_remove(tags, PXF_TAG_TIE_POINTS);
    pxf_tags_remove(tags, PXF_TAG_TRANSFORMATION);
}

/* As a scale and a tie point where north is up, which is all that some programs read. */
static void set_matrix(pxf_tags *tags, const double m[16]) {
    remove_places(tags);
    if (m[0] > 0 && m[5] < 0 && m[1] == 0 && m[4] == 0 && m[8] == 0 && m[9] == 0) {
        pxf_tags_set(tags, PXF_TAG_PIXEL_SCALE, PXF_TAG_DOUBLE, 3, (double[]){m[0], -m[5], m[10]});
        pxf_tags_set(tags, PXF_TAG_TIE_POINTS, PXF_TAG_DOUBLE, 6, (double[]){0, 0, 0, m[3], m[7], m[11]});
    } else {
        pxf_tags_set(tags, PXF_TAG_TRANSFORMATION, PXF_TAG_DOUBLE, 16, m);
    }
}

static void move_control_points(const pxf_tags *tags, const pxf_affine *map) {
    double *points = numbers_of(tags, PXF_TAG_TIE_POINTS, TIE_POINT_NUMBERS);
    const size_t count = points ? pxf_tags_find(tags, PXF_TAG_TIE_POINTS)->count / TIE_POINT_NUMBERS : 0;
    const double determinant = map->xx * map->yy - map->xy * map->yx;
    for (size_t i = 0; i < count; i++) {
        double *point = points + i * TIE_POINT_NUMBERS;
        const double x = point[0] - map->x0, y = point[1] - map->y0;
        point[0] = (map->yy * x - map->xy * y) / determinant;
        point[1] = (map->xx * y - map->yx * x) / determinant;
    }
}

/* They give the row and the column of a place, with whole numbers at the centres of pixels. */
static void move_coefficients(pxf_tags *tags, const pxf_affine *map) {
    double *rpc = numbers_of(tags, PXF_TAG_RPC, RPC_NUMBERS), old[RPC_NUMBERS];
    if (!rpc) {
        pxf_tags_remove(tags, PXF_TAG_RPC);
        return;
    }
    memcpy(old, rpc, sizeof old);
    const double steps[2] = {map->yy + map->yx, map->xx + map->xy}, starts[2] = {map->y0, map->x0};
    for (int to = 0; to < 2; to++) {
        const int from = map->xx != 0 ? to : 1 - to;
        rpc[RPC_OFFSETS + to] = (old[RPC_OFFSETS + from] + 0.5 - starts[from]) / steps[from] - 0.5;
        rpc[RPC_SCALES + to] = old[RPC_SCALES + from] / fabs(steps[from]);
        for (int i = 0; i < 2 * RPC_TERMS; i++)
            rpc[RPC_POLYNOMIALS + 2 * RPC_TERMS * to + i] =
                old[RPC_POLYNOMIALS + 2 * RPC_TERMS * from + i] * (i < RPC_TERMS && steps[from] < 0 ? -1 : 1);
    }
}

void pxf_geotiff_move(pxf_tags *tags, const pxf_affine *map) {
    if (!map) {
        pxf_tags_remove(tags, PXF_TAG_RPC);
        remove_places(tags);
        for (int32_t name = PXF_TAG_GEO_KEYS; name <= PXF_TAG_GEO_TEXTS; name++)
            pxf_tags_remove(tags, name);
        return;
    }
    move_coefficients(tags, map);
    pxf_affine raster = *map;
    /* Whole numbers are then the centres of pixels, and not their corners. */
    if (key_value(tags, RASTER_TYPE_KEY) == PIXEL_IS_POINT) {
        raster.x0 += (map->xx + map->xy - 1) / 2;
        raster.y0 += (map->yx + map->yy - 1) / 2;
    }
    double matrix[16];
    if (!read_matrix(tags, matrix)) {
        pxf_tags_remove(tags, PXF_TAG_PIXEL_SCALE);
        move_control_points(tags, &raster);
        return;
    }
    for (double *row = matrix; row < matrix + 12; row += 4) {
        const double by_x = row[0], by_y = row[1];
        row[0] = by_x * raster.xx + by_y * raster.yx;
        row[1] = by_x * raster.xy + by_y * raster.yy;
        row[3] += by_x * raster.x0 + by_y * raster.y0;
    }
    set_matrix(tags, matrix);
}

static const char *unit_of(const pxf_tags *tags, bool geographic) {
    /* By EPSG's codes. */
    static const struct {
        int code;
        const char *name;
    } units[] = {{9001, "m"},      {9002, "ft"},     {9003, "US survey foot"}, {9036, "km"},
                 {9101, "radian"}, {9102, "degree"}, {9105, "grad"},           {9122, "degree"}};
    const int code = key_value(tags, geographic ? ANGULAR_UNIT_KEY : LINEAR_UNIT_KEY);
    for (size_t i = 0; i < PXF_COUNT(units); i++)
        if (units[i].code == code)
            return units[i].name;
    return geographic && !code ? "degree" : NULL;
}

/* Citations are ASCII, and a bar ends each part of one. */
static void copy_citation(const pxf_tags *tags, int name, char *text, size_t size) {
    const uint16_t *key = find_key(tags, name);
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
    const bool geographic = key_value(tags, MODEL_KEY) == GEOGRAPHIC_MODEL;
    double m[16];
    if (read_matrix(tags, m) && isfinite(hypot(m[0], m[4]) + hypot(m[1], m[5]))) {
        summary.pixel_size[0] = hypot(m[0], m[4]);
        summary.pixel_size[1] = hypot(m[1], m[5]);
        summary.unit = unit_of(tags, geographic);
    }
    const int code = key_value(tags, geographic ? GEOGRAPHIC_KEY : PROJECTED_KEY);
    if (code && code < USER_DEFINED)
        snprintf(summary.reference_system, sizeof summary.reference_system, "EPSG:%d", code);
    for (size_t i = 0; i < PXF_COUNT(citations) && !summary.reference_system[0]; i++)
        copy_citation(tags, citations[i], summary.reference_system, sizeof summary.reference_system);
    return summary;
}

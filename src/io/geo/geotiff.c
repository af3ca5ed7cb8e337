/* Keeping a GeoTIFF's pixels at their places on the ground. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/geo/parts.h"

enum {
    RASTER_TYPE_KEY = 1025,
    PIXEL_IS_POINT = 2,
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

const uint16_t *pxf_geotiff_key(const pxf_tags *tags, int name) {
    const pxf_tag *keys = pxf_tags_find(tags, PXF_TAG_GEO_KEYS);
    const size_t count = keys && keys->type == PXF_TAG_SHORT ? keys->count / PXF_GEO_KEY_SHORTS : 0;
    /* The first is a header. */
    for (size_t i = 1; i < count; i++) {
        const uint16_t *key = (const uint16_t *)keys->values + i * PXF_GEO_KEY_SHORTS;
        if (key[0] == name)
            return key;
    }
    return NULL;
}

int pxf_geotiff_code(const pxf_tags *tags, int name) {
    const uint16_t *key = pxf_geotiff_key(tags, name);
    return key && key[1] == 0 ? key[3] : 0;
}

/* As GDAL does, this passes over a scale of 0, and takes north for up whatever the sign of the scale in y. */
bool pxf_geotiff_matrix(const pxf_tags *tags, double matrix[16]) {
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
    if (pxf_geotiff_code(tags, RASTER_TYPE_KEY) == PIXEL_IS_POINT) {
        raster.x0 += (map->xx + map->xy - 1) / 2;
        raster.y0 += (map->yx + map->yy - 1) / 2;
    }
    double matrix[16];
    if (!pxf_geotiff_matrix(tags, matrix)) {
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

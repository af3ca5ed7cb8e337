/* Keeping a GeoTIFF's pixels at their places on the ground. */
#include <string.h>

#include "core/error.h"
#include "io/geo/geo.h"

enum {
    RASTER_TYPE_KEY = 1025,
    PIXEL_IS_POINT = 2,
    KEY_SHORTS = 4,       /* name, where the value is, count, value */
    TIE_POINT_NUMBERS = 6 /* column, row, 0, x, y, z */
};

/* NULL unless the tag has at least so many. */
static double *numbers_of(const pxf_tags *tags, int32_t name, size_t count) {
    const pxf_tag *tag = pxf_tags_find(tags, name);
    return tag && tag->type == PXF_TAG_DOUBLE && tag->count >= count ? tag->values : NULL;
}

/* Whether whole numbers are the centres of pixels, and not their corners. */
static bool counts_from_centres(const pxf_tags *tags) {
    const pxf_tag *keys = pxf_tags_find(tags, PXF_TAG_GEO_KEYS);
    for (size_t i = KEY_SHORTS; keys && keys->type == PXF_TAG_SHORT && i + KEY_SHORTS <= keys->count; i += KEY_SHORTS) {
        const uint16_t *key = (const uint16_t *)keys->values + i;
        if (key[0] == RASTER_TYPE_KEY && key[1] == 0)
            return key[3] == PIXEL_IS_POINT;
    }
    return false;
}

/* The 4x4 matrix from pixels to the ground, whichever way it is given. False if there are only control points. */
static bool find_matrix(const pxf_tags *tags, double matrix[16]) {
    const double *given = numbers_of(tags, PXF_TAG_TRANSFORMATION, 16);
    const double *scale = numbers_of(tags, PXF_TAG_PIXEL_SCALE, 2);
    const double *tie = numbers_of(tags, PXF_TAG_TIE_POINTS, TIE_POINT_NUMBERS);
    if (scale && tie) {
        const double z = numbers_of(tags, PXF_TAG_PIXEL_SCALE, 3) ? scale[2] : 0;
        const double rows[4][4] = {{scale[0], 0, 0, tie[3] - tie[0] * scale[0]},
                                   {0, -scale[1], 0, tie[4] + tie[1] * scale[1]},
                                   {0, 0, z, tie[5] - tie[2] * z},
                                   {0, 0, 0, 1}};
        memcpy(matrix, rows, sizeof rows);
    } else if (given) {
        memcpy(matrix, given, 16 * sizeof *matrix);
    }
    return (scale && tie) || given;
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

static void move_control_points(const pxf_tags *tags, const pxf_picture_map *map) {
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

void pxf_geotiff_move(pxf_tags *tags, const pxf_picture_map *map) {
    pxf_tags_remove(tags, PXF_TAG_RPC);
    if (!map) {
        remove_places(tags);
        for (int32_t name = PXF_TAG_GEO_KEYS; name <= PXF_TAG_GEO_TEXTS; name++)
            pxf_tags_remove(tags, name);
        return;
    }
    pxf_picture_map raster = *map;
    if (counts_from_centres(tags)) {
        raster.x0 += (map->xx + map->xy - 1) / 2;
        raster.y0 += (map->yx + map->yy - 1) / 2;
    }
    double matrix[16];
    if (!find_matrix(tags, matrix)) {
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

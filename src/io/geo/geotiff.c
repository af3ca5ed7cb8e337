/* A GeoTIFF's place on the ground: keeping its pixels there, and what `pixfuse info` says of it. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/geo/keys.h"

/* Where things are among the rational polynomial coefficients (RPC). Each is for the row, and then for the column. */
enum {
    RPC_OFFSETS = 2,
    RPC_SCALES = 7,
    RPC_POLYNOMIALS = 12 /* a numerator and a denominator */
};

bool pxf_geo_is_present(const pxf_tags *tags) {
    static const int32_t names[] = {PXF_TAG_TIE_POINTS,    PXF_TAG_TRANSFORMATION, PXF_TAG_GEO_KEYS,
                                    PXF_TAG_GDAL_METADATA, PXF_TAG_NODATA,         PXF_TAG_RPC};
    for (size_t i = 0; i < PXF_COUNT(names); i++)
        if (pxf_tags_find(tags, names[i]))
            return true;
    return false;
}

double *pxf_geotiff_numbers(const pxf_tags *tags, int32_t name, size_t count) {
    const pxf_tag *tag = pxf_tags_find(tags, name);
    return tag && tag->type == PXF_TAG_DOUBLE && tag->count >= count ? tag->values : NULL;
}

bool pxf_geotiff_is_placed(const pxf_tags *tags) {
    return pxf_geotiff_numbers(tags, PXF_TAG_TIE_POINTS, PXF_TIE_POINT_NUMBERS) ||
           pxf_geotiff_numbers(tags, PXF_TAG_TRANSFORMATION, 16);
}

/* The 4x4 matrix from pixels to the ground. False if there are only control points. As GDAL does, this passes over a
 * scale of 0, and takes north for up whatever the sign of the scale in y. */
static bool read_matrix(const pxf_tags *tags, double matrix[16]) {
    const double *given = pxf_geotiff_numbers(tags, PXF_TAG_TRANSFORMATION, 16);
    const double *scale = pxf_geotiff_numbers(tags, PXF_TAG_PIXEL_SCALE, 2);
    const double *tie = pxf_geotiff_numbers(tags, PXF_TAG_TIE_POINTS, PXF_TIE_POINT_NUMBERS);
    const bool scaled = scale && tie && scale[0] != 0 && scale[1] != 0;
    if (scaled) {
        const double z = pxf_geotiff_numbers(tags, PXF_TAG_PIXEL_SCALE, 3) ? scale[2] : 0;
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

/* Where the first pixel's corner is in the tags' own numbers, across and down. */
static double corner_of(const pxf_tags *tags) {
    return pxf_geotiff_counts_from_centres(tags) ? -0.5 : 0;
}

bool pxf_geotiff_get_transform(const pxf_tags *tags, double transform[6]) {
    double m[16];
    if (!read_matrix(tags, m))
        return false;
    const double corner = corner_of(tags);
    const double found[6] = {m[0], m[1], m[3] + (m[0] + m[1]) * corner, m[4], m[5], m[7] + (m[4] + m[5]) * corner};
    memcpy(transform, found, sizeof found);
    return true;
}

void pxf_geotiff_set_transform(pxf_tags *tags, const double transform[6]) {
    const double *t = transform, corner = corner_of(tags);
    set_matrix(tags, (double[16]){t[0], t[1], 0, t[2] - (t[0] + t[1]) * corner, t[3], t[4], 0,
                                  t[5] - (t[3] + t[4]) * corner, [15] = 1});
}

bool pxf_geotiff_get_point(const pxf_tags *tags, size_t index, double point[PXF_TIE_POINT_NUMBERS]) {
    const double *points = pxf_geotiff_numbers(tags, PXF_TAG_TIE_POINTS, (index + 1) * PXF_TIE_POINT_NUMBERS);
    if (!points || read_matrix(tags, (double[16]){0}))
        return false;
    for (size_t i = 0; i < PXF_TIE_POINT_NUMBERS; i++)
        point[i] = points[index * PXF_TIE_POINT_NUMBERS + i] - (i < 2 ? corner_of(tags) : 0);
    return true;
}

void pxf_geotiff_set_points(pxf_tags *tags, const double *numbers, size_t count) {
    const double corner = corner_of(tags);
    remove_places(tags);
    const pxf_tag *tag = pxf_tags_set(tags, PXF_TAG_TIE_POINTS, PXF_TAG_DOUBLE, count, numbers);
    for (size_t i = 0; tag && i < count; i++)
        ((double *)tag->values)[i] += i % PXF_TIE_POINT_NUMBERS < 2 ? corner : 0;
}

void pxf_geotiff_copy_place(const pxf_tags *tags, pxf_tags *copy) {
    static const int32_t names[] = {PXF_TAG_PIXEL_SCALE, PXF_TAG_TIE_POINTS,  PXF_TAG_TRANSFORMATION,
                                    PXF_TAG_GEO_KEYS,    PXF_TAG_GEO_NUMBERS, PXF_TAG_GEO_TEXTS};
    for (size_t i = 0; i < PXF_COUNT(names); i++) {
        const pxf_tag *tag = pxf_tags_find(tags, names[i]);
        if (tag)
            pxf_tags_set(copy, tag->name, tag->type, tag->count, tag->values);
    }
}

pxf_ground pxf_geotiff_ground(const pxf_tags *tags) {
    pxf_ground ground = {.system = pxf_geotiff_system_number(tags)};
    pxf_geotiff_get_transform(tags, ground.transform);
    return ground;
}

static void move_control_points(const pxf_tags *tags, const pxf_affine *map) {
    double *points = pxf_geotiff_numbers(tags, PXF_TAG_TIE_POINTS, PXF_TIE_POINT_NUMBERS);
    const size_t count = points ? pxf_tags_find(tags, PXF_TAG_TIE_POINTS)->count / PXF_TIE_POINT_NUMBERS : 0;
    const double determinant = map->xx * map->yy - map->xy * map->yx;
    for (size_t i = 0; i < count; i++) {
        double *point = points + i * PXF_TIE_POINT_NUMBERS;
        const double x = point[0] - map->x0, y = point[1] - map->y0;
        point[0] = (map->yy * x - map->xy * y) / determinant;
        point[1] = (map->xx * y - map->yx * x) / determinant;
    }
}

/* They give the row and the column of a place, with whole numbers at the centres of pixels. */
static void move_coefficients(pxf_tags *tags, const pxf_affine *map) {
    double *rpc = pxf_geotiff_numbers(tags, PXF_TAG_RPC, PXF_RPC_NUMBERS), old[PXF_RPC_NUMBERS];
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
        for (int i = 0; i < 2 * PXF_RPC_TERMS; i++)
            rpc[RPC_POLYNOMIALS + 2 * PXF_RPC_TERMS * to + i] =
                old[RPC_POLYNOMIALS + 2 * PXF_RPC_TERMS * from + i] * (i < PXF_RPC_TERMS && steps[from] < 0 ? -1 : 1);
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
    if (pxf_geotiff_counts_from_centres(tags)) {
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

pxf_geo_summary pxf_geo_summarise(const pxf_tags *tags) {
    pxf_geo_summary summary = {0};
    double m[16];
    if (read_matrix(tags, m) && isfinite(hypot(m[0], m[4]) + hypot(m[1], m[5]))) {
        summary.pixel_size[0] = hypot(m[0], m[4]);
        summary.pixel_size[1] = hypot(m[1], m[5]);
    }
    pxf_geotiff_name_system(tags, &summary);
    return summary;
}

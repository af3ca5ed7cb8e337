/* Keeping metadata true. */
#include "io/metadata/metadata.h"

#include <math.h>

#include "core/error.h"
#include "io/geo/geo.h"
#include "io/options.h"

enum {
    UNCALIBRATED = 0xFFFF
};

pxf_status pxf_metadata_check(const pxf_metadata *metadata, pxf_error *error) {
    return metadata->colour.icc.failed || metadata->tags.failed ? pxf_fail_memory(error, "the metadata") : PXF_OK;
}

void pxf_metadata_free(pxf_metadata *metadata) {
    pxf_bytes_free(&metadata->colour.icc);
    pxf_tags_free(&metadata->tags);
    pxf_bytes_free(&metadata->texts);
}

void pxf_metadata_note_srgb(pxf_metadata *metadata) {
    pxf_tags *tags = &metadata->tags;
    if (pxf_tags_find(tags, PXF_TAG_COLOUR_SPACE))
        pxf_tags_set_short(tags, PXF_TAG_COLOUR_SPACE, 1);
    if (pxf_tags_find(tags, PXF_TAG_INTEROP_INDEX))
        pxf_tags_set(tags, PXF_TAG_INTEROP_INDEX, PXF_TAG_TEXT, sizeof "R98", "R98");
}

void pxf_xmp_read(const uint8_t *packet, size_t length, pxf_metadata *metadata) {
    (void)packet, (void)length, (void)metadata;
}

void pxf_metadata_read_text(const char *keyword, const uint8_t *text, size_t length, pxf_metadata *metadata) {
    (void)keyword, (void)text, (void)length, (void)metadata;
}

pxf_status pxf_metadata_write_texts(const pxf_metadata *metadata, pxf_texts *out, pxf_error *error) {
    pxf_bytes_append(out, metadata->texts.data, metadata->texts.size);
    return pxf_bytes_check(out, "the metadata", error);
}

pxf_status pxf_metadata_tag_packets(pxf_metadata *metadata, pxf_error *error) {
    return pxf_metadata_check(metadata, error);
}

/* From pixels a unit in the old picture to those in the new, which shows the same things at the same size. */
static void move_density(const pxf_picture_map *map, double *x, double *y) {
    const double old_x = *x, old_y = *y;
    *x = !map ? 0 : map->xx != 0 ? old_x / fabs(map->xx) : old_y / fabs(map->yx);
    *y = !map ? 0 : map->yy != 0 ? old_y / fabs(map->yy) : old_x / fabs(map->xy);
}

static bool is_identity(const pxf_picture_map *map) {
    return map && map->xx == 1 && map->yy == 1 && map->x0 == 0 && map->y0 == 0;
}

void pxf_metadata_move(pxf_metadata *metadata, const pxf_picture_map *map, const pxf_shape *shape) {
    pxf_tags *tags = &metadata->tags;
    if (pxf_tags_find(tags, PXF_TAG_EXIF_WIDTH) || pxf_tags_find(tags, PXF_TAG_EXIF_HEIGHT)) {
        pxf_tags_set_long(tags, PXF_TAG_EXIF_WIDTH, shape->width);
        pxf_tags_set_long(tags, PXF_TAG_EXIF_HEIGHT, shape->height);
    }
    if (is_identity(map))
        return;
    move_density(map, &metadata->resolution.x, &metadata->resolution.y);
    double x = pxf_tags_number(tags, PXF_TAG_FOCAL_PLANE_X, 0), y = pxf_tags_number(tags, PXF_TAG_FOCAL_PLANE_Y, 0);
    move_density(map, &x, &y);
    pxf_tags_set_fraction(tags, PXF_TAG_FOCAL_PLANE_X, x);
    pxf_tags_set_fraction(tags, PXF_TAG_FOCAL_PLANE_Y, y);
    pxf_tags_remove(tags, PXF_TAG_SUBJECT_AREA);
    pxf_tags_remove(tags, PXF_TAG_SUBJECT_LOCATION);
    pxf_geotiff_move(tags, map);
}

void pxf_metadata_derive(const pxf_metadata *known, const pxf_changes *changes, const pxf_shape *shape, unsigned keep,
                         pxf_metadata *kept) {
    *kept = (pxf_metadata){.resolution = known->resolution, .orientation = 1, .big_endian = known->big_endian};
    pxf_tags *tags = &kept->tags;
    for (size_t i = 0; i < known->tags.count; i++) {
        const pxf_tag *tag = &known->tags.list[i];
        pxf_tag *copy = pxf_tags_set(tags, tag->name, tag->type, tag->count, tag->values);
        if (copy)
            copy->offset = tag->offset;
    }
    pxf_metadata_move(kept, changes->keeps & PXF_KEEPS_PLACES ? &changes->map : NULL, shape);

    for (size_t i = tags->count; !(keep & PXF_PRIVATE_GPS) && i--;)
        if (tags->list[i].name >> 16 == PXF_GPS_DIRECTORY >> 16)
            pxf_tags_remove(tags, tags->list[i].name);
    if (!(changes->keeps & PXF_KEEPS_COLOURS) && pxf_tags_find(tags, PXF_TAG_COLOUR_SPACE)) {
        pxf_tags_set_short(tags, PXF_TAG_COLOUR_SPACE, UNCALIBRATED);
        pxf_tags_remove(tags, PXF_TAG_INTEROP_INDEX);
    }
}

int32_t pxf_metadata_name_private(const pxf_metadata *metadata, const char *names[PXF_MAX_PRIVATE_NAMES]) {
    names[0] = "gps";
    for (size_t i = 0; i < metadata->tags.count; i++)
        if (metadata->tags.list[i].name >> 16 == PXF_GPS_DIRECTORY >> 16)
            return 1;
    return 0;
}

/* Keeping metadata true. */
#include "io/metadata/metadata.h"

#include <math.h>

#include "core/error.h"
#include "io/geo/geo.h"
#include "io/metadata/warped.h"

pxf_status pxf_metadata_check(const pxf_metadata *metadata, pxf_error *error) {
    if (metadata->colour.icc.failed || metadata->tags.failed || metadata->texts.failed || metadata->iptc.failed ||
        metadata->xmp.failed || metadata->extended_xmp.failed || metadata->properties.namespaces.failed ||
        metadata->properties.properties.failed || metadata->credit.failed)
        return pxf_fail_memory(error, "the metadata");
    return metadata->may_be_turned && !metadata->oriented ? pxf_load_expat(error) : PXF_OK;
}

void pxf_metadata_free(pxf_metadata *metadata) {
    pxf_bytes_free(&metadata->colour.icc);
    pxf_tags_free(&metadata->tags);
    pxf_bytes_free(&metadata->texts);
    pxf_bytes_free(&metadata->iptc);
    pxf_bytes_free(&metadata->xmp);
    pxf_bytes_free(&metadata->extended_xmp);
    pxf_xmp_free(&metadata->properties);
    pxf_bytes_free(&metadata->credit);
}

void pxf_metadata_note_srgb(pxf_metadata *metadata) {
    pxf_tags *tags = &metadata->tags;
    if (pxf_tags_find(tags, PXF_TAG_COLOUR_SPACE))
        pxf_tags_set_short(tags, PXF_TAG_COLOUR_SPACE, 1);
    if (pxf_tags_find(tags, PXF_TAG_INTEROP_INDEX))
        pxf_tags_set(tags, PXF_TAG_INTEROP_INDEX, PXF_TAG_TEXT, sizeof "R98", "R98");
}

void pxf_xmp_read(const uint8_t *packet, size_t length, pxf_metadata *metadata) {
    if (metadata->xmp.size)
        return;
    /* The XML declaration, if there is one, has to come first. */
    for (; length && *packet && *packet <= ' '; length--)
        packet++;
    pxf_bytes_append(&metadata->xmp, packet, length);
    int32_t orientation = 0;
    const pxf_status status =
        metadata->oriented ? PXF_OK : pxf_xmp_find_orientation(&metadata->xmp, &orientation, NULL);
    metadata->xmp.failed |= status == PXF_ERROR_MEMORY;
    metadata->may_be_turned = status != PXF_OK;
    if (orientation)
        metadata->orientation = orientation;
}

void pxf_metadata_move(pxf_metadata *metadata, const pxf_affine *map, const pxf_shape *shape) {
    pxf_tags *tags = &metadata->tags;
    if (pxf_tags_find(tags, PXF_TAG_EXIF_WIDTH) || pxf_tags_find(tags, PXF_TAG_EXIF_HEIGHT)) {
        pxf_tags_set_long(tags, PXF_TAG_EXIF_WIDTH, shape->width);
        pxf_tags_set_long(tags, PXF_TAG_EXIF_HEIGHT, shape->height);
    }
    metadata->width = shape->width;
    metadata->height = shape->height;
    if (map && pxf_affine_is_identity(map))
        return;
    metadata->moved = true;
    pxf_move_density(map, &metadata->resolution.x, &metadata->resolution.y);
    double x = pxf_tags_number(tags, PXF_TAG_FOCAL_PLANE_X, 0), y = pxf_tags_number(tags, PXF_TAG_FOCAL_PLANE_Y, 0);
    pxf_move_density(map, &x, &y);
    pxf_tags_set_fraction(tags, PXF_TAG_FOCAL_PLANE_X, x);
    pxf_tags_set_fraction(tags, PXF_TAG_FOCAL_PLANE_Y, y);
    pxf_tags_remove(tags, PXF_TAG_SUBJECT_AREA);
    pxf_tags_remove(tags, PXF_TAG_SUBJECT_LOCATION);
    pxf_geotiff_move(tags, map);
}

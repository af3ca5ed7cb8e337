/* Between metadata and the tags of EXIF blocks and TIFF directories. */
#include <string.h>

#include "core/error.h"
#include "io/metadata/iptc.h"

enum {
    HEADER_BYTES = 8
};

static const int32_t geotiff_tags[] = {PXF_TAG_PIXEL_SCALE,   PXF_TAG_TIE_POINTS,  PXF_TAG_TRANSFORMATION,
                                       PXF_TAG_GEO_KEYS,      PXF_TAG_GEO_NUMBERS, PXF_TAG_GEO_TEXTS,
                                       PXF_TAG_GDAL_METADATA, PXF_TAG_NODATA,      PXF_TAG_RPC};
/* These have fields of their own in the metadata. */
static const int32_t field_tags[] = {
    PXF_TAG_ORIENTATION, PXF_TAG_X_RESOLUTION, PXF_TAG_Y_RESOLUTION, PXF_TAG_RESOLUTION_UNIT,
    PXF_TAG_ICC,         PXF_TAG_XMP,          PXF_TAG_IPTC,         PXF_TAG_PHOTOSHOP};

static bool is_among(int32_t name, const int32_t *names, size_t count) {
    while (count && names[count - 1] != name)
        count--;
    return count;
}

/* Only what is known to be about the scene is taken. The rest describes how the old file stored it. */
static bool is_wanted(int32_t name) {
    static const int32_t described[] = {269 /* document */,    PXF_TAG_DESCRIPTION, 271 /* make */,
                                        272 /* model */,       285 /* page name */, 297 /* page */,
                                        305 /* software */,    306 /* date */,      315 /* artist */,
                                        PXF_TAG_COMPUTER,      18246 /* rating */,  40091 /* title */,
                                        40092 /* note */,      40093 /* author */,  40094 /* keywords */,
                                        40095 /* subject */,   PXF_TAG_COPYRIGHT,   18249 /* rating in percent */,
                                        PXF_TAG_CAMERA_SERIAL, PXF_TAG_EXIF_LINK,   PXF_TAG_GPS_LINK};
    return is_among(name, described, PXF_COUNT(described)) || is_among(name, field_tags, PXF_COUNT(field_tags)) ||
           is_among(name, geotiff_tags, PXF_COUNT(geotiff_tags));
}

/* ImageJ, tifffile, OME and slide scanners describe the file's layout there, and would misread a new one by it. */
bool pxf_describes_layout(const char *description) {
    return pxf_starts_with_any(description, "ImageJ= SCIFIO= {\"shape\" shape= <?xml <OME Aperio");
}

static void take_resolution(const pxf_tags *tags, pxf_resolution *resolution) {
    const double unit = pxf_tags_number(tags, PXF_TAG_RESOLUTION_UNIT, PXF_UNIT_INCH);
    const double scale = unit == PXF_UNIT_CM ? PXF_CM_PER_INCH : 1;
    const double x = pxf_tags_number(tags, PXF_TAG_X_RESOLUTION, 0), y = pxf_tags_number(tags, PXF_TAG_Y_RESOLUTION, 0);
    const bool per_inch = unit == PXF_UNIT_INCH || unit == PXF_UNIT_CM;
    if (!resolution->per_inch && x > 0 && y > 0 && (per_inch || (unit == PXF_UNIT_NONE && x != y)))
        *resolution = (pxf_resolution){x * scale, y * scale, per_inch};
}

/* Some programs declare these bytes as 32-bit numbers. */
static void take_packet(int32_t name, void (*read)(const uint8_t *, size_t, pxf_metadata *), pxf_metadata *metadata) {
    const pxf_tag *tag = pxf_tags_find(&metadata->tags, name);
    if (!tag)
        return;
    pxf_tag_reorder(tag, tag->values, metadata->big_endian);
    read(tag->values, pxf_tag_bytes(tag), metadata);
}

uint64_t pxf_metadata_read_directory(const pxf_tag_file *file, uint64_t offset, pxf_metadata *metadata) {
    pxf_tags *tags = &metadata->tags;
    uint64_t next = 0;
    pxf_tags_read(file, offset, is_wanted, tags, &next);
    metadata->big_endian = file->coding.big_endian;
    const double orientation = pxf_tags_number(tags, PXF_TAG_ORIENTATION, 0);
    if (orientation >= 1 && orientation <= 8 && !metadata->oriented) {
        metadata->orientation = (int32_t)orientation;
        metadata->oriented = true;
    }
    take_resolution(tags, &metadata->resolution);
    const pxf_tag *icc = pxf_tags_find(tags, PXF_TAG_ICC);
    if (icc && !metadata->colour.icc.size && pxf_tag_type_size(icc->type) == 1)
        pxf_bytes_append(&metadata->colour.icc, icc->values, icc->count);
    take_packet(PXF_TAG_XMP, pxf_xmp_read, metadata);
    take_packet(PXF_TAG_IPTC, pxf_photoshop_read, metadata);
    take_packet(PXF_TAG_PHOTOSHOP, pxf_photoshop_read, metadata);
    for (size_t i = 0; i < PXF_COUNT(field_tags); i++)
        pxf_tags_remove(tags, field_tags[i]);
    const pxf_tag *description = pxf_tags_find(tags, PXF_TAG_DESCRIPTION);
    if (description && pxf_describes_layout(description->values))
        pxf_tags_remove(tags, PXF_TAG_DESCRIPTION);
    /* Only BigTIFF has 64-bit integers, and links lead to what is not kept. */
    for (size_t i = tags->count; i--;)
        if (tags->list[i].type >= PXF_TAG_LINK)
            pxf_tags_remove(tags, tags->list[i].name);
    return next;
}

void pxf_exif_read(const uint8_t *exif, size_t length, pxf_metadata *metadata) {
    static const char prefix[] = "Exif\0";
    const size_t skipped = length >= sizeof prefix && memcmp(exif, prefix, sizeof prefix) == 0 ? sizeof prefix : 0;
    pxf_tag_file file = {.bytes = exif + skipped, .size = length - skipped};
    /* A second directory is that of the thumbnail. */
    if (pxf_tag_file_open(&file) && pxf_metadata_read_directory(&file, file.first_directory, metadata))
        metadata->has_preview = true;
}

void pxf_metadata_tag_resolution(pxf_metadata *metadata) {
    const pxf_resolution *resolution = &metadata->resolution;
    if (resolution->x <= 0)
        return;
    pxf_tags_set_fraction(&metadata->tags, PXF_TAG_X_RESOLUTION, resolution->x);
    pxf_tags_set_fraction(&metadata->tags, PXF_TAG_Y_RESOLUTION, resolution->y);
    pxf_tags_set_short(&metadata->tags, PXF_TAG_RESOLUTION_UNIT, resolution->per_inch ? PXF_UNIT_INCH : PXF_UNIT_NONE);
}

/* The least size of an EXIF block that holds the tag. A maker note must stay at its offset. */
static uint64_t reach_of(const pxf_tag *tag) {
    return pxf_tag_bytes(tag) + (tag->name == PXF_TAG_MAKER_NOTE ? tag->offset : 0);
}

static void remove_beyond(pxf_tags *tags, uint64_t reach) {
    for (size_t i = tags->count; i--;)
        if (reach_of(&tags->list[i]) > reach)
            pxf_tags_remove(tags, tags->list[i].name);
}

void pxf_exif_write(pxf_metadata *metadata, size_t limit, pxf_bytes *out) {
    const pxf_tag_coding coding = {.big_endian = metadata->big_endian};
    for (size_t i = 0; i < PXF_COUNT(geotiff_tags); i++)
        pxf_tags_remove(&metadata->tags, geotiff_tags[i]);
    for (size_t reach = limit; !out->size && !out->failed; reach /= 2) {
        remove_beyond(&metadata->tags, reach);
        if (!metadata->tags.count)
            return;
        pxf_metadata_tag_resolution(metadata);
        pxf_tags_append_header(coding, HEADER_BYTES, out);
        pxf_tags_write(&metadata->tags, coding, 0, out);
        if (out->size > limit)
            out->size = 0;
    }
}

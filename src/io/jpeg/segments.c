#include "io/jpeg/segments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/memory.h"
#include "io/metadata/iptc.h"

enum {
    MAX_SEGMENT_BYTES = 65533,
    /* Each part of extended XMP starts with its identifier, the whole's size and its own offset. */
    PART_HEADER_BYTES = PXF_XMP_ID_BYTES + 8
};

/* A marker, and the bytes that its data starts with. */
typedef struct segment_kind {
    int marker;
    const char *signature;
    size_t length;
} segment_kind;

#define SEGMENT_KIND(marker, signature) \
    { marker, signature, sizeof(signature) }

static const segment_kind exif = SEGMENT_KIND(JPEG_APP0 + 1, "Exif\0");
static const segment_kind xmp = SEGMENT_KIND(JPEG_APP0 + 1, PXF_XMP_SIGNATURE);
static const segment_kind extended_xmp = SEGMENT_KIND(JPEG_APP0 + 1, "http://ns.adobe.com/xmp/extension/");
static const segment_kind more_pictures = SEGMENT_KIND(JPEG_APP0 + 2, "MPF"); /* profiles have this marker too */
static const segment_kind photoshop = SEGMENT_KIND(JPEG_APP0 + 13, "Photoshop 3.0");
static const segment_kind comment = {JPEG_COM, "", 0};

void pxf_jpeg_save_segments(j_decompress_ptr codec) {
    const int markers[] = {exif.marker, more_pictures.marker, photoshop.marker, comment.marker};
    for (size_t i = 0; i < PXF_COUNT(markers); i++)
        jpeg_save_markers(codec, markers[i], MAX_SEGMENT_BYTES);
}

/* The first of that kind from `segment` on, or NULL. Programs differ in the signature's last byte. */
static jpeg_saved_marker_ptr find(jpeg_saved_marker_ptr segment, const segment_kind *kind) {
    while (segment && (segment->marker != kind->marker || segment->data_length <= kind->length ||
                       (kind->length && memcmp(segment->data, kind->signature, kind->length - 1) != 0)))
        segment = segment->next;
    return segment;
}

/* Joins the data of the segments of one kind, each from `start` on. */
static void join(j_decompress_ptr codec, const segment_kind *kind, size_t start, pxf_bytes *out) {
    for (jpeg_saved_marker_ptr segment = codec->marker_list; (segment = find(segment, kind)); segment = segment->next)
        if (segment->data_length > start)
            pxf_bytes_append(out, segment->data + start, segment->data_length - start);
}

/* A camera that is set to Adobe RGB embeds no profile, but names DCF's optional colour space. */
static void read_colour_space(pxf_metadata *metadata) {
    static const uint32_t chromaticities[] = {31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000};
    const pxf_tag *index = pxf_tags_find(&metadata->tags, PXF_TAG_INTEROP_INDEX);
    const double space = pxf_tags_number(&metadata->tags, PXF_TAG_COLOUR_SPACE, 0);
    if (space == 2 || (space != 1 && index && strcmp(index->values, "R03") == 0)) {
        metadata->colour.gamma = 45471;
        metadata->colour.has_chromaticities = true;
        memcpy(metadata->colour.chromaticities, chromaticities, sizeof chromaticities);
    }
}

void pxf_jpeg_read_segments(j_decompress_ptr codec, pxf_metadata *metadata) {
    /* JFIF cannot leave the density out, so 1:1 without a unit stands for none. */
    if (codec->X_density && codec->Y_density && (codec->density_unit || codec->X_density != codec->Y_density)) {
        const double scale = codec->density_unit == 2 ? PXF_CM_PER_INCH : 1;
        metadata->resolution =
            (pxf_resolution){codec->X_density * scale, codec->Y_density * scale, codec->density_unit != 0};
    }
    jpeg_saved_marker_ptr segment = find(codec->marker_list, &exif);
    if (segment)
        pxf_exif_read(segment->data + exif.length, segment->data_length - exif.length, metadata);
    segment = find(codec->marker_list, &xmp);
    if (segment)
        pxf_xmp_read(segment->data + xmp.length, segment->data_length - xmp.length, metadata);
    join(codec, &extended_xmp, extended_xmp.length + PART_HEADER_BYTES, &metadata->extended_xmp);
    pxf_bytes resources = {0};
    join(codec, &photoshop, photoshop.length, &resources);
    pxf_photoshop_read(resources.data, resources.size, metadata);
    metadata->iptc.failed |= resources.failed;
    pxf_bytes_free(&resources);
    for (segment = codec->marker_list; (segment = find(segment, &comment)); segment = segment->next)
        pxf_metadata_read_text("Comment", segment->data, segment->data_length, metadata);
    metadata->has_preview |= find(codec->marker_list, &more_pictures) != NULL;

    JOCTET *icc = NULL;
    unsigned icc_bytes;
    if (jpeg_read_icc_profile(codec, &icc, &icc_bytes)) {
        metadata->colour.icc.size = 0;
        pxf_bytes_append(&metadata->colour.icc, icc, icc_bytes);
    }
    free(icc);
    if (!metadata->colour.icc.size && codec->num_components == 3)
        read_colour_space(metadata);
}

static void append_segments(const segment_kind *kind, const void *data, size_t size, pxf_bytes *out) {
    for (size_t at = 0, part; at < size; at += part) {
        part = (size_t)pxf_min((int64_t)(size - at), (int64_t)(MAX_SEGMENT_BYTES - kind->length));
        pxf_bytes_append_integer(out, 0xFF00U | (unsigned)kind->marker, 2, true);
        pxf_bytes_append_integer(out, 2 + kind->length + part, 2, true);
        pxf_bytes_append(out, kind->signature, kind->length);
        pxf_bytes_append(out, (const uint8_t *)data + at, part);
    }
}

/* Frees `data`. */
static void take_segments(const segment_kind *kind, pxf_bytes *data, pxf_bytes *out) {
    append_segments(kind, data->data, data->size, out);
    out->failed |= data->failed;
    pxf_bytes_free(data);
}

static void append_extension(const pxf_bytes *extension, pxf_bytes *out) {
    const size_t size = extension->size ? extension->size - PXF_XMP_ID_BYTES : 0;
    const size_t step = MAX_SEGMENT_BYTES - extended_xmp.length - PART_HEADER_BYTES;
    for (size_t at = 0; at < size; at += step) {
        pxf_bytes part = {0};
        pxf_bytes_append(&part, extension->data, PXF_XMP_ID_BYTES);
        pxf_bytes_append_integer(&part, (uint64_t)size << 32 | at, 8, true);
        pxf_bytes_append(&part, extension->data + PXF_XMP_ID_BYTES + at, size - at < step ? size - at : step);
        take_segments(&extended_xmp, &part, out);
    }
}

pxf_status pxf_jpeg_make_segments(pxf_metadata *metadata, pxf_bytes *out, pxf_error *error) {
    pxf_bytes data = {0}, extension = {0};
    pxf_exif_write(metadata, MAX_SEGMENT_BYTES - exif.length, &data);
    take_segments(&exif, &data, out);
    const pxf_status status =
        pxf_xmp_write(metadata, PXF_HAS_COMMENTS, MAX_SEGMENT_BYTES - xmp.length, &data, &extension, error);
    take_segments(&xmp, &data, out);
    append_extension(&extension, out);
    pxf_bytes_free(&extension);
    PXF_TRY(status);
    if (metadata->iptc.size)
        pxf_photoshop_write(&metadata->iptc, &data);
    take_segments(&photoshop, &data, out);
    for (pxf_named_text item = {0}; pxf_texts_next(&metadata->texts, &item);)
        if (strcasecmp(item.name, "Comment") == 0)
            append_segments(&comment, item.text, strlen(item.text), out);
    return pxf_bytes_check(out, "the metadata", error);
}

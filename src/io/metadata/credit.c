/* Credit is author, copyright, caption and title, which EXIF, XMP, IPTC and PNG each have a place for. This gathers it,
 * and puts it wherever the output has such a place. */
#include <string.h>
#include <strings.h>

#include "io/metadata/metadata.h"

enum {
    MAX_PACKET_BYTES = 1 << 20 /* Pillow refuses a PNG with much more text */
};

typedef struct credit_part {
    const char *property, *other_property; /* in XMP */
    const char *keyword, *other_keyword;   /* in PNG */
    int32_t tag, windows_tag;              /* in EXIF, or 0 */
    const char *separator;                 /* between several, where there is room for one */
} credit_part;

static const credit_part parts[] = {
    {"dc:creator", "tiff:Artist", "Author", "Artist", 315, 40093, "; "},
    {"dc:rights", "tiff:Copyright", "Copyright", "", PXF_TAG_COPYRIGHT, 0, "\n"},
    {"dc:description", "tiff:ImageDescription", "Description", "Caption", PXF_TAG_DESCRIPTION, 0, "\n"},
    {"dc:title", "", "Title", "", 0, 40091, "\n"}};

/* Copies the texts of one name under another, unless there are such already. */
static void take_texts(const pxf_texts *from, const char *name, const char *new_name, pxf_texts *to) {
    to->failed |= from->failed;
    if (!*name || pxf_texts_find(to, new_name))
        return;
    for (pxf_named_text item = {0}; pxf_texts_next(from, &item);)
        if (strcasecmp(item.name, name) == 0)
            pxf_texts_copy(to, new_name, &item);
}

static void take_tag(const pxf_tags *tags, int32_t name, bool windows, const char *property, pxf_texts *to) {
    const pxf_tag *tag = name ? pxf_tags_find(tags, name) : NULL;
    if (tag && pxf_tag_type_size(tag->type) == 1 && !pxf_texts_find(to, property))
        pxf_texts_add_encoded(to, property, tag->values, windows ? tag->count / 2 * 2 : strlen(tag->values),
                              windows ? "UTF-16LE" : NULL);
}

static void take_tags(const pxf_tags *tags, const credit_part *part, pxf_texts *to) {
    take_tag(tags, part->tag, false, part->property, to);
    take_tag(tags, part->windows_tag, true, part->property, to);
}

/* Cameras fill these tags with spaces. */
static bool is_blank(const pxf_tag *tag) {
    for (size_t i = 0; tag && i < tag->count; i++)
        if (((const uint8_t *)tag->values)[i] > ' ')
            return false;
    return true;
}

void pxf_credit_gather(const pxf_texts *xmp_values, const pxf_texts *iptc_values, pxf_metadata *metadata) {
    pxf_texts *credit = &metadata->credit;
    for (const credit_part *part = parts; part < parts + PXF_COUNT(parts); part++) {
        take_texts(xmp_values, part->property, part->property, credit);
        take_texts(iptc_values, part->property, part->property, credit);
        take_texts(xmp_values, part->other_property, part->property, credit);
        take_texts(&metadata->texts, part->keyword, part->property, credit);
        take_texts(&metadata->texts, part->other_keyword, part->property, credit);
        take_tags(&metadata->tags, part, credit);
        if (!part->tag || !is_blank(pxf_tags_find(&metadata->tags, part->tag)))
            continue;
        pxf_text text = pxf_texts_join(credit, part->property, part->separator);
        credit->failed |= text.failed;
        if (text.length && !(part->tag == PXF_TAG_DESCRIPTION && pxf_describes_layout(text.chars)))
            pxf_tags_set(&metadata->tags, part->tag, PXF_TAG_TEXT, text.length + 1, text.chars);
        pxf_text_free(&text);
    }
}

/* Whether the tags say all of the credit, and in ASCII, as programs disagree about their other characters. */
static bool tags_hold_credit(const pxf_metadata *metadata, bool *failed) {
    const pxf_texts *credit = &metadata->credit;
    pxf_texts held = {0};
    for (const credit_part *part = parts; part < parts + PXF_COUNT(parts); part++)
        take_tags(&metadata->tags, part, &held);
    const bool same = held.size == credit->size && (!held.size || memcmp(held.data, credit->data, held.size) == 0);
    *failed |= held.failed;
    pxf_bytes_free(&held);
    return same && pxf_is_ascii(credit->data, credit->size);
}

pxf_status pxf_xmp_write(const pxf_metadata *metadata, pxf_text_places places, size_t limit, pxf_bytes *out,
                         pxf_bytes *extension, pxf_error *error) {
    const pxf_xmp *own = &metadata->properties;
    if (own->needs_expat && pxf_load_expat(error) != PXF_OK) {
        pxf_error_prefix(error, "the input's XMP can only be dropped, by --strip: ");
        return PXF_ERROR_FILE;
    }
    pxf_xmp xmp = {0};
    pxf_bytes_append(&xmp.namespaces, own->namespaces.data, own->namespaces.size);
    pxf_bytes_append(&xmp.properties, own->properties.data, own->properties.size);
    pxf_texts comments = {0};
    if (places == PXF_HAS_NO_TEXTS)
        take_texts(&metadata->texts, "Comment", "exif:UserComment", &comments);
    pxf_xmp_add_values(&xmp, &comments);
    if (xmp.properties.size || (places != PXF_HAS_TEXTS && !tags_hold_credit(metadata, &out->failed)))
        pxf_xmp_add_values(&xmp, &metadata->credit);
    pxf_xmp_append_packet(&xmp, limit, out, extension);
    pxf_bytes_free(&comments);
    pxf_xmp_free(&xmp);
    return pxf_bytes_check(out, "the metadata", error);
}

pxf_status pxf_metadata_write_texts(const pxf_metadata *metadata, pxf_texts *out, pxf_error *error) {
    pxf_bytes_append(out, metadata->texts.data, metadata->texts.size);
    for (const credit_part *part = parts; part < parts + PXF_COUNT(parts); part++) {
        pxf_text text = pxf_texts_join(&metadata->credit, part->property, part->separator);
        out->failed |= text.failed;
        if (text.length && !pxf_texts_find(out, part->keyword))
            pxf_texts_add(out, part->keyword, text.chars);
        pxf_text_free(&text);
    }
    pxf_bytes packet = {0};
    const pxf_status status = pxf_xmp_write(metadata, PXF_HAS_TEXTS, MAX_PACKET_BYTES, &packet, NULL, error);
    pxf_bytes_append_zeros(&packet, packet.size > 0);
    out->failed |= packet.failed;
    if (packet.size && !packet.failed)
        pxf_texts_add(out, PXF_XMP_KEYWORD, (const char *)packet.data);
    pxf_bytes_free(&packet);
    return status == PXF_OK ? pxf_bytes_check(out, "the metadata", error) : status;
}

pxf_status pxf_metadata_tag_packets(pxf_metadata *metadata, pxf_error *error) {
    pxf_bytes packet = {0};
    const pxf_status status = pxf_xmp_write(metadata, PXF_HAS_NO_TEXTS, MAX_PACKET_BYTES, &packet, NULL, error);
    if (packet.size)
        pxf_tags_set(&metadata->tags, PXF_TAG_XMP, PXF_TAG_BYTE, packet.size, packet.data);
    if (metadata->iptc.size)
        pxf_tags_set(&metadata->tags, PXF_TAG_IPTC, PXF_TAG_OPAQUE, metadata->iptc.size, metadata->iptc.data);
    pxf_bytes_free(&packet);
    return status == PXF_OK ? pxf_metadata_check(metadata, error) : status;
}

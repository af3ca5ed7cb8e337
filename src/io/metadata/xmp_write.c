/* Making an XMP packet of properties. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "io/metadata/xmp.h"

enum {
    MAX_NAMESPACE_BYTES = 8 << 10
};

#define ADOBE "http://ns.adobe.com/"
#define GOOGLE "http://ns.google.com/photos/"
#define RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

static const struct {
    const char *prefix, *uri;
} standard[] = {{"rdf", RDF},
                {"xml", "http://www.w3.org/XML/1998/namespace"},
                {"x", "adobe:ns:meta/"},
                {"dc", "http://purl.org/dc/elements/1.1/"},
                {"xmp", ADOBE "xap/1.0/"},
                {"xmpRights", ADOBE "xap/1.0/rights/"},
                {"xmpMM", ADOBE "xap/1.0/mm/"},
                {"xmpGImg", ADOBE "xap/1.0/g/img/"},
                {"xmpNote", ADOBE "xmp/note/"},
                {"photoshop", ADOBE "photoshop/1.0/"},
                {"tiff", ADOBE "tiff/1.0/"},
                {"exif", ADOBE "exif/1.0/"},
                {"aux", ADOBE "exif/1.0/aux/"},
                {"exifEX", "http://cipa.jp/exif/1.0/"},
                {"lr", ADOBE "lightroom/1.0/"},
                {"crs", ADOBE "camera-raw-settings/1.0/"},
                {"hdrgm", ADOBE "hdr-gain-map/1.0/"},
                {"Iptc4xmpCore", "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"},
                {"Iptc4xmpExt", "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"},
                {"plus", "http://ns.useplus.org/ldf/xmp/1.0/"},
                {"cc", "http://creativecommons.org/ns#"},
                {"mwg-rs", "http://www.metadataworkinggroup.com/schemas/regions/"},
                {"MP", "http://ns.microsoft.com/photo/1.2/"},
                {"GPano", GOOGLE "1.0/panorama/"},
                {"GImage", GOOGLE "1.0/image/"},
                {"GDepth", GOOGLE "1.0/depthmap/"},
                {"GCamera", GOOGLE "1.0/camera/"},
                {"Container", GOOGLE "1.0/container/"},
                {"Device", GOOGLE "dd/1.0/device/"},
                {"HDRGainMap", "http://ns.apple.com/HDRGainMap/1.0/"},
                {"apdi", "http://ns.apple.com/pixeldatainfo/1.0/"}};

const char *pxf_xmp_standard_prefix(const char *uri) {
    for (size_t i = 0; i < PXF_COUNT(standard); i++)
        if (strcmp(uri, standard[i].uri) == 0)
            return standard[i].prefix;
    return NULL;
}

/* The namespace whose standard prefix `name` has, or is. */
static const char *standard_uri(const char *name) {
    const size_t length = strcspn(name, ":");
    for (size_t i = 0; i < PXF_COUNT(standard); i++)
        if (strncmp(name, standard[i].prefix, length) == 0 && !standard[i].prefix[length])
            return standard[i].uri;
    return NULL;
}

bool pxf_xmp_append_name(pxf_xmp *xmp, const char *uri, const char *name, pxf_text *out) {
    const char *local_name = pxf_xml_local_name(name), *prefix = pxf_xmp_standard_prefix(uri);
    bool declared = prefix && pxf_is_listed(prefix, "rdf xml");
    for (pxf_named_text item = {0}; !declared && pxf_texts_next(&xmp->namespaces, &item);)
        if (strcmp(item.text, uri) == 0) {
            prefix = item.name;
            declared = true;
        }
    char own[32];
    if (!prefix) {
        if (xmp->namespaces.size + strlen(uri) > MAX_NAMESPACE_BYTES)
            return false;
        const size_t length = local_name == name ? 0 : (size_t)(local_name - name - 1);
        snprintf(own, sizeof own, "%.*s", length < sizeof own ? (int)length : 0, name);
        for (size_t number = xmp->namespaces.size; !*own || standard_uri(own) || pxf_texts_find(&xmp->namespaces, own);)
            snprintf(own, sizeof own, "ns%zu", number++);
        prefix = own;
    }
    pxf_text_append(out, "%s:%s", prefix, local_name);
    if (!declared)
        pxf_texts_add(&xmp->namespaces, prefix, uri);
    return true;
}

void pxf_xmp_add_element(pxf_xmp *xmp, const char *name, pxf_text *element) {
    xmp->properties.failed |= element->failed;
    if (!element->failed && !pxf_texts_find(&xmp->properties, name))
        pxf_texts_add(&xmp->properties, name, element->chars);
    pxf_text_free(element);
}

static void append_item(const char *language, const char *text, pxf_text *out) {
    pxf_text_append(out, "<rdf:li");
    if (language)
        pxf_xml_append_attribute(out, "xml:lang", language);
    pxf_text_append(out, ">");
    pxf_xml_append_escaped(out, text);
    pxf_text_append(out, "</rdf:li>");
}

static void append_values(const pxf_texts *values, const char *name, pxf_text *out) {
    const bool by_language = pxf_is_listed(name, "dc:title dc:description dc:rights exif:UserComment");
    const bool unordered = pxf_is_listed(name, "dc:subject photoshop:SupplementalCategories");
    const char *array = by_language ? "Alt" : unordered ? "Bag" : strcmp(name, "dc:creator") == 0 ? "Seq" : NULL;
    if (!array) {
        pxf_xml_append_escaped(out, pxf_texts_find(values, name));
        return;
    }
    pxf_text_append(out, "<rdf:%s>", array);
    if (by_language) {
        pxf_text joined = pxf_texts_join(values, name, "\n");
        append_item("x-default", joined.failed ? "" : joined.chars, out);
        out->failed |= joined.failed;
        pxf_text_free(&joined);
    }
    for (pxf_named_text item = {0}; pxf_texts_next(values, &item);)
        if (strcmp(item.name, name) == 0 && (!by_language || *item.language))
            append_item(by_language ? item.language : NULL, item.text, out);
    pxf_text_append(out, "</rdf:%s>", array);
}

void pxf_xmp_add_values(pxf_xmp *xmp, const pxf_texts *values) {
    xmp->properties.failed |= values->failed;
    const char *previous = "";
    for (pxf_named_text item = {0}; !xmp->properties.failed && pxf_texts_next(values, &item); previous = item.name) {
        if (strcmp(item.name, previous) == 0 || pxf_texts_find(&xmp->properties, item.name))
            continue;
        pxf_text element = {0};
        pxf_text_append(&element, "<");
        pxf_xmp_append_name(xmp, standard_uri(item.name), item.name, &element);
        pxf_text_append(&element, ">");
        append_values(values, item.name, &element);
        pxf_text_append(&element, "</%s>", item.name);
        pxf_xmp_add_element(xmp, item.name, &element);
    }
}

/* Writes the properties of up to `longest` bytes and then `link`, or if that is NULL the longer ones. */
static void write_document(const pxf_xmp *xmp, size_t longest, const char *link, pxf_text *out) {
    pxf_text_append(out, "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n<rdf:RDF xmlns:rdf=\"" RDF "\">\n"
                         "<rdf:Description rdf:about=\"\"");
    for (pxf_named_text item = {0}; pxf_texts_next(&xmp->namespaces, &item);) {
        pxf_text_append(out, "\n xmlns:%s=\"", item.name);
        pxf_xml_append_escaped(out, item.text);
        pxf_text_append(out, "\"");
    }
    if (link && *link)
        pxf_text_append(out, "\n xmlns:xmpNote=\"" ADOBE "xmp/note/\" xmpNote:HasExtendedXMP=\"%s\"", link);
    pxf_text_append(out, ">\n");
    for (pxf_named_text item = {0}; pxf_texts_next(&xmp->properties, &item);)
        if ((strlen(item.text) <= longest) == (link != NULL))
            pxf_text_append(out, "%s\n", item.text);
    pxf_text_append(out, "</rdf:Description>\n</rdf:RDF>\n</x:xmpmeta>\n");
}

/* Readers only match the identifier, which Adobe makes with MD5, against the packet's. */
static void write_extension(const pxf_xmp *xmp, size_t longest, char id[PXF_XMP_ID_BYTES + 1], pxf_bytes *out) {
    pxf_text document = {0};
    write_document(xmp, longest, NULL, &document);
    const Bytef *bytes = (const Bytef *)document.chars;
    snprintf(id, PXF_XMP_ID_BYTES + 1, "%016zX%08X%08X", document.length,
             (unsigned)crc32(0, bytes, (uInt)document.length), (unsigned)adler32(1, bytes, (uInt)document.length));
    out->size = 0;
    pxf_bytes_append(out, id, PXF_XMP_ID_BYTES);
    pxf_bytes_append(out, document.chars, document.length);
    out->failed |= document.failed;
    pxf_text_free(&document);
}

void pxf_xmp_append_packet(const pxf_xmp *xmp, size_t limit, pxf_bytes *out, pxf_bytes *extension) {
    out->failed |= xmp->properties.failed || xmp->namespaces.failed;
    for (size_t longest = SIZE_MAX; longest && xmp->properties.size && !out->size && !out->failed;
         longest = (longest < limit ? longest : limit) / 2) {
        char id[PXF_XMP_ID_BYTES + 1] = "";
        if (extension && longest < limit)
            write_extension(xmp, longest, id, extension);
        pxf_text packet = {0};
        pxf_text_append(&packet, "<?xpacket begin=\"\xEF\xBB\xBF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n");
        write_document(xmp, longest, id, &packet);
        pxf_text_append(&packet, "<?xpacket end=\"w\"?>");
        out->failed = packet.failed || (extension && extension->failed);
        if (packet.length <= limit)
            pxf_bytes_append(out, packet.chars, packet.length);
        pxf_text_free(&packet);
    }
}

void pxf_xmp_free(pxf_xmp *xmp) {
    pxf_bytes_free(&xmp->namespaces);
    pxf_bytes_free(&xmp->properties);
}

/* Taking properties from an XMP packet. RDF lets each be an attribute or a child of an rdf:Description. */
#include <string.h>

#include "io/metadata/privacy.h"
#include "io/metadata/xmp.h"

enum {
    MAX_PROPERTIES = 4096
};

/* Finding a name's namespace goes through the attributes of its element and of those around it. */
static const double max_lookup_steps = 1e8;

static double lookup_steps(const pxf_xml *element, double around) {
    double names = 1;
    for (const char **pair = element->attributes; *pair; pair += 2)
        names++;
    double steps = names * (around + names);
    for (const pxf_xml *child = element->child; child; child = child->next)
        steps += lookup_steps(child, around + names);
    return steps;
}

/* Gives the first rdf:Description, or NULL, and the root to free. */
static pxf_status parse(const pxf_bytes *packet, pxf_xml **root, const pxf_xml **description, pxf_error *error) {
    PXF_TRY(pxf_xml_parse(packet->data, packet->size, root, error));
    const pxf_xml *rdf =
        *root && strcmp(pxf_xml_local_name((*root)->name), "RDF") != 0 ? pxf_xml_child(*root, "RDF") : *root;
    *description = rdf && lookup_steps(*root, 0) <= max_lookup_steps ? pxf_xml_child(rdf, "Description") : NULL;
    return PXF_OK;
}

static bool mentions(const pxf_bytes *packet, const char *word) {
    return packet->size && memmem(packet->data, packet->size, word, strlen(word));
}

static const char *namespace_of(const pxf_xml *element, const char *name) {
    return strncmp(name, "xml:", 4) ? pxf_xml_namespace(element, name) : "http://www.w3.org/XML/1998/namespace";
}

static bool is_named(const pxf_xml *element, const char *name, const char *prefix, const char *local_name) {
    const char *found =
        strcmp(pxf_xml_local_name(name), local_name) ? NULL : pxf_xmp_standard_prefix(namespace_of(element, name));
    return found && strcmp(found, prefix) == 0;
}

static const char *orientation_in(const pxf_xml *description) {
    for (const char **pair = description->attributes; *pair; pair += 2)
        if (is_named(description, pair[0], "tiff", "Orientation"))
            return pair[1];
    for (const pxf_xml *child = description->child; child; child = child->next)
        if (is_named(child, child->name, "tiff", "Orientation"))
            return pxf_xml_text(child);
    return "";
}

pxf_status pxf_xmp_find_orientation(const pxf_bytes *packet, int32_t *orientation, pxf_error *error) {
    *orientation = 0;
    if (!mentions(packet, ":Orientation"))
        return PXF_OK;
    pxf_xml *root;
    const pxf_xml *description;
    PXF_TRY(parse(packet, &root, &description, error));
    for (; description && !*orientation; description = pxf_xml_next(description)) {
        const char *text = orientation_in(description);
        text += strspn(text, " \t\r\n");
        if (strspn(text, "0123456789") == 1 && *text <= '8')
            *orientation = *text - '0';
    }
    pxf_xml_free(root);
    return PXF_OK;
}

/* Appends `before` and the name of an element or of its attribute, if that is to be kept. */
static bool admit(pxf_xmp_filter *filter, const pxf_xml *element, const char *name, const char *value,
                  const char *before, pxf_text *out) {
    const char *uri = namespace_of(element, name);
    if (!*uri)
        return false;
    const pxf_data_kind kind =
        pxf_text_holds_picture(value)
            ? PXF_DATA_PREVIEW
            : pxf_kind_of_property(pxf_xmp_standard_prefix(uri), pxf_xml_local_name(name), filter->moved);
    filter->kinds |= 1U << kind;
    const size_t length = out->length;
    if (!pxf_may_keep(kind, filter->keep))
        return false;
    pxf_text_append(out, "%s", before);
    if (pxf_xmp_append_name(filter->kept, uri, name, out))
        return !out->failed;
    out->length = length;
    return false;
}

/* Appends the rest of an element whose start tag has been written up to its name. */
static void copy_element(pxf_xmp_filter *filter, const pxf_xml *element, pxf_text *out) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strchr(pair[0], ':') && admit(filter, element, pair[0], pair[1], " ", out)) {
            pxf_text_append(out, "=\"");
            pxf_xml_append_escaped(out, pair[1]);
            pxf_text_append(out, "\"");
        }
    pxf_text_append(out, ">");
    if (!element->child)
        pxf_xml_append_escaped(out, pxf_xml_text(element));
    for (const pxf_xml *child = element->child; child; child = child->next)
        if (admit(filter, child, child->name, pxf_xml_text(child), "<", out))
            copy_element(filter, child, out);
    pxf_text_append(out, "</");
    pxf_xmp_append_name(filter->kept, namespace_of(element, element->name), element->name, out);
    pxf_text_append(out, ">");
}

static void note_value(pxf_texts *values, const char *name, const char *language, const char *text) {
    if (text[strspn(text, " \t\r\n")] && !pxf_text_holds_picture(text))
        pxf_texts_copy(values, name,
                       &(pxf_named_text){.language = language && strcmp(language, "x-default") != 0 ? language : "",
                                         .text = text});
}

static void note_values(pxf_texts *values, const char *name, const pxf_xml *property) {
    if (!property->child)
        note_value(values, name, NULL, pxf_xml_text(property));
    for (const pxf_xml *item = pxf_xml_child(property->child, "li"); item; item = pxf_xml_next(item))
        note_value(values, name, pxf_xml_attribute(item, "lang"), pxf_xml_text(item));
}

/* `attribute` is a name and its value, or NULL where the property is the element itself. */
static void take_property(pxf_xmp_filter *filter, const pxf_xml *element, const char **attribute) {
    const char *written = attribute ? attribute[0] : element->name;
    const char *value = attribute ? attribute[1] : pxf_xml_text(element);
    pxf_text name = {0}, out = {0};
    if (admit(filter, element, written, value, "", &name) && !pxf_starts_with_any(name.chars, "rdf: xml:")) {
        pxf_text_append(&out, "<%s", name.chars);
        if (attribute) {
            pxf_text_append(&out, ">");
            pxf_xml_append_escaped(&out, value);
            pxf_text_append(&out, "</%s>", name.chars);
            note_value(filter->values, name.chars, NULL, value);
        } else {
            copy_element(filter, element, &out);
            note_values(filter->values, name.chars, element);
        }
        /* An empty one would keep out what IPTC or EXIF says. */
        if (strncmp(name.chars, "dc:", 3) != 0 || pxf_texts_find(filter->values, name.chars))
            pxf_xmp_add_element(filter->kept, name.chars, &out);
    }
    filter->kept->properties.failed |= name.failed;
    pxf_text_free(&name);
    pxf_text_free(&out);
}

void pxf_xmp_take(const pxf_bytes *packet, pxf_xmp_filter *filter) {
    if (!packet->size)
        return;
    pxf_xml *root;
    const pxf_xml *description = NULL;
    const pxf_status status = parse(packet, &root, &description, NULL);
    if (status == PXF_ERROR_MEMORY)
        filter->kept->properties.failed = true;
    else if (status != PXF_OK)
        filter->kept->needs_expat |= filter->keep || mentions(packet, "purl.org/dc") || mentions(packet, "/rights/");
    for (int left = MAX_PROPERTIES; description; description = pxf_xml_next(description)) {
        for (const char **pair = description->attributes; *pair && left; pair += 2, left--)
            if (strchr(pair[0], ':'))
                take_property(filter, description, pair);
        for (const pxf_xml *child = description->child; child && left; child = child->next, left--)
            take_property(filter, child, NULL);
    }
    pxf_xml_free(root);
}

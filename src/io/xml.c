/* Searching and writing a tree of XML elements. */
#include "io/xml.h"

#include <stdlib.h>
#include <string.h>

void pxf_xml_free(pxf_xml *element) {
    if (!element)
        return;
    for (pxf_xml *child = element->child, *next; child; child = next) {
        next = child->next;
        pxf_xml_free(child);
    }
    pxf_bytes_free(&element->text);
    free(element);
}

const char *pxf_xml_local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

/* Whether an attribute declares the prefix of `name`, or for a name without one the default namespace. */
static bool declares(const char *attribute, const char *name) {
    const char *colon = strchr(name, ':');
    if (!colon)
        return strcmp(attribute, "xmlns") == 0;
    const size_t start = strlen("xmlns:"), length = (size_t)(colon - name);
    return strncmp(attribute, "xmlns:", start) == 0 && strncmp(attribute + start, name, length) == 0 &&
           !attribute[start + length];
}

const char *pxf_xml_namespace(const pxf_xml *element, const char *name) {
    for (; element; element = element->parent)
        for (const char **pair = element->attributes; *pair; pair += 2)
            if (declares(pair[0], name))
                return pair[1];
    return "";
}

static pxf_xml *first_named(pxf_xml *element, const char *name) {
    while (element && strcmp(pxf_xml_local_name(element->name), name) != 0)
        element = element->next;
    return element;
}

pxf_xml *pxf_xml_child(const pxf_xml *element, const char *name) {
    return element ? first_named(element->child, name) : NULL;
}

pxf_xml *pxf_xml_next(const pxf_xml *element) {
    return element ? first_named(element->next, pxf_xml_local_name(element->name)) : NULL;
}

const char *pxf_xml_attribute(const pxf_xml *element, const char *name) {
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (strcmp(pxf_xml_local_name(pair[0]), name) == 0)
            return pair[1];
    return NULL;
}

const char *pxf_xml_text(const pxf_xml *element) {
    return !element ? NULL : element->text.data ? (const char *)element->text.data : "";
}

static bool is_plain(char c) {
    return (unsigned char)c >= ' ' && !strchr("&<>\"", c);
}

void pxf_xml_append_escaped(pxf_text *out, const char *text) {
    for (;;) {
        int length = 0;
        while (length < INT32_MAX && is_plain(text[length]))
            length++;
        pxf_text_append(out, "%.*s", length, text);
        text += length;
        const char c = *text++;
        if (!c)
            return;
        const char *entity = c == '&' ? "amp" : c == '<' ? "lt" : c == '>' ? "gt" : c == '"' ? "quot" : NULL;
        if (entity)
            pxf_text_append(out, "&%s;", entity);
        else if (strchr("\t\n\r", c))
            pxf_text_append(out, "&#%d;", c);
        else
            pxf_text_append(out, " ");
    }
}

void pxf_xml_append_attribute(pxf_text *out, const char *name, const char *value) {
    pxf_text_append(out, " %s=\"", name);
    pxf_xml_append_escaped(out, value);
    pxf_text_append(out, "\"");
}

void pxf_xml_append_text(pxf_text *out, const pxf_xml *element) {
    const char *text = pxf_xml_text(element);
    if (!element->child || text[strspn(text, " \t\r\n")])
        pxf_xml_append_escaped(out, text);
}

void pxf_xml_append_element(pxf_text *out, const pxf_xml *element, const char *renumbered, int32_t number) {
    pxf_text_append(out, "<%s", element->name);
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (renumbered && strcmp(pair[0], renumbered) == 0)
            pxf_text_append(out, " %s=\"%d\"", renumbered, number);
        else
            pxf_xml_append_attribute(out, pair[0], pair[1]);
    pxf_text_append(out, ">");
    pxf_xml_append_text(out, element);
    for (const pxf_xml *child = element->child; child; child = child->next)
        pxf_xml_append_element(out, child, NULL, 0);
    pxf_text_append(out, "</%s>", element->name);
}

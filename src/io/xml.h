/* XML as a tree of elements, for XMP, OME-XML and GDAL's metadata. Expat parses it, and is loaded on first use. */
#ifndef PXF_IO_XML_H
#define PXF_IO_XML_H

#include "core/text.h"
#include "io/stream/bytes.h"

/* All strings are UTF-8. Comments and processing instructions are left out. */
typedef struct pxf_xml {
    struct pxf_xml *parent, *child, *next; /* the first child, and the next of the parent's */
    const char *name;                      /* as written, with any prefix */
    const char **attributes;               /* a name, its value, the next name and so on, up to NULL */
    pxf_bytes text;                        /* see pxf_xml_text */
} pxf_xml;

/* Fails, saying why, unless this build and this machine have Expat. */
pxf_status pxf_load_expat(pxf_error *error);
/* Loads Expat. `*root` is NULL, and the status PXF_OK, for a text that is not well-formed or that nests
 * more than 100 deep. Zero bytes and anything else after the root element are ignored. */
pxf_status pxf_xml_parse(const void *bytes, size_t size, pxf_xml **root, pxf_error *error);
/* Frees an element and those within it, but not its siblings. Accepts NULL. */
void pxf_xml_free(pxf_xml *element);

/* What follows a name's prefix. */
const char *pxf_xml_local_name(const char *name);
/* The namespace of `name`, which is the element's own or one of its attributes' with a prefix. "" if it has none. */
const char *pxf_xml_namespace(const pxf_xml *element, const char *name);

/* The calls below go by local names, accept an element of NULL, and return NULL where there is nothing. */
pxf_xml *pxf_xml_child(const pxf_xml *element, const char *name);
/* The next sibling of the same name. */
pxf_xml *pxf_xml_next(const pxf_xml *element);
const char *pxf_xml_attribute(const pxf_xml *element, const char *name);
/* All character data directly within the element, joined. "" if there is none. */
const char *pxf_xml_text(const pxf_xml *element);

/* These need no Expat. Escaped text suits both content and quoted attributes; the control characters that XML
 * cannot hold become spaces. */
void pxf_xml_append_escaped(pxf_text *out, const char *text);
/* With a space before it. */
void pxf_xml_append_attribute(pxf_text *out, const char *name, const char *value);
/* The element's own text, unless that is only indentation between children. */
void pxf_xml_append_text(pxf_text *out, const pxf_xml *element);
/* All of the element. Its attribute named `renumbered`, unless that is NULL, gets `number` as its value. */
void pxf_xml_append_element(pxf_text *out, const pxf_xml *element, const char *renumbered, int32_t number);

#endif

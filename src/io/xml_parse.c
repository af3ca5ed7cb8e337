/* Building a tree of XML elements with Expat. */
#include "io/xml.h"

#ifdef PXF_LIBEXPAT
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "io/codec_library.h"

#define EXPAT_FUNCTIONS(X)         \
    X(XML_GetErrorCode)            \
    X(XML_Parse)                   \
    X(XML_ParserCreate)            \
    X(XML_ParserFree)              \
    X(XML_SetCharacterDataHandler) \
    X(XML_SetElementHandler)       \
    X(XML_SetEntityDeclHandler)    \
    X(XML_SetUserData)             \
    X(XML_StopParser)

static struct { EXPAT_FUNCTIONS(PXF_DECLARED_POINTER) } expat;

enum {
    MAX_DEPTH = 100
};

typedef struct tree_builder {
    XML_Parser parser;
    pxf_xml *root, *open;
    pxf_xml **link; /* where the next element goes */
    int depth;
    bool stopped, complete, out_of_memory;
} tree_builder;

pxf_status pxf_load_expat(pxf_error *error) {
    static const char *const names[] = {EXPAT_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBEXPAT, "XMP, OME and GDAL", names, PXF_COUNT(names), &expat, false};
    return pxf_codec_library_load(&library, error);
}

/* Expat may still call a handler or two afterwards. */
static void stop(tree_builder *builder) {
    builder->stopped = true;
    expat.XML_StopParser(builder->parser, XML_FALSE);
}

/* One allocation holds the element, its list of attributes and their strings. */
static pxf_xml *new_element(const char *name, const char **attributes) {
    size_t count = 0, bytes = strlen(name) + 1;
    for (; attributes[count]; count++)
        bytes += strlen(attributes[count]) + 1;
    pxf_xml *element = calloc(1, sizeof *element + (count + 1) * sizeof *attributes + bytes);
    if (!element)
        return NULL;
    element->attributes = (const char **)(element + 1);
    char *strings = (char *)(element->attributes + count + 1);
    element->name = strings;
    strings = stpcpy(strings, name) + 1;
    for (size_t i = 0; i < count; i++) {
        element->attributes[i] = strings;
        strings = stpcpy(strings, attributes[i]) + 1;
    }
    return element;
}

static void on_start(void *context, const char *name, const char **attributes) {
    tree_builder *builder = context;
    if (builder->stopped)
        return;
    pxf_xml *element = new_element(name, attributes);
    builder->out_of_memory = !element;
    if (element) {
        element->parent = builder->open;
        builder->open = *builder->link = element;
        builder->link = &element->child;
    }
    if (!element || ++builder->depth > MAX_DEPTH)
        stop(builder);
}

static void on_end(void *context, const char *name) {
    (void)name;
    tree_builder *builder = context;
    if (builder->stopped)
        return;
    pxf_xml *element = builder->open;
    if (element->text.size)
        pxf_bytes_append_zeros(&element->text, 1);
    builder->out_of_memory = element->text.failed;
    builder->link = &element->next;
    builder->open = element->parent;
    builder->complete = --builder->depth == 0;
    if (builder->complete || builder->out_of_memory)
        stop(builder);
}

static void on_text(void *context, const char *chars, int length) {
    tree_builder *builder = context;
    if (!builder->stopped && builder->open)
        pxf_bytes_append(&builder->open->text, chars, (size_t)length);
}

/* No image metadata declares entities, and they can expand to far more than the file. */
static void on_entity(void *context, const char *name, int is_parameter, const char *value, int length,
                      const char *base, const char *system_id, const char *public_id, const char *notation) {
    (void)name, (void)is_parameter, (void)value, (void)length;
    (void)base, (void)system_id, (void)public_id, (void)notation;
    stop(context);
}

pxf_status pxf_xml_parse(const void *bytes, size_t size, pxf_xml **root, pxf_error *error) {
    *root = NULL;
    PXF_TRY(pxf_load_expat(error));
    tree_builder builder = {.parser = expat.XML_ParserCreate(NULL)};
    if (!builder.parser)
        return pxf_fail_memory(error, "Expat");
    builder.link = &builder.root;
    expat.XML_SetUserData(builder.parser, &builder);
    expat.XML_SetElementHandler(builder.parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(builder.parser, on_text);
    expat.XML_SetEntityDeclHandler(builder.parser, on_entity);
    expat.XML_Parse(builder.parser, bytes, size < INT32_MAX ? (int)size : INT32_MAX, XML_TRUE);
    builder.out_of_memory |= expat.XML_GetErrorCode(builder.parser) == XML_ERROR_NO_MEMORY;
    expat.XML_ParserFree(builder.parser);
    if (builder.complete && !builder.out_of_memory)
        *root = builder.root;
    else
        pxf_xml_free(builder.root);
    return builder.out_of_memory ? pxf_fail_memory(error, "the XML") : PXF_OK;
}
#else
pxf_status pxf_load_expat(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "this pixfuse was built without Expat, which XMP, OME and GDAL files need");
}

pxf_status pxf_xml_parse(const void *bytes, size_t size, pxf_xml **root, pxf_error *error) {
    (void)bytes, (void)size;
    *root = NULL;
    return pxf_load_expat(error);
}
#endif

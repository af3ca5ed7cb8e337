/* What of a stack's description names people or instruments. */
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/metadata/texts.h"
#include "io/stack/descriptions.h"

bool pxf_stack_name_is_private(const char *name, size_t length) {
    static const char *const words[] = {"serial",   "user",     "owner",     "operator", "experimenter", "mail",
                                        "computer", "location", "directory", "gps",      "latitude",     "longitude"};
    char start[256];
    snprintf(start, sizeof start, "%.*s", (int)pxf_min((int64_t)length, sizeof start), name);
    for (size_t i = 0; i < PXF_COUNT(words); i++)
        if (strcasestr(start, words[i]))
            return true;
    return false;
}

bool pxf_stack_line_is_private(const char *line, size_t *length) {
    const size_t name = strcspn(line, "=:\n"), end = name + strcspn(line + name, "\n");
    *length = end + (line[end] != 0);
    return name < end && pxf_stack_name_is_private(line, name);
}

/* Bio-Formats keeps all that the maker's file said in XML annotations, as a camera does in its maker note. */
bool pxf_ome_element_is_private(const pxf_xml *element) {
    const char *name = pxf_xml_local_name(element->name), *space = pxf_xml_attribute(element, "Namespace");
    const char *key = strcmp(name, "M") == 0 ? pxf_xml_attribute(element, "K") : NULL;
    if (key)
        return pxf_stack_name_is_private(key, strlen(key));
    return strcmp(name, "FileAnnotation") == 0 ||
           (strcmp(name, "XMLAnnotation") == 0 && !(space && strstr(space, "dimension/modulo")));
}

bool pxf_ome_attribute_is_private(const pxf_xml *element, const char *name) {
    if (pxf_is_listed(pxf_xml_local_name(element->name), "Experimenter ExperimenterGroup"))
        return strcmp(name, "ID") != 0 && strncmp(name, "xmlns", strlen("xmlns")) != 0;
    return strcmp(name, "SerialNumber") == 0;
}

static bool holds_private(const pxf_xml *element) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (pxf_ome_attribute_is_private(element, pair[0]))
            return true;
    for (const pxf_xml *child = element->child; child; child = child->next)
        if (pxf_ome_element_is_private(child) || holds_private(child))
            return true;
    return false;
}

bool pxf_stack_is_private(const pxf_stack *stack) {
    const pxf_imagej *imagej = stack->imagej;
    for (const pxf_imagej_setting *setting = imagej ? imagej->settings : NULL; setting && setting->key; setting++)
        if (pxf_stack_name_is_private(setting->key, strlen(setting->key)))
            return true;
    /* Properties are pairs of a name and a value. */
    for (int64_t i = 0; imagej && i + 1 < imagej->properties.count; i += 2)
        if (pxf_stack_name_is_private(imagej->properties.list[i].bytes, imagej->properties.list[i].size))
            return true;
    size_t length;
    for (const char *text = imagej && imagej->info.count ? imagej->info.list->bytes : ""; *text; text += length)
        if (pxf_stack_line_is_private(text, &length))
            return true;
    return stack->ome && holds_private(stack->ome);
}

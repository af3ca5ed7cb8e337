/* GDAL's .aux.xml, which holds what programs have worked out from an image beside what users have said about it. */
#include <string.h>

#include "io/sidecar/revise.h"
#include "io/xml.h"

static bool is_named(const pxf_xml *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

static bool is_statistic(const pxf_xml *element) {
    static const char prefix[] = "STATISTICS_";
    const char *key = is_named(element, "MDI") ? pxf_xml_attribute(element, "key") : NULL;
    return is_named(element, "Histograms") || (key && strncmp(key, prefix, strlen(prefix)) == 0);
}

/* Control points, as GDAL or ArcGIS writes them, or a satellite's camera model. */
static bool is_tied_to_pixels(const pxf_xml *element) {
    const char *domain = pxf_xml_attribute(element, "domain");
    return is_named(element, "GCPList") || (domain && strcmp(domain, "RPC") == 0) ||
           pxf_xml_child(pxf_xml_child(element, "GeodataXform"), "SourceGCPs");
}

static bool is_stale(const pxf_xml *element, const pxf_replacement *change) {
    return is_statistic(element) || (change->brings_system && is_named(element, "SRS")) ||
           (change->brings_place && (is_named(element, "GeoTransform") || is_tied_to_pixels(element)));
}

/* Takes out what is stale, and the elements that held nothing else. Returns whether there was any. */
static bool prune(pxf_xml *parent, const pxf_replacement *change) {
    bool pruned = false;
    for (pxf_xml **link = &parent->child, *element; (element = *link);) {
        const bool stale = is_stale(element, change), changed = stale || prune(element, change);
        pruned |= changed;
        if (stale || (changed && !element->child)) {
            *link = element->next;
            pxf_xml_free(element);
        } else {
            link = &element->next;
        }
    }
    return pruned;
}

static pxf_status move(pxf_xml *element, const pxf_replacement *change, bool *changed, pxf_error *error) {
    if (is_tied_to_pixels(element))
        return pxf_fail_misplaced(error);
    if (!is_named(element, "GeoTransform"))
        return PXF_OK;
    pxf_text numbers = {0};
    const pxf_status status = pxf_revise_geotransform(pxf_xml_text(element), change, &numbers, error);
    if (status == PXF_OK) {
        pxf_bytes_free(&element->text);
        pxf_bytes_append(&element->text, numbers.chars, numbers.length + 1);
        *changed = true;
    }
    pxf_text_free(&numbers);
    return status == PXF_OK ? pxf_bytes_check(&element->text, "its georeferencing", error) : status;
}

static pxf_status revise(pxf_xml *root, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    bool changed = prune(root, change);
    for (pxf_xml *element = root->child; change->moves && element; element = element->next)
        PXF_TRY(move(element, change, &changed, error));
    if (!changed)
        return PXF_OK;
    if (root->child)
        pxf_xml_append_element(revised, root);
    pxf_text_append(revised, "%s", root->child ? "\n" : "");
    return revised->failed ? pxf_fail_memory(error, "its new text") : PXF_OK;
}

pxf_status pxf_revise_aux_xml(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    /* Expat is needed only where something may be stale. */
    if (!change->moves && !change->brings_place && !change->brings_system && !strstr(text, "STATISTICS_") &&
        !strstr(text, "<Histograms"))
        return PXF_OK;
    PXF_TRY(pxf_load_expat(error));
    pxf_xml *root;
    PXF_TRY(pxf_xml_parse(text, strlen(text), &root, error));
    const pxf_status status = root ? revise(root, change, revised, error) : PXF_OK;
    pxf_xml_free(root);
    return status;
}

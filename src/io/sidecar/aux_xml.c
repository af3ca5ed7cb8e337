/* GDAL's .aux.xml, which holds what programs have worked out from an image beside what users have said about it. */
#include <stdlib.h>
#include <string.h>

#include "io/geo/geo.h"
#include "io/metadata/texts.h"
#include "io/sidecar/revise.h"
#include "io/xml.h"

static bool is_named(const pxf_xml *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

static bool is_statistic(const pxf_xml *element) {
    const char *key = is_named(element, "MDI") ? pxf_xml_attribute(element, "key") : NULL;
    return is_named(element, "Histograms") || (key && pxf_starts_with_any(key, "STATISTICS_"));
}

/* Control points, as GDAL or ArcGIS writes them, or a satellite's camera model. */
static bool is_tied_to_pixels(const pxf_xml *element) {
    const char *domain = pxf_xml_attribute(element, "domain");
    return is_named(element, "GCPList") || (domain && strcmp(domain, "RPC") == 0) ||
           pxf_xml_child(pxf_xml_child(element, "GeodataXform"), "SourceGCPs");
}

/* It says what sample values mean, and that is not true of the new ones. */
static bool misreads_samples(const pxf_xml *element, const pxf_replacement *change) {
    const char *key = pxf_xml_attribute(element, "key"), *text = pxf_xml_text(element);
    const bool levels = change->keeps & PXF_KEEPS_LEVELS, values = levels && change->keeps & PXF_KEEPS_VALUES;
    if (is_named(element, "NoDataValue"))
        return !pxf_geo_keeps_nodata(text, change->keeps, &change->shape);
    if (key && strcmp(key, "NODATA_VALUES") == 0)
        return !levels || !pxf_geo_keeps_band_values(text, change->channels, &change->shape);
    if (!element->parent || !is_named(element->parent, "PAMRasterBand"))
        return false;
    if (is_named(element, "ColorInterp") && strcmp(text, "Palette") != 0)
        return !(change->keeps & PXF_KEEPS_COLOURS) || !pxf_geo_bands_in_place(change->channels, &change->shape);
    const bool of_classes = is_named(element, "ColorTable") || is_named(element, "ColorInterp") ||
                            is_named(element, "CategoryNames") || is_named(element, "GDALRasterAttributeTable");
    /* The rest are such as the band's name, unit, scale and offset. */
    return of_classes ? !values : !levels;
}

static bool is_stale(const pxf_xml *element, const pxf_replacement *change) {
    return is_statistic(element) || misreads_samples(element, change) ||
           (change->brings_system && is_named(element, "SRS")) ||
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

/* Appends a band's element once for each new band that was made from it. Returns whether it has moved or gone. */
static bool append_band(pxf_text *out, const pxf_xml *element, const char *number, const pxf_replacement *change) {
    const long old = strtol(number, NULL, 10) - 1;
    bool stays = false, moves = false;
    for (int32_t band = 0; old >= 0 && band < change->shape.channels; band++) {
        if ((change->channels ? change->channels[band] : band) != old)
            continue;
        pxf_xml_append_element(out, element, "band", band + 1);
        stays |= band == old;
        moves |= band != old;
    }
    return moves || !stays;
}

static pxf_status revise(pxf_xml *root, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    bool changed = prune(root, change);
    for (pxf_xml *element = root->child; change->moves && element; element = element->next)
        PXF_TRY(move(element, change, &changed, error));
    pxf_text content = {0};
    for (pxf_xml *element = root->child; element; element = element->next) {
        const char *band = pxf_xml_attribute(element, "band");
        if (band)
            changed |= append_band(&content, element, band, change);
        else
            pxf_xml_append_element(&content, element, NULL, 0);
    }
    if (changed && content.length)
        pxf_text_append(revised, "<%s>%s</%s>\n", root->name, content.chars, root->name);
    else if (changed)
        pxf_text_append(revised, "%s", "");
    const bool failed = content.failed || revised->failed;
    pxf_text_free(&content);
    return failed ? pxf_fail_memory(error, "its new text") : PXF_OK;
}

pxf_status pxf_revise_aux_xml(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    /* Expat is needed only where something may be stale. */
    const bool describes_samples = strstr(text, "<PAMRasterBand") || strstr(text, "NODATA_VALUES");
    if (!change->moves && !change->brings_place && !change->brings_system && !strstr(text, "STATISTICS_") &&
        !strstr(text, "<Histograms") && (change->keeps & PXF_KEEPS_SAMPLES || !describes_samples))
        return PXF_OK;
    pxf_xml *root;
    PXF_TRY(pxf_xml_parse(text, strlen(text), &root, error));
    const pxf_status status = root ? revise(root, change, revised, error) : PXF_OK;
    pxf_xml_free(root);
    return status;
}

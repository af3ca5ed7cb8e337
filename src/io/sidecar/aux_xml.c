/* GDAL's .aux.xml, which holds what programs have worked out from an image beside what users have said about it. */
#include <string.h>

#include "core/number.h"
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

static bool is_camera(const pxf_xml *element) {
    const char *domain = pxf_xml_attribute(element, "domain");
    return domain && strcmp(domain, "RPC") == 0;
}

/* Control points, as GDAL or ArcGIS writes them, or a satellite's camera model. */
static bool is_tied_to_pixels(const pxf_xml *element) {
    return is_named(element, "GCPList") || is_camera(element) ||
           pxf_xml_child(pxf_xml_child(element, "GeodataXform"), "SourceGCPs");
}

/* It says what sample values mean, and that is not true of the new ones. */
static bool misreads_samples(const pxf_xml *element, const pxf_replacement *change) {
    const char *key = pxf_xml_attribute(element, "key"), *text = pxf_xml_text(element);
    const bool levels = change->keeps & PXF_KEEPS_LEVELS, values = levels && change->keeps & PXF_KEEPS_VALUES;
    /* The new file's missing data is told anew. */
    if (is_named(element, "NoDataValue") || (key && strcmp(key, "NODATA_VALUES") == 0))
        return true;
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
           (change->brings_system && is_named(element, "SRS")) || (change->brings_camera && is_camera(element)) ||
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

static void append_points(pxf_text *out, const pxf_tags *place, const char *system) {
    static const char *const names[] = {"Pixel", "Line", NULL, "X", "Y", "Z"};
    double point[PXF_TIE_POINT_NUMBERS];
    pxf_text_append(out, "<GCPList");
    pxf_xml_append_attribute(out, "Projection", system);
    pxf_text_append(out, ">");
    for (size_t i = 0; pxf_geotiff_get_point(place, i, point); i++) {
        pxf_text_append(out, "<GCP Id=\"%zu\"", i + 1);
        for (size_t k = 0; k < PXF_COUNT(names); k++)
            if (names[k])
                pxf_xml_append_attribute(out, names[k], pxf_number_rounded(point[k], PXF_ALL_DIGITS).chars);
        pxf_text_append(out, "/>");
    }
    pxf_text_append(out, "</GCPList>");
}

static void append_place(pxf_text *out, const pxf_replacement *change) {
    pxf_text system = {0};
    const bool has_system = pxf_geotiff_append_system(&system, change->place) && !system.failed;
    double numbers[PXF_TIE_POINT_NUMBERS];
    if (pxf_geotiff_get_point(change->place, 0, numbers)) {
        append_points(out, change->place, has_system ? system.chars : "");
    } else if (has_system) {
        pxf_text_append(out, "<SRS>");
        pxf_xml_append_escaped(out, system.chars);
        pxf_text_append(out, "</SRS>");
    }
    if (!change->has_world_file && pxf_geotiff_get_transform(change->place, numbers)) {
        pxf_text_append(out, "<GeoTransform>");
        pxf_transform_append(out, &pxf_gdal_notation, numbers);
        pxf_text_append(out, "</GeoTransform>");
    }
    out->failed |= system.failed;
    pxf_text_free(&system);
}

/* With what the tag's `items` say of it, and what was said of the old band that it was made from. */
static void append_band(pxf_text *out, const pxf_xml *root, const pxf_xml *items, int32_t band,
                        const pxf_replacement *change) {
    const int source = change->channels ? change->channels[band] : band;
    const pxf_xml *old = source < 0 ? NULL : pxf_xml_child(root, "PAMRasterBand");
    while (old && pxf_aux_band_of(old) != source)
        old = pxf_xml_next(old);
    pxf_text content = {0};
    if (change->nodata) {
        pxf_text_append(&content, "<NoDataValue>");
        pxf_geo_append_value(&content, *change->nodata);
        pxf_text_append(&content, "</NoDataValue>");
    }
    pxf_aux_append_properties(&content, items, band);
    for (const pxf_xml *element = old ? old->child : NULL; element; element = element->next)
        pxf_xml_append_element(&content, element, NULL, 0);
    if (content.length)
        pxf_text_append(out, "<PAMRasterBand band=\"%d\">%s</PAMRasterBand>", band + 1, content.chars);
    out->failed |= content.failed;
    pxf_text_free(&content);
}

/* `root` is NULL where there is no old file to go by. */
static pxf_status revise(pxf_xml *root, const pxf_xml *items, const pxf_replacement *change, pxf_text *revised,
                         pxf_error *error) {
    bool changed = root && prune(root, change);
    pxf_text content = {0};
    for (pxf_xml *element = root ? root->child : NULL; change->moves && element; element = element->next)
        PXF_TRY(move(element, change, &changed, error));
    if (change->place)
        append_place(&content, change);
    if (change->gdal_tags)
        pxf_aux_append_camera(&content, change->gdal_tags);
    changed |= content.length || change->nodata || items;
    for (const pxf_xml *element = root ? root->child : NULL; element; element = element->next)
        if (is_named(element, "PAMRasterBand"))
            changed |= pxf_aux_band_of(element) >= change->shape.channels ||
                       !pxf_geo_bands_in_place(change->channels, &change->shape);
        else
            pxf_xml_append_element(&content, element, NULL, 0);
    for (int32_t band = 0; band < change->shape.channels; band++)
        append_band(&content, root, items, band, change);
    if (changed && content.length)
        pxf_text_append(revised, "<PAMDataset>%s</PAMDataset>\n", content.chars);
    else if (changed)
        pxf_text_append(revised, "%s", "");
    const bool failed = content.failed || revised->failed;
    pxf_text_free(&content);
    return failed ? pxf_fail_memory(error, "its new text") : PXF_OK;
}

pxf_status pxf_revise_aux_xml(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    const pxf_tag *tag = change->gdal_tags ? pxf_tags_find(change->gdal_tags, PXF_TAG_GDAL_METADATA) : NULL;
    /* Expat is needed only where something may be stale. */
    if (!change->moves && !change->brings_place && !change->brings_system && !change->brings_camera &&
        !change->nodata && !tag && !strstr(text, "STATISTICS_") && !strstr(text, "<Histograms") &&
        !strstr(text, "NODATA_VALUES") &&
        !strstr(text, change->keeps & PXF_KEEPS_SAMPLES ? "<NoDataValue" : "<PAMRasterBand"))
        return PXF_OK;
    pxf_xml *root = NULL, *items = NULL;
    pxf_status status = *text ? pxf_geo_parse_xml(text, &root, error) : PXF_OK;
    if (status == PXF_OK && tag)
        status = pxf_geo_parse_xml(tag->values, &items, error);
    if (status == PXF_OK)
        status = revise(root, items, change, revised, error);
    pxf_xml_free(items);
    pxf_xml_free(root);
    return status;
}

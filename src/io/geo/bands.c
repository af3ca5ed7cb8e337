/* GDAL's tags about values: that for "no data", which is a text, and GDAL_METADATA, a list of XML items, each about the
 * dataset or about one band, such as its name, unit or scale. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/number.h"
#include "io/geo/geo.h"

bool pxf_geo_parse_value(const char *text, double *value) {
    text = text ? text + strspn(text, " \t\r\n") : "";
    /* Windows programs write infinities and NaN as 1.#INF and 1.#QNAN. */
    const char *mark = strstr(text, ".#");
    if (mark) {
        *value = mark[2] != 'I' || mark[3] != 'N' || mark[4] != 'F' ? NAN : *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    /* The program's own locale may have a decimal comma. */
    const locale_t plain = *text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    char *end = NULL;
    *value = plain ? strtod_l(text, &end, plain) : 0;
    if (plain)
        freelocale(plain);
    return plain && end != text;
}

void pxf_geo_append_value(pxf_text *out, double value) {
    pxf_text_append(out, "%s", isnan(value) ? "nan" : pxf_number_rounded(value, PXF_ALL_DIGITS).chars);
}

pxf_nodata_values pxf_geo_parse_nodata_list(const char *text) {
    pxf_nodata_values nodata = {.together = true};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS && pxf_geo_parse_value(text, &nodata.values[c]); c++) {
        nodata.bands |= UINT64_C(1) << c;
        text += strspn(text, " ");
        text += strcspn(text, " <");
    }
    return nodata;
}

/* GDAL writes that item in one way only, so every GeoTIFF that is opened need not be parsed for it. */
pxf_nodata_values pxf_geo_nodata_values(const pxf_tags *tags) {
    static const char item[] = "<Item name=\"NODATA_VALUES\">";
    const pxf_tag *items = pxf_tags_find(tags, PXF_TAG_GDAL_METADATA), *tag = pxf_tags_find(tags, PXF_TAG_NODATA);
    const char *list = items ? strstr(items->values, item) : NULL;
    if (list)
        return pxf_geo_parse_nodata_list(list + strlen(item));
    pxf_nodata_values nodata = {0};
    nodata.bands = tag && pxf_geo_parse_value(tag->values, &nodata.values[0]) ? UINT64_MAX : 0;
    for (int32_t c = 1; nodata.bands && c < PXF_MAX_CHANNELS; c++)
        nodata.values[c] = nodata.values[0];
    return nodata;
}

static bool has_value(const pxf_xml *item, const char *attribute, const char *value) {
    const char *found = pxf_xml_attribute(item, attribute);
    return found && strcasecmp(found, value) == 0;
}

static bool is_statistic(const pxf_xml *item) {
    const char *name = pxf_xml_attribute(item, "name");
    return name && strncasecmp(name, "STATISTICS_", strlen("STATISTICS_")) == 0;
}

bool pxf_geo_bands_in_place(const int8_t *channels, const pxf_shape *shape) {
    for (int32_t band = 0; channels && band < shape->channels; band++)
        if (channels[band] != band)
            return false;
    return true;
}

static bool holds_for_dataset(const pxf_xml *item, const pxf_changes *changes) {
    /* These give places by pixel. */
    if (has_value(item, "domain", "RPC") || has_value(item, "domain", "GEOLOCATION") ||
        has_value(item, "domain", "TILING_SCHEME"))
        return changes->keeps & PXF_KEEPS_PLACES && pxf_affine_is_identity(&changes->map);
    if (has_value(item, "domain", "COLOR_PROFILE"))
        return changes->keeps & PXF_KEEPS_COLOURS;
    return !has_value(item, "name", "NODATA_VALUES");
}

/* The file's own tags say which channels are red, green, blue and alpha, and an item would overrule them. */
static bool holds_for_band(const pxf_xml *item, const pxf_changes *changes, const pxf_shape *shape, int32_t band) {
    if (!has_value(item, "role", "colorinterp"))
        return true;
    const bool rgb = !changes->meaning.bands && shape->channels - shape->has_alpha >= 3 && band < 3;
    const bool alpha = shape->has_alpha && shape->alpha == band;
    return !rgb && !alpha && strcasecmp(pxf_xml_text(item), "Alpha") != 0 &&
           strcasecmp(pxf_xml_text(item), "Palette") != 0;
}

static void append_item(pxf_text *out, const pxf_xml *item, int32_t band) {
    pxf_text_append(out, "  ");
    pxf_xml_append_element(out, item, "sample", band);
    pxf_text_append(out, "\n");
}

static void append_items(pxf_text *out, const pxf_xml *root, const pxf_changes *changes, const pxf_shape *shape) {
    for (pxf_xml *item = pxf_xml_child(root, "Item"); item; item = pxf_xml_next(item)) {
        const char *sample = pxf_xml_attribute(item, "sample");
        if (is_statistic(item) || has_value(item, "domain", "IMAGE_STRUCTURE"))
            continue;
        if (!sample && holds_for_dataset(item, changes))
            append_item(out, item, 0);
        for (int32_t band = 0; sample && band < shape->channels; band++)
            if (changes->channels[band] >= 0 && changes->channels[band] == strtol(sample, NULL, 10) &&
                holds_for_band(item, changes, shape, band))
                append_item(out, item, band);
    }
}

/* GDAL passes on whatever bytes it is given, and those of older programs are Latin-1. */
pxf_status pxf_geo_parse_xml(const char *text, pxf_xml **root, pxf_error *error) {
    PXF_TRY(pxf_xml_parse(text, strlen(text), root, error));
    if (*root)
        return PXF_OK;
    pxf_text declared = {0};
    pxf_text_append(&declared, "<?xml version='1.0' encoding='ISO-8859-1'?>%s", text);
    const pxf_status status = declared.failed ? pxf_fail_memory(error, "the metadata")
                                              : pxf_xml_parse(declared.chars, declared.length, root, error);
    pxf_text_free(&declared);
    return status;
}

static pxf_status parse(const char *text, pxf_xml **root, pxf_error *error) {
    const pxf_status loaded = pxf_load_expat(error);
    if (loaded != PXF_OK)
        pxf_error_prefix(error, "GDAL's metadata cannot be kept, and --strip would drop it: ");
    return loaded == PXF_OK ? pxf_geo_parse_xml(text, root, error) : loaded;
}

static pxf_status derive_items(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error) {
    const pxf_tag *tag = pxf_tags_find(tags, PXF_TAG_GDAL_METADATA);
    pxf_xml *root = NULL;
    if (!tag || (changes->keeps & PXF_KEEPS_SAMPLES && !pxf_geo_nodata_values(tags).together))
        return PXF_OK;
    if (changes->keeps & PXF_KEEPS_LEVELS)
        PXF_TRY(parse(tag->values, &root, error));
    pxf_tags_remove(tags, PXF_TAG_GDAL_METADATA);
    if (!root)
        return PXF_OK;
    pxf_text out = {0};
    pxf_text_append(&out, "<GDALMetadata>\n");
    append_items(&out, root, changes, shape);
    pxf_text_append(&out, "</GDALMetadata>\n");
    pxf_tags_take_text(tags, PXF_TAG_GDAL_METADATA, &out);
    pxf_xml_free(root);
    return PXF_OK;
}

pxf_status pxf_geo_derive(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error) {
    pxf_tags_remove(tags, PXF_TAG_NODATA);
    PXF_TRY(derive_items(tags, changes, shape, error));
    return tags->failed ? pxf_fail_memory(error, "the metadata") : PXF_OK;
}

/* GDAL_METADATA: a list of XML items, each about the dataset or about one band, such as its name, unit or scale. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/geo/parts.h"
#include "io/xml.h"

static bool has_value(const pxf_xml *item, const char *attribute, const char *value) {
    const char *found = pxf_xml_attribute(item, attribute);
    return found && strcasecmp(found, value) == 0;
}

static bool is_statistic(const pxf_xml *item) {
    const char *name = pxf_xml_attribute(item, "name");
    return name && strncasecmp(name, "STATISTICS_", strlen("STATISTICS_")) == 0;
}

static bool holds_for_dataset(const pxf_xml *item, const pxf_changes *changes, const pxf_shape *shape) {
    const pxf_affine *map = &changes->map;
    /* These give places by pixel. */
    if (has_value(item, "domain", "RPC") || has_value(item, "domain", "GEOLOCATION") ||
        has_value(item, "domain", "TILING_SCHEME"))
        return changes->keeps & PXF_KEEPS_PLACES && map->xx == 1 && map->yy == 1 && map->x0 == 0 && map->y0 == 0;
    if (has_value(item, "domain", "COLOR_PROFILE"))
        return changes->keeps & PXF_KEEPS_COLOURS;
    if (!has_value(item, "name", "NODATA_VALUES"))
        return true;
    /* It has a value for each band. */
    int32_t count = 1, in_place = 0;
    for (const char *space = pxf_xml_text(item); (space = strchr(space, ' ')); space++)
        count++;
    while (in_place < shape->channels && changes->channels[in_place] == in_place)
        in_place++;
    return count == shape->channels && in_place == count;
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

static void append_item(pxf_text *out, pxf_xml *item, int32_t band) {
    char number[16];
    snprintf(number, sizeof number, "%d", band);
    const char **pair = item->attributes;
    while (*pair && strcmp(*pair, "sample") != 0)
        pair += 2;
    const char *before = *pair ? pair[1] : NULL;
    if (before)
        pair[1] = number;
    pxf_text_append(out, "  ");
    pxf_xml_append_element(out, item);
    pxf_text_append(out, "\n");
    if (before)
        pair[1] = before;
}

static void append_items(pxf_text *out, const pxf_xml *root, const pxf_changes *changes, const pxf_shape *shape) {
    for (pxf_xml *item = pxf_xml_child(root, "Item"); item; item = pxf_xml_next(item)) {
        const char *sample = pxf_xml_attribute(item, "sample");
        if (is_statistic(item) || has_value(item, "domain", "IMAGE_STRUCTURE"))
            continue;
        if (!sample && holds_for_dataset(item, changes, shape))
            append_item(out, item, 0);
        for (int32_t band = 0; sample && band < shape->channels; band++)
            if (changes->channels[band] >= 0 && changes->channels[band] == strtol(sample, NULL, 10) &&
                holds_for_band(item, changes, shape, band))
                append_item(out, item, band);
    }
}

/* GDAL passes on whatever bytes it is given, and those of older programs are Latin-1. */
static pxf_status parse(const char *text, pxf_xml **root, pxf_error *error) {
    const pxf_status loaded = pxf_load_expat(error);
    if (loaded != PXF_OK) {
        pxf_error_prefix(error, "GDAL's metadata cannot be kept, and --strip would drop it: ");
        return loaded;
    }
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

static pxf_status derive_items(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error) {
    const pxf_tag *tag = pxf_tags_find(tags, PXF_TAG_GDAL_METADATA);
    pxf_xml *root = NULL;
    if (!tag || changes->keeps & PXF_KEEPS_SAMPLES)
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
    if (!out.failed)
        pxf_tags_set(tags, PXF_TAG_GDAL_METADATA, PXF_TAG_TEXT, out.length + 1, out.chars);
    tags->failed |= out.failed;
    pxf_text_free(&out);
    pxf_xml_free(root);
    return PXF_OK;
}

pxf_status pxf_geo_derive(pxf_tags *tags, const pxf_changes *changes, const pxf_shape *shape, pxf_error *error) {
    pxf_geo_derive_nodata(tags, changes->keeps, shape);
    PXF_TRY(derive_items(tags, changes, shape, error));
    return tags->failed ? pxf_fail_memory(error, "the metadata") : PXF_OK;
}

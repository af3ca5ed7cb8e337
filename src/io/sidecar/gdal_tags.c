/* What GDAL keeps in a TIFF's tags, and for other formats in the .aux.xml: each band's name, unit, scale and offset,
 * and a satellite's camera model (RPC). */
#include <stdlib.h>
#include <string.h>

#include "io/metadata/texts.h"
#include "io/sidecar/sidecar.h"

enum {
    RPC_SINGLES = 12, /* the keys of one number; the others have a polynomial's */
    RPC_ERRORS = 2    /* the first keys, which are -1 where they are not given */
};

/* An element of the .aux.xml's band, and the name and the role of the tag's item. */
static const struct {
    const char *element, *name, *role;
} properties[] = {{"Description", "DESCRIPTION", "description"},
                  {"UnitType", "UNITTYPE", "unittype"},
                  {"Offset", "OFFSET", "offset"},
                  {"Scale", "SCALE", "scale"}};

/* In the order of the tag's numbers. */
static const char *const rpc_keys[] = {"ERR_BIAS",       "ERR_RAND",       "LINE_OFF",       "SAMP_OFF",
                                       "LAT_OFF",        "LONG_OFF",       "HEIGHT_OFF",     "LINE_SCALE",
                                       "SAMP_SCALE",     "LAT_SCALE",      "LONG_SCALE",     "HEIGHT_SCALE",
                                       "LINE_NUM_COEFF", "LINE_DEN_COEFF", "SAMP_NUM_COEFF", "SAMP_DEN_COEFF"};

static const pxf_xml *child_with(const pxf_xml *parent, const char *name, const char *attribute, const char *value) {
    for (const pxf_xml *child = pxf_xml_child(parent, name); child; child = pxf_xml_next(child)) {
        const char *found = pxf_xml_attribute(child, attribute);
        if (found && strcmp(found, value) == 0)
            return child;
    }
    return NULL;
}

bool pxf_aux_has_gdal_tags(const char *text) {
    return strstr(text, "<Description") || strstr(text, "<UnitType") || strstr(text, "<Offset") ||
           strstr(text, "<Scale") || strstr(text, "\"RPC\"");
}

/* GDAL escapes the text of a tag's item twice, and other programs once. This adds the second. */
static void append_escaped_twice(pxf_text *out, const char *text) {
    pxf_text once = {0};
    pxf_xml_append_escaped(&once, text);
    pxf_xml_append_escaped(out, once.length ? once.chars : "");
    out->failed |= once.failed;
    pxf_text_free(&once);
}

/* For the parsed text of an item, which may be escaped already. */
static void append_escaped_once(pxf_text *out, const char *text) {
    for (const char *c = text; *c; c++)
        if (pxf_starts_with_any(c, "&amp; &lt; &gt; &quot; &apos;") || !strchr("&<>", *c))
            pxf_text_append_bytes(out, c, 1);
        else
            pxf_xml_append_escaped(out, (char[]){*c, 0});
}

static void take_items(const pxf_xml *root, pxf_text *items) {
    for (const pxf_xml *band = pxf_xml_child(root, "PAMRasterBand"); band; band = pxf_xml_next(band))
        for (size_t i = 0; i < PXF_COUNT(properties); i++) {
            const char *text = pxf_xml_text(pxf_xml_child(band, properties[i].element));
            if (!text || !*text || pxf_aux_band_of(band) < 0)
                continue;
            pxf_text_append(items, "  <Item name=\"%s\" sample=\"%ld\" role=\"%s\">", properties[i].name,
                            pxf_aux_band_of(band), properties[i].role);
            append_escaped_twice(items, text);
            pxf_text_append(items, "</Item>\n");
        }
}

static bool take_camera(const pxf_xml *list, double *number) {
    for (size_t i = 0; i < PXF_COUNT(rpc_keys); i++) {
        const char *text = pxf_xml_text(child_with(list, "MDI", "key", rpc_keys[i]));
        text = text ? text : i < RPC_ERRORS ? "-1" : "";
        for (int k = 0; k < (i < RPC_SINGLES ? 1 : PXF_RPC_TERMS); k++) {
            if (!pxf_geo_parse_value(text, number++))
                return false;
            text += strspn(text, " ");
            text += strcspn(text, " ");
        }
    }
    return true;
}

void pxf_aux_take_gdal_tags(const pxf_xml *root, pxf_sidecars *sidecars) {
    take_items(root, &sidecars->band_items);
    sidecars->has_camera = take_camera(child_with(root, "Metadata", "domain", "RPC"), sidecars->camera);
}

/* Of two items, GDAL believes the later. */
void pxf_sidecars_describe_bands(const pxf_sidecars *sidecars, pxf_tags *tags) {
    static const char start[] = "<GDALMetadata>\n", end[] = "</GDALMetadata>";
    const pxf_tag *own = sidecars->band_items.length ? pxf_tags_find(tags, PXF_TAG_GDAL_METADATA) : NULL;
    const char *own_end = own ? strstr(own->values, end) : NULL;
    if (!sidecars->band_items.length || (own && strstr(own->values, sidecars->band_items.chars)))
        return;
    pxf_text text = {0};
    pxf_text_append_bytes(&text, own_end ? own->values : start,
                          own_end ? (size_t)(own_end - (const char *)own->values) : strlen(start));
    pxf_text_append(&text, "%s%s\n", sidecars->band_items.chars, end);
    pxf_tags_take_text(tags, PXF_TAG_GDAL_METADATA, &text);
}

void pxf_aux_append_properties(pxf_text *out, const pxf_xml *items, int32_t band) {
    for (size_t i = 0; i < PXF_COUNT(properties); i++) {
        const char *text = NULL;
        for (const pxf_xml *item = pxf_xml_child(items, "Item"); item; item = pxf_xml_next(item)) {
            const char *sample = pxf_xml_attribute(item, "sample"), *role = pxf_xml_attribute(item, "role");
            if (sample && role && strtol(sample, NULL, 10) == band && strcmp(role, properties[i].role) == 0)
                text = pxf_xml_text(item);
        }
        if (!text)
            continue;
        pxf_text_append(out, "<%s>", properties[i].element);
        append_escaped_once(out, text);
        pxf_text_append(out, "</%s>", properties[i].element);
    }
}

void pxf_aux_append_camera(pxf_text *out, const pxf_tags *tags) {
    const double *number = pxf_geotiff_numbers(tags, PXF_TAG_RPC, PXF_RPC_NUMBERS);
    if (!number)
        return;
    pxf_text_append(out, "<Metadata domain=\"RPC\">");
    for (size_t i = 0; i < PXF_COUNT(rpc_keys); i++) {
        pxf_text_append(out, "<MDI key=\"%s\">", rpc_keys[i]);
        for (int k = 0; k < (i < RPC_SINGLES ? 1 : PXF_RPC_TERMS); k++) {
            pxf_text_append(out, "%s", k ? " " : "");
            pxf_geo_append_value(out, *number++);
        }
        pxf_text_append(out, "</MDI>");
    }
    pxf_text_append(out, "</Metadata>");
}

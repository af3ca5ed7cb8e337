/* Finding an image's sidecars, and reading what they say. Those that make no sense are passed over, as GDAL does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/error.h"
#include "io/geo/geo.h"
#include "io/sidecar/sidecar.h"
#include "io/xml.h"

static bool is_file(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool pxf_find_sidecar(const char *image, const char *ending, pxf_sidecar_path *path) {
    snprintf(path->chars, sizeof path->chars, "%s.%s", image, ending);
    return is_file(path->chars);
}

bool pxf_find_world_file(const char *image, int number, pxf_sidecar_path *path) {
    const char *dot = strrchr(image, '.');
    path->chars[0] = '\0';
    if (!dot || !dot[1] || strchr(dot, '/'))
        return false;
    char endings[3][NAME_MAX + 1] = {{dot[1], dot[strlen(dot) - 1], 'w'}, "", "wld"};
    snprintf(endings[1], sizeof endings[1], "%sw", dot + 1);
    const char from = number % 2 ? 'a' : 'A', to = number % 2 ? 'A' : 'a';
    for (char *c = endings[number / 2]; *c; c++)
        if (*c >= from && *c < from + 26)
            *c = (char)(*c - from + to);
    snprintf(path->chars, sizeof path->chars, "%.*s.%s", (int)(dot - image), image, endings[number / 2]);
    return is_file(path->chars);
}

bool pxf_is_sidecar_image(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".msk") == 0 || strcasecmp(dot, ".ovr") == 0);
}

pxf_status pxf_read_sidecar(const char *path, pxf_bytes *text, pxf_error *error) {
    pxf_source source;
    pxf_status status = pxf_source_open(&source, path, error);
    if (status == PXF_OK) {
        const size_t size = pxf_source_peek(&source, (size_t)source.size);
        pxf_bytes_append(text, source.buffer, size);
        pxf_bytes_append_zeros(text, 1);
        status = source.failure ? pxf_source_fail(&source, error) : pxf_bytes_check(text, "its text", error);
    }
    pxf_source_close(&source);
    return status;
}

static void take_points(const pxf_xml *list, pxf_bytes *points) {
    static const char *const names[] = {"Pixel", "Line", "", "X", "Y", "Z"};
    for (const pxf_xml *point = pxf_xml_child(list, "GCP"); point; point = pxf_xml_next(point))
        for (size_t i = 0; i < PXF_COUNT(names); i++) {
            double number;
            pxf_geo_parse_value(pxf_xml_attribute(point, names[i]), &number);
            pxf_bytes_append(points, &number, sizeof number);
        }
}

long pxf_aux_band_of(const pxf_xml *element) {
    const char *number = pxf_xml_attribute(element, "band");
    const long place = number ? strtol(number, NULL, 10) : 0;
    return place > 0 ? place - 1 : -1;
}

static void take_nodata(const pxf_xml *root, pxf_nodata_values *nodata) {
    for (const pxf_xml *band = pxf_xml_child(root, "PAMRasterBand"); band; band = pxf_xml_next(band)) {
        const long place = pxf_aux_band_of(band);
        if (place >= 0 && place < PXF_MAX_CHANNELS &&
            pxf_geo_parse_value(pxf_xml_text(pxf_xml_child(band, "NoDataValue")), &nodata->values[place]))
            nodata->bands |= UINT64_C(1) << place;
    }
    for (const pxf_xml *list = pxf_xml_child(root, "Metadata"); list; list = pxf_xml_next(list))
        for (const pxf_xml *item = pxf_xml_child(list, "MDI"); item; item = pxf_xml_next(item)) {
            const char *key = pxf_xml_attribute(item, "key");
            if (key && strcmp(key, "NODATA_VALUES") == 0)
                *nodata = pxf_geo_parse_nodata_list(pxf_xml_text(item));
        }
}

static pxf_status take_aux_xml(const char *text, pxf_sidecars *sidecars, pxf_error *error) {
    /* Most hold only statistics, and need no Expat. */
    if (!strstr(text, "<GeoTransform") && !strstr(text, "<SRS") && !strstr(text, "<GCP") &&
        !strstr(text, "<NoDataValue") && !strstr(text, "NODATA_VALUES") && !pxf_aux_has_gdal_tags(text))
        return PXF_OK;
    pxf_xml *root;
    PXF_TRY(pxf_geo_parse_xml(text, &root, error));
    const char *transform = pxf_xml_text(pxf_xml_child(root, "GeoTransform"));
    const char *system = pxf_xml_text(pxf_xml_child(root, "SRS"));
    sidecars->has_transform = transform && pxf_transform_parse(&pxf_gdal_notation, transform, sidecars->transform);
    if (!sidecars->has_transform)
        take_points(pxf_xml_child(root, "GCPList"), &sidecars->points);
    if (sidecars->points.size)
        system = pxf_xml_attribute(pxf_xml_child(root, "GCPList"), "Projection");
    const bool has_system = system && *system;
    sidecars->system = has_system ? strdup(system) : NULL;
    take_nodata(root, &sidecars->nodata);
    pxf_aux_take_gdal_tags(root, sidecars);
    pxf_xml_free(root);
    const bool failed = sidecars->points.failed || sidecars->band_items.failed || (has_system && !sidecars->system);
    return failed ? pxf_fail_memory(error, "its text") : PXF_OK;
}

static pxf_status keep_path(const char *path, char **copy, pxf_error *error) {
    *copy = strdup(path);
    return *copy ? PXF_OK : pxf_fail_memory(error, "its name");
}

static pxf_status take_file(const char *path, bool is_world, pxf_sidecars *sidecars, pxf_error *error) {
    pxf_bytes text = {0};
    pxf_status status = pxf_read_sidecar(path, &text, error);
    if (status == PXF_OK && !is_world)
        status = take_aux_xml((const char *)text.data, sidecars, error);
    else if (status == PXF_OK && pxf_transform_parse(&pxf_world_notation, (const char *)text.data, sidecars->world))
        status = keep_path(path, &sidecars->world_path, error);
    pxf_bytes_free(&text);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", path);
    return status;
}

pxf_status pxf_sidecars_read(const char *image, pxf_sidecars *sidecars, pxf_error *error) {
    pxf_sidecar_path path;
    if (pxf_find_sidecar(image, "aux.xml", &path))
        PXF_TRY(take_file(path.chars, false, sidecars, error));
    for (int i = 0; i < PXF_WORLD_NAMES && !sidecars->world_path; i++)
        if (pxf_find_world_file(image, i, &path))
            PXF_TRY(take_file(path.chars, true, sidecars, error));
    return pxf_find_sidecar(image, "msk", &path) ? keep_path(path.chars, &sidecars->mask_path, error) : PXF_OK;
}

/* GDAL's order: the .aux.xml, the file's own tags, and a world file. */
void pxf_sidecars_apply(const pxf_sidecars *sidecars, pxf_tags *tags) {
    if (sidecars->has_transform)
        pxf_geotiff_set_transform(tags, sidecars->transform);
    else if (sidecars->points.size)
        pxf_geotiff_set_points(tags, (const void *)sidecars->points.data, sidecars->points.size / sizeof(double));
    else if (sidecars->world_path && !pxf_geotiff_is_placed(tags))
        pxf_geotiff_set_transform(tags, sidecars->world);
    if (sidecars->system)
        pxf_geotiff_set_system(tags, sidecars->system);
    if (sidecars->has_camera)
        pxf_tags_set(tags, PXF_TAG_RPC, PXF_TAG_DOUBLE, PXF_RPC_NUMBERS, sidecars->camera);
}

void pxf_sidecars_free(pxf_sidecars *sidecars) {
    pxf_bytes_free(&sidecars->points);
    pxf_text_free(&sidecars->band_items);
    free(sidecars->system);
    free(sidecars->world_path);
    free(sidecars->mask_path);
}

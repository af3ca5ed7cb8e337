/* What a page's header says, as the list of properties behind `pixfuse info` and Python's `info`. */
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "io/geo/geo.h"
#include "io/reader.h"

typedef struct audience {
    pxf_property_listener listener;
    void *context;
} audience;

/* A count of 0 says that the file does not have it. */
static void tell_texts(const audience *to, const char *name, bool is_list, int64_t count, const char *const *texts) {
    to->listener(to->context, &(pxf_file_property){name, PXF_PROPERTY_TEXT, is_list, count, texts, NULL});
}

static void tell_text(const audience *to, const char *name, const char *text) {
    tell_texts(to, name, false, text && *text, &text);
}

static void tell_numbers(const audience *to, const char *name, pxf_property_kind kind, int64_t count,
                         const double *numbers) {
    to->listener(to->context, &(pxf_file_property){name, kind, count > 1, count, NULL, numbers});
}

static void tell_integer(const audience *to, const char *name, int64_t value) {
    tell_numbers(to, name, PXF_PROPERTY_INTEGER, 1, &(double){(double)value});
}

/* Sizes that are 0 are not known. */
static void tell_sizes(const audience *to, const char *name, int64_t count, const double *sizes) {
    const bool known = sizes[0] > 0 && isfinite(sizes[0]) && isfinite(sizes[count - 1]);
    tell_numbers(to, name, PXF_PROPERTY_NUMBER, known ? count : 0, sizes);
}

static void describe_picture(const audience *to, const pxf_file_info *info) {
    tell_text(to, "format", info->format);
    tell_integer(to, "width", info->shape.width);
    tell_integer(to, "height", info->shape.height);
    tell_integer(to, "channels", info->shape.channels - info->meaning->mask_channels);
    tell_text(to, "type", pxf_type_name(info->shape.type));
    tell_numbers(to, "alpha", PXF_PROPERTY_INTEGER, info->shape.has_alpha, &(double){info->shape.alpha});
    tell_integer(to, "pages", info->pages);
    tell_integer(to, "orientation", info->orientation);
    tell_integer(to, "icc_bytes", (int64_t)info->icc_bytes);
    tell_sizes(to, "dpi", 2, (double[]){info->dpi_x, info->dpi_y});
}

static void describe_missing(const audience *to, const pxf_page *page) {
    const double nodata = page->meaning.nodata;
    /* JSON has no numbers for these. */
    if (page->meaning.has_nodata && !isfinite(nodata))
        tell_text(to, "nodata", isnan(nodata) ? "nan" : nodata > 0 ? "inf" : "-inf");
    else
        tell_numbers(to, "nodata", PXF_PROPERTY_NUMBER, page->meaning.has_nodata, &nodata);
    tell_text(to, "mask", page->mask.planes > 1 ? "per band" : page->mask.planes ? "per dataset" : NULL);
}

static void describe_samples(const audience *to, const pxf_reader *reader) {
    const pxf_page *page = &reader->found;
    char type[16];
    snprintf(type, sizeof type, "%c%d", page->stored_kind, page->stored_bits);
    tell_text(to, "stored_type", type);
    tell_text(to, "stored_as", page->stored_model);
    tell_numbers(to, "measurement", PXF_PROPERTY_BOOL, 1, &(double){page->measurement});
    tell_numbers(to, "palette_size", PXF_PROPERTY_INTEGER, page->meaning.palette != NULL,
                 &(double){page->meaning.palette_size});
    describe_missing(to, page);
    const pxf_colour_name colour = pxf_colour_name_of(reader);
    tell_text(to, "colour_space", colour.chars);
}

static void describe_axes(const audience *to, const pxf_reader *reader, const pxf_geo_summary *geo) {
    const pxf_meaning *meaning = &reader->found.meaning;
    char names[PXF_MAX_AXES + 1] = "";
    double lengths[PXF_MAX_AXES];
    for (int32_t i = 0; i < meaning->axis_count; i++) {
        names[i] = meaning->axes[i].name;
        lengths[i] = (double)meaning->axes[i].length;
    }
    tell_text(to, "axes", names);
    tell_numbers(to, "axis_lengths", PXF_PROPERTY_INTEGER, meaning->axis_count, lengths);
    const pxf_axis *x = pxf_meaning_axis(meaning, 'X'), *y = pxf_meaning_axis(meaning, 'Y'),
                   *z = pxf_meaning_axis(meaning, 'Z');
    const pxf_axis *time = pxf_meaning_axis(meaning, 'T');
    const bool on_ground = geo->pixel_size[0] > 0;
    tell_sizes(to, "pixel_size", 2, on_ground ? geo->pixel_size : (double[]){x->spacing, y->spacing});
    tell_text(to, "pixel_unit", on_ground ? geo->unit : x->unit);
    tell_sizes(to, "z_step", 1, &z->spacing);
    tell_text(to, "z_unit", z->unit);
    tell_sizes(to, "time_step", 1, &time->spacing);
    tell_text(to, "time_unit", time->unit);
    int64_t count = 0;
    const char *const *channels = pxf_stack_channel_names(reader, &count);
    tell_texts(to, "channel_names", channels, channels ? count : 0, channels);
    tell_text(to, "reference_system", geo->reference_system);
    const double *t = meaning->ground.transform, in_gdal_order[] = {t[2], t[0], t[1], t[5], t[3], t[4]};
    const bool placed = on_ground && isfinite(t[2]) && isfinite(t[5]);
    tell_numbers(to, "geotransform", PXF_PROPERTY_NUMBER, placed ? (int64_t)PXF_COUNT(in_gdal_order) : 0,
                 in_gdal_order);
    const double tile[] = {(double)reader->found.tile_width, (double)reader->found.tile_height};
    tell_numbers(to, "tile_size", PXF_PROPERTY_INTEGER, tile[0] > 0 ? 2 : 0, tile);
}

pxf_status pxf_reader_describe(const pxf_reader *reader, pxf_property_listener listener, void *context,
                               pxf_error *error) {
    if (!reader || !listener || !reader->found.meaning.axis_count)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_describe needs a reader at a page, and a listener");
    const audience to = {listener, context};
    const pxf_geo_summary geo = pxf_geo_summarise(&reader->found.metadata.tags);
    describe_picture(&to, &reader->info);
    describe_samples(&to, reader);
    describe_axes(&to, reader, &geo);
    const char *names[PXF_MAX_PRIVATE_NAMES + 1];
    int32_t count = pxf_metadata_name_private(&reader->found.metadata, names);
    if (pxf_stack_is_private(&reader->stack))
        names[count++] = "experimenter or instrument";
    tell_texts(&to, "private", true, count, names);
    return PXF_OK;
}

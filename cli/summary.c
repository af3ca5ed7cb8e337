#include "summary.h"

#include <inttypes.h>
#include <string.h>

#include "setup.h"

/* A line is made of properties that follow each other in the library's list, and starts with the first that the file
 * has. */
static const struct part {
    const char *property;
    const char *label; /* of its line */
    const char *before, *between, *after;
} parts[] = {{"stored_type", "stored as", " ", "", ""},
             {"stored_as", "stored as", " ", "", ""},
             {"measurement", "values", " measurements, read as stored", "", ""},
             {"palette_size", "palette", " ", "", " colours"},
             {"nodata", "nodata", " ", "", ""},
             {"mask", "mask", " ", "", ""},
             {"colour_space", "colour space", " ", "", ""},
             {"axes", "axes", " ", "", ""},
             {"axis_lengths", "axes", ", ", " x ", ""},
             {"pixel_size", "pixel size", " ", " x ", ""},
             {"pixel_unit", "pixel size", " ", "", ""},
             {"z_step", "Z step", " ", "", ""},
             {"z_unit", "Z step", " ", "", ""},
             {"time_step", "time step", " ", "", ""},
             {"time_unit", "time step", " ", "", ""},
             {"channel_names", "channel names", " ", ", ", ""},
             {"reference_system", "reference system", " ", "", ""},
             {"geotransform", "geotransform", " ", ", ", ""},
             {"tile_size", "tiles", " ", " x ", ""},
             {"private", "private data", " ", ", ", ""}};

typedef struct summary {
    const pxf_file_info *info;
    const char *label; /* of the line that is being printed */
} summary;

/* What the first line has said, what goes without saying, and a unit without its number. */
static bool is_needless(const summary *so_far, const struct part *part, const pxf_file_property *property) {
    const pxf_meaning *meaning = so_far->info->meaning;
    if (strcmp(property->name, "stored_type") == 0)
        return strcmp(property->texts[0], pxf_type_name(so_far->info->shape.type)) == 0;
    if (strcmp(property->name, "stored_as") == 0)
        return strcmp(property->texts[0], "YCbCr") == 0 && strcmp(so_far->info->format, "tiff") != 0;
    if (strcmp(part->label, "axes") == 0)
        return meaning->axis_count == 2 || (meaning->axis_count == 3 && meaning->axes[0].name == 'I');
    if (strstr(property->name, "_unit"))
        return strcmp(part->label, so_far->label) != 0;
    return property->kind == PXF_PROPERTY_BOOL && property->numbers[0] == 0;
}

static void print_part(summary *so_far, const struct part *part, const pxf_file_property *property) {
    if (strcmp(part->label, so_far->label) != 0)
        printf("\n  %-17s", part->label);
    so_far->label = part->label;
    fputs(part->before, stdout);
    for (int64_t i = 0; property->kind != PXF_PROPERTY_BOOL && i < property->count; i++) {
        fputs(i ? part->between : "", stdout);
        if (property->kind == PXF_PROPERTY_TEXT)
            print_escaped(stdout, property->texts[i]);
        else
            printf("%.10g", property->numbers[i]);
    }
    fputs(part->after, stdout);
}

static void print_property(void *context, const pxf_file_property *property) {
    for (const struct part *part = parts; property->count && part < parts + COUNT(parts); part++)
        if (strcmp(part->property, property->name) == 0 && !is_needless(context, part, property))
            print_part(context, part, property);
}

void print_summary(const char *path, const pxf_reader *reader, bool names_page) {
    const pxf_file_info *info = pxf_reader_get_info(reader);
    print_escaped(stdout, path);
    if (names_page)
        printf(", page %" PRId64, info->meaning->page);
    printf(": %s, ", info->format);
    pxf_shape shape = info->shape;
    shape.channels -= info->meaning->mask_channels;
    print_shape(&shape);
    if (info->pages > 1 && !names_page)
        printf(", the first of %" PRId64 " pages", info->pages);
    /* A calibrated file gets a line with its pixels' size instead. */
    const bool tells_dpi = info->dpi_x > 0 && info->meaning->axes[info->meaning->axis_count - 1].spacing == 0;
    if (tells_dpi && info->dpi_x == info->dpi_y)
        printf(", %.4g dpi", info->dpi_x);
    else if (tells_dpi)
        printf(", %.4gx%.4g dpi", info->dpi_x, info->dpi_y);
    if (info->icc)
        printf(", ICC profile of %zu bytes", info->icc_bytes);
    if (info->orientation != 1)
        printf(", turned upright from EXIF orientation %d", info->orientation);
    pxf_reader_describe(reader, print_property, &(summary){info, ""}, NULL);
    putchar('\n');
}
